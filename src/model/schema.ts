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
  | 'other'

/** What the database puts in a column that an INSERT leaves out. No default at all is the value NULL. */
export type ColumnDefault =
  | { readonly kind: 'value'; readonly value: Value }
  /** The current time or date. */
  | { readonly kind: 'clock' }
  /** From a counter: a serial, an identity, AUTO_INCREMENT or a rowid alias. */
  | { readonly kind: 'counter' }
  /** Always computed from other columns, so that no statement can set it. */
  | { readonly kind: 'computed' }
  /** An expression whose result cannot be told in advance, such as a random UUID. */
  | { readonly kind: 'expression' }

export interface Column {
  readonly name: string
  readonly type: ColumnType
  readonly default: ColumnDefault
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
}
