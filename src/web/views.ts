// What the server sends to the page. It imports only types that import nothing, so that the browser's code can share it.
import type { Explanation, WriteView } from '../evidence/views.js'

export type Verdict = Explanation['verdict']
export type VerdictCounts = Readonly<Record<Verdict, number>>
export type KindState = 'ready' | 'needs_answers' | 'approved' | 'stale'

export interface GuardState {
  readonly status: 'open' | 'holding' | 'stopped'
  readonly reason?: string
  readonly writeId?: string
}

/** What every view shows around itself. A part that is absent has no tab. */
export interface Overview {
  readonly mode: 'teach' | 'shadow' | 'guard' | 'demo' | 'review' | 'explain'
  readonly proxyUrl?: string | undefined
  readonly hasKinds: boolean
  readonly hasReview: boolean
  readonly counts?: VerdictCounts | undefined
  readonly guard?: GuardState | undefined
}

export interface KindSummary {
  readonly name: string
  readonly sentence: string
  readonly state: KindState
  readonly examples: number
  /** Which example would help most. */
  readonly help?: string | undefined
  /** It is approved, and another check is proposed in its place. */
  readonly hasChange: boolean
  /** Its check is being inferred from a new example. */
  readonly isLearning: boolean
  /** Its file does not load. */
  readonly isBroken?: true | undefined
}

export interface KindView extends KindSummary {
  readonly file: string
  readonly request?: string | undefined
  readonly approval?: { readonly by: string; readonly at: string } | undefined
  /** Names what is shown, so that nothing else is approved. It is absent where there is nothing to approve. */
  readonly digest?: string | undefined
  /** Why it cannot be approved, or used, as it is. */
  readonly problems: readonly string[]
  readonly questions: readonly Question[]
  readonly landings: readonly Landing[]
  readonly rows: readonly RuleView[]
  /** The rules for every kind. An approval puts the new ones in force. */
  readonly shared: readonly { readonly sentence: string; readonly isNew: boolean }[]
  readonly caught: readonly string[]
  readonly unnoticed: readonly string[]
  /** How the proposed check differs from the approved one. */
  readonly difference: readonly { readonly change: 'added' | 'removed'; readonly text: string }[]
}

export interface Question {
  readonly id: string
  readonly text: string
  readonly answers: readonly { readonly id: string; readonly text: string }[]
}

export interface Landing {
  readonly param: string
  /** What an example sent. */
  readonly example?: string | undefined
  readonly fate: 'stored' | 'pinned' | 'not_stored' | 'open'
  /** Each is `table.column`. */
  readonly columns: readonly string[]
  readonly note?: string | undefined
}

export interface RuleView {
  readonly table: string
  readonly sentence: string
  readonly columns: readonly { readonly column: string; readonly words: string }[]
}

export interface CauseView {
  readonly id: number
  readonly kind: string
  readonly verdict: Verdict
  readonly title: string
  readonly reason: string
  readonly count: number
  readonly latestId: string
}

export interface CauseList {
  readonly causes: readonly CauseView[]
  readonly hasMore: boolean
}

export interface WriteList {
  readonly writes: readonly {
    readonly seq: number
    readonly id: string
    readonly at: string
    readonly kind: string
    readonly verdict: Verdict
    readonly request: string
    readonly reason: string
    readonly isRight: boolean
  }[]
  readonly hasMore: boolean
}

export interface VerdictView extends Explanation {
  readonly isRight: boolean
  /** Why "this write was right" cannot be used on this stop. */
  readonly whyNoExample?: string | undefined
}

/** What came of "this write was right": a kind with a new example, or without a project, a recording. */
export type Taught = { readonly kind: string } | { readonly recording: string }

export interface ReviewView {
  readonly write?: WriteView | undefined
  readonly waiting: number
  readonly answered: number
  /** Writes that await a decision, and whose rows are no longer kept. */
  readonly withoutRows: number
  readonly folder: string
}

export interface Failure {
  readonly problem: string
  readonly hint: string
}
