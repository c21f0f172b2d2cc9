import type { ChangeKind } from './observation.js'
import type { Reason } from './reason.js'
import type { Shape } from './shape.js'

export type Verdict = 'CONFIRMED' | 'REFUTED' | 'INDETERMINATE'
export type Outcome = 'verified' | 'halted_before_effect' | 'reconciliation_required' | 'rejected_policy'
export type FrameStatus = 'held' | 'refuted' | 'not_checked'

export interface EffectJudgment {
  readonly name: string
  readonly kind: string
  /** The table or surface that it reads. */
  readonly place: string
  readonly verdict: Verdict
  readonly observed: 'present' | 'absent' | 'conflicting' | 'unknown'
  readonly observedCount: number
  readonly expectedCount: number
  /** One sentence: what landed, or why it does not hold. */
  readonly reason: string
}

/** A collateral row, by names only. */
export interface RowMove {
  readonly row: true
  readonly table: string
  readonly change: ChangeKind
  /** The unexplained columns. An added row lists those that are not NULL. */
  readonly columns: readonly string[]
  /** Whether it is a row that the write declares. */
  readonly target: boolean
  /** The related rule that declares it, where no effect does. */
  readonly rule?: string
  /** The columns that hold the actor's id, both before and after. */
  readonly actorColumns: readonly string[]
  /** How each column moved, where that has a shape. */
  readonly shapes: Readonly<Record<string, Shape>>
  /** The columns that took a value which the request had sent. */
  readonly sentColumns: readonly string[]
  readonly uncompared?: true
  /** It is a record of a REST, FHIR or `sql` read, not a row of a table. */
  readonly surface?: true
}

/** A finding that is no moved row: a missing related row, a changed definition, a skipped id. */
export interface OtherMove {
  readonly row: false
  readonly table: string
  readonly change: string
}

export type Move = RowMove | OtherMove

export interface FrameJudgment {
  readonly status: FrameStatus
  /** The first `MAX_MOVES` findings, when refuted. */
  readonly moves: readonly Move[]
  readonly truncated: boolean
  readonly collateralCount: number
  /** How many moved rows and surface records were looked at. */
  readonly recordsCompared: number
  /** The rows that each related rule explained. */
  readonly related: readonly { readonly name: string; readonly table: string; readonly rows: number }[]
  /** Positions in `frame.learned.excuses`. */
  readonly excusesUsed: readonly number[]
  /** Absent where nothing was set aside. */
  readonly setAside?: SetAside
}

/** How many transactions in the window were taken for someone else's, by the evidence for each. */
export type SetAside = Readonly<
  Record<'other_write' | 'earlier_write' | 'author' | 'background' | 'tag', number>
>

export const MAX_MOVES = 50

/** What the judge found for one write. It holds names and counts, and no record value. */
export interface Judgment {
  readonly verdict: Verdict
  readonly outcome: Outcome
  /** Why it is not CONFIRMED, the main cause first. */
  readonly causes: readonly Reason[]
  /** The sentences of `causes`. */
  readonly reasons: readonly string[]
  readonly effects: readonly EffectJudgment[]
  readonly frame: FrameJudgment
  /** What this contract, on this source, would not have noticed. */
  readonly unchecked: readonly string[]
  /** Every effect held before the write too, so nothing shows that the write arrived. */
  readonly vacuous: boolean
}
