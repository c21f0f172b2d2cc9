import type { Span } from '../../judge/write.js'
import { mergePeriods } from '../../model/merge-periods.js'
import { emptyPeriod, type Period } from '../../model/observation.js'
import type { OpenWrite } from './episode.js'

/** The time from one window's opening to the next one's. */
interface Stretch {
  period: Period | undefined
  /** By `performance.now()`. */
  readonly openedAt: number
  /** A retry opened it, so it is part of the window before. */
  continues: boolean
  /** Something that is not among the writes may have moved rows. */
  disturbed: boolean
  /** Its writes kept coming for too long to be judged. */
  overlong: boolean
}

/** A write's stretches, by their number since the start. `last` is unset while it is open. */
interface Stay {
  readonly first: number
  last: number | undefined
}

/** The timeline as it stood at one image. */
export interface Scene {
  readonly periods: readonly Period[]
  readonly spans: ReadonlyMap<OpenWrite, Span>
  /** The number of its last stretch. */
  readonly end: number
}

/** Which writes were open in which periods. It keeps only what an open write may still need. */
export class Timeline {
  readonly #stays = new Map<OpenWrite, Stay>()
  #stretches: Stretch[] = []
  #dropped = 0

  get episodes(): OpenWrite[] {
    return [...this.#stays.keys()]
  }

  get isEmpty(): boolean {
    return this.#stretches.length === 0
  }

  /** Adds what moved to the current stretch. With nothing open, it belongs to no write. */
  add(step: Period): void {
    const current = this.#stretches.at(-1)
    if (!current || current.overlong) return
    current.period = current.period ? mergePeriods(current.period, step) : step
  }

  openWindow(): void {
    const flags = { continues: false, disturbed: false, overlong: false }
    this.#stretches.push({ period: undefined, openedAt: performance.now(), ...flags })
  }

  join(episode: OpenWrite): void {
    if (this.isEmpty) this.openWindow()
    this.#stays.set(episode, { first: this.#end, last: undefined })
  }

  disturb(): void {
    const current = this.#stretches.at(-1)
    if (current) current.disturbed = true
  }

  /** Gives the current window up, if several writes have shared it for longer than `limitMs`. */
  limitSharing(limitMs: number): void {
    const current = this.#stretches.at(-1)
    if (!current || current.overlong || performance.now() - current.openedAt <= limitMs) return
    if ([...this.#stays.values()].filter(({ first }) => first === this.#end).length < 2) return
    Object.assign(current, { overlong: true, disturbed: true, period: undefined })
  }

  isOverlong(episode: OpenWrite): boolean {
    const stay = this.#stays.get(episode)
    return stay !== undefined && this.#at(stay.first)?.overlong === true
  }

  /** Takes out a request that was no write of its own. A retry's window becomes part of its original's. */
  remove(episode: OpenWrite, original?: OpenWrite): void {
    const [stay, from] = [this.#stays.get(episode), original && this.#stays.get(original)]
    for (let number = stay?.first ?? 0; from && number > from.first; number--)
      this.#at(number)!.continues = true
    this.#stays.delete(episode)
  }

  /** Ends a write's time, at the stretch of its last look. */
  close(episode: OpenWrite, end = this.#end): void {
    const stay = this.#stays.get(episode)
    if (stay) stay.last ??= end
  }

  /** Drops the finished writes that no open one overlaps, and the stretches that only they needed. */
  prune(): void {
    const oldest = (stays: readonly Stay[]): number =>
      stays.reduce((least, { first }) => Math.min(least, first), this.#end + 1)
    const needed = oldest([...this.#stays].flatMap(([{ isFinal }, stay]) => (isFinal ? [] : [stay])))
    for (const [episode, { first, last = this.#end }] of this.#stays) {
      if (!episode.isFinal || (last >= needed && !this.isOverlong(episode))) continue
      this.#stays.delete(episode)
      for (let number = Math.max(first, needed); number <= last; number++) this.#at(number)!.disturbed = true
    }
    const kept = oldest([...this.#stays.values()])
    this.#stretches = this.#stretches.slice(kept - this.#dropped)
    this.#dropped = kept
  }

  scene(): Scene {
    const periods: Period[] = []
    const positions = this.#stretches.map(({ period = unseen(), continues, disturbed }) => {
      const own: Period = disturbed ? { ...period, unjudgedWrites: true } : period
      const earlier = continues ? periods.pop() : undefined
      return periods.push(earlier ? mergePeriods(earlier, own) : own) - 1
    })
    const position = (number: number): number => positions[number - this.#dropped]!
    const spans = [...this.#stays].map(([episode, { first, last = this.#end }]): [OpenWrite, Span] => [
      episode,
      { first: position(first), last: position(last) },
    ])
    return { periods, spans: new Map(spans), end: this.#end }
  }

  get #end(): number {
    return this.#dropped + this.#stretches.length - 1
  }

  #at(number: number): Stretch | undefined {
    return this.#stretches[number - this.#dropped]
  }
}

function unseen(): Period {
  const reason = 'writes overlapped without a pause for longer than max_group_s'
  return emptyPeriod(Date.now(), Date.now(), [{ table: '*', code: 'overlapping-writes', reason }])
}
