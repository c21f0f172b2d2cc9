import type { Gap } from './gap.js'
import type { Table } from './schema.js'
import type { Row } from './value.js'

export type { Gap }

export type ChangeKind = 'added' | 'changed' | 'removed'

export interface RowChange {
  readonly table: string
  readonly change: ChangeKind
  /** The primary key's values; the whole row where there is no usable key. */
  readonly key: Row
  /** What differs. For an added or removed row, every column. */
  readonly columns: readonly string[]
  /** Absent for an added row. Lacks the values that a saved window kept only as hashes. */
  readonly before?: Row
  /** Absent for a removed row. */
  readonly after?: Row
  /** The row differs, but only its hash was kept, so that `columns` is empty. */
  readonly uncompared?: true
}

/** A table, index, trigger, view, routine or policy that was created, dropped or altered. */
export interface StructureChange {
  readonly object: string
  readonly name: string
  readonly change: 'created' | 'dropped' | 'altered'
}

/** An id counter that moved. It shows a row that was added and removed again between two images. */
export interface CounterMove {
  readonly table: string
  readonly column: string
  /** The last id handed out, as an integer's text. */
  readonly before: string
  readonly after: string
  readonly increment: number
  /** The engine reserves ids in growing batches, so that inserting n rows may skip up to n - 1. */
  readonly batches?: true
  /** The table has another unique key, so that an upsert can take an id and then add no row. */
  readonly upserts?: true
}

/** The id that a counter will hand out next, where a row that moved may hold it already. */
export interface TakenId {
  readonly table: string
  readonly column: string
  readonly id: string
}

/** Rows that moved beyond the number that a period lists. */
export interface Overflow {
  readonly table: string
  readonly added: number
  readonly changed: number
  readonly removed: number
}

export interface Method {
  /** `scan`, or the name of a faster method. */
  readonly name: string
  readonly whyNotFaster?: string
  /** What must be true for the method to see every change, and what it does not cover. */
  readonly assumes: readonly string[]
}

/** Rows that were committed together. */
export interface Transaction {
  /** Its position in the log. */
  readonly id: string
  /**
   * Each row whole, as this transaction found it and as it left it. A row that it added and removed again is
   * listed twice.
   */
  readonly changes: readonly RowChange[]
  /** The trace ids in its statements' comments, each 32 hex digits. */
  readonly tags?: readonly string[]
  /** It stands for several transactions that the source cannot tell apart. */
  readonly isMerged?: true
}

/** What moved in a database between two consistent images of it. Times are epoch milliseconds. */
export interface Period {
  /** No later than the first image. */
  readonly openedAt: number
  /** No earlier than the second image. */
  readonly closedAt: number
  readonly method: Method
  /** The tables of the second image, those with gaps included. */
  readonly tables: readonly Table[]
  readonly changes: readonly RowChange[]
  /** In commit order, and adding up to `changes`. Absent where the source cannot tell. It is never stored. */
  readonly transactions?: readonly Transaction[]
  readonly overflow: readonly Overflow[]
  readonly structure: readonly StructureChange[]
  readonly counters: readonly CounterMove[]
  readonly takenIds?: readonly TakenId[]
  readonly gaps: readonly Gap[]
  /** The offsets from UTC, such as `+05:45`, that the server gives its sessions. Absent where nothing tells. */
  readonly zones?: readonly string[]
  /** A write that has no contract was open, so that what is left over may be its doing. */
  readonly unjudgedWrites?: true
}

/**
 * A request for the rows of the latest image in which each named column holds one of its texts, or
 * NULL. A number holds the text that spells it in plain decimal. The answer may hold more rows, never
 * fewer. With no column named, it asks for the whole table.
 */
export interface KeyedRead {
  readonly table: string
  readonly where: Readonly<Record<string, readonly (string | null)[]>>
}

/** Every row that was asked for, or why they could not all be read. */
export type Rows = { readonly rows: readonly Row[] } | { readonly gap: string }

/** A REST, FHIR or `sql` read, made before the write and after it. */
export interface SurfaceImages {
  readonly before: Rows
  readonly after: Rows
}

export interface Observation {
  /**
   * Consecutive periods: one for a lone write, and one more for each write that got its own window.
   * A contract that reads no database still has periods, with no tables, for their times.
   */
  readonly periods: readonly Period[]
  /** Answers from the last period's second image, by `readId`. Earlier images follow from the changes. */
  readonly reads: Readonly<Record<string, Rows>>
  /** For each write, in the order of the writes, its surfaces by name. */
  readonly surfaces: readonly Readonly<Record<string, SurfaceImages>>[]
}

export function isSetBack({ before, after, increment }: CounterMove): boolean {
  return (BigInt(after) - BigInt(before)) * BigInt(increment) < 0n
}

export function readId(read: KeyedRead): string {
  return JSON.stringify([read.table, read.where])
}

/** A period in which nothing moved, or, with `gaps`, in which nothing could be seen. */
export function emptyPeriod(openedAt: number, closedAt: number, gaps: readonly Gap[] = []): Period {
  const method = { name: 'none', assumes: [] }
  return {
    openedAt,
    closedAt,
    method,
    tables: [],
    changes: [],
    overflow: [],
    structure: [],
    counters: [],
    gaps,
  }
}
