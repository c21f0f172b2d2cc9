import { distinct, memoized } from '../../model/collections.js'
import { formatDecimal } from '../../model/decimal.js'
import type { Shape } from '../../model/shape.js'
import type { RowChange } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import { looksRandom } from '../../model/secret-names.js'
import { likelyTargets } from '../../model/table-links.js'
import { cell, fingerprint, isList, isNumber, textOf, type Value } from '../../model/value.js'
import { formatOf } from '../../model/value-format.js'
import { type LedgerEntry, movedBy } from '../ledger.js'
import type { Write } from '../write.js'
import type { WriteContext } from '../write-context.js'
import { attempt } from '../indeterminate.js'
import { isIntended } from '../values/compare.js'
import { folded } from '../values/fold.js'
import { isAddress, isUserAgent } from '../values/text-tests.js'
import { clockOf } from '../values/time.js'

/** An app's own counter goes up by one or two for each request. */
const LARGEST_STEP = 2
const MIN_FRESH_LENGTH = 16
const MIN_DISTINCT = 5

export function holdsActor(
  { write, tables }: WriteContext,
  { table, before, after }: RowChange,
  column: string,
): boolean {
  const { actor } = write
  const type = tables.schemaOf(table)?.columns.find(({ name }) => name === column)?.type ?? 'other'
  if (actor === undefined || type === 'boolean') return false
  return [before, after].every((row) => !row || isIntended(cell(row, column), actor, type))
}

export function hasShape(
  context: WriteContext,
  { change, period }: LedgerEntry,
  column: string,
  shape: Shape,
): boolean {
  const value = cell(change.after, column)
  if (shape === 'clock') return clockOf(value, context.scope.window) !== undefined
  if (shape === 'address') return isAddress(value)
  if (shape === 'user_agent') return isUserAgent(value)
  if (shape !== 'step') return freshShapeOf(value) === shape
  const step = movedBy(change, column)
  const size = step ? Number(formatDecimal(step)) : 0
  return Number.isInteger(size) && size >= 1 && size <= LARGEST_STEP * context.openIn(period).length
}

export function shapesOf(
  context: WriteContext,
  entry: LedgerEntry,
  columns: readonly string[],
): Record<string, Shape> {
  const shapes = columns.flatMap((column) => {
    const shape =
      (['clock', 'step', 'address', 'user_agent'] as const).find((one) =>
        hasShape(context, entry, column, one),
      ) ?? freshShapeOf(cell(entry.change.after, column))
    return shape && !mayBeAnId(context, entry, column, shape) ? [[column, shape] as const] : []
  })
  return Object.fromEntries(shapes)
}

/** A reference to another row can pass for a step or a token. Learning that shape would excuse a wrong reference. */
function mayBeAnId(
  { tables, periods }: WriteContext,
  { change }: LedgerEntry,
  column: string,
  shape: Shape,
): boolean {
  const table = tables.schemaOf(change.table)
  return (table ? likelyTargets({ table, column }, periods.at(-1)?.tables ?? []) : []).some((target) => {
    const isCounted = target.table.columns.find(({ name }) => name === target.column)?.type === 'integer'
    return isCounted ? shape === 'step' : shape.startsWith('fresh')
  })
}

/** The shape of a random value. Words, addresses, times and runs of zeros have none. */
function freshShapeOf(value: Value | undefined): Shape | undefined {
  const [format, text] = [formatOf(value), textOf(value ?? '')]
  if (!format || new Set(text).size < MIN_DISTINCT || text.length < MIN_FRESH_LENGTH) return undefined
  if (format.alphabet === 'token' && (!looksRandom(text) || text.includes('://'))) return undefined
  return `fresh:${format.alphabet}:${format.length}`
}

const sentBy = memoized((write: Write) => {
  const params = Object.values(write.params).flatMap((param) => (isList(param) ? param : [param]))
  const all = [...params, ...(write.sent ?? [])].filter((value) => value !== null && value !== '')
  const sent = distinct(all, fingerprint)
  return { sent, texts: new Set(sent.map((value) => folded(textOf(value ?? ''), 'text'))) }
})

/**
 * The columns that now hold a value which the request sent, whatever its case, spacing or type, or the
 * id of a row that it named.
 */
export function sentColumns(context: WriteContext, change: RowChange, columns: readonly string[]): string[] {
  const { write, tables } = context
  const { before, after } = change
  const table = tables.schemaOf(change.table)
  if (columns.length === 0) return []
  const { sent, texts } = sentBy(write)
  const isSentText = (stored: NonNullable<Value>): boolean => texts.has(folded(textOf(stored), 'text'))
  const wasSent = (stored: NonNullable<Value>): boolean =>
    isSentText(stored) ||
    sent.some((value) => isIntended(stored, value, typeof stored === 'string' ? 'timestamp' : 'boolean'))
  return columns.filter((column) => {
    const stored = cell(after, column) ?? null
    // A new row's id equals a sent number only by chance.
    if (stored === null || stored === '' || (!before && isGenerated(table, column))) return false
    return wasSent(stored) || namesOf(context, change, column).some(isSentText)
  })
}

/** The texts of the row that the column now refers to. Only a request seen whole is learned from, and so worth the reads. */
function namesOf(context: WriteContext, change: RowChange, column: string): string[] {
  const table = context.tables.schemaOf(change.table)
  const id = cell(change.after, column)
  if (!context.write.sent || !table || !(isNumber(id) || typeof id === 'string')) return []
  if (holdsActor(context, change, column)) return []
  return likelyTargets({ table, column }, context.periods.at(-1)?.tables ?? []).flatMap((target) => {
    const rows = attempt(() =>
      context.tables.store(target.table.name).rows('after', context.span, { [target.column]: [textOf(id)] }),
    )
    return (rows instanceof Error ? [] : rows)
      .filter((row) => textOf(cell(row, target.column) ?? '') === textOf(id))
      .flatMap((row) => Object.values(row).filter((value) => typeof value === 'string'))
  })
}

/** Whether a counter of the database fills the column, and it refers to no other row. */
export function isGenerated(table: Table | undefined, column: string): boolean {
  if (table?.foreignKeys.some(({ columns }) => columns.includes(column))) return false
  return table?.columns.find(({ name }) => name === column)?.default.kind === 'counter'
}
