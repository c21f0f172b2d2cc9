import type { CaptureMethod } from '../contract/contract.js'
import type { EngineFindings, MethodFinding } from '../model/diagnosis.js'
import type { Cause } from '../model/gap.js'
import type { CounterMove, Gap, KeyedRead, Period, Rows } from '../model/observation.js'
import type { Table } from '../model/schema.js'
import type { Row, Value } from '../model/value.js'
import type { Connector } from './debezium/connector.js'
import type { FeedSettings } from './debezium/settings.js'
import type { ScriptTarget } from './script/target.js'

/** A database as the rest of readback sees it, whatever its engine. */
export interface Database {
  /** Names the database, with no password in it. */
  readonly identity: string
  /** Takes the first snapshot. Throws `UnreadableError`, or `InputError` if the method `log` is unavailable. */
  watch(options?: WatchOptions): Promise<Watch>
  /** Throws `UnreadableError`. */
  snapshot(): Promise<Snapshot>
  openWriters: OpenWriters
  readonly bookmarks?: Bookmarks | undefined
  close(): Promise<void>
}

/**
 * Names the transactions that have written or may be about to, and have not ended, as far as the account can see them.
 * Those that are named `before` a write are not its own. Throws `UnreadableError`.
 */
export type OpenWriters = (moment: 'before' | 'after') => Promise<readonly string[]>

export interface DatabaseOptions {
  readonly method?: CaptureMethod
  /** Schemas that must be visible; one that is not is a gap. */
  readonly schemas?: readonly string[]
  /** The longest that a server's snapshot is held, in place of `HOLD_MS`. */
  readonly holdMs?: number
}

export interface WatchOptions {
  /** Tables that are not compared, and so are no gap when they cannot be read. */
  readonly skipTables?: readonly string[]
}

/** What a source can do beyond the least that every source does. Callers ask this, and never for an engine. */
export interface Capabilities {
  /** A poll costs only as much as what has moved, so that polling often adds little work. */
  readonly incremental: boolean
  /** Its periods list their transactions, but for one now and then, such as after a change of the schema. */
  readonly transactions?: boolean
  /** A poll waits for another system, and reads wait with it. Its log keeps, so that polls can be far apart. */
  readonly lags?: boolean
}

/** Says what moved, as a chain of consistent snapshots with nothing between them left out. */
export interface ChangeFeed {
  readonly openedAt: number
  /** They can change: a feed that loses its log falls back to a slower method. */
  readonly capabilities: Capabilities
  /**
   * Takes a new snapshot and says what moved since the last one. Throws `UnreadableError` if it gets no
   * snapshot; the next call then covers the lost time, or reports it as a gap. With `mayDefer`, a feed whose log has not
   * grown may keep its snapshot, and leave to a later call what moved without a trace in the log.
   */
  next(mayDefer?: boolean): Promise<Period>
  /** It may be called during the other calls. */
  openWriters: OpenWriters
}

/** Reads rows that did not move, such as the target of a lookup, from one snapshot. */
export interface RowReader {
  read(read: KeyedRead): Promise<Rows>
}

export interface Catalog {
  readonly tables: readonly Table[]
}

/** An open database, whose reader and catalog follow its feed's latest snapshot. One call at a time. */
export interface Watch extends ChangeFeed, RowReader, Catalog {
  close(): Promise<void>
}

/** One consistent, read-only snapshot. It is all that an engine must offer to be scanned. */
export interface Snapshot {
  /** Every table that exists, readable or not. A partitioned table counts once, under its root. */
  readonly tables: readonly Table[]
  /** Tables that cannot be read whole, and other parts of the database that are hidden. */
  readonly gaps: readonly Gap[]
  readonly definitions: readonly Definition[]
  readonly counters: readonly Counter[]
  /** Changes with each restart of the server that may have moved the counters. */
  readonly counterEpoch?: string
  /** As in `Period`. */
  readonly zones?: readonly string[]
  /** What snapshots of this database do not cover, for the list of what went unchecked. */
  readonly assumes: readonly string[]
  /** Streams a table in batches, in any order. Throws `UnreadableError`; other tables stay readable. */
  rows(table: Table): AsyncIterable<readonly Row[]>
  close(): Promise<void>
}

/** Text that changes when, and only when, the object's definition does. */
export interface Definition {
  readonly object: string
  readonly name: string
  readonly text: string
  /** The object is hidden and `text` is only a sign of it, so that a change is a gap with this reason. */
  readonly doubt?: string
  /** It comes and goes with another object, as a table's rights do, so that only a change to it counts. */
  readonly isAspect?: true
}

export interface Counter extends Pick<CounterMove, 'table' | 'column' | 'increment' | 'batches' | 'upserts'> {
  /** The last id handed out, as an integer's text. */
  readonly last: string
  /** It may skip ids, or belongs to no one column, so that only a step back counts. `table` is its own name. */
  readonly isLoose?: true
  /** The columns that take their ids from it, if it does not move past an id that a statement chooses for itself. */
  readonly feeds?: readonly Pick<CounterMove, 'table' | 'column'>[]
}

/**
 * An engine's faster methods, for one `Database`. It pays its set-up at the first watch, keeps it for
 * later ones, and serves several watches at once. While idle, it does not keep the process alive.
 */
export interface Capture {
  /** Takes the first snapshot. Throws `UnreadableError` only where a scan would fail too. */
  watch(options: WatchOptions): Promise<Watch | Unavailable>
  readonly bookmarks?: Bookmarks
  close(): Promise<void>
}

/** For a log that another process can read later from a saved place, with nothing left on the server. */
export interface Bookmarks {
  /** Undefined where a scan does as well. The caller closes the snapshot. Throws `UnreadableError`. */
  take(skip: ReadonlySet<string>): Promise<Bookmarked | undefined>
  /** Opens a watch, and lets `catchUp` read its first snapshot before it does. Throws `UnreadableError`. */
  resume(
    bookmark: Bookmark,
    skip: ReadonlySet<string>,
    catchUp: (now: Resumption) => Promise<void>,
  ): Promise<Watch | Unavailable>
}

/** A place in the log, which a baseline holds in place of some tables' rows. */
export interface Bookmark {
  readonly tables: readonly string[]
  /** The engine's own, as JSON. */
  readonly state: unknown
}

export interface Bookmarked {
  readonly snapshot: Snapshot
  readonly bookmark: Bookmark
}

export interface Resumption {
  readonly method: string
  readonly snapshot: Snapshot
  /** For each of the bookmark's tables. */
  readonly rewound: ReadonlyMap<string, Rewound | Cause>
}

/** Some rows of a table, at the bookmark and now. No other row of it has moved. */
export interface Rewound {
  readonly before: readonly Row[]
  readonly after: readonly Row[]
}

/** Why no faster method can be used. Under `auto` the database is scanned; under `log` it is an error. */
export interface Unavailable {
  /** A clause that names what is missing, such as "the account lacks REPLICATION". */
  readonly unavailable: string
}

/** What each folder of an engine exports as `engine`. */
export interface Engine {
  /** `url` has its password filled in. Throws `UnreadableError`. */
  snapshot(url: string, options: DatabaseOptions): Promise<Snapshot>
  /** Runs one read-only query, whose params are `:name` on SQLite and `%(name)s` elsewhere. */
  query(url: string, sql: string, params: Readonly<Record<string, Value>>, timeoutMs: number): Promise<Row[]>
  openWriters(url: string, options: DatabaseOptions, moment: 'before' | 'after'): ReturnType<OpenWriters>
  /** Throws `UnreadableError`. */
  scriptTarget(url: string, options: DatabaseOptions): Promise<ScriptTarget>
  /** Does not connect. `options.method` is `auto` or `log`. */
  capture?(url: string, options: DatabaseOptions): Capture
  /** Says which faster methods the database and the account allow. Throws `UnreadableError`. */
  diagnose?(url: string): Promise<EngineFindings>
}

/** What an engine exports as `feedEngine`, if it can take its transactions from Debezium's topics. */
export interface FeedEngine {
  /** Does not connect. */
  capture(url: string, options: DatabaseOptions, settings: FeedSettings): Capture
  /** What the feed lacks, in the database and in the connector's settings. Throws `UnreadableError`. */
  diagnose(url: string, settings: FeedSettings, connector: Connector | undefined): Promise<MethodFinding>
}
