import type { AllowedTable, Contract } from '../contract/contract.js'
import type { RowChange } from '../model/observation.js'
import { cell } from '../model/value.js'

export function allowance(contract: Contract, table: string): AllowedTable['mode'] | undefined {
  return contract.database?.allowTables.find((allowed) => allowed.table === table)?.mode
}

export function ignoredColumns({ database }: Contract, table: string): readonly string[] {
  return [table, '*'].flatMap((name) => cell(database?.ignoreColumns, name) ?? [])
}

/** Whether the contract leaves this move of a table out by name. */
export function isLeftOut(contract: Contract, { table, change, columns, uncompared }: RowChange): boolean {
  const mode = allowance(contract, table)
  if (mode === 'skip' || (mode === 'append_only' && change === 'added')) return true
  const ignored = ignoredColumns(contract, table)
  return change === 'changed' && !uncompared && columns.every((column) => ignored.includes(column))
}
