import type { Write } from '../judge/judge.js'
import { emptyPeriod, type Observation } from '../model/observation.js'
import { because, listed, type Reason } from '../model/reason.js'
import type { CheckSummary } from './check-summary.js'
import { finalLook } from './final-look.js'
import { Observer } from './observer.js'
import { issueReceipt, type Provenance, type ReceiptParts } from './receipt.js'
import { undecided } from './undecided.js'
import type { Window } from './window.js'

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

/** Judges a write that has just ended. */
export async function judgeWindow(
  write: Write,
  window: Window,
  options: RunOptions,
  end: WriteEnd = {},
): Promise<Result> {
  const endedAt = performance.now()
  const look = await finalLook(write.contract, new Observer(write, window), options.signal)
  options.onObservation?.(look.observation)
  const recheckS = write.contract.database?.recheckAfterS
  const rechecked = recheckS !== undefined && look.at >= endedAt + 1000 * recheckS
  const { method } = look.observation.periods[0] ?? emptyPeriod(0, 0)
  const summary = { ...look.judgment, method, ...end, ...(rechecked && { recheckedAfterS: recheckS }) }
  return resultOf(write, summary, options.provenance)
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
      : judged
  return { ...summary, ...issueReceipt(write, summary, provenance) }
}
