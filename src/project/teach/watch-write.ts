import { setTimeout as sleep } from 'node:timers/promises'
import { mergeAll, rowIdentity } from '../../model/merge-periods.js'
import type { Period, RowChange } from '../../model/observation.js'
import { letsPass, type PassingMove } from '../shared-rules.js'
import type { Poll, Poller } from './poller.js'
import { heartbeatsIn, isStamp, isTouch } from './upkeep.js'

const POLL_MS = 100
/** One late row is often followed by another. */
const QUIET_MS = 1000
const LONGEST_EXTENSION_MS = 12_000

export interface WatchedWrite {
  /** From the one at the answer on. */
  readonly polls: readonly Period[]
  readonly period: Period
  readonly lateS: number
  readonly lateTables: readonly string[]
  /** What pages did that were loaded after the answer. It is no part of `period`. */
  readonly touches: readonly RowChange[]
}

export interface Waits {
  /** For how long after the answer rows are awaited, given the first poll and the tables that have moved since. */
  readonly seconds: (first: Period, lateTables: readonly string[]) => number
  readonly passing: readonly PassingMove[]
  /** The tables of job queues, whose moves pass but announce further rows. */
  readonly queues: readonly string[]
}

/** Polls from the app's answer until the write's late rows are in. */
export async function watchWrite(poller: Poller, { seconds, passing, queues }: Waits): Promise<WatchedWrite> {
  const answeredAt = Date.now()
  const first = await poller.next()
  const late: Period[] = []
  const touches: RowChange[] = []
  const own = new Set(first.changes.map(rowIdentity))
  const withoutTouches = (poll: Poll): Period => {
    const made = poll.changes.filter(
      (change) => poll.hadReads && !own.has(rowIdentity(change)) && isTouch(change, poll),
    )
    touches.push(...made)
    const changes = poll.changes.filter((change) => !made.includes(change))
    for (const change of changes) own.add(rowIdentity(change))
    return { ...poll, changes }
  }
  const lateMoves = (): { table: string; at: number }[] => {
    const beats = heartbeatsIn([late]).flatMap((one) =>
      'background' in one ? one.background : 'bookkeeping' in one ? one.bookkeeping : [],
    )
    const counts = (change: RowChange, poll: Period): boolean =>
      queues.includes(change.table) || !(letsPass([...passing, ...beats], change) || isStamp(change, poll))
    return late.flatMap((poll) =>
      poll.changes.flatMap((change) =>
        counts(change, poll) ? { table: change.table, at: poll.closedAt } : [],
      ),
    )
  }

  for (let polledAt = answeredAt; ; ) {
    const sofar = lateMoves()
    const planned =
      answeredAt +
      1000 *
        seconds(
          first,
          sofar.map(({ table }) => table),
        )
    const quietAt = Math.min((sofar.at(-1)?.at ?? 0) + QUIET_MS, planned + LONGEST_EXTENSION_MS)
    if (polledAt >= Math.max(planned, quietAt)) break
    await sleep(Math.min(Math.max(POLL_MS, poller.costMs), 1000))
    polledAt = Date.now()
    late.push(withoutTouches(await poller.next()))
  }
  const moves = lateMoves()
  const { hadReads: _, ...start } = first
  const { hadReads: __, ...period } = mergeAll([start, ...late]) as Poll
  return {
    polls: [first, ...late],
    period,
    lateS: ((moves.at(-1)?.at ?? answeredAt) - answeredAt) / 1000,
    lateTables: [...new Set(moves.map(({ table }) => table))].sort(),
    touches,
  }
}
