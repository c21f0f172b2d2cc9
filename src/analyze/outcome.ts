import { RESOLUTIONS } from './vocabulary.js'

/** What the rows of one request have shown, as bits. */
export const SEEN = {
  enrollment: 1 << 0,
  nativeEnrollment: 1 << 1,
  result: 1 << 2,
  secondResult: 1 << 3,
  resultBeforeEnrollment: 1 << 4,
  decision: 1 << 5,
  nativeDecision: 1 << 6,
  otherResolution: 1 << 7,
  decisionBeforeResult: 1 << 8,
  allowMarker: 1 << 9,
  denyMarker: 1 << 10,
  otherDecider: 1 << 11,
  anyRow: 1 << 12,
  outsideWindow: 1 << 13,
} as const

export type JoinOutcome =
  | 'ignored'
  | 'result_without_enrollment'
  | 'duplicate_result'
  | 'result_before_enrollment'
  | 'multiple_human_decisions'
  | 'human_before_result'
  | 'terminal_event_unreadable'
  | 'missingResult'
  | 'missingDecision'
  | 'joined'

/** `contradicted` is a decision against a link's marker. It counts as `linkDecided`, with a warning. */
export type Attribution = 'human' | 'unproven' | 'linkDecided' | 'contradicted'

/** The first rule that fits decides. `resolution` is that of the first decision. */
export function outcomeOf(seen: number, resolution: string): JoinOutcome {
  if (!(seen & SEEN.enrollment)) return seen & SEEN.result ? 'result_without_enrollment' : 'ignored'
  if (seen & SEEN.secondResult) return 'duplicate_result'
  if (seen & SEEN.resultBeforeEnrollment) return 'result_before_enrollment'
  if (seen & SEEN.otherResolution) return 'multiple_human_decisions'
  if (seen & SEEN.decisionBeforeResult) return 'human_before_result'
  if (seen & SEEN.decision && !RESOLUTIONS.has(resolution)) return 'terminal_event_unreadable'
  if (!(seen & SEEN.result)) return 'missingResult'
  return seen & SEEN.decision ? 'joined' : 'missingDecision'
}

/** Who decided a joined request. */
export function attributionOf(seen: number, resolution: string): Attribution {
  const approved = RESOLUTIONS.get(resolution) === 'allow'
  // An automated link in the chain only ever grants once, so an approval for a whole session came from a person.
  if (seen & SEEN.nativeDecision || (approved && resolution !== 'approved')) return 'human'
  if (approved && seen & SEEN.allowMarker) return 'unproven'
  if (!approved && seen & SEEN.denyMarker) return 'linkDecided'
  if (seen & (SEEN.allowMarker | SEEN.denyMarker)) return 'contradicted'
  return seen & SEEN.otherDecider ? 'linkDecided' : 'human'
}
