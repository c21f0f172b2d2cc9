import { UnreadableError } from '../../model/errors.js'
import { emptyPeriod, type Period } from '../../model/observation.js'
import type { Watch } from '../../sources/source.js'

export interface Poll extends Period {
  /** A GET was in flight during some of it. */
  readonly hadReads: boolean
}

/** Polls one database, and knows from the front's counters whether pages were loaded meanwhile. */
export class Poller {
  readonly watch: Watch
  /** How long the latest poll took. */
  costMs = 0
  readonly #reads: Int32Array
  #answeredBefore = 0

  constructor(watch: Watch, reads: Int32Array) {
    this.watch = watch
    this.#reads = reads
  }

  /** A database that cannot be read gives a gap. */
  async next(): Promise<Poll> {
    const [start, answered] = [Date.now(), Atomics.load(this.#reads, 1)]
    const period = await this.watch.next().catch((error: unknown) => {
      if (!(error instanceof UnreadableError)) throw error
      return emptyPeriod(start, Date.now(), [{ table: '*', code: 'unreadable', reason: error.message }])
    })
    const hadReads = Atomics.load(this.#reads, 0) > this.#answeredBefore
    this.#answeredBefore = answered
    this.costMs = Date.now() - start
    return { ...period, hadReads }
  }
}
