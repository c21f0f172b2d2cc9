import type { Contract } from '../contract/contract.js'
import type { ShadowSettings } from '../contract/shadow-config.js'
import type { Write } from '../judge/judge.js'
import { UnreadableError } from '../model/errors.js'
import type { Period } from '../model/observation.js'
import { type Conclusion, conclusionOf, uncertain } from './conclusion.js'
import type { Episode } from './episode.js'
import type { Images, PinnedImage } from './images.js'
import { type Finding, judgeScene } from './judge-scene.js'
import { readSurfacesAfter } from './surfaces-after.js'
import { type Scene, Timeline } from './timeline.js'

export interface LaneEvents {
  /** It held at a first look, and awaits its recheck. */
  provisional(episode: Episode): void
  /** It makes the episode final at once, and never rejects. */
  concluded(episode: Episode, conclusion: Conclusion): Promise<void>
  failed(problem: string): void
}

interface Look {
  /** When its image was begun. */
  readonly at: number
  /** The last stretch that it saw. */
  readonly end: number
  readonly image: PinnedImage
}

const TICK_MS = 20
const REFRESH_MS = 30_000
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
  readonly #inFlight = new Set<Episode>()
  /** Writes that await the image being taken. */
  #held: Episode[] = []
  /** Why the writes in flight have no baseline of their own. */
  #flightDoubt: string | undefined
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
  }

  /** Resolves when the write's window is open, or it is clear that it will have none. */
  enter(episode: Episode): Promise<void> {
    const joins = this.#inFlight.size > 0 && !this.#cutting
    this.#inFlight.add(episode)
    if (joins) this.#join(episode)
    else this.#held.push(episode)
    return joins ? Promise.resolve() : this.#cut()
  }

  answered(episode: Episode): void {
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
  withdraw(episode: Episode, original?: Episode): void {
    this.#timeline.remove(episode, original)
    if (!original) this.#inFlight.delete(episode)
  }

  /** The write has its final verdict. */
  leave(episode: Episode): void {
    this.#timeline.close(episode)
  }

  /** Does what is due, and sets the timer for the next time. */
  tick(): void {
    clearTimeout(this.#timer)
    if (this.#isClosed) return
    const now = performance.now()
    for (const episode of this.#open) {
      const reason = this.#hopeless(episode, now)
      if (reason) this.#giveUp(episode, reason)
    }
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

  #writeOf({ intent }: Episode): Write | undefined {
    return intent?.write && this.contracts.includes(intent.write.contract) ? intent.write : undefined
  }

  /** The writes that await a verdict which this lane may give. */
  get #open(): Episode[] {
    return this.#timeline.episodes.filter(
      (one) => !one.isFinal && (one.intent?.problem || this.#writeOf(one)),
    )
  }

  get #isAllRead(): boolean {
    return this.#timeline.episodes.every(({ intent }) => intent !== undefined)
  }

  #join(episode: Episode): void {
    this.#timeline.join(episode)
    this.#timeline.limitSharing(1000 * this.#settings.maxGroupS)
    if (this.#flightDoubt) episode.doubtsByLane.set(this, this.#flightDoubt)
  }

  #hopeless(episode: Episode, now: number): string | undefined {
    const { quietS, maxGroupS } = this.#settings
    const overdueMs = now - episode.dueAt(quietS)
    if (overdueMs < 0) return undefined
    if (episode.intent?.problem) return episode.intent.problem
    if (this.#timeline.isOverlong(episode))
      return `it shared a window that outlasted max_group_s (${maxGroupS} s)`
    const isBlocked = !this.#cutting && !this.#judging && (this.#inFlight.size > 0 || !this.#isAllRead)
    if (!isBlocked || overdueMs < 1000 * maxGroupS) return undefined
    return `other writes stayed in flight for max_group_s (${maxGroupS} s), which left no moment for its last look`
  }

  #wantsLook(now: number): boolean {
    if (this.#judging || now < this.#restUntil || !this.#isAllRead) return false
    return this.#due(now).length > 0
  }

  #due(at: number): Episode[] {
    return this.#open.filter((one) => this.#writeOf(one) && one.nextLookAt(this.#settings.quietS) <= at)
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
      this.#report(error)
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
    try {
      // Surfaces come first, so that the database's image covers whatever they show.
      await readSurfacesAfter(isLook ? this.#open : [])
      step = await this.images.next()
    } catch (error) {
      failure = this.#report(error)
    }
    const held = this.#held.splice(0)
    const isLate = held.some(({ first }) => first.releasedAt !== undefined)
    if (step) this.#timeline.add(step)
    if (isLook && failure)
      for (const episode of this.#due(startedAt)) this.#missLook(episode, startedAt, failure)
    // A look that a write may have slipped into is taken again.
    else if (isLook && !isLate) this.#judging = this.#look(this.#timeline.scene(), startedAt)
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

  async #look(scene: Scene, at: number): Promise<void> {
    const image = this.images.pin()
    const startedAt = performance.now()
    const due = this.#due(at)
    // The held writes go first.
    await new Promise(setImmediate)
    let filed: Promise<unknown> = Promise.resolve()
    try {
      const withDoubts = (episode: Episode): Write | undefined => {
        const [write, doubt] = [this.#writeOf(episode), episode.doubtsByLane.get(this)]
        return write && { ...write, doubts: [...episode.doubts, ...(doubt ? [doubt] : [])] }
      }
      const findings = await judgeScene(scene, due, withDoubts, image)
      const look = { at, end: scene.end, image }
      filed = Promise.all([...findings].map(([episode, finding]) => this.#take(episode, finding, look)))
    } catch (error) {
      const failure = this.#report(error)
      for (const episode of due) this.#missLook(episode, at, failure)
    }
    void filed.catch((error: unknown) => this.#report(error)).then(() => image.release())
    // Judging shares a thread with the proxy, and gets a third of it at most.
    this.#restUntil = performance.now() + 2 * (performance.now() - startedAt)
    this.#judging = undefined
  }

  async #take(episode: Episode, finding: Finding, { at, end, image }: Look): Promise<void> {
    const { quietS } = this.#settings
    // A retry may have come since the image.
    if (episode.isFinal || episode.nextLookAt(quietS) > at) return
    const conclusion = conclusionOf(episode, finding)
    if (episode.dueAt(quietS) > at) {
      episode.firstLook = conclusion.verdict === 'CONFIRMED' ? 'held' : 'open'
      if (episode.firstLook === 'held') this.#events.provisional(episode)
      return
    }
    this.#timeline.close(episode, end)
    // A neighbour whose late rows are still to come casts doubt on this write too, until they have.
    const dues = finding.neighbours
      .map((one) => (one.isFinal ? 0 : one.dueAt(quietS)))
      .filter(Number.isFinite)
    const until = Math.max(0, ...dues)
    const mayClear =
      finding.judgment.verdict === 'INDETERMINATE' && episode.awaitsNeighboursUntil === undefined
    if (mayClear && until > at) episode.awaitsNeighboursUntil = until
    else await this.#events.concluded(episode, { ...conclusion, image })
  }

  #missLook(episode: Episode, at: number, failure: string): void {
    if (episode.dueAt(this.#settings.quietS) <= at) this.#giveUp(episode, failure)
    else episode.firstLook ??= 'open'
  }

  #giveUp(episode: Episode, reason: string): void {
    if (episode.isFinal) return
    void this.#events.concluded(episode, uncertain(episode, reason, this.#timeline.episodes.length > 1))
  }

  #report(error: unknown): string {
    const problem = problemOf(error)
    this.#events.failed(problem)
    return problem
  }
}

/** Only an `UnreadableError` is known to quote no value. */
export function problemOf(error: unknown): string {
  if (process.env.READBACK_DEBUG) console.error(error)
  if (error instanceof UnreadableError) return `the database could not be read: ${error.message}`
  return `the checker failed (${error instanceof Error ? error.name : 'unknown cause'}); READBACK_DEBUG=1 shows where`
}
