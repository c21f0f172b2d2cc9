import { sortedJson } from '../../model/json.js'
import type { RowChange } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import { cell, type Row, type Value } from '../../model/value.js'
import { columnNames, rowMaker, textOfColumns } from '../scan/row-line.js'
import { append, type RowStep } from '../transactions/net-steps.js'
import type { FeedEvent, FeedRow } from './messages.js'
import { decode, type FeedColumn, isAmbiguous, isSpelledAlike, isUnavailable, standsFor } from './values.js'

/** A table whose writes a connector can tell. */
export interface FeedTable {
  readonly table: Table
  readonly columns: readonly FeedColumn[]
  /** An update or a delete carries the old row whole. Otherwise that is known from the row's last write, or the snapshot. */
  readonly logsRow: boolean
}

export interface Replay {
  /** Lacks the events whose exact rows cannot be told. */
  readonly steps: ReadonlyMap<FeedEvent, RowStep>
  /** The net changes of rows that no event names. Empty if the events' keys cannot be read. */
  readonly untold: readonly RowChange[]
  /**
   * Rows that the events move and the snapshots do not, as far as their values can be read. A key that the connector
   * has altered shows here, even if the other values cannot be added up.
   */
  readonly unmoved: readonly Row[]
  /** What the events lack. */
  readonly fault?: string
}

/**
 * Gives one table's events in a period their whole rows. Debezium rounds or rewrites some types. Such a value is
 * taken from the later snapshot if no later event changes it, and is otherwise unknown.
 */
export function replayTable(
  described: FeedTable,
  events: readonly FeedEvent[],
  net: readonly RowChange[],
  earlier: readonly Row[],
): Replay {
  const { table } = described
  const steps = new Map<FeedEvent, RowStep>()
  const fault = events.map((event) => faultOf(described, event)).find(Boolean)
  if (fault) return { steps, untold: [], unmoved: [], fault }
  const byRow = new Map<string | undefined, FeedEvent[]>()
  for (const event of events) append(byRow, identityIn(described, event.after ?? event.before), event)
  if (byRow.has(undefined)) {
    // With no snapshot's row to go by, another spelling would pass for another value.
    if (described.columns.every(isSpelledAlike))
      for (const event of events) replayRow(described, [event], {}, steps)
    return { steps, untold: [], unmoved: [] }
  }
  const identityOf = (row: Row): string => textOfColumns(row, table.key)
  const ends = new Map<string, RowStep>(earlier.map((row) => [identityOf(row), { before: row, after: row }]))
  for (const change of net) ends.set(identityOf(change.key), change)
  for (const [identity = '', own] of byRow) replayRow(described, own, ends.get(identity) ?? {}, steps)
  const isTold = ({ key, change }: RowChange): boolean => {
    const own = byRow.get(identityOf(key)) ?? []
    return own.some(({ op }) => change === 'changed' || op === (change === 'added' ? 'c' : 'd'))
  }
  const moved = new Set<string | undefined>(net.map(({ key }) => identityOf(key)))
  const unmoved = [...byRow]
    .map(([identity, own]) => (moved.has(identity) ? undefined : movedRow(described, own)))
    .filter((row) => row !== undefined)
  return { steps, untold: net.filter((change) => !isTold(change)), unmoved }
}

/** The last that one row's events show of it, unless they leave it as they found it. */
function movedRow({ columns, logsRow }: FeedTable, events: readonly FeedEvent[]): Row | undefined {
  const [first, last] = [events[0]!, events.at(-1)!]
  const [existed, exists] = [first.op !== 'c', last.op !== 'd']
  const differs = ({ name }: FeedColumn): boolean => {
    const [was, is] = [cell(first.before, name), cell(last.after, name)]
    return is !== undefined && !isUnavailable(is) && !isSame(was, is)
  }
  if (existed === exists && !(exists && logsRow && columns.some(differs))) return undefined
  return Object.fromEntries(
    columns.map((one) => [one.name, decode(one, cell(last.after ?? last.before, one.name)) ?? null]),
  )
}

function faultOf(
  { table, columns, logsRow }: FeedTable,
  { op, before, after }: FeedEvent,
): string | undefined {
  if (!['c', 'u', 'd'].includes(op)) return 'the feed tells of a write to it that names no row'
  const needsBefore = op === 'd' || (op === 'u' && (logsRow || table.key.length === 0))
  if (needsBefore && !before) return 'the feed lacks the old row of an update or a delete'
  // PostgreSQL leaves a generated column out of its log.
  const lacking = columns.filter(
    (one) => op !== 'd' && one.default.kind !== 'computed' && cell(after, one.name) === undefined,
  )
  return lacking.length > 0
    ? `the feed lacks its columns ${lacking.map(({ name }) => name).join(', ')}`
    : undefined
}

/** The values of the row's key. Undefined if the table has none, or one that cannot be read. */
export function keyIn({ table, columns }: FeedTable, row: FeedRow | undefined): Value[] | undefined {
  const key = table.key.map((name) => {
    const [column, data] = [columns.find((one) => one.name === name), cell(row, name)]
    // A key of PostgreSQL's citext, or of an enum, comes as its text.
    if (column?.type === 'other' && typeof data === 'string' && !isUnavailable(data)) return data
    return column && isSpelledAlike(column) ? decode(column, data) : undefined
  })
  return key.length > 0 && key.every((value) => value !== undefined) ? key : undefined
}

function identityIn(described: FeedTable, row: FeedRow | undefined): string | undefined {
  const key = keyIn(described, row)
  return key && JSON.stringify(key)
}

/** `ends` is the row in the two snapshots, as far as it is known. */
function replayRow(
  described: FeedTable,
  events: readonly FeedEvent[],
  ends: RowStep,
  steps: Map<FeedEvent, RowStep>,
): void {
  const { table, columns, logsRow } = described
  const toRow = rowMaker(columnNames(table))
  const whole = (valueOf: (column: FeedColumn) => Value | undefined): Row | undefined => {
    const values = columns.map(valueOf)
    return values.every((value) => value !== undefined) ? toRow(values) : undefined
  }
  const settledAt = new Map(columns.map((column) => [column, lastChangeOf(column, events)]))
  let latest = ends.before
  for (const [index, event] of events.entries()) {
    const known = latest
    const old = (column: FeedColumn): Value | undefined => {
      const value = cell(known, column.name)
      const told = read(column, cell(event.before, column.name), [value])
      return told === undefined ? value : told
    }
    const before = event.op === 'c' ? undefined : logsRow ? whole(old) : known
    const now = (column: FeedColumn): Value | undefined => {
      const [data, was] = [cell(event.after, column.name), cell(before, column.name)]
      const last = index >= settledAt.get(column)! ? cell(ends.after, column.name) : undefined
      const isKept = isUnavailable(data) || (logsRow && isSame(data, cell(event.before, column.name)))
      const value = read(column, data, [last, was])
      return [value, isKept ? was : undefined, last].find((one) => one !== undefined)
    }
    latest = event.op === 'd' ? undefined : whole(now)
    if ((before || event.op === 'c') && (latest || event.op === 'd'))
      steps.set(event, { ...(before && { before }), ...(latest && { after: latest }) })
  }
}

/** The decoded value, in the spelling of the first stored one that it stands for. */
function read(column: FeedColumn, data: unknown, stored: readonly (Value | undefined)[]): Value | undefined {
  const decoded = decode(column, data)
  if (decoded === undefined) return undefined
  const match = stored.find((value) => value !== undefined && standsFor(column, decoded, value))
  if (match !== undefined) return match
  return isAmbiguous(column, data, decoded) ? undefined : decoded
}

/** The index of the first event from which on the column has its last value. */
function lastChangeOf({ name }: FeedColumn, events: readonly FeedEvent[]): number {
  const data = events.map(({ after }) => cell(after, name))
  return Math.max(
    0,
    data.findLastIndex((one, index) => index > 0 && !isUnavailable(one) && !isSame(one, data[index - 1])),
  )
}

function isSame(a: unknown, b: unknown): boolean {
  return a !== undefined && b !== undefined && sortedJson(a) === sortedJson(b)
}
