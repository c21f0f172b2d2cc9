import { WRITER_POLL_MS, WRITER_WAIT_MS } from '../../sources/open-writers.js'
import type { OpenWrite } from './episode.js'

interface Wait {
  readonly ids: readonly string[]
  readonly until: number
  readonly askAt: number
}

/** Puts a write's last look off while a transaction that began in its window is open. Other writes go on. */
export class AwaitedWriters {
  readonly #older = new WeakMap<OpenWrite, readonly string[]>()
  readonly #waits = new WeakMap<OpenWrite, Wait>()

  /** `open` are the transactions that were open before the write was let through. */
  begin(episode: OpenWrite, open: readonly string[]): void {
    this.#older.set(episode, open)
  }

  isPutOff(episode: OpenWrite, at: number): boolean {
    return at < (this.#waits.get(episode)?.askAt ?? at)
  }

  /** `open` are those that were open just before the look's image. */
  review(episode: OpenWrite, open: readonly string[], at: number): 'ended' | 'awaited' | 'overdue' {
    const [older, wait] = [this.#older.get(episode), this.#waits.get(episode)]
    const ids = open.filter((id) => (wait ? wait.ids.includes(id) : !older?.includes(id)))
    const until = wait?.until ?? at + WRITER_WAIT_MS
    if (ids.length === 0 || at >= until) {
      this.#waits.delete(episode)
      return ids.length === 0 ? 'ended' : 'overdue'
    }
    // Each look costs an image.
    this.#waits.set(episode, { ids, until, askAt: at + 5 * WRITER_POLL_MS })
    return 'awaited'
  }
}
