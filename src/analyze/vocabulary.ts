import type { Candidate } from './analysis-format.js'

export interface LogRow {
  readonly event: string
  readonly [key: string]: unknown
}

export const EVENTS_FILE = 'events.jsonl'
export const NATIVE_ENROLLMENT = 'authorizer_link.invoked'
export const NATIVE_DECISION = 'permission_request.human_decided'
export const AUDIT_ENROLLMENT = 'ai_bash_judge.enrolled'
export const OWN_RESULT = 'readback.result'
export const OWN_LINK = 'readback'
const PI_LINK = 'ai-bash-judge'

/** The part that a row plays in the join. */
export type Role = 'enrollment' | 'result' | 'marker' | 'decision'

export function roleOf(row: LogRow): Role | undefined {
  switch (row.event) {
    case 'authorizer_chain_resolved':
      return Array.isArray(row.links) && row.links.includes(PI_LINK) ? 'enrollment' : undefined
    case NATIVE_ENROLLMENT:
      return row.link === PI_LINK || row.link === OWN_LINK ? 'enrollment' : undefined
    case 'ai_bash_judge.result':
    case OWN_RESULT:
      return 'result'
    case 'inner_cmd.allow':
    case 'inner_cmd.deny':
      return 'marker'
    case 'permission_request.approved':
    case 'permission_request.denied':
    case NATIVE_DECISION:
      return 'decision'
    default:
      return undefined
  }
}

export function auditRoleOf(row: LogRow): Role | undefined {
  return row.event === AUDIT_ENROLLMENT ? 'enrollment' : undefined
}

const FAMILIES =
  /^(authorizer_|(permission_request|forwarded_permission|inner_cmd|ai_bash_judge|readback)\.|config\.resolved$)/

/** One such row tells a review log from any other file of JSON lines. */
export function isReviewRow({ stream, event }: LogRow): boolean {
  return stream === 'review' || (stream !== 'debug' && FAMILIES.test(event))
}

export const RESOLUTIONS: ReadonlyMap<string, 'allow' | 'deny'> = new Map([
  ['approved', 'allow'],
  ['approved_for_session', 'allow'],
  ['approved_for_serving_session', 'allow'],
  ['denied', 'deny'],
  ['denied_with_reason', 'deny'],
])

/** A forwarded decision nests its real decider, or null where the parent did not name one. */
export function decidedByOther(row: LogRow): boolean {
  let decider = row.decidedBy as { kind?: unknown; decision?: unknown } | null | undefined
  while (decider?.kind === 'forwarded') decider = decider.decision as typeof decider
  return (decider?.kind ?? 'user') !== 'user'
}

const PI_CANDIDATE = ['provider', 'model', 'api', 'promptVersion', 'toolSchemaVersion', 'timeoutCohort']
const OWN_CANDIDATE = ['contractDigest']

function candidateKeys(result: LogRow): readonly string[] {
  return result.event === OWN_RESULT ? OWN_CANDIDATE : PI_CANDIDATE
}

export function candidateOf(result: LogRow): Candidate {
  return Object.fromEntries(candidateKeys(result).map((key) => [key, scalar(result[key])]))
}

export function isFrom(result: LogRow, candidate: Candidate): boolean {
  return candidateKeys(result).every((key) => scalar(result[key]) === candidate[key])
}

function scalar(value: unknown): string | number | null {
  return typeof value === 'string' || typeof value === 'number' ? value : null
}

/** Whether a judgment saw enough to count towards the floor. All of readback's own do. */
export function qualifies(result: LogRow): boolean {
  if (result.event === OWN_RESULT) return true
  const quality = result.evidenceQuality as Readonly<Record<string, unknown>> | null | undefined
  return (
    result.origin === 'local' &&
    quality?.structuredFullInput === true &&
    quality.explicitUserText === true &&
    quality.latestUserPreserved === true &&
    quality.legacyMessage === false &&
    quality.truncated === false &&
    typeof quality.requesterCwd === 'string' &&
    quality.requesterCwd !== ''
  )
}
