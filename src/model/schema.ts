import type { Value } from './value.js'

/** How a column's values compare. `char` ignores trailing spaces; `other` compares as text. */
export type ColumnType =
  | 'integer'
  | 'decimal'
  | 'float32'
  | 'float'
  | 'boolean'
  | 'text'
  | 'char'
  | 'uuid'
  | 'bytes'
  | 'json'
  | 'date'
  | 'time'
  | 'timestamp'
  | 'interval'
  | 'money'
  | 'other'

/** What the database puts in a column that an INSERT leaves out. No default at all is the value NULL. */
export type ColumnDefault =
  | { readonly kind: 'value'; readonly value: Value }
  | ClockDefault
  /** From a counter: a serial, an identity, AUTO_INCREMENT or a rowid alias. */
  | { readonly kind: 'counter' }
  /** Always computed from other columns, so that no statement can set it. */
  | { readonly kind: 'computed' }
  /** An expression whose result cannot be told in advance. A random one may have a `pattern` that it always fits. */
  | { readonly kind: 'expression'; readonly pattern?: string }

/** The current time or date. */
export interface ClockDefault {
  readonly kind: 'clock'
  /** Seconds that are added to it. */
  readonly shiftS?: number
  /** How far the shift may be off, since months and days differ in length. */
  readonly slackS?: number
  /** It is in the zone of the app's process, which the database does not know. */
  readonly anyZone?: true
}

/** What a server's column does to a value that it is given. */
export interface Keeping {
  /** The decimal places that it keeps of a number, or of a time's seconds. */
  readonly places?: number
  /** It holds a moment, and reads a time with no zone in the zone of the session. */
  readonly zoned?: true
  /** It reads many spellings and prints one of its own. `padded` and `escaped` are those of bytes. */
  readonly notation?:
    | 'enum'
    | 'set'
    | 'uuid'
    | 'mac'
    | 'address'
    | 'point'
    | 'shape'
    | 'range'
    | 'array'
    | 'padded'
    | 'escaped'
    | 'unknown'
  /** Those of an ENUM or a SET, in their order. */
  readonly members?: readonly string[]
  readonly ignoresCase?: true
  /** A range's bounds, or an array's items. */
  readonly of?: Typed
}

export interface Typed {
  readonly type: ColumnType
  /** Files from earlier releases lack it, as do SQLite's columns. */
  readonly keeps?: Keeping
}

export interface Column extends Typed {
  readonly name: string
  readonly default: ColumnDefault
  /** The database sets it to the current time whenever another column changes. */
  readonly stampsUpdates?: true
}

export interface ForeignKey {
  readonly columns: readonly string[]
  readonly table: string
  readonly references: readonly string[]
}

export interface Table {
  /** `schema.table` outside the default schema. */
  readonly name: string
  readonly columns: readonly Column[]
  /** The primary key. Empty for a keyless table, whose rows are only ever added or removed. */
  readonly key: readonly string[]
  readonly foreignKeys: readonly ForeignKey[]
  /** A new row may get the id of one that was deleted. */
  readonly reusesIds?: true
  /** The database keeps it as part of a full-text or spatial index, and rearranges it when it sees fit. */
  readonly index?: IndexPart
}

export interface IndexPart {
  /** Set if it has one row for each row of an indexed table: its key is then that row's `column`. */
  readonly follows?: { readonly table: string; readonly column: string }
}
