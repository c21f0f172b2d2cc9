import type { Write } from '../judge/judge.js'
import { emptyPeriod, type Observation } from '../model/observation.js'
import { because, listed, type Reason } from '../model/reason.js'
import type { CheckSummary } from './check-summary.js'
import { mayStillDeliver } from './command-end.js'
import type { Conclusion, PendingWrite } from './pending-write.js'
import { issueReceipt, type Provenance, type ReceiptParts } from './receipt.js'
import { undecided } from '../judge/undecided.js'

export interface Result extends CheckSummary, ReceiptParts {}

/** How the write itself ended. */
export type WriteEnd = Pick<CheckSummary, 'writeError' | 'command'>

export interface RunOptions {
  /** Who ran and who approved the write, for the receipt. */
  readonly provenance?: Provenance
  /** Gets the observation that decided. It holds record values. */
  readonly onObservation?: (observation: Observation) => void
  /** Ends the waiting, and rejects with no verdict. */
  readonly signal?: AbortSignal
}

/** Awaits the verdict on a write that has been answered. */
export async function awaitResult(
  write: Write,
  pending: PendingWrite,
  { signal, onObservation, provenance }: RunOptions,
  end: WriteEnd = {},
): Promise<Result> {
  signal?.throwIfAborted()
  let abort = (): void => {}
  const aborted = new Promise<never>((_, reject) => (abort = () => reject(signal?.reason)))
  signal?.addEventListener('abort', abort)
  const conclusion = await Promise.race([pending.final, aborted]).finally(() =>
    signal?.removeEventListener('abort', abort),
  )
  if (conclusion.observation) onObservation?.(conclusion.observation)
  return resultOf(write, { ...summaryOf(conclusion), ...end }, provenance)
}

export function summaryOf({ judgment, observation, recheckedAfterS }: Conclusion): CheckSummary {
  const { method } = observation?.periods[0] ?? emptyPeriod(0, 0)
  return { ...judgment, method, ...(recheckedAfterS !== undefined && { recheckedAfterS }) }
}

/** The result where there is no "before" to judge by. */
export function undecidedResult(
  write: Write,
  reason: Reason,
  options: RunOptions,
  facts: Pick<CheckSummary, 'writeSkipped'> = {},
): Result {
  const summary = { ...undecided(write.contract, reason), method: emptyPeriod(0, 0).method, ...facts }
  return resultOf(write, summary, options.provenance)
}

function resultOf(write: Write, judged: CheckSummary, provenance: Provenance = {}): Result {
  const selfApproved = provenance.approver !== undefined && provenance.approver.id === write.actor
  const summary: CheckSummary =
    selfApproved && judged.outcome === 'verified'
      ? {
          ...judged,
          outcome: 'rejected_policy',
          ...listed([because('rejected-policy', 'the approver is the executor')]),
        }
      : { ...judged, ...(mayStillDeliver(judged) && { outcome: 'reconciliation_required' }) }
  return { ...summary, ...issueReceipt(write, summary, provenance) }
}
