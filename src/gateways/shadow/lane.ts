import type { Contract } from '../../contract/contract.js'
import type { ShadowSettings } from '../../contract/shadow-config.js'
import type { Period } from '../../model/observation.js'
import { because } from '../../model/reason.js'
import type { OpenWrite } from './episode.js'
import type { Images } from './images.js'
import { type LaneEvents, reportFailure } from './lane-events.js'
import { Looks } from './looks.js'
import { readSurfacesAfter } from './surfaces-after.js'
import { Timeline } from './timeline.js'

const TICK_MS = 20
const REFRESH_MS = 30_000
// A look costs the square of the open writes. Without these bounds, a slow one would earn a longer rest, in
// which more writes gather for a slower one.
const MAX_REST_MS = 1000
const MAX_BACKLOG = 100
/** Time for an answer to reach its client, and for a write that follows at once to arrive. */
const PAUSE_MS = 1

/**
 * The windows on one database. Every write enters every lane, since it may move rows anywhere; a lane
 * judges those whose contracts read its database. An image is begun only when no write is in flight,
 * and serves both as the last look of the writes that are due and as the baseline of those that are held.
 */
export class Lane {
  readonly images: Images
  readonly contracts: readonly Contract[]
  readonly #settings: ShadowSettings
  readonly #events: LaneEvents
  readonly #timeline = new Timeline()
  readonly #looks: Looks
  readonly #inFlight = new Set<OpenWrite>()
  /** Writes that await the image being taken. */
  #held: OpenWrite[] = []
  /** Why the writes in flight have no baseline of their own. */
  #flightDoubt: string | undefined
  /** The transactions that were open at the latest image. */
  #olderWriters: readonly string[] = []
  #cutting: Promise<void> | undefined
  #judging: Promise<void> | undefined
  #timer: NodeJS.Timeout | undefined
  #pauseTimer: NodeJS.Timeout | undefined
  #restUntil = 0
  #refreshAt = performance.now() + REFRESH_MS
  #disturbers = 0
  #disturbedAt = -Infinity
  #isClosed = false

  constructor(images: Images, contracts: readonly Contract[], settings: ShadowSettings, events: LaneEvents) {
    this.images = images
    this.contracts = contracts
    this.#settings = settings
    this.#events = events
    this.#looks = new Looks(this.#timeline, contracts, settings, events)
  }

  /** Resolves when the write's window is open, or it is clear that it will have none. */
  enter(episode: OpenWrite): Promise<void> {
    const joins = this.#inFlight.size > 0 && !this.#cutting
    this.#inFlight.add(episode)
    if (joins) this.#join(episode)
    else this.#held.push(episode)
    return joins ? Promise.resolve() : this.#cut()
  }

  answered(episode: OpenWrite): void {
    if (!this.#cutting) this.#timeline.limitSharing(1000 * this.#settings.maxGroupS)
    this.#inFlight.delete(episode)
    clearTimeout(this.#pauseTimer)
    this.#pauseTimer = setTimeout(() => void this.#catchUp(), PAUSE_MS)
    this.tick()
  }

  /** A request that gets no verdict may move rows until `ended`. */
  async disturb(ended: Promise<unknown>): Promise<void> {
    this.#disturbers++
    this.#timeline.disturb()
    await ended
    this.#disturbers--
    this.#disturbedAt = performance.now()
  }

  /** The request was a retry of `original`, which it now belongs to, or else no write at all. */
  withdraw(episode: OpenWrite, original?: OpenWrite): void {
    this.#timeline.remove(episode, original)
    if (!original) this.#inFlight.delete(episode)
  }

  /** The write has its final verdict. */
  leave(episode: OpenWrite): void {
    this.#timeline.close(episode)
  }

  /** Does what is due, and sets the timer for the next time. */
  tick(): void {
    clearTimeout(this.#timer)
    if (this.#isClosed) return
    const now = performance.now()
    const isBlocked = !this.#cutting && !this.#judging && (this.#inFlight.size > 0 || !this.#isAllRead)
    this.#looks.dropHopeless(now, isBlocked)
    this.#timeline.prune()
    const isIdle = this.#timeline.isEmpty
    const wantsImage = isIdle ? now >= this.#refreshAt : this.#wantsLook(now)
    if (wantsImage && this.#inFlight.size === 0) void this.#cut()
    this.#tickIn(isIdle ? REFRESH_MS : TICK_MS)
  }

  async close(): Promise<void> {
    this.#isClosed = true
    clearTimeout(this.#timer)
    await this.#cutting
    await this.#judging
    await this.images.close()
  }

  #tickIn(ms: number): void {
    clearTimeout(this.#timer)
    this.#timer = setTimeout(() => this.tick(), ms)
  }

  get #isAllRead(): boolean {
    return this.#timeline.episodes.every(({ intent }) => intent !== undefined)
  }

  #join(episode: OpenWrite): void {
    this.#timeline.join(episode)
    this.#looks.writers.begin(episode, this.#olderWriters)
    this.#timeline.limitSharing(1000 * this.#settings.maxGroupS)
    if (this.#flightDoubt) this.#looks.doubt(episode, this.#flightDoubt)
  }

  #wantsLook(now: number): boolean {
    if (this.#judging || !this.#isAllRead) return false
    return this.#looks.due(now).length >= (now < this.#restUntil ? MAX_BACKLOG : 1)
  }

  /**
   * Fetches the rows of the writes so far while nobody waits. This image opens no window and is no look:
   * the next write still gets its own, which queues behind this one and finds little to fetch.
   */
  async #catchUp(): Promise<void> {
    if (this.#isClosed || this.#cutting || this.#inFlight.size > 0 || !this.images.followsLog) return
    // An actor is looked up in the image from before the write, which may be a logout.
    if (!this.#isAllRead) return
    try {
      this.#timeline.add(await this.images.next())
    } catch (error) {
      // The next image covers the lost time, or reports it as a gap.
      reportFailure(this.#events, error)
    }
  }

  #cut(): Promise<void> {
    return (this.#cutting ??= this.#takeImage())
  }

  async #takeImage(): Promise<void> {
    const startedAt = performance.now()
    const isLook = this.#wantsLook(startedAt)
    let step: Period | undefined
    let failure: string | undefined
    let writers: readonly string[] = []
    try {
      // Surfaces come first, so that the database's image covers whatever they show.
      await readSurfacesAfter(isLook ? this.#looks.open : [])
      const older = this.images.openWriters('before').catch(() => [])
      // A look must know them first, or one could commit unseen between its image and the answer.
      if (isLook) writers = await this.images.openWriters('after')
      step = await this.images.next()
      this.#olderWriters = await older
    } catch (error) {
      failure = reportFailure(this.#events, error)
    }
    const held = this.#held.splice(0)
    const isLate = held.some(({ first }) => first.releasedAt !== undefined)
    if (step) this.#timeline.add(step)
    if (isLook && failure) this.#looks.miss(startedAt, because('unreadable', failure))
    // A look that a write may have slipped into is taken again.
    else if (isLook && !isLate) this.#judging = this.#look(startedAt, writers)
    this.#flightDoubt = failure ?? (isLate ? this.#lateness : undefined)
    // Without a clean image there is no telling on which side of it their rows fell.
    if (held.length > 0 && !this.#flightDoubt) this.#timeline.openWindow()
    for (const episode of held) this.#join(episode)
    if (this.#disturbers > 0 || this.#disturbedAt >= startedAt) this.#timeline.disturb()
    this.#refreshAt = performance.now() + Math.max(REFRESH_MS, 50 * (performance.now() - startedAt))
    if (failure || isLate) this.#restUntil = performance.now() + TICK_MS
    this.#cutting = undefined
    // A tick goes through every open write, which the held ones should not wait for.
    if (held.length > 0) this.#tickIn(TICK_MS)
    else this.tick()
  }

  get #lateness(): string {
    return `its baseline was not ready within hold_ms (${this.#settings.holdMs}), so it was let through without one`
  }

  async #look(at: number, writers: readonly string[]): Promise<void> {
    const startedAt = performance.now()
    await this.#looks.judge(at, this.images.pin(), writers)
    // Judging shares a thread with the proxy, and takes a third of it while it can keep up with that.
    this.#restUntil = performance.now() + Math.min(2 * (performance.now() - startedAt), MAX_REST_MS)
    this.#judging = undefined
  }
}
