import type { Clock } from './clock.js'
import type { Feed } from './feed.js'
import type { PendingWrite } from './pending-write.js'

export interface PacingOptions {
  /** It serves a gateway for long: it keeps its snapshot young while idle, and reconnects after an outage. */
  readonly isResident?: boolean
  /** A client waits for each verdict, so a write's first poll is hasty, goes before any other, and serves it alone. */
  readonly isUrgent?: boolean
}

const REFRESH_MS = 30_000
const RECENT_MS = 1000
/** A client may be about to wait for a poll, so one for older writes is put off this long. */
const YIELD_MS = 100
/** Where polls lag, the judge gets this long for its reads between two of them, and a baseline may be this old. */
const LAGGING = { judgeMs: 1000, recentMs: 5000 }
const MIN_REST_MS = 20
const MAX_REST_MS = 1000
/** Each poll costs a little for every open write. */
const REST_MS_PER_WRITE = 0.5
/** A busy log may be overwritten within a second. */
const MAX_LOG_REST_MS = 100

/** When a monitor is to poll next, and how young its latest snapshot is. */
export class Pacing {
  /** How long the latest poll took, if it got its snapshot. */
  pollMs = 0
  /** No poll starts sooner, unless a write is held for it. */
  restUntil = 0
  readonly #feed: Feed
  readonly #open: ReadonlySet<PendingWrite>
  readonly #clock: Clock
  readonly #options: PacingOptions
  #polledAt = -Infinity
  /** A write has been answered since the last poll began. */
  #isBehind = false

  constructor(feed: Feed, open: ReadonlySet<PendingWrite>, clock: Clock, options: PacingOptions) {
    this.#feed = feed
    this.#open = open
    this.#clock = clock
    this.#options = options
  }

  /** A poll has just run, or is about to. */
  get isFollowing(): boolean {
    return this.#isBehind || this.#clock.now() - this.#polledAt < RECENT_MS
  }

  /** The latest snapshot will do as the baseline of a write that overlaps another. A new scan would take too long. */
  get isRecent(): boolean {
    const { incremental, lags } = this.#feed.capabilities
    return !incremental || this.#clock.now() - this.#polledAt < (lags ? LAGGING.recentMs : RECENT_MS)
  }

  answered(at: number): void {
    this.#isBehind ||= at >= this.#polledAt
  }

  began(): void {
    this.#isBehind = false
  }

  polled(startedAt: number, hasFailed: boolean): void {
    this.#polledAt = startedAt
    this.pollMs = hasFailed ? 0 : this.#clock.now() - startedAt
  }

  nextPollAt(isJudging: boolean): number {
    // A log is read while nobody waits, so that the next baseline finds little to fetch.
    const { incremental, lags } = this.#feed.capabilities
    if (this.#isBehind && incremental)
      return lags && isJudging ? this.#polledAt + this.pollMs + LAGGING.judgeMs : 0
    if (isJudging) return Infinity
    const refreshAt = Math.max(0, this.#polledAt) + Math.max(REFRESH_MS, 50 * this.pollMs)
    let at = this.#options.isResident && this.#open.size === 0 ? refreshAt : Infinity
    for (const write of this.#open) at = Math.min(at, write.dueAt)
    const mustYield = this.#options.isUrgent && [...this.#open].some(({ isInFlight }) => isInFlight)
    return mustYield ? Math.max(at, this.#polledAt + YIELD_MS) : at
  }

  /** With many writes open, some write is always due. Resting lets one poll serve several, and spares the database. */
  rest(busySince: number): void {
    const now = this.#clock.now()
    const mostMs = this.#feed.capabilities.transactions ? MAX_LOG_REST_MS : MAX_REST_MS
    const restMs = Math.min(
      Math.max(now - busySince, MIN_REST_MS, this.#open.size * REST_MS_PER_WRITE),
      mostMs,
    )
    this.restUntil = this.#open.size > 1 && !this.#options.isUrgent ? now + restMs : 0
  }
}
