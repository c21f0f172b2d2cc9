import type { EffectJudgment, FrameStatus, Move, Outcome, SetAside } from '../../model/judgment.js'
import type { ReasonCode } from '../../model/reason.js'

export const SHADOW_REPORT_VERSION = 'openadapt.shadow-report/v1'
export const SHADOW_VERDICTS = ['CONFIRMED', 'REFUTED', 'UNCERTAIN'] as const

export type ShadowVerdict = (typeof SHADOW_VERDICTS)[number]

export interface ShadowRequest {
  readonly seq: number
  readonly method: string
  /** With its values masked. */
  readonly path: string
  readonly status: number | null
  readonly held_ms: number
  /** From its arrival to the end of its answer. */
  readonly proxy_ms: number
  readonly error: string | null
}

/** One check. It holds names and counts, and no record value. */
export interface ShadowItem {
  readonly id: string
  /** The route's name, or `unrouted`. */
  readonly kind: string
  readonly name: string
  readonly at: string
  /** CONFIRMED if a poll before the recheck said so, else the same as `final`. */
  readonly verdict: ShadowVerdict
  readonly final: ShadowVerdict
  /** The recheck took back a CONFIRMED. */
  readonly late: boolean
  readonly overlapped: boolean
  readonly reasons: readonly string[]
  readonly reason_codes: readonly ReasonCode[]
  /** The table, rule or field that the first reason concerns. */
  readonly about?: string
  /** For a stop: what to do about it. */
  readonly next_step?: string
  /** For a stop whose evidence is kept: the command that shows its rows. */
  readonly explain?: string
  readonly sent: { readonly params: readonly string[]; readonly values: number }
  readonly records: readonly {
    readonly name: string
    readonly place: string
    readonly observed: EffectJudgment['observed']
    readonly count: number
  }[]
  readonly evidence: {
    readonly contract_digest: string
    readonly outcome: Outcome
    readonly frame: FrameStatus
    readonly moves: readonly Move[]
    readonly set_aside?: SetAside | undefined
    /** Paths inside the output folder. */
    readonly receipt?: string
    readonly recording?: string
  } | null
  readonly writes: readonly ShadowRequest[]
}

/** `report.json` without its items. */
export interface ShadowSummary {
  readonly schema: typeof SHADOW_REPORT_VERSION
  readonly mode: 'sql'
  readonly upstream: string
  readonly started: string
  /** False while it runs, and after a crash. */
  readonly finished: boolean
  readonly first_write_after_s: number | null
  readonly writes_seen: number
  readonly checks: number
  readonly counts: Readonly<Record<ShadowVerdict | 'PENDING', number>>
  readonly late_refuted: number
  readonly late_uncertain: number
  readonly rechecks_pending: number
  readonly refuted_by_kind: Readonly<Record<string, number>>
  /** How long writes were held. */
  readonly overhead_ms: { readonly p50: number; readonly p95: number; readonly max: number } | null
  /** By route, what its contract would not have noticed. */
  readonly unchecked: Readonly<Record<string, readonly string[]>>
  readonly errors: readonly string[]
}

export interface ShadowReport extends ShadowSummary {
  readonly items: readonly ShadowItem[]
}
