import type { Judgment } from '../model/judgment.js'
import { listed, type Reason } from '../model/reason.js'

/** The judgment with a cause for doubt that the judge could not know. */
export function doubted(judgment: Judgment, doubt: Reason): Judgment {
  // Only where the app refused the write does "nothing landed" still stand, which tells a caller that it may try again.
  const outcome =
    doubt.code === 'app-refused' && judgment.outcome !== 'verified'
      ? judgment.outcome
      : 'reconciliation_required'
  return { ...judgment, verdict: 'INDETERMINATE', outcome, ...listed([doubt, ...judgment.causes]) }
}
