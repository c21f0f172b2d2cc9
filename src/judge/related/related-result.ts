import type { Reason } from '../../model/reason.js'

/** A related row that is owed and was not found. */
export interface Shortfall {
  readonly table: string
  readonly reason: Reason
  /** Other writes that spent a row which might have been this one's. */
  readonly rivals: readonly number[]
}

export interface RelatedResult {
  readonly shortfalls: Shortfall[]
  /** Tables whose rules could not be applied, so that their moves are neither explained nor collateral. */
  readonly indeterminate: Set<string>
}
