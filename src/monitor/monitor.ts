import type { Write } from '../judge/write.js'
import type { Period } from '../model/observation.js'
import { because } from '../model/reason.js'
import { Backlog } from './backlog.js'
import { type Clock, systemClock } from './clock.js'
import { type DecideOptions, decide, type FeedPoll } from './decide.js'
import type { Feed, PinnedSnapshot } from './feed.js'
import { OpenWriters } from './open-writers.js'
import { Pacing, type PacingOptions } from './pacing.js'
import { type Conclusion, PendingWrite, type WriteHost } from './pending-write.js'
import { problemOf } from './problem-of.js'
import { readSurfacesAfter } from './read-surfaces.js'
import { Timeline } from './timeline.js'
import { undecided } from '../judge/undecided.js'

export interface MonitorOptions extends PacingOptions {
  readonly clock?: Clock | undefined
  /** Judges each write this long after its answer, in place of its contract's timeouts and settling. */
  readonly quietS?: number | undefined
  /** How long writes may overlap without a pause, and how long an undecided one waits for its neighbours. */
  readonly maxGroupS?: number
  readonly onFailure?: (error: unknown) => void
  /** Is given each period in which no write was open. */
  readonly onIdle?: ((period: Period) => void) | undefined
  /**
   * Is awaited after each snapshot, and must not reject. A write that begins at the `latest` baseline meanwhile opens at
   * the snapshot before. `writers` are transactions that were open before the call.
   */
  readonly afterSnapshot?: (writers: readonly string[]) => Promise<void>
}

/**
 * Where a window opens. `fresh`: at a snapshot that is taken after this call. `logged`: at one that holds all that has
 * been logged by now. `recent`: at the latest one, if other writes are keeping the feed busy, so that traffic is not held up.
 * `latest`: at the latest one, whatever its age.
 */
export type BaselineAge = 'fresh' | 'logged' | 'recent' | 'latest'

const FORGOTTEN = because('no-baseline', 'readback had fallen too far behind the traffic to see its start')
const MAX_FAILURES = 3

/** Owns one database's feed and its open writes. One loop polls for all of them, whenever the earliest is due. */
export class Monitor implements WriteHost {
  readonly feed: Feed
  readonly clock: Clock
  readonly quietS: number | undefined
  readonly #options: MonitorOptions & DecideOptions
  readonly #pacing: Pacing
  readonly #timeline = new Timeline()
  readonly #backlog: Backlog
  readonly #open = new Set<PendingWrite>()
  /** Writes that await the next poll as their baseline, and those that await the running one. */
  readonly #held = { next: new Set<PendingWrite>(), running: new Set<PendingWrite>() }
  readonly #writers: OpenWriters
  #polling: Promise<void> | undefined
  #judging: Promise<void> | undefined
  #cancelTimer: (() => void) | undefined
  #timerAt = Infinity
  #prunedAt = -Infinity
  #isClosed = false

  constructor(feed: Feed, options: MonitorOptions = {}) {
    this.feed = feed
    this.clock = options.clock ?? systemClock
    this.quietS = options.quietS
    this.#options = { ...options, clock: this.clock, maxGroupS: options.maxGroupS ?? 30 }
    this.#pacing = new Pacing(feed, this.#open, this.clock, options)
    this.#writers = new OpenWriters(feed, this.clock)
    this.#backlog = new Backlog(this.#timeline, this.clock)
  }

  get openWrites(): PendingWrite[] {
    return [...this.#open]
  }

  get coveringPeriod(): number {
    return this.#timeline.end + (this.#polling ? 1 : 0)
  }

  /** The number of the latest period. */
  get lastPeriod(): number {
    return this.#timeline.end - 1
  }

  /** Those of these periods that it still remembers. */
  periods(first: number, last: number): Period[] {
    return this.#timeline.periods(first, last)
  }

  get openCount(): number {
    return this.#open.size
  }

  /** The latest poll that has ended got its snapshot. */
  get isSound(): boolean {
    return this.feed.failures === 0
  }

  /** The latest snapshot is young enough to be the baseline of a write that is not held. */
  get isCurrent(): boolean {
    return this.isSound && (this.#polling !== undefined || this.#pacing.isFollowing)
  }

  /** How long a write would be held for its baseline, where each poll reads everything. */
  get scanMs(): number {
    return this.feed.capabilities.incremental ? 0 : this.#pacing.pollMs
  }

  /** Opens a window. Send the write once it is `ready`, then `describe` it, tell when it is `answered`, and await `final`. */
  begin(age: BaselineAge = 'fresh'): PendingWrite {
    const write = new PendingWrite(this)
    write.takesLoggedBaseline = age === 'logged'
    const isUnheld = age === 'latest' || (age === 'recent' && this.#isBusy)
    this.#open.add(write)
    this.#backlog.add(write)
    // A second scan would double the wait, for rows that others committed a moment before the write.
    const takesRunning = age === 'recent' && this.#polling && !this.feed.capabilities.incremental
    if (isUnheld) this.#openWindow(write)
    else this.#held[takesRunning ? 'running' : 'next'].add(write)
    this.#plan()
    return write
  }

  /** The write went to the app at that time, whether or not it had its baseline. */
  sent(write: PendingWrite, at: number): void {
    this.#openWindow(write, at)
  }

  /** The database as it stands now. It rejects with what kept it from being read. */
  async snapshot(): Promise<PinnedSnapshot> {
    const probe = this.begin()
    await probe.ready
    this.withdraw(probe)
    if (probe.baselineError) throw probe.baselineError
    return probe.baseline!
  }

  /** Judges periods that are over, and in no write's window, as the window of `write`. */
  judgePast(write: Write, first: number, last: number): Promise<Conclusion> {
    if (this.periods(first, last).length < last + 1 - first)
      return Promise.resolve({ judgment: undecided(write.contract, FORGOTTEN), overlapped: false })
    const pending = new PendingWrite(this)
    const { final } = pending
    this.#open.add(pending)
    this.#timeline.openAt(pending, first)
    pending.endedWith(write, last)
    return final
  }

  /** The request was a retry of another write, or no write after all. */
  withdraw(write: PendingWrite): void {
    write.close()
    this.#timeline.remove(write)
  }

  changed(write: PendingWrite): void {
    const isHeld = this.#held.next.has(write) || this.#held.running.has(write)
    if (isHeld && write.isClosed) this.#openWindow(write)
    if (write.isClosed) for (const writes of [this.#open, this.#backlog]) writes.delete(write)
    else if (write.answeredAt < Infinity) this.#pacing.answered(write.answeredAt)
    this.#plan()
  }

  async close(): Promise<void> {
    this.#isClosed = true
    this.#cancelTimer?.()
    await this.#polling
    await this.#judging
    await this.feed.close()
  }

  /** While another write is in flight, no snapshot would come cleanly before this one, so it shares that one's window. */
  get #isBusy(): boolean {
    return (
      this.#pacing.isRecent &&
      this.isSound &&
      this.openWrites.some((one) => one.isInFlight && one.mayBeJudged)
    )
  }

  #openWindow(write: PendingWrite, sentAt?: number): void {
    this.#held.next.delete(write)
    this.#held.running.delete(write)
    if (!this.#timeline.open(write, sentAt)) write.doubts.push(FORGOTTEN)
    write.olderWriters = this.#writers.olderThan(sentAt)
    if (!write.write) write.baseline = this.feed.pin()
    write.opened()
  }

  /** Starts a poll if a write is held for one, and otherwise sets the timer for the next. */
  #plan(): void {
    if (this.#isClosed || this.#polling) return
    if (this.#held.next.size > 0) return this.#startPoll()
    const at = Math.max(this.#pacing.restUntil, this.#nextPollAt())
    if (at === this.#timerAt) return
    this.#cancelTimer?.()
    this.#timerAt = at
    if (at < Infinity)
      this.#cancelTimer = this.clock.after(Math.max(0, at - this.clock.now()), () => this.#startPoll())
  }

  #nextPollAt(): number {
    return this.#pacing.nextPollAt(this.#judging !== undefined)
  }

  #startPoll(): void {
    this.#cancelTimer?.()
    this.#timerAt = Infinity
    for (const write of this.#held.next) this.#held.running.add(write)
    this.#held.next.clear()
    this.#polling = this.#poll()
  }

  async #poll(): Promise<void> {
    const startedAt = this.clock.now()
    const isWanted = this.#held.running.size > 0 || this.#nextPollAt() <= startedAt
    let due = this.#judging ? [] : this.openWrites.filter((write) => write.dueAt <= startedAt)
    const hurried = this.#options.isUrgent ? due.filter((write) => write.mayBeHurried) : []
    const isHasty = hurried.length > 0
    if (isHasty) due = hurried
    const held = [...this.#held.running]
    const mayDefer = due.length === 0 && held.length > 0 && held.every((write) => write.takesLoggedBaseline)
    let period: Period | undefined
    let error: unknown
    let listing: Promise<unknown> | undefined
    this.#pacing.began()
    try {
      // Surfaces come first, so that the database's snapshot covers whatever they show.
      await readSurfacesAfter(due.length > 0 ? this.openWrites : [])
      // Open transactions come before the snapshot, or one could commit unseen between the two.
      const asksWriters = due.length > 0 && !isHasty
      if (asksWriters) {
        await this.#writers.ask('after')
        due = due.filter((write) => !write.awaitsWriters(this.#writers.latest, startedAt))
      }
      const isAllPutOff = asksWriters && due.length === 0
      // A log's snapshot is quick, so a list that is taken beside it is still fresh when the held writes are sent.
      if (held.length > 0 && this.feed.capabilities.incremental) listing = this.#writers.askBefore()
      if (isWanted && !(isAllPutOff && this.#held.running.size === 0)) period = await this.feed.next(mayDefer)
    } catch (thrown) {
      error = thrown
    }
    if (period && this.#options.afterSnapshot) await this.#options.afterSnapshot(this.#writers.latest)
    if (period && this.#options.onIdle && this.#timeline.isIdle) this.#options.onIdle(period)
    if (period) this.#timeline.add(period, this.clock.now())
    const snapshot = this.feed.pin()
    const { capabilities } = this.feed
    const endedAt = this.clock.now()
    if (period || error) await this.#afterPoll(startedAt, error, listing)
    else for (const write of this.#held.running) this.#held.next.add(write)
    this.#polling = undefined
    if (due.length > 0)
      this.#judging = this.#judge(due, {
        startedAt,
        endedAt,
        last: this.#timeline.end - 1,
        snapshot,
        capabilities,
        isHasty,
        error,
      })
    this.#plan()
  }

  async #afterPoll(startedAt: number, failure: unknown, listing?: Promise<unknown>): Promise<void> {
    const isHolding = this.#held.running.size > 0
    const error = failure ?? (isHolding ? await (listing ?? this.#writers.askBefore()) : undefined)
    this.#pacing.polled(startedAt, Boolean(error))
    if (error) this.#options.onFailure?.(error)
    for (const write of this.#held.running) {
      write.baselineError = error
      if (error) write.doubts.push(because('no-baseline', problemOf(error)))
      this.#openWindow(write)
    }
    // A write with a sound baseline may still be decided, if this watch comes back and covers the lost time.
    const isLost =
      this.feed.failures >= MAX_FAILURES && this.openWrites.every(({ doubts }) => doubts.length > 0)
    if (isLost && this.#options.isResident) this.feed.restart()
    const keepMs = 1000 * this.#options.maxGroupS
    if (startedAt - this.#prunedAt >= keepMs / 30) {
      this.#backlog.giveUpOvertaken()
      this.#timeline.prune(startedAt - keepMs)
      this.#prunedAt = startedAt
    }
    this.#pacing.rest(startedAt)
  }

  async #judge(due: readonly PendingWrite[], poll: FeedPoll): Promise<void> {
    // The writes that were held go first.
    await new Promise(setImmediate)
    await this.#backlog.during(decide(this.#timeline, due, poll, this.#options)).catch((error: unknown) => {
      for (const write of due) write.fail(error)
    })
    this.#judging = undefined
    this.#pacing.rest(poll.startedAt)
    this.#plan()
  }
}
