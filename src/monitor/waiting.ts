import type { Contract, Effect, Queue } from '../contract/contract.js'
import { surfaceLabel } from '../judge/surface-store.js'
import type { Judgment } from '../model/judgment.js'
import { because, type Reason } from '../model/reason.js'
import { cell } from '../model/value.js'

/** A job that always queues itself again must not keep a write open. */
const LONGEST_CHAIN = 4

/** The jobs of one queue that are not done, or why that is not known. */
export type PendingJobs = { readonly ids: ReadonlySet<string> } | { readonly gap: string }

/** What one poll showed of one write. */
export interface Poll {
  readonly judgment: Judgment
  readonly startedAt: number
  readonly endedAt: number
  /** It did not wait for open transactions. */
  readonly isHasty?: boolean
  /** The database could not be read this time. */
  readonly failed: boolean
  /** The tables in which rows that may be this write's have moved since its previous poll. */
  readonly movedTables: readonly string[]
  readonly movedSurfaces: readonly string[]
  /** The tables and surfaces, or `*`, that have a gap which no later poll can close. */
  readonly blind: readonly string[]
  /** For each of the contract's queues, in their order. */
  readonly jobs: readonly PendingJobs[]
}

interface TimedPoll extends Poll {
  /** Nothing has moved since the previous poll. */
  readonly quiet: boolean
  /** Nothing has moved from this time on. */
  readonly quietSince: number
}

/** Yields the time of the next poll and is given what that showed. It returns a doubt, if waiting left one. */
type Schedule = Generator<number, Reason | undefined, TimedPoll>

/**
 * The one waiting policy: wait for the queues, poll until the effects hold or time out, wait for the recheck, and
 * then for one interval in which nothing moves. `quietS` replaces the second and the last by one poll, that long
 * after the answer.
 */
export class Waiting {
  /** When the next poll is wanted. */
  dueAt = Infinity
  /** The effects have been waited for, so that only late rows can still change the verdict. */
  isPastEffects = false
  /** Once the waiting is over, why the write cannot be decided even so. */
  doubt: Reason | undefined
  /** Whatever the first poll shows of a correct write, a later one decides, and nothing rests on the first alone. */
  readonly pollsAgain: boolean
  readonly #schedule: Schedule
  #previous: TimedPoll | undefined

  constructor(contract: Contract, answeredAt: number, quietS?: number) {
    this.pollsAgain = quietS === undefined && !contract.database?.queues?.length
    this.#schedule = this.#plan(contract, answeredAt, quietS)
    this.#advance(this.#schedule.next())
  }

  /** Says whether this poll is the one that decides. */
  isOverAfter(poll: Poll): boolean {
    const isStill = !poll.failed && poll.movedTables.length + poll.movedSurfaces.length === 0
    const rested = isStill ? this.#previous : undefined
    this.#previous = { quiet: rested !== undefined, quietSince: rested?.quietSince ?? poll.endedAt, ...poll }
    return this.#advance(this.#schedule.next(this.#previous))
  }

  #advance(step: IteratorResult<number, Reason | undefined>): boolean {
    this.dueAt = step.done ? Infinity : step.value
    if (step.done) this.doubt = step.value
    return step.done === true
  }

  *#plan(contract: Contract, answeredAt: number, quietS: number | undefined): Schedule {
    const queues = contract.database?.queues ?? []
    const restMs = 1000 * (quietS ?? settling(contract, 'settleS'))
    let recheckAt = answeredAt + 1000 * (contract.database?.recheckAfterS ?? 0)
    // An app may queue its job just after it answers.
    let poll = yield answeredAt + (quietS !== undefined || queues.length > 0 ? restMs : 0)
    if (queues.length > 0) {
      const drained = yield* drain(queues, poll, answeredAt, 1000 * contract.pollIntervalS)
      if ('code' in drained) return drained
      poll = drained
      // A worker may take a job off the queue before it writes the job's rows.
      recheckAt = Math.max(recheckAt, poll.endedAt + restMs)
    }
    if (quietS === undefined) return yield* this.#byContract(contract, poll, answeredAt, recheckAt)
    this.isPastEffects = true
    if (poll.startedAt < recheckAt) yield recheckAt
    return undefined
  }

  *#byContract(contract: Contract, first: TimedPoll, answeredAt: number, recheckAt: number): Schedule {
    let poll = first
    for (;;) {
      const deadline = answeredAt + 1000 * patienceS(contract, poll)
      if (poll.startedAt >= deadline) break
      poll = yield Math.min(deadline, poll.endedAt + 1000 * contract.pollIntervalS)
    }
    this.isPastEffects = true
    if (poll.judgment.verdict === 'INDETERMINATE' && poll.blind.length > 0) return undefined

    const settleMs = 1000 * settling(contract, 'settleS')
    // The last quiet interval ends when the recheck is due, and does not start then.
    if (recheckAt - settleMs > poll.endedAt) poll = yield recheckAt - settleMs
    // The rows of a transaction that a hasty poll did not wait for are not late.
    let attempts = settling(contract, 'settleAttempts') + (first.isHasty ? 1 : 0)
    while (!(poll.quiet && poll.startedAt >= Math.max(recheckAt, poll.quietSince + settleMs))) {
      const { quietSince }: TimedPoll = poll
      poll = yield Math.max(recheckAt, quietSince + settleMs)
      // Late rows are expected until the recheck is due, so only a later interval spends an attempt.
      if (poll.quiet || quietSince < recheckAt || --attempts > 0) continue
      // Movement elsewhere does not excuse an effect that is doubled, wrong or overdue.
      const refuted = poll.judgment.effects.some(({ verdict }) => verdict === 'REFUTED')
      return poll.failed || refuted ? undefined : because('not-settled', neverSettled(contract, poll))
    }
    return undefined
  }
}

/**
 * Polls until the jobs that were pending at first are done. Later ones are not awaited, so a busy queue does no harm,
 * unless they come just as those end, in queues that were otherwise idle: such a job may be the next step of a chain.
 */
function* drain(
  queues: readonly Queue[],
  first: TimedPoll,
  answeredAt: number,
  intervalMs: number,
): Generator<number, TimedPoll | Reason, TimedPoll> {
  const awaited = new Map<Queue, readonly string[]>()
  let [wasIdle, steps] = [false, 1]
  for (let poll = first; ; ) {
    const hasOnly = (test: (isAwaited: boolean) => boolean): boolean =>
      queues.every((queue, at) => {
        const [jobs, own] = [poll.jobs[at]!, new Set(awaited.get(queue))]
        return 'ids' in jobs && [...jobs.ids].every((id) => test(own.has(id)))
      })
    if (wasIdle && hasOnly((isAwaited) => !isAwaited) && steps++ < LONGEST_CHAIN) awaited.clear()
    let deadline = Infinity
    for (const [at, queue] of queues.entries()) {
      const jobs = poll.jobs[at]!
      if ('ids' in jobs)
        awaited.set(queue, awaited.get(queue)?.filter((id) => jobs.ids.has(id)) ?? [...jobs.ids])
      if (awaited.get(queue)?.length === 0) continue
      deadline = Math.min(deadline, answeredAt + 1000 * queue.timeoutS)
      if (poll.startedAt >= deadline) return neverDrained(queue, jobs)
    }
    if (deadline === Infinity) return poll
    wasIdle = hasOnly((isAwaited) => isAwaited)
    poll = yield Math.min(deadline, poll.endedAt + intervalMs)
  }
}

function neverDrained({ table, timeoutS }: Queue, jobs: PendingJobs): Reason {
  if ('gap' in jobs) return because('unreadable', `the queue ${table} could not be read: ${jobs.gap}`, table)
  const text =
    `the queue ${table} still held jobs from the time of the write after ${timeoutS} s, so its rows may be yet to come: ` +
    "see that the worker runs, or raise the queue's timeout_s"
  return because('not-settled', text, table)
}

/** The database and the surfaces are polled together, so the most that any of them asks for holds. */
function settling({ database, surfaces }: Contract, key: 'settleS' | 'settleAttempts'): number {
  const asked = [database, ...Object.values(surfaces)].flatMap((part) => part?.[key] ?? [])
  return asked.length > 0 ? Math.max(...asked) : 1
}

/** The longest timeout among the effects that do not hold, and still might. */
function patienceS(contract: Contract, poll: Poll): number {
  const awaited = contract.effects.filter((effect) => {
    const verdict = poll.judgment.effects.find(({ name }) => name === effect.name)?.verdict
    return verdict === 'REFUTED' || (verdict === 'INDETERMINATE' && canBeSeen(contract, effect, poll))
  })
  return Math.max(0, ...awaited.map(({ timeoutS }) => timeoutS))
}

function canBeSeen(contract: Contract, { place }: Effect, { blind }: Poll): boolean {
  if (blind.includes('*')) return false
  if ('table' in place) return !blind.includes(place.table)
  if (place.surface === null || !cell(contract.surfaces, place.surface)) return false
  return !blind.includes(place.surface)
}

function neverSettled(contract: Contract, { movedTables, movedSurfaces }: Poll): string {
  const differed = `two reads ${settling(contract, 'settleS')} s apart differed`
  if (movedTables.length === 0) {
    return (
      `${movedSurfaces.map(surfaceLabel).join(' and ')} never settled: ${differed}; ` +
      "if the app writes late, raise the verifier's settle_attempts; if others write to this list, narrow the read"
    )
  }
  const advice = contract.mentions.some(({ table }) => movedTables.includes(table))
    ? 'if the app writes late, set frame.database.recheck_after_s or raise settle_attempts'
    : 'the contract names no such table, so something else may be writing to the database: stop that writer, or leave its tables out with frame.database.allow_tables'
  return `the database never settled: ${differed} in ${movedTables.join(', ')}; ${advice}`
}
