export const ANALYSIS_VERSION = 'readback.analysis/v1'

export type Counts = Readonly<Record<string, number>>

/** Milliseconds; null where no row gave one. */
export interface Latency {
  readonly p50: number | null
  readonly p95: number | null
  readonly max: number | null
  readonly missing: number
}

/** Figures over joined requests. A rate with no denominator is null. */
export interface Metrics {
  readonly joined: number
  readonly humanAttributed: number
  readonly unproven: number
  readonly linkDecided: number
  readonly judgments: number
  readonly unrecognized: number
  /** `verdict|human` to a count, without zeros. */
  readonly matrix: Counts
  readonly falseAllows: number
  readonly falseAllowRate: number | null
  /** The exact one-sided 95% upper bound of `falseAllowRate`. */
  readonly falseAllowUpperBound: number | null
  readonly conservativeDenials: number
  readonly conservativeDefers: number
  readonly conservativeRate: number | null
  /** The judge's allows that a person answered too. An enforcing judge only ever grants. */
  readonly promptsSaved: number
  readonly preflightDefers: Counts
  readonly infrastructureFailures: Counts
  readonly latency: { readonly judge: Latency; readonly model: Latency }
  readonly tokens: { readonly input: number | null; readonly output: number | null }
}

/** What would be promoted: a model with its prompt and settings, or a contract digest. */
export type Candidate = Readonly<Record<string, string | number | null>>

export interface Floor {
  readonly met: boolean
  readonly lacking: readonly string[]
}

export interface CandidateReport extends Metrics {
  readonly candidate: Candidate
  /** Null where nothing could be promoted: the defers that reach no model, or that no contract covers. */
  readonly floor: (Floor & { readonly qualifying: number; readonly qualifyingAllows: number }) | null
}

export interface FalseAllow {
  readonly requestId: string
  /** Only on request. */
  readonly command?: string
}

export interface UnreadableLine {
  readonly file: string
  readonly line: number
  readonly reason: string
}

export interface Warning {
  readonly code: string
  readonly message: string
}

/** The results of enrolled requests, whether or not a person has decided them. */
export interface History {
  /** The start of the first time bucket; null where no result has a time. */
  readonly from: string | null
  readonly slotS: number
  readonly slots: readonly Readonly<Record<'allow' | 'deny' | 'defer', number>>[]
  readonly undated: number
  /** readback's own stops, by their first reason. */
  readonly stops: readonly {
    readonly verdict: 'deny' | 'defer'
    readonly cause: string
    readonly count: number
  }[]
}

export interface Analysis extends Metrics {
  readonly schema_version: typeof ANALYSIS_VERSION
  readonly log: string
  readonly judge: 'ai-bash-judge' | 'readback'
  readonly window: { readonly after: string | null; readonly before: string | null }
  readonly grade: 'diagnostic' | 'promotion'
  readonly enrollments: number
  readonly missingResult: number
  readonly missingDecision: number
  readonly quarantined: Counts
  readonly coverage: Readonly<Record<'completion' | 'humanJoin' | 'judgment', number | null>>
  readonly falseAllowRequests: readonly FalseAllow[]
  readonly unreadableLines: number
  /** The first of them. */
  readonly unreadableAt: readonly UnreadableLine[]
  /** An analysis that was stored earlier may have none. */
  readonly history?: History
  readonly candidates: readonly CandidateReport[]
  /** `advisories` are the stricter conditions of the published cohorts. They do not decide `met`. */
  readonly floor: Floor & { readonly advisories: readonly string[] }
  readonly warnings: readonly Warning[]
}
