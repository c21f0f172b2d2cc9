import { type Deferred, deferred } from '../../model/deferred.js'

/** Few clients wait longer. Such a write is let through unrecorded. */
export const LONGEST_HOLD_MS = 25_000

export interface Turn<T> {
  readonly write: T
  /** Lets the write go on to the app. */
  readonly release: () => void
}

/** Lines the writes up, since an example must show one write alone. */
export class Turns<T extends { readonly ended: Promise<unknown> }> {
  readonly #waiting: (Turn<T> & { readonly since: number; readonly timer: NodeJS.Timeout })[] = []
  #arrival: Deferred<void> = deferred()
  #unwatched = 0
  #unwatchedAt = -Infinity

  /** Resolves when the write may go. */
  join(write: T, onOverdue: () => void): Promise<void> {
    const { promise, resolve: release } = deferred<void>()
    const timer = setTimeout(() => {
      this.#waiting.splice(this.#waiting.indexOf(turn), 1)
      this.noteUnwatched(write)
      onOverdue()
      release()
    }, LONGEST_HOLD_MS)
    const turn = { write, release, since: performance.now(), timer }
    this.#waiting.push(turn)
    this.wake()
    return promise
  }

  next(): Turn<T> | undefined {
    const turn = this.#waiting.shift()
    clearTimeout(turn?.timer)
    return turn
  }

  /** How long the first in line has waited. Undefined while nobody does. */
  get waitedMs(): number | undefined {
    return this.#waiting[0] && performance.now() - this.#waiting[0].since
  }

  /** Resolves at the next arrival, or `wake`. */
  get arrival(): Promise<void> {
    return this.#arrival.promise
  }

  wake(): void {
    this.#arrival.resolve()
    this.#arrival = deferred()
  }

  noteUnwatched({ ended }: T): void {
    this.#unwatched++
    void ended.then(() => {
      this.#unwatched--
      this.#unwatchedAt = performance.now()
    })
  }

  /** Whether a write that had no turn was in flight at or after this time. */
  wasDisturbed(since: number): boolean {
    return this.#unwatched > 0 || this.#unwatchedAt >= since
  }
}
