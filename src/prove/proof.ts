import type { FaultResult, SweepResult } from './faults/run-faults.js'

export const PROOF_SCHEMA = 'openadapt.record-check-proof/v1'

export interface ProofRead {
  readonly surface: string
  readonly source: 'database' | 'rest' | 'fhir' | 'sql'
  /** It holds the saved record, guards other records, or is the content twin of another read. */
  readonly role: 'record' | 'guard' | 'content'
  readonly checked_fields: readonly string[]
  /** Whether the records before the save were recorded, or are those after it less the saved ones. */
  readonly baseline: 'recorded' | 'derived'
}

export interface ProofFault extends Pick<FaultResult, 'fault' | 'detail' | 'reasons' | 'result'> {
  readonly correct_save: boolean
  readonly check_passed: boolean
}

export interface LiveRun {
  readonly scenario: string
  readonly ground_truth: string
  /** Whether the replayer went through to its end. */
  readonly reported_done: boolean
  readonly effect_verified: boolean
  readonly result:
    | 'clean pass'
    | 'false stop'
    | 'caught'
    | 'MISSED'
    | 'undecided'
    | 'untestable'
    | 'stopped, record is there'
  readonly verdict: string
  readonly reasons: readonly string[]
}

export interface LiveProof {
  readonly fixture: string
  readonly passed: boolean
  readonly misses: readonly string[]
  readonly runs: readonly LiveRun[]
}

export interface IdentityProof {
  readonly applicable: number
  readonly armed_before: number
  readonly armed_after: number
}

/** `record_check.proof.json`. It holds names and counts, and no record value. */
export interface Proof {
  readonly schema: typeof PROOF_SCHEMA
  readonly status: 'working' | 'draft'
  readonly approved: false
  readonly recordings: number
  readonly params: readonly string[]
  readonly reads: readonly ProofRead[]
  readonly not_read_back: readonly string[]
  readonly uncovered_write_targets: readonly string[]
  readonly read_problems: readonly string[]
  readonly closed_world: 'database' | 'declared' | null
  readonly faults: readonly ProofFault[]
  readonly sweep: Readonly<Record<'tried' | Lowercase<SweepResult['result']>, number>> & {
    /** All that were not caught. */
    readonly findings: readonly SweepResult[]
  }
  readonly misses: readonly string[]
  readonly unchecked: readonly string[]
  readonly notes: readonly string[]
  readonly advice: readonly string[]
  readonly live: LiveProof | null
  readonly identity: IdentityProof | null
}
