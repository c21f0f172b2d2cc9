import type { EffectJudgment, FrameStatus, Outcome, Verdict } from '../model/judgment.js'
import type { ReasonCode } from '../model/reason.js'
import type { CommandJson } from './command-end.js'
import type { FrameEvidence } from './frame-evidence.js'

export interface ReceiptChecks {
  /** The effects, together. */
  readonly delta: FrameStatus
  readonly frame: FrameStatus
  /** The expected values came from the run's params, not from a second record. */
  readonly source: 'instruction'
}

export interface Receipt {
  readonly schema_version: string
  readonly receipt_id: string
  readonly execution_id: string
  readonly workflow_digest: string
  readonly workflow_version: string
  readonly qualification_id: string
  readonly environment_id: string
  readonly runner_id: string
  readonly nonce: string
  readonly oracle_tier: number
  readonly outcome: Outcome
  readonly contracts: readonly string[]
  readonly delivery_uncertain: boolean
  readonly evidence_digest: string
  readonly issued_at: string
  readonly executor_kind: string
  readonly executor_ref_sha256: string | null
  readonly effect_verdict: Verdict
  readonly verification_tier: string
  readonly checked_how: string
  readonly checked: ReceiptChecks
  readonly remediates?: string
  readonly correlation_id?: string
}

export interface EffectEvidence {
  readonly name: string
  readonly effect_contract_hash: string | null
  readonly kind: string
  readonly substrate: string
  readonly place: string
  readonly verdict: Verdict
  readonly observed_effect: EffectJudgment['observed']
  readonly observed_count: number
  readonly expected_count: number
}

export interface Evidence {
  readonly schema_version: string
  readonly executor: {
    readonly kind: string
    readonly ref_sha256: string | null
    readonly build: string | null
  }
  readonly authorization: {
    readonly ref: string | null
    readonly approver: {
      readonly kind: string
      readonly ref_sha256: string
      readonly policy_ref: string | null
    } | null
  }
  readonly salting: { readonly scheme: string; readonly salt_sha256: string }
  readonly contract: { readonly digest: string; readonly params_sha256: string; readonly vacuous: boolean }
  readonly readback: { readonly effects: readonly EffectEvidence[] }
  readonly frame: FrameEvidence
  readonly source: { readonly kind: ReceiptChecks['source'] }
  readonly checked: ReceiptChecks
  readonly verifier: { readonly kinds: readonly string[]; readonly method: string }
  readonly effect_verdict: Verdict
  readonly reasons: readonly string[]
  /** One for each of `reasons`. Receipts of release 0.1 have none. */
  readonly reason_codes?: readonly ReasonCode[]
  readonly unchecked: readonly string[]
  readonly write: {
    readonly skipped: boolean
    readonly threw: boolean
    readonly command?: CommandJson
  }
}
