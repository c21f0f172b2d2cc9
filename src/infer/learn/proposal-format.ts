import type { Others } from '../../contract/contract.js'
import type { Excuse } from '../../contract/learned.js'
import type { Shape } from '../../model/shape.js'

export const PROPOSAL_VERSION = 'openadapt.learn-proposal/v1'

/** An excuse as a contract spells it. */
export interface WrittenExcuse extends Pick<Excuse, 'table' | 'columns' | 'change' | 'relation' | 'rule'> {
  readonly actor_column?: string
  readonly actor_columns?: readonly string[]
  readonly shapes?: Readonly<Record<string, Shape>>
  readonly max_rows?: number
}

export interface Frequency {
  readonly seen: number
  readonly of: number
}

export interface LearnedExcuse extends WrittenExcuse, Frequency {
  readonly columns_below_threshold: readonly { readonly column: string; readonly seen: number }[]
  /** The columns that may take any value. A person must name each to approve the excuse. */
  readonly free_columns: readonly string[]
  readonly warnings: readonly string[]
}

export interface ProposedExcuse extends LearnedExcuse {
  readonly id: string
  /** Its evidence is that of all kinds together. */
  readonly across_kinds?: true
  /** A contract holds it already, and keeps it unless it is rejected. */
  readonly carried_over?: { readonly approved_by: string; readonly approved_at: string }
  /** Narrower excuses that go if this one is approved, so that their rows do not add up. */
  readonly replaces?: readonly string[]
}

export interface BelowThreshold extends WrittenExcuse, Frequency {
  readonly why_not: string
}

export interface Stop extends Frequency {
  readonly table: string
  readonly change: string
  readonly columns: readonly string[]
  readonly why: string
}

/** The readings of a column to keep: their places under its `agree`, counted from 1. */
export interface ProposedReadings {
  readonly id: string
  readonly rule: string
  readonly column: string
  readonly of: number
  readonly held: number[]
  /** The writes in which the readings parted. These held in each. */
  readonly seen: number
}

export interface KindProposal {
  /** Paths start at the proposal's folder. */
  readonly contracts: readonly { readonly file: string; readonly rules_sha256?: string }[]
  readonly learnable_episodes: number
  readonly required: number
  readonly ignored: number
  readonly ignored_by_reason: Readonly<Record<string, number>>
  readonly excuses: readonly ProposedExcuse[]
  readonly readings?: readonly ProposedReadings[]
  readonly below_threshold: readonly BelowThreshold[]
  readonly stays_a_stop: readonly Stop[]
}

export interface ProposedAuthor {
  readonly id: string
  /** As `TABLE.COLUMN`. */
  readonly column: string
  /** The transactions that were no known write's, and named another person in it. */
  readonly seen: number
  /** Digests of the accounts that act inside saves. */
  readonly system_accounts: readonly string[]
  readonly warnings: readonly string[]
}

export type ProposedBackground = Others['background'][number] & {
  readonly id: string
  /** The transactions that made the move while no write was open. */
  readonly seen: number
  /** A rule that has one is approved only by its id. */
  readonly warnings: readonly string[]
}

/** What to add to `frame.others`, in every contract that reads the database. */
export interface ProposedOthers {
  readonly authors: readonly ProposedAuthor[]
  readonly background: readonly ProposedBackground[]
}

export interface Users {
  readonly table: string
  readonly key: string
  readonly user_columns: readonly {
    readonly table: string
    readonly column: string
    readonly source: 'foreign_key' | 'flag'
  }[]
}

export interface Suggestion {
  /** Words to add to `learn propose`. */
  readonly flags: readonly string[]
  readonly why: string
  /** The column followed the actor as the actor changed, so it is no coincidence of ids. */
  readonly strong: boolean
}

/** `proposal.yaml`. It holds names and counts, and no record value. */
export interface Proposal {
  readonly schema_version: typeof PROPOSAL_VERSION
  readonly created_at: string
  readonly source: readonly string[]
  readonly settings: { readonly k: number; readonly n: number; readonly across_kinds: boolean }
  /** A digest of the actor's id, or null unless the episodes show exactly one actor. */
  readonly actor: string | null
  readonly users: Users | null
  readonly episodes: number
  readonly ignored: number
  readonly kinds: Readonly<Record<string, KindProposal>>
  readonly others?: ProposedOthers
  readonly suggestions: readonly Suggestion[]
  readonly warnings: readonly string[]
  readonly proposal_sha256: string
}

export function actorColumnsOf({ actor_column, actor_columns = [] }: WrittenExcuse): string[] {
  return [...new Set([...(actor_column === undefined ? [] : [actor_column]), ...actor_columns])].sort()
}
