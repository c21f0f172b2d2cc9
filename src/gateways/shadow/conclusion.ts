import type { Judgment } from '../../model/judgment.js'
import type { Period } from '../../model/observation.js'
import { because, listed, type Reason } from '../../model/reason.js'
import type { ShadowVerdict } from './shadow-report.js'
import { undecided } from '../../monitor/undecided.js'
import type { OpenWrite } from './episode.js'
import type { PinnedImage } from './images.js'
import type { Finding } from './judge-scene.js'

export interface Conclusion {
  readonly verdict: ShadowVerdict
  readonly causes: readonly Reason[]
  readonly reasons: readonly string[]
  readonly judgment?: Judgment
  readonly overlapped: boolean
  /** What moved while the write was open. It holds record values. */
  readonly periods: readonly Period[]
  /** The image of its last look. It can be read until the conclusion has been filed. */
  readonly image?: PinnedImage
}

/** The judge's finding, in the light of what only the proxy knows. */
export function conclusionOf(episode: OpenWrite, finding: Finding): Conclusion {
  const doubt = doubtAbout(episode, finding)
  const judgment = doubt === undefined ? finding.judgment : doubted(finding.judgment, doubt)
  const { periods, neighbours } = finding
  return {
    verdict: judgment.verdict === 'INDETERMINATE' ? 'UNCERTAIN' : judgment.verdict,
    ...listed(judgment.causes),
    judgment,
    overlapped: neighbours.length > 0 || periods.some((period) => period.unjudgedWrites),
    periods,
  }
}

/** The conclusion where the judge could not be asked. */
export function uncertain({ intent }: OpenWrite, reason: Reason, overlapped: boolean): Conclusion {
  const judgment = intent?.write && undecided(intent.write.contract, reason)
  return { verdict: 'UNCERTAIN', ...listed([reason]), judgment, overlapped, periods: [] }
}

function doubtAbout(episode: OpenWrite, { judgment, hasUnjudgedCompanion }: Finding): Reason | undefined {
  if (!episode.isAcknowledged && nothingLanded(episode, judgment)) {
    const status = episode.attempts.at(-1)?.status
    const answer = status === undefined ? 'never answered' : `refused it (${status})`
    return because('app-refused', `the app ${answer}, and nothing landed`, answer)
  }
  if (judgment.verdict !== 'REFUTED' || !hasUnjudgedCompanion) return undefined
  return because('overlap', 'a write that could not be judged was in flight together with this one')
}

function nothingLanded(
  { intent }: OpenWrite,
  { verdict, effects, frame, vacuous, outcome }: Judgment,
): boolean {
  if (frame.status === 'refuted' || verdict === 'INDETERMINATE') return false
  const nothingMoved = intent?.write?.contract.database !== undefined && frame.recordsCompared === 0
  const allAbsent = effects.every(
    (one) => one.observed === 'absent' || (one.verdict === 'CONFIRMED' && one.observedCount === 0),
  )
  return vacuous || nothingMoved || allAbsent || outcome === 'halted_before_effect'
}

function doubted(judgment: Judgment, doubt: Reason): Judgment {
  const outcome = judgment.outcome === 'verified' ? 'reconciliation_required' : judgment.outcome
  return { ...judgment, verdict: 'INDETERMINATE', outcome, ...listed([doubt, ...judgment.causes]) }
}
