import type { Clock } from './clock.js'
import type { Feed } from './feed.js'

/** The transactions that were open when the database was last asked. */
export class OpenWriters {
  latest: readonly string[] = []
  readonly #feed: Feed
  readonly #clock: Clock
  #askedAt = -Infinity

  constructor(feed: Feed, clock: Clock) {
    this.#feed = feed
    this.#clock = clock
  }

  async ask(moment: 'before' | 'after'): Promise<void> {
    this.latest = await this.#feed.openWriters(moment)
    this.#askedAt = this.#clock.now()
  }

  /** Asks for the writes that are about to be sent. Resolves with the error, if there is one. */
  askBefore(): Promise<unknown> {
    return this.ask('before').catch((error: unknown) => error)
  }

  /** A list from after a write was sent may hold its own transaction, and is of no use to it. */
  olderThan(sentAt = Infinity): readonly string[] {
    return this.#askedAt <= sentAt ? this.latest : []
  }
}
