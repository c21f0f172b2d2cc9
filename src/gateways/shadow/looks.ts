import type { Contract } from '../../contract/contract.js'
import type { ShadowSettings } from '../../contract/shadow-config.js'
import type { Write } from '../../judge/judge.js'
import { because, type Reason } from '../../model/reason.js'
import { STILL_OPEN } from '../../sources/open-writers.js'
import { AwaitedWriters } from './awaited-writers.js'
import { conclusionOf, uncertain } from './conclusion.js'
import type { OpenWrite } from './episode.js'
import type { PinnedImage } from './images.js'
import { type Finding, judgeScene } from './judge-scene.js'
import { type LaneEvents, reportFailure } from './lane-events.js'
import type { Timeline } from './timeline.js'

interface Look {
  /** When its image was begun. */
  readonly at: number
  /** The last stretch that it saw. */
  readonly end: number
  readonly image: PinnedImage
}

/** Brings the writes of one lane to their verdicts: which are due, and what a look at them, or its lack, means. */
export class Looks {
  readonly writers = new AwaitedWriters()
  readonly #timeline: Timeline
  readonly #contracts: readonly Contract[]
  readonly #settings: ShadowSettings
  readonly #events: LaneEvents

  constructor(
    timeline: Timeline,
    contracts: readonly Contract[],
    settings: ShadowSettings,
    events: LaneEvents,
  ) {
    this.#timeline = timeline
    this.#contracts = contracts
    this.#settings = settings
    this.#events = events
  }

  /** The writes that await a verdict which this lane may give. */
  get open(): OpenWrite[] {
    return this.#timeline.episodes.filter(
      (one) => !one.isFinal && (one.intent?.problem || this.#writeOf(one)),
    )
  }

  due(at: number): OpenWrite[] {
    return this.open.filter(
      (one) =>
        this.#writeOf(one) && one.nextLookAt(this.#settings.quietS) <= at && !this.writers.isPutOff(one, at),
    )
  }

  /** The write has no baseline here. That matters only if its contract reads this database. */
  doubt(episode: OpenWrite, reason: string): void {
    episode.doubtsByLane.set(this, because('no-baseline', reason))
  }

  /** Judges the timeline as it stands, for the writes that were due `at`. It releases the image, and never rejects. */
  async judge(at: number, image: PinnedImage, writers: readonly string[]): Promise<void> {
    const scene = this.#timeline.scene()
    const due = this.due(at).filter((episode) => !this.#awaits(episode, writers, at))
    // The held writes go first.
    await new Promise(setImmediate)
    let filed: Promise<unknown> = Promise.resolve()
    try {
      const findings = await judgeScene(scene, due, (episode) => this.#withDoubts(episode), image)
      const look = { at, end: scene.end, image }
      filed = Promise.all([...findings].map(([episode, finding]) => this.#take(episode, finding, look)))
    } catch (error) {
      this.miss(at, because('checker-failed', reportFailure(this.#events, error)), due)
    }
    void filed.catch((error: unknown) => reportFailure(this.#events, error)).then(() => image.release())
  }

  /** The look that was due `at` failed. */
  miss(at: number, failure: Reason, due: readonly OpenWrite[] = this.due(at)): void {
    for (const episode of due) {
      if (episode.dueAt(this.#settings.quietS) <= at) this.#giveUp(episode, failure)
      else episode.firstLook ??= 'open'
    }
  }

  /** Ends the writes that no look will decide. `isBlocked` says that other writes keep one from being taken. */
  dropHopeless(now: number, isBlocked: boolean): void {
    for (const episode of this.open) {
      const reason = this.#hopeless(episode, now, isBlocked)
      if (reason) this.#giveUp(episode, reason)
    }
  }

  #awaits(episode: OpenWrite, writers: readonly string[], at: number): boolean {
    if (episode.awaitsNeighboursUntil !== undefined || episode.dueAt(this.#settings.quietS) > at) return false
    const state = this.writers.review(episode, writers, at)
    if (state === 'overdue') episode.doubtsByLane.set(this, because('not-settled', STILL_OPEN.reason))
    return state === 'awaited'
  }

  #hopeless(episode: OpenWrite, now: number, isBlocked: boolean): Reason | undefined {
    const { quietS, maxGroupS } = this.#settings
    const overdueMs = now - episode.dueAt(quietS)
    if (overdueMs < 0) return undefined
    if (episode.intent?.problem) return episode.intent.problem
    if (this.#timeline.isOverlong(episode))
      return because('overlap', `it shared a window that outlasted max_group_s (${maxGroupS} s)`)
    if (!isBlocked || overdueMs < 1000 * maxGroupS) return undefined
    return because(
      'overlap',
      `other writes stayed in flight for max_group_s (${maxGroupS} s), which left no moment for its last look`,
    )
  }

  #writeOf({ intent }: OpenWrite): Write | undefined {
    return intent?.write && this.#contracts.includes(intent.write.contract) ? intent.write : undefined
  }

  #withDoubts(episode: OpenWrite): Write | undefined {
    const [write, doubt] = [this.#writeOf(episode), episode.doubtsByLane.get(this)]
    return write && { ...write, doubts: [...episode.doubts, ...(doubt ? [doubt] : [])] }
  }

  async #take(episode: OpenWrite, finding: Finding, { at, end, image }: Look): Promise<void> {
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

  #giveUp(episode: OpenWrite, reason: Reason): void {
    if (episode.isFinal) return
    void this.#events.concluded(episode, uncertain(episode, reason, this.#timeline.episodes.length > 1))
  }
}
