import type { Allowance } from '../contract/allowance.js'
import type { Contract } from '../contract/contract.js'
import type { ChangeKind, Period, RowChange } from '../model/observation.js'

/** Whether any row of the table may make this move, whatever it holds. */
export function allowsAll(
  { allowances }: Contract,
  table: string,
  move: Allowance['moves'][number],
): boolean {
  return allowances.some((rule) => rule.table === table && !rule.columns && rule.moves.includes(move))
}

/** Only a table that is left out whole may lose any row. Such a table need not be read. */
export function isSkipped(contract: Contract, table: string): boolean {
  return allowsAll(contract, table, 'removed')
}

/** The tables to which any row may be added, the skipped ones among them. */
export function allowedTables(contract: Contract): string[] {
  return contract.allowances.flatMap(({ table, columns, moves }) =>
    !columns && moves.includes('added') ? table : [],
  )
}

/** The tables that need not be read. A queue must be, even if its rows are left out. */
export function skippedTables(contract: Contract): string[] {
  const queues = contract.database?.queues?.map(({ table }) => table) ?? []
  return allowedTables(contract).filter((table) => isSkipped(contract, table) && !queues.includes(table))
}

/** The columns that may take any value in such a move. A row that a rule has claimed may have more of them. */
export function freeColumns(
  { allowances }: Contract,
  table: string,
  move: ChangeKind,
  isClaimed = false,
): string[] {
  return allowances
    .filter((rule) => [table, '*'].includes(rule.table) && rule.moves.includes(move))
    .filter(({ relation }) => relation === 'any_row' || (relation === 'claimed_row' && isClaimed))
    .flatMap(({ columns }) => columns ?? [])
}

/** Whether the contract lets this move pass, whoever made it. */
export function isLeftOut(contract: Contract, { table, change, columns, uncompared }: RowChange): boolean {
  if (allowsAll(contract, table, change)) return true
  if (change !== 'changed' || uncompared) return false
  const free = freeColumns(contract, table, change)
  return columns.every((column) => free.includes(column))
}

/** Whether nothing moved in the period but what the contract leaves out. */
export function isQuiet(contract: Contract, { changes, overflow, structure }: Period): boolean {
  const onlyGrew = overflow.every(
    ({ table, changed, removed }) =>
      isSkipped(contract, table) || (allowsAll(contract, table, 'added') && changed + removed === 0),
  )
  return onlyGrew && structure.length === 0 && changes.every((change) => isLeftOut(contract, change))
}
