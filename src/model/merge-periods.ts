import { distinct } from './collections.js'
import type { CounterMove, Period, RowChange } from './observation.js'
import { takenIdsOf } from './taken-ids.js'
import { cell, differingColumns, rowFingerprint } from './value.js'

/** Text that is equal for the changes of one row. Equal rows of a keyless table share it. */
export function rowIdentity(change: Pick<RowChange, 'table' | 'key'>): string {
  return `${JSON.stringify(change.table)}${rowFingerprint(change.key)}`
}

/** The net effect of two consecutive periods. What either could not see stays unseen. */
export function mergePeriods(first: Period, second: Period): Period {
  const assumes = [...new Set([...first.method.assumes, ...second.method.assumes])]
  return {
    openedAt: first.openedAt,
    closedAt: second.closedAt,
    method: { ...(first.method.whyNotFaster ? first.method : second.method), assumes },
    tables: second.tables.length > 0 ? second.tables : first.tables,
    changes: netChanges(first.changes, second.changes),
    ...(first.transactions &&
      second.transactions && { transactions: [...first.transactions, ...second.transactions] }),
    overflow: [...first.overflow, ...second.overflow],
    structure: distinct([...first.structure, ...second.structure]),
    counters: netCounters([...first.counters, ...second.counters]),
    gaps: distinct([...first.gaps, ...second.gaps]),
    ...zonesOf(first, second),
    ...takenIdsOf(first, second),
    ...((first.unjudgedWrites || second.unjudgedWrites) && { unjudgedWrites: true }),
  }
}

/** `mergePeriods` for any number but none. Halving keeps the cost near that of the changes themselves. */
export function mergeAll(periods: readonly Period[]): Period {
  if (periods.length <= 1) return periods[0]!
  const half = periods.length >> 1
  return mergePeriods(mergeAll(periods.slice(0, half)), mergeAll(periods.slice(half)))
}

/** The clocks may be put forward or back between two images. */
export function zonesOf(...parts: readonly Pick<Period, 'zones'>[]): Pick<Period, 'zones'> {
  const zones = distinct(parts.flatMap((part) => part.zones ?? []))
  return zones.length > 0 ? { zones } : {}
}

export function netChanges(first: readonly RowChange[], second: readonly RowChange[]): readonly RowChange[] {
  if (second.length === 0) return first
  const byRow = new Map<string, RowChange[]>()
  for (const change of [...first, ...second]) {
    const identity = rowIdentity(change)
    const earlier = byRow.get(identity) ?? []
    byRow.set(identity, earlier)
    const last = earlier.at(-1)
    // Two additions, or two removals, under one identity are equal rows of a keyless table.
    if (!last || (last.change === change.change && change.change !== 'changed')) earlier.push(change)
    else earlier.splice(-1, 1, ...netChange(last, change))
  }
  return [...byRow.values()].flat()
}

function netChange(first: RowChange, second: RowChange): RowChange[] {
  const { table, key } = first
  const { after } = second
  if (!first.before) return after ? [{ table, key, change: 'added', columns: Object.keys(after), after }] : []
  // A value that the first change lacks and did not move is still known from the second.
  const unmoved = Object.entries(second.before ?? {}).filter(([column]) => !first.columns.includes(column))
  const before = first.uncompared ? first.before : { ...Object.fromEntries(unmoved), ...first.before }
  if (!after) return [{ table, key, change: 'removed', columns: second.columns, before }]
  if (first.uncompared || second.uncompared) {
    return [{ table, key, change: 'changed', columns: [], before, after, uncompared: true }]
  }
  const columns = differingColumns(before, after).filter(
    (column) => cell(before, column) !== undefined || [...first.columns, ...second.columns].includes(column),
  )
  return columns.length > 0 ? [{ table, key, change: 'changed', columns, before, after }] : []
}

function netCounters(moves: readonly CounterMove[]): CounterMove[] {
  const net = new Map<string, CounterMove>()
  for (const move of moves) {
    const counter = JSON.stringify([move.table, move.column])
    net.set(counter, { ...move, before: net.get(counter)?.before ?? move.before })
  }
  return [...net.values()].filter((move) => move.before !== move.after)
}
