import { openReview, type Review, type UnreviewedWrite } from '../analyze/review.js'
import type { EvidenceStore } from '../evidence/evidence-store.js'
import { withoutVerdict } from '../evidence/explain.js'
import { InputError } from '../model/errors.js'
import { Mutex } from '../model/mutex.js'
import type { ReviewView } from './views.js'

/** The log is read whole, so an empty queue waits this many times as long as that took before it looks again. */
const REST_FACTOR = 20

/** Offers the writes of a shadow run that nobody has decided on, oldest first, and without their verdicts. */
export class BlindReview {
  readonly #folder: string
  readonly #store: EvidenceStore
  readonly #mutex = new Mutex()
  readonly #skipped = new Set<string>()
  #review: Review | undefined
  /** The next one is last. */
  #queue: UnreviewedWrite[] = []
  #withoutRows = 0
  #answered = 0
  #readAgainAt = 0

  constructor(folder: string, store: EvidenceStore) {
    this.#folder = folder
    this.#store = store
  }

  view(): Promise<ReviewView> {
    return this.#mutex.take(async () => {
      if (this.#queue.length === 0 && performance.now() >= this.#readAgainAt) await this.#read()
      const next = (): ReturnType<EvidenceStore['get']> =>
        this.#store.get(this.#queue.at(-1)?.requestId ?? '')
      for (; this.#queue.length > 0 && !next(); this.#withoutRows++) this.#queue.pop()
      const evidence = next()
      return {
        write: evidence && withoutVerdict(evidence),
        waiting: this.#queue.length,
        answered: this.#answered,
        withoutRows: this.#withoutRows,
        folder: this.#folder,
      }
    })
  }

  /** A second decision on one write would void both, so only the write on offer takes one. */
  decide(id: string, answer: 'approved' | 'denied' | 'skip'): Promise<void> {
    return this.#mutex.take(async () => {
      const write = this.#queue.at(-1)
      if (write?.requestId !== id)
        throw new InputError(
          'already-reviewed',
          'that write has been answered',
          'Go on with the one that is shown now.',
        )
      if (answer === 'skip') this.#skipped.add(id)
      else await this.#review!.decide(write, answer).then(() => this.#answered++)
      this.#queue.pop()
    })
  }

  async #read(): Promise<void> {
    const startedAt = performance.now()
    this.#review = await openReview(this.#folder)
    const kept = new Set(this.#store.unsiftedIds())
    const withRows = this.#review.pending.filter(({ requestId }) => kept.has(requestId))
    this.#withoutRows = this.#review.pending.length - withRows.length
    this.#queue = withRows.filter(({ requestId }) => !this.#skipped.has(requestId)).reverse()
    this.#readAgainAt = performance.now() + REST_FACTOR * (performance.now() - startedAt)
  }
}
