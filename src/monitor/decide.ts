import type { Contract } from '../contract/contract.js'
import { isQuiet } from '../judge/left-out.js'
import { UnreadableError } from '../model/errors.js'
import type { Period } from '../model/observation.js'
import { because } from '../model/reason.js'
import type { Capabilities } from '../sources/source.js'
import type { Clock } from './clock.js'
import type { PinnedSnapshot } from './feed.js'
import { judgeTransactions } from './judge-transactions.js'
import { judgeWindows } from './judge-windows.js'
import { pendingJobs } from './pending-jobs.js'
import type { Assessment, PendingWrite } from './pending-write.js'
import type { Timeline } from './timeline.js'
import { undecided } from '../judge/undecided.js'
import type { PendingJobs, Poll } from './waiting.js'

/** One poll of the feed. */
export interface FeedPoll {
  readonly startedAt: number
  readonly endedAt: number
  /** The number of the latest period. */
  readonly last: number
  readonly snapshot: PinnedSnapshot
  readonly capabilities: Capabilities
  /** It did not wait for open transactions, so it counts only for a write whose rows are all there. */
  readonly isHasty: boolean
  /** Set if it got no snapshot. */
  readonly error: unknown
}

export interface DecideOptions {
  readonly clock: Clock
  readonly maxGroupS: number
}

/** Judges the writes that were due at a poll. Each then waits for another poll, or for its neighbours, or is concluded. */
export async function decide(
  timeline: Timeline,
  due: readonly PendingWrite[],
  poll: FeedPoll,
  { clock, maxGroupS }: DecideOptions,
): Promise<void> {
  const assessments = await assess(timeline, due, poll)
  const jobs = await pendingJobs(due, poll)
  for (const write of due) {
    write.wasPolled = true
    if (poll.isHasty && assessments.get(write)?.judgment.verdict !== 'CONFIRMED') assessments.delete(write)
  }
  // A write may have been retried or closed since the poll began.
  const current = due.filter((write) => write.dueAt <= poll.startedAt && assessments.has(write))
  const over = current.filter(
    (write) => write.awaited || isOver(timeline, write, assessments.get(write)!, poll, jobs),
  )
  const unsettled = over.filter((write) => !write.awaited && write.waiting?.doubt)
  for (const write of unsettled) write.doubts.push(write.waiting!.doubt!)
  if (unsettled.length > 0)
    for (const pair of await assess(timeline, unsettled, poll)) assessments.set(...pair)
  const ended = over.filter(({ answeredAt }) => answeredAt <= poll.startedAt)
  // A neighbour whose window ends with this poll was still open when the judge saw it.
  const endsNow = new Set(ended.filter((write) => !write.isOver))
  for (const write of ended) write.lastPeriod = Math.min(write.lastPeriod, poll.last)
  for (const write of ended) {
    const { neighbours, ...assessment } = assessments.get(write)!
    const { verdict, causes } = assessment.judgment
    const open = neighbours.filter((one) => (!one.isOver || endsNow.has(one)) && one.mayBeJudged)
    // A row that nothing explains may be one of a neighbour's, whose other rows are still to come.
    const mayClear = verdict === 'INDETERMINATE' && causes.some(({ code }) => code === 'overlap')
    const until = write.awaited?.until ?? clock.now() + 1000 * maxGroupS
    if (mayClear && open.length > 0 && poll.startedAt < until) {
      write.awaited = { neighbours: open, until }
      continue
    }
    const recheckS = write.write?.contract.database?.recheckAfterS
    const isRechecked = recheckS !== undefined && poll.startedAt >= write.answeredAt + 1000 * recheckS
    write.conclude({
      snapshot: poll.snapshot,
      ...assessment,
      ...(isRechecked && { recheckedAfterS: recheckS }),
    })
  }
}

async function assess(
  timeline: Timeline,
  due: readonly PendingWrite[],
  { error, last, snapshot, capabilities }: FeedPoll,
): Promise<Map<PendingWrite, Assessment>> {
  if (!error)
    return (capabilities.transactions ? judgeTransactions : judgeWindows)(timeline, due, last, snapshot)
  if (!(error instanceof UnreadableError)) throw error
  // An older snapshot refutes nothing: what it lacks may have landed since.
  const reason = because('unreadable', `the database could not be read: ${error.message}`)
  const overlapped = timeline.writes.filter((write) => !write.isClosed).length > 1
  return new Map(
    due.map((one) => [one, { judgment: undecided(one.write!.contract, reason), neighbours: [], overlapped }]),
  )
}

/** Tells the waiting policy what the poll showed of one write. */
function isOver(
  timeline: Timeline,
  write: PendingWrite,
  assessment: Assessment,
  { startedAt, endedAt, last, isHasty, error }: FeedPoll,
  jobs: ReadonlyMap<Contract, readonly PendingJobs[]>,
): boolean {
  const { judgment, neighbours, ownMoves } = assessment
  const { contract } = write.write!
  const from = Math.max(write.firstPeriod!, write.polledPeriod + 1)
  // While others write, rows are bound to move, and only the judge can say whose they are.
  const isAlone = neighbours.every(({ lastPeriod }) => lastPeriod < from)
  const periods = ownMoves ?? (isAlone ? timeline.periods(from, last) : [])
  const poll: Poll = {
    judgment,
    startedAt,
    endedAt,
    isHasty,
    failed: error !== undefined,
    movedTables: [...new Set(periods.flatMap((period) => movedTables(contract, period)))],
    movedSurfaces: write.movedSurfaces.splice(0).filter(() => isAlone),
    jobs: jobs.get(contract)!,
    blind: [
      ...timeline.periods(write.firstPeriod!, last).flatMap(({ gaps }) => gaps.map(({ table }) => table)),
      ...Object.entries(write.surfacesBefore).flatMap(([name, rows]) => ('gap' in rows ? [name] : [])),
      // It has no baseline, or a transaction never ended, and no further poll can mend that.
      ...(write.doubts.length > 0 ? ['*'] : []),
    ],
  }
  write.polledPeriod = last
  const waiting = write.waiting!
  if (waiting.isOverAfter(poll)) return true
  if (waiting.isPastEffects) write.judged(assessment)
  return false
}

/** The names of all that moved in a period, but for what the contract leaves out. */
function movedTables(contract: Contract, period: Period): string[] {
  const none = { ...period, changes: [], overflow: [], structure: [] }
  return [
    ...period.changes.flatMap((one) => (isQuiet(contract, { ...none, changes: [one] }) ? [] : one.table)),
    ...period.overflow.flatMap((one) => (isQuiet(contract, { ...none, overflow: [one] }) ? [] : one.table)),
    ...period.structure.map(({ name }) => name),
  ]
}
