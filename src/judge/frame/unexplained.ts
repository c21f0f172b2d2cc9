import { memoized } from '../../model/collections.js'
import type { RowChange } from '../../model/observation.js'
import { isPlaceholder } from '../../model/placeholder.js'
import { because, type Reason } from '../../model/reason.js'
import type { Column, Table } from '../../model/schema.js'
import { UUID_OR_DIGITS } from '../../model/uuid.js'
import { cell, isNumber, sameValue, type Value } from '../../model/value.js'
import { declares, type LedgerEntry, latest, unclaimedStep } from '../ledger.js'
import { freeColumns, isLeftOut } from '../left-out.js'
import type { WriteContext } from '../write-context.js'
import { isIntended } from '../values/compare.js'
import { clockOf, isClockDefault } from '../values/time.js'
import { isIndexUpkeep } from './index-upkeep.js'

const columnsByName = memoized(
  ({ columns }: Table) => new Map(columns.map((column) => [column.name, column])),
)

/** The columns of a table's moved row that nothing explains, or undefined if the whole move is explained. */
export function unexplainedColumns(context: WriteContext, entry: LedgerEntry): readonly string[] | undefined {
  const { change, claims } = entry
  const miscounted = miscountedColumns(entry)
  if (miscounted.length === 0 && isLeftOut(context.contract, change)) return undefined
  const table = context.tables.schemaOf(change.table)
  if (isIndexUpkeep(table, change, (name) => context.tables.entriesOf(name).map((one) => one.change)))
    return undefined
  if (change.uncompared) return []
  if (change.change === 'removed') return claims.length > 0 ? undefined : []
  const explained = new Set(freeColumns(context.contract, change.table, change.change, claims.length > 0))
  for (const { columns } of claims) for (const column of columns) explained.add(column)
  const after = latest(change)
  const isSet = (column: string): boolean => change.change === 'changed' || cell(after, column) !== null
  const stamped = change.change === 'changed' ? stampedColumns(context, table, change) : []
  for (const name of stamped) explained.add(name)
  if (claims.length === 0) {
    const stray = change.columns.filter((column) => !explained.has(column) && isSet(column))
    return stray.length === 0 && stamped.length > 0 ? undefined : stray
  }
  const excusedOnly = !claims.some((claim) => declares(claim) || claim.by === 'actor')
  const left = change.columns.filter((name) => {
    if (explained.has(name) || (excusedOnly && !isSet(name))) return false
    const column = table && columnsByName(table).get(name)
    if (column?.default.kind === 'computed') return false
    if (change.change === 'changed') return true
    const unset = table && column ? isUnset(context, table, column, cell(after, name)) : false
    if (unset === 'unknown' && claims.some(({ write }) => write === context.index))
      context.doubts.push(unknownDefault(change.table, name))
    return !unset
  })
  const all = [...new Set([...left, ...miscounted])]
  return all.length > 0 ? all : undefined
}

/** Counters whose move is not the sum of the steps claimed. */
export function miscountedColumns(entry: LedgerEntry): string[] {
  const stepped = new Set<string>()
  for (const { steps } of entry.claims) for (const column of steps?.keys() ?? []) stepped.add(column)
  return [...stepped].filter((column) => unclaimedStep(entry, column)?.digits !== 0n)
}

/** The columns that the database set to the time of the write because another column changed. */
function stampedColumns(
  { scope }: WriteContext,
  table: Table | undefined,
  { columns, after }: RowChange,
): string[] {
  const stamped = (table?.columns ?? []).filter(
    ({ name, stampsUpdates }) =>
      stampsUpdates && columns.includes(name) && clockOf(cell(after, name), scope.window),
  )
  return stamped.length < columns.length ? stamped.map(({ name }) => name) : []
}

function unknownDefault(table: string, column: string): Reason {
  const text =
    `what the default of ${table}.${column} gives cannot be told, so its value in the new row may be wrong: ` +
    'name it in the contract, or list it under frame.database.new_row_fields'
  return because('cannot-evaluate', text, `${table}.${column}`)
}

/** Whether a new row's column is its generated key or holds its default. */
function isUnset(
  context: WriteContext,
  table: Table,
  column: Column,
  value: Value | undefined,
): boolean | 'unknown' {
  const isKey = table.key.length === 1 && table.key[0] === column.name
  const refers = table.foreignKeys.some(({ columns }) => columns.includes(column.name))
  // A numeric key may start at 0.
  const isMade = isKey
    ? !isNumber(value) && column.default.kind !== 'computed'
    : column.default.kind === 'counter'
  if (isMade && isPlaceholder(value)) return false
  if (isKey && !refers && typeof value === 'string' && UUID_OR_DIGITS.test(value)) return true
  switch (column.default.kind) {
    case 'computed':
      return true
    case 'counter':
      return !refers
    case 'expression':
      return (isKey && !refers) || fitsPattern(value, column.default.pattern)
    case 'clock':
      return isClockDefault(value, column.default, context.scope.window)
    case 'value':
      return sameValue(value, column.default.value) || isIntended(value, column.default.value, column.type)
  }
}

function fitsPattern(value: Value | undefined, pattern: string | undefined): boolean | 'unknown' {
  if (pattern === undefined) return 'unknown'
  const text = typeof value === 'object' && value !== null && 'hex' in value ? value.hex : value
  return typeof text === 'string' && new RegExp(pattern, 'i').test(text)
}
