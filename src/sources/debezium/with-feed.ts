import { groupBy, memoized } from '../../model/collections.js'
import type { Cause, Gap } from '../../model/gap.js'
import type { Period, RowChange } from '../../model/observation.js'
import type { ForeignKey, Table } from '../../model/schema.js'
import type { Row } from '../../model/value.js'
import { textOfColumns } from '../scan/row-line.js'
import { addsUp } from '../transactions/adds-up.js'
import { append, netSteps, type RowStep } from '../transactions/net-steps.js'
import { traceIds } from '../transactions/trace-ids.js'
import {
  canHaveTransactions,
  type LoggedTransaction,
  withTransactions,
} from '../transactions/with-transactions.js'
import type { FeedTransaction } from './feed.js'
import type { FeedEvent } from './messages.js'
import { type FeedTable, type Replay, replayTable } from './replay-table.js'

export const METHOD = 'debezium'
export const ASSUMES =
  'Where a row is written twice between two polls, its values in between are as the feed tells them'

const UNTOLD =
  'a row moved that the feed does not tell of: the connector may filter it, or have skipped some of the log'
const DIFFERS =
  "the feed's rows are not the database's: it may lack an event or an old row, or round or mask a value"

/** What an engine knows of one period's part of the feed. */
export interface Told {
  /** In commit order. */
  readonly transactions: readonly FeedTransaction[]
  readonly troubles: readonly Cause[]
  /** The tables that a feed can carry. Where another one moves, the period lists no transactions. */
  readonly tables: readonly FeedTable[]
  readonly skip: ReadonlySet<string>
  tableOf(event: FeedEvent): FeedTable | undefined
  /** Rows of the earlier snapshot that were written, even if they ended as they were. */
  earlier?(table: string): readonly Row[]
  /** Adds the tables that a foreign key may have changed unlogged, after these steps or after unknown ones. */
  addCascades?(table: string, steps: readonly RowStep[] | undefined, reached: Set<string>): void
  /** A transaction may lie on the other side of a snapshot, which only a sum of exact rows would show. */
  readonly isDisputed?: boolean
}

/** Adds the feed's transactions to a period whose changes the snapshots gave. What the feed does not account for is a gap. */
export function withFeed(compared: Period, told: Told): Period {
  const { transactions: _, ...rest } = compared
  const period: Period = {
    ...rest,
    method: { name: METHOD, assumes: [...rest.method.assumes, ASSUMES] },
    // A trouble covers every table, and the gaps that follow from it would only hide their cause.
    gaps: told.troubles.length > 0 ? told.troubles.map((cause) => ({ table: '*', ...cause })) : rest.gaps,
  }
  if (!canHaveTransactions(period)) return period
  const unread = new Set([...told.skip, ...period.gaps.map(({ table }) => table)])
  const written = told.transactions.map(({ id, events }) => ({ id, events, byTable: byTable(events, told) }))
  const net = groupBy(period.changes, ({ table }) => table)
  const touched = new Set([
    ...net.keys(),
    ...written.flatMap((one) => [...one.byTable.keys()].map(({ table }) => table.name)),
  ])
  const replays = new Map(
    told.tables
      .filter(({ table }) => touched.has(table.name) && !unread.has(table.name))
      .map((described) => {
        const { name } = described.table
        const events = written.flatMap((one) => one.byTable.get(described) ?? [])
        return [described, replayTable(described, events, net.get(name) ?? [], told.earlier?.(name) ?? [])]
      }),
  )
  const logged = written.map(({ id, events, byTable: own }) => {
    const tables = new Map<string, RowChange[] | 'unknown'>()
    const cascades = new Set<string>()
    for (const [described, ofTable] of own) {
      const { table } = described
      const found = ofTable.map((event) => replays.get(described)?.steps.get(event))
      const steps = found.every((step) => step !== undefined) ? found : undefined
      tables.set(table.name, steps ? netSteps(table, steps) : 'unknown')
      if (ofTable.some(({ op }) => op !== 'c'))
        told.addCascades?.(table.name, mayChangeKey(ofTable) ? undefined : steps, cascades)
    }
    return { id, tables, cascades, tags: [...new Set(events.flatMap(({ text }) => traceIds(text)))] }
  })
  const wasWritten = writtenKeys(period, logged, replays, unread)
  let isChecked = true
  const gaps = [...replays].flatMap(([{ table }, { fault, untold, unmoved }]): Gap | [] => {
    const gap = (reason: string): Gap => ({ table: table.name, code: 'feed-incomplete', reason })
    const parts = logged.map(({ tables }) => tables.get(table.name) ?? [])
    const mayCascade = logged.some(({ cascades }) => cascades.has(table.name))
    const followsParent = (row: Row | undefined): boolean =>
      mayCascade && row !== undefined && table.foreignKeys.some((key) => wasWritten(key, row))
    const isCascade = (change: RowChange): boolean =>
      fitsCascade(table, change) && [change.before, change.after].some(followsParent)
    if (fault) return gap(fault)
    if (!untold.every(isCascade)) return gap(UNTOLD)
    if (!unmoved.every(followsParent)) return gap(DIFFERS)
    if (!mayCascade && parts.every((part) => part !== 'unknown'))
      return addsUp(table, parts.flat(), net.get(table.name) ?? []) ? [] : gap(DIFFERS)
    isChecked = false
    return []
  })
  if (told.isDisputed && !isChecked && gaps.length === 0) return period
  const blind = new Set(gaps.map(({ table }) => table))
  const isSeen = ({ table }: { table: string }): boolean => !blind.has(table)
  const seen = { ...period, changes: period.changes.filter(isSeen), counters: period.counters.filter(isSeen) }
  return withTransactions({ ...seen, gaps: [...period.gaps, ...gaps] }, logged, unread)
}

/** Debezium tells an update of a key as a delete and an insert. */
export function mayChangeKey(events: readonly FeedEvent[]): boolean {
  return events.some(({ op }, index) => op === 'd' && events[index + 1]?.op === 'c')
}

function byTable(events: readonly FeedEvent[], told: Told): Map<FeedTable, FeedEvent[]> {
  const grouped = new Map<FeedTable, FeedEvent[]>()
  for (const event of events) {
    const described = told.tableOf(event)
    if (described) append(grouped, described, event)
  }
  return grouped
}

/** Tests whether a row's foreign key may name a row that was written in the period. */
function writtenKeys(
  { changes, tables }: Period,
  logged: readonly LoggedTransaction[],
  replays: ReadonlyMap<FeedTable, Replay>,
  unread: ReadonlySet<string>,
): (key: ForeignKey, row: Row) => boolean {
  // A collation may ignore case and trailing spaces.
  const looseText = (row: Row, columns: readonly string[]): string =>
    textOfColumns(row, columns).toLowerCase().replaceAll(' ', '')
  const writtenFor = memoized(({ table, references }: ForeignKey): Set<string> | undefined => {
    const parts = logged.map((one) => one.tables.get(table) ?? [])
    const isKnown = !unread.has(table) && tables.some(({ name }) => name === table)
    if (!isKnown || !parts.every((part) => part !== 'unknown')) return undefined
    // A REPLACE cascades even if it leaves its row as it was, so that only the steps show it.
    const steps = [...replays].flatMap(([one, replay]) =>
      one.table.name === table ? [...replay.steps.values()] : [],
    )
    const written = [...steps, ...changes.filter((change) => change.table === table)]
    return new Set(
      written.flatMap(({ before, after }) =>
        [before, after].flatMap((row) => (row ? looseText(row, references) : [])),
      ),
    )
  })
  return (key, row) => writtenFor(key)?.has(looseText(row, key.columns)) ?? true
}

/** A cascade removes a row, or sets its foreign key, which may be a part of its own. */
function fitsCascade(table: Table, { change, columns }: RowChange): boolean {
  const linked = table.foreignKeys.flatMap((key) => key.columns)
  if (change === 'added') return table.key.length === 0 || table.key.some((name) => linked.includes(name))
  const isDerived = (name: string): boolean =>
    table.columns.some((one) => one.name === name && one.default.kind === 'computed')
  return change === 'removed' || columns.every((name) => linked.includes(name) || isDerived(name))
}
