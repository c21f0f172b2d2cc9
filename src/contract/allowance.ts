import type { ChangeKind } from '../model/observation.js'
import type { Excuse } from './learned.js'

interface AllowanceBase {
  /** `*` stands for every table. */
  readonly table: string
  /** `counter` is an id counter that skips. */
  readonly moves: readonly (ChangeKind | 'counter')[]
  /** What every result lists as unchecked because of this rule. */
  readonly unchecked: readonly string[]
}

/** Lets `columns` move in any row, or only in a row that another rule claims. With no `columns`, the whole row may move. */
export interface OpenAllowance extends AllowanceBase {
  readonly relation: 'any_row' | 'claimed_row'
  readonly columns?: readonly string[]
}

/** Lets a row move only if it belongs to the write or to its actor. */
export type BoundAllowance = AllowanceBase & Excuse

/** A rule for what may move. A related rule, in contrast, says what must. */
export type Allowance = OpenAllowance | BoundAllowance

export function isBound(allowance: Allowance): allowance is BoundAllowance {
  return allowance.relation === 'target' || allowance.relation === 'actor_row'
}
