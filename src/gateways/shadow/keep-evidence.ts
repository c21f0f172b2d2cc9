import { resolve } from 'node:path'
import { withoutTokens } from '../../contract/route-mask.js'
import type { EvidenceStore } from '../../evidence/evidence-store.js'
import { gatherEvidence } from '../../evidence/gather-evidence.js'
import type { WriteEvidence } from '../../evidence/write-evidence.js'
import type { ShadowConclusion } from './conclusion.js'
import type { ShadowWrite } from './shadow-write.js'

/** Explaining stops may take this share of the time, and this much at once, so that a flood of them cannot hold verdicts up. */
const STOP_SHARE = 0.2
const STOP_BURST_MS = 2000
/** Each verdict that waits behind a stop keeps its rows and its request in memory. */
const MOST_WAITING = 200

/** Gathers each write's evidence, and stores that of one poll's verdicts in one transaction. */
export class EvidenceKeeper {
  readonly #store: EvidenceStore
  readonly #upstream: string
  readonly #onError: (error: unknown) => void
  readonly #unstored: WriteEvidence[] = []
  /** By `performance.now()`: when the time that stops have taken will have been earned. */
  #earnedAt = 0

  constructor(store: EvidenceStore, upstream: string, onError: (error: unknown) => void) {
    this.#store = store
    this.#upstream = upstream
    this.#onError = onError
  }

  /** The evidence is in the store before the event loop's next turn, and so before its verdict is announced. */
  async keep(
    id: string,
    { intent, attempts, arrivedAt }: ShadowWrite,
    conclusion: ShadowConclusion,
    waiting: number,
  ): Promise<void> {
    const startedAt = performance.now()
    const isHurried = waiting > MOST_WAITING || this.#earnedAt - startedAt > STOP_BURST_MS / STOP_SHARE
    const evidence = await gatherEvidence(
      {
        id,
        at: new Date(arrivedAt).toISOString(),
        kind: intent?.route?.name,
        checkFile: intent?.route && resolve(intent.route.contract.file),
        verdict: conclusion.verdict === 'UNCERTAIN' ? 'INDETERMINATE' : conclusion.verdict,
        causes: conclusion.causes,
        actor: intent?.actor,
        requests: attempts.map(({ method, path, status }) => ({
          method,
          path: withoutTokens(path),
          status: status ?? null,
        })),
        write: intent?.write,
        conclusion,
        http: { exchanges: attempts.flatMap(({ exchange }) => exchange ?? []), upstream: this.#upstream },
      },
      isHurried,
    )
    if (evidence.stop && !isHurried)
      this.#earnedAt = Math.max(this.#earnedAt, startedAt) + (performance.now() - startedAt) / STOP_SHARE
    if (this.#unstored.push(evidence) === 1) setImmediate(() => this.#flush())
  }

  #flush(): void {
    try {
      this.#store.add(this.#unstored.splice(0))
    } catch (error) {
      this.#onError(error)
    }
  }
}
