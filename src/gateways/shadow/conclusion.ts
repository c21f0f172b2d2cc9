import type { Judgment } from '../../model/judgment.js'
import { because, listed, type Reason } from '../../model/reason.js'
import type { Conclusion } from '../../monitor/pending-write.js'
import { undecided } from '../../judge/undecided.js'
import { doubted } from '../../judge/doubted.js'
import type { ShadowVerdict } from './shadow-report.js'
import { type Attempt, isUnanswered, type ShadowWrite } from './shadow-write.js'

export interface ShadowConclusion extends Omit<Conclusion, 'judgment'> {
  readonly verdict: ShadowVerdict
  readonly causes: readonly Reason[]
  readonly reasons: readonly string[]
  /** Absent where the request could not be put to the judge. */
  readonly judgment?: Judgment
}

/** The monitor's conclusion, in the light of the app's answer. */
export function conclusionOf(write: ShadowWrite, found: Conclusion): ShadowConclusion {
  const isRefused = nothingLanded(write, found.judgment) && !write.isAcknowledged
  const judgment = isRefused ? doubted(found.judgment, whyNothing(write.attempts)) : found.judgment
  const verdict = judgment.verdict === 'INDETERMINATE' ? 'UNCERTAIN' : judgment.verdict
  return { verdict, ...found, ...listed(judgment.causes), judgment }
}

/** The conclusion where the judge could not be asked. */
export function uncertain({ intent }: ShadowWrite, reason: Reason, overlapped: boolean): ShadowConclusion {
  const judgment = intent?.write && undecided(intent.write.contract, reason)
  return { verdict: 'UNCERTAIN', ...listed([reason]), judgment, overlapped }
}

/** Why a write that left nothing is not refuted. */
export function whyNothing(attempts: readonly Attempt[]): Reason {
  const lost = attempts.find(isUnanswered)
  const answer = `refused it (${attempts.at(-1)?.status})`
  if (!lost) return because('app-refused', `the app ${answer}, and nothing landed`, answer)
  const cause = lost.error ?? `the app gave up (${lost.status})`
  return because('not-settled', `${cause}, so the write may still land, if it got through`, 'no answer')
}

export function nothingLanded(
  { intent }: ShadowWrite,
  { verdict, effects, frame, vacuous, outcome }: Judgment,
): boolean {
  if (frame.status === 'refuted' || verdict === 'INDETERMINATE') return false
  const nothingMoved = intent?.write?.contract.database !== undefined && frame.recordsCompared === 0
  const allAbsent = effects.every(
    (one) => one.observed === 'absent' || (one.verdict === 'CONFIRMED' && one.observedCount === 0),
  )
  return vacuous || nothingMoved || allAbsent || outcome === 'halted_before_effect'
}
