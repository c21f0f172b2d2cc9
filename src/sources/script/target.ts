import type { Table } from '../../model/schema.js'
import type { Dialect } from './dialect.js'

/** What a script needs to know of a database as it is now. */
export interface ScriptTarget {
  readonly dialect: Dialect
  readonly tables: readonly ScriptTable[]
}

export interface ScriptTable extends Table {
  /** As an INSERT names it. */
  readonly sqlName: string
  /** As other statements name it, so that they reach no rows of a table that inherits from it. */
  readonly source: string
  /** The foreign keys that point at it, also from tables that readback does not read. */
  readonly referrers: readonly Referrer[]
  /** For an engine that hides foreign keys from some accounts: true if no key but `referrers` points at these columns. */
  readonly hasNoOtherReferrer?: (columns: readonly string[]) => string
  /** A change to it stays when the transaction is rolled back. */
  readonly ignoresRollback?: boolean
}

export interface Referrer {
  /** Absent for a table that readback does not read under a name of its own. */
  readonly table: string | undefined
  readonly source: string
  readonly columns: readonly string[]
  readonly references: readonly string[]
}
