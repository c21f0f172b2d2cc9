import type { z } from 'zod'
import type { Period, RowChange } from '../model/observation.js'
import type { Params, Row } from '../model/value.js'
import type { eventSchema, exchangeSchema } from './file-schemas.js'

/** A recording's folder, as read. */
export interface Recording {
  readonly dir: string
  readonly meta: RecordingMeta
  readonly events: readonly RecordedEvent[]
  readonly exchanges: readonly RecordedExchange[]
  readonly database?: RecordedDatabase
  /** What was odd but did not stop the reading. */
  readonly warnings: readonly string[]
}

export interface RecordingMeta {
  readonly id: string
  readonly createdAt: string
  /** The page that was opened, or the upstream of the proxy. */
  readonly appUrl?: string
  readonly viewport?: readonly [number, number]
  readonly actor?: string
  readonly params: Params
  readonly secretParams: readonly string[]
}

/** A line of `events.jsonl`, under the file's own keys. */
export type RecordedEvent = Readonly<z.output<typeof eventSchema>>

/** A request of `network.jsonl`, under the file's own keys. */
export type RecordedExchange = Readonly<z.output<typeof exchangeSchema>>

/** What the save did to the database: `database.json`, mode 0600. */
export interface RecordedDatabase {
  /** With no password. */
  readonly url: string
  /** From before the save until the database had settled. It holds the schema and the moved rows. */
  readonly period: Period
  /** How long after the app's answer the last row moved, in seconds; 0 if none moved late. */
  readonly lateS: number
  /** The tables in which a row moved after the answer. */
  readonly lateTables: readonly string[]
  /** The rows that changed, from `since` on, as the pages before the save were loaded. `before` has their values. */
  readonly leadUp?: {
    readonly since: number
    readonly rows: readonly Pick<RowChange, 'table' | 'key' | 'columns'>[]
  }
  /** Other writes came between this save and the one before, so what differs between them is not a page's doing. It is never stored. */
  readonly isAmongWrites?: true
  /** The rows before the save. Of a large table, a sample and those that the moved rows or the request lead to. */
  readonly before: Readonly<Record<string, RecordedTable>>
}

export interface RecordedTable {
  readonly rows: readonly Row[]
  readonly whole: boolean
  /** Of a table that is not whole: by column, the values (as `cellKey` spells them) whose rows are all here. */
  readonly complete?: Readonly<Record<string, readonly string[]>>
}
