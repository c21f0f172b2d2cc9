import { formatDecimal } from '../../model/decimal.js'
import type { Shape } from '../../model/shape.js'
import type { RowChange } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import { cell, isList, textOf, type Value } from '../../model/value.js'
import { type Entry, movedBy } from '../ledger.js'
import type { Trial } from '../trial.js'
import { isIntended } from '../values/compare.js'
import { folded } from '../values/fold.js'
import { clockOf } from '../values/time.js'

/** An app's own counter goes up by one or two for each request. */
const LARGEST_STEP = 2

export function holdsActor(
  { write, tables }: Trial,
  { table, before, after }: RowChange,
  column: string,
): boolean {
  const { actor } = write
  const type = tables.schemaOf(table)?.columns.find(({ name }) => name === column)?.type ?? 'other'
  if (actor === undefined || type === 'boolean') return false
  return [before, after].every((row) => !row || isIntended(cell(row, column), actor, type))
}

export function hasShape(trial: Trial, { change, period }: Entry, column: string, shape: Shape): boolean {
  if (shape === 'clock') return clockOf(cell(change.after, column), trial.scope.window) !== undefined
  const step = movedBy(change, column)
  const size = step ? Number(formatDecimal(step)) : 0
  return Number.isInteger(size) && size >= 1 && size <= LARGEST_STEP * trial.openIn(period).length
}

export function shapesOf(trial: Trial, entry: Entry, columns: readonly string[]): Record<string, Shape> {
  const shapes = columns.flatMap((column) => {
    const shape = (['clock', 'step'] as const).find((one) => hasShape(trial, entry, column, one))
    return shape ? [[column, shape] as const] : []
  })
  return Object.fromEntries(shapes)
}

/** The columns that now hold a value which the request sent, whatever its case, spacing or type. */
export function sentColumns(
  { write, tables }: Trial,
  change: RowChange,
  columns: readonly string[],
): string[] {
  const { before, after } = change
  const table = tables.schemaOf(change.table)
  const params = Object.values(write.params).flatMap((param) => (isList(param) ? param : [param]))
  const sent = [...params, ...(write.sent ?? [])].filter((value) => value !== null && value !== '')
  const texts = new Set(sent.map((value) => folded(textOf(value ?? ''), 'text')))
  const wasSent = (stored: NonNullable<Value>): boolean =>
    texts.has(folded(textOf(stored), 'text')) ||
    sent.some((value) => isIntended(stored, value, typeof stored === 'string' ? 'timestamp' : 'boolean'))
  return columns.filter((column) => {
    const stored = cell(after, column) ?? null
    // A new row's id equals a sent number only by chance.
    return stored !== null && stored !== '' && (before || !isGenerated(table, column)) && wasSent(stored)
  })
}

/** Whether a counter of the database fills the column, and it refers to no other row. */
export function isGenerated(table: Table | undefined, column: string): boolean {
  if (table?.foreignKeys.some(({ columns }) => columns.includes(column))) return false
  return table?.columns.find(({ name }) => name === column)?.default.kind === 'counter'
}
