import type { Effect, RelatedRule } from '../../contract/contract.js'
import type { Selector } from '../../contract/expression.js'
import type { KeyedRead, Observation, RowChange, Rows } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import type { Row } from '../../model/value.js'
import type { Write } from '../../judge/write.js'

export const FAULT_CLASSES = [
  'no_persist',
  'partial',
  'duplicate',
  'wrong_record',
  'stale',
  'collateral_unaudited',
  'changed',
  'deleted',
] as const

export type FaultClass = (typeof FAULT_CLASSES)[number]

export type SweepKind = 'column' | 'repeat' | 'drop' | 'reparent' | 'param'

/** What a contract may declare that lets a fault pass, and how a proof says it. */
export const LOOSENESS = {
  any: 'it may take any value',
  form: 'only its form, or a part of it, is tested',
  'left-out': 'it is left out',
  unnamed: 'the check does not name it',
  'new-row-field': 'it may take any value in a new row',
  excuse: 'an excuse covers it',
  once: 'it may take any value, once',
  'no-rule': 'no rule requires it',
  actor: "the actor's own rows are optional",
  present: 'a row that is already there counts',
  range: 'its count is a range',
  optional: 'its column is optional',
  unused: 'the check does not use it',
} as const

export type Looseness = keyof typeof LOOSENESS

/** What is known of the database before the write. */
export interface BeforeSnapshot {
  /** Answers a read of the snapshot that `changes` lead to. What it cannot vouch for is a gap. */
  answer(read: KeyedRead, changes: readonly RowChange[]): Rows
  /** Some or all of a table's rows. */
  rowsOf(table: string): readonly Row[]
}

/** One correct write, observed alone. */
export interface Subject {
  readonly write: Write
  readonly observation: Observation
  /** By default, only what the observation's own reads show. */
  readonly image?: BeforeSnapshot
  /** A person has declared that the contract's reads show all that the write could touch. */
  readonly completeRead?: boolean
  /** The check was made from this very write, so that its values must set the record apart. */
  readonly demonstration?: boolean
}

/** A table, or a read together with its twins. */
export interface FaultTarget {
  readonly name: string
  readonly label: string
  /** Absent for a read. */
  readonly table?: Table
  readonly key: readonly string[]
  /** The known rows before the write. */
  rows(): readonly Row[]
}

export interface PlacedChange {
  readonly place: FaultTarget
  readonly change: RowChange
}

/** A move of the clean write, and what explains it. */
export interface OwnedMove extends PlacedChange {
  /** Absent where an excuse explains it, or the contract leaves it out. */
  readonly rule?: Effect | RelatedRule
  /** What the rules that explain it say of its columns. */
  readonly terms: Selector
}

/** The clean write, taken apart. */
export interface FaultContext extends Subject {
  readonly snapshot: BeforeSnapshot
  readonly places: readonly FaultTarget[]
  readonly moves: readonly OwnedMove[]
}

/** A bad write, as all that it moves. No text in it holds a record value. */
export interface Fault<Kind = FaultClass | SweepKind> {
  readonly fault: Kind
  readonly detail: string
  readonly moves: readonly PlacedChange[]
  /** What was asked for, where the fault is that the app did something else. */
  readonly asked?: Pick<Partial<Write>, 'params' | 'actor'>
  /** An older row that the fault needs and the store lacked. The clean write must pass beside it too. */
  readonly invented?: { readonly place: FaultTarget; readonly row: Row }
  /** What the contract itself declares that would let this pass. */
  readonly looseness?: Looseness | undefined
  /** Why the check cannot be relied on to stop it, even if it does so here. */
  readonly blindness?: string | undefined
}
