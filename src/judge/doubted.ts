import type { Judgment } from '../model/judgment.js'
import { listed, type Reason } from '../model/reason.js'

/** The judgment with a cause for doubt that the judge could not know. */
export function doubted(judgment: Judgment, doubt: Reason): Judgment {
  const outcome = judgment.outcome === 'verified' ? 'reconciliation_required' : judgment.outcome
  return { ...judgment, verdict: 'INDETERMINATE', outcome, ...listed([doubt, ...judgment.causes]) }
}
