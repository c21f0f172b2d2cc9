import type { Shape } from '../model/shape.js'

export interface Excuse {
  readonly table: string
  readonly columns: readonly string[]
  readonly change: 'changed' | 'added'
  readonly relation: 'target' | 'actor_row'
  /** For `actor_row`: `actor_column` and `actor_columns` together. All must hold the actor. */
  readonly actorColumns: readonly string[]
  /** For `target`: the related rule whose rows it covers, in place of the effects' rows. */
  readonly rule?: string
  readonly shapes: Readonly<Record<string, Shape>>
  readonly maxRows?: number
}

export interface Learned {
  readonly excuses: readonly Excuse[]
  readonly proposalSha256: string
  readonly approvedBy: string
  readonly approvedAt: string
}
