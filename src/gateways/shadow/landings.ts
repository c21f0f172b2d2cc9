/** Whether any of a write's tries has landed. */
export type Landing = 'no' | 'perhaps' | 'yes'

/** A write, as those that repeat it see it. */
export interface Earlier {
  readonly landing: Landing | Promise<Landing>
  /** A later request repeats it, and may have been given its rows. */
  isRepeated?: true
}

/** The latest so many names are always remembered, and never more than twice as many. */
const REMEMBERED = 50_000

/** What became of the latest write under each name. One that landed nothing takes no room. */
export class Landings {
  readonly #open = new Map<string, Earlier>()
  /** Two generations, so that the older can be dropped at once. */
  #young = new Map<string, Landing>()
  #old = new Map<string, Landing>()

  get(name: string | undefined): Earlier | undefined {
    if (name === undefined) return undefined
    const landing = this.#young.get(name) ?? this.#old.get(name)
    return this.#open.get(name) ?? (landing && { landing })
  }

  async set(name: string, write: Earlier): Promise<void> {
    this.#open.set(name, write)
    const landing = await write.landing
    if (this.#open.get(name) !== write) return
    for (const map of [this.#open, this.#young, this.#old]) map.delete(name)
    if (landing === 'no') return
    if (this.#young.size >= REMEMBERED) [this.#old, this.#young] = [this.#young, new Map()]
    this.#young.set(name, landing)
  }
}
