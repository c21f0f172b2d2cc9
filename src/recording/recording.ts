import type { Period, RowChange } from '../model/observation.js'
import type { Params, Row } from '../model/value.js'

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
export interface RecordedEvent {
  readonly i: number
  readonly kind: string
  /** Seconds, stamped after the screen settled. */
  readonly t: number
  readonly x?: number
  readonly y?: number
  readonly structural?: { readonly selector?: string; readonly role?: string; readonly name?: string }
  readonly structured_identity?: string
  readonly text?: string
  readonly param?: string
  readonly secret?: boolean
  readonly key?: string
  readonly url_before?: string
  readonly url_after?: string
  readonly title_before?: string
  readonly title_after?: string
  readonly [other: string]: unknown
}

/** A request of `network.jsonl`, under the file's own keys. */
export interface RecordedExchange {
  readonly seq: number
  readonly t: number
  readonly method: string
  readonly url: string
  /** Null if it failed. */
  readonly status: number | null
  readonly resource_type?: string
  readonly request_type?: string
  /** Of a write: the headers that may say something about it, such as its tenant, by lower-case name. */
  readonly request_headers?: Readonly<Record<string, string>>
  readonly form?: readonly (readonly [name: string, value: string])[]
  readonly body?: string
  readonly body_omitted?: boolean | string
  readonly request_truncated?: boolean
  readonly response_type?: string
  readonly location?: string
  readonly response_text?: string
  readonly response_truncated?: boolean
  /** How the request signed in, with no secret: `bearer`, `basic`, `cookie` or a header's name. */
  readonly auth?: string
  readonly [other: string]: unknown
}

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
  /** The rows before the save. Of a large table, a sample and those that the moved rows or the request lead to. */
  readonly before: Readonly<Record<string, RecordedTable>>
}

export interface RecordedTable {
  readonly rows: readonly Row[]
  readonly whole: boolean
  /** Of a table that is not whole: by column, the values (as `cellKey` spells them) whose rows are all here. */
  readonly complete?: Readonly<Record<string, readonly string[]>>
}
