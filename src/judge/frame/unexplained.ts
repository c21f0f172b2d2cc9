import type { Column, Table } from '../../model/schema.js'
import { cell, sameValue, type Value } from '../../model/value.js'
import { declares, type Entry, latest, unclaimedStep } from '../ledger.js'
import { ignoredColumns, isLeftOut } from '../left-out.js'
import type { Trial } from '../trial.js'
import { isIntended } from '../values/compare.js'
import { clockOf } from '../values/time.js'

const UUID = /^[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}$/i

/** The columns of a table's moved row that nothing explains, or undefined if the whole move is explained. */
export function unexplainedColumns(trial: Trial, entry: Entry): readonly string[] | undefined {
  const { change, claims } = entry
  const miscounted = miscountedColumns(entry)
  if (miscounted.length === 0 && isLeftOut(trial.contract, change)) return undefined
  if (change.uncompared) return []
  if (change.change === 'removed') return claims.length > 0 ? undefined : []
  const table = trial.tables.schemaOf(change.table)
  const explained = new Set([
    ...ignoredColumns(trial.contract, change.table),
    ...claims.flatMap((claim) => claim.columns),
  ])
  const after = latest(change)
  const isSet = (column: string): boolean => change.change === 'changed' || cell(after, column) !== null
  if (claims.length === 0) return change.columns.filter((column) => !explained.has(column) && isSet(column))
  const excusedOnly = !claims.some((claim) => declares(claim) || claim.by === 'actor')
  const extra = cell(trial.contract.database?.newRowFields, change.table) ?? []
  const left = change.columns.filter((name) => {
    if (explained.has(name) || (excusedOnly && !isSet(name))) return false
    const column = table?.columns.find((one) => one.name === name)
    if (column?.default.kind === 'computed') return false
    if (change.change === 'changed') return true
    return !extra.includes(name) && !(table && column && isUnset(trial, table, column, cell(after, name)))
  })
  const all = [...new Set([...left, ...miscounted])]
  return all.length > 0 ? all : undefined
}

/** Counters whose move is not the sum of the steps claimed. */
export function miscountedColumns(entry: Entry): string[] {
  const stepped = new Set(entry.claims.flatMap((claim) => [...(claim.steps?.keys() ?? [])]))
  return [...stepped].filter((column) => unclaimedStep(entry, column)?.digits !== 0n)
}

/** Whether a new row's column is its generated key or holds its default. */
function isUnset(trial: Trial, table: Table, column: Column, value: Value | undefined): boolean {
  const isKey = table.key.length === 1 && table.key[0] === column.name
  const refers = table.foreignKeys.some(({ columns }) => columns.includes(column.name))
  if (isKey && !refers && typeof value === 'string' && UUID.test(value)) return true
  switch (column.default.kind) {
    case 'computed':
      return true
    case 'counter':
      return !refers
    case 'expression':
      return isKey && !refers
    case 'clock':
      return clockOf(value, trial.scope.window) !== undefined
    case 'value':
      return sameValue(value, column.default.value) || isIntended(value, column.default.value, column.type)
  }
}
