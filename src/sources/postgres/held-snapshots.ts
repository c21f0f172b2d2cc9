import { UnreadableError } from '../../model/errors.js'
import type { Table } from '../../model/schema.js'
import { GRACE_MS, HOLD_MS } from '../server/limits.js'
import type { Counter, DatabaseOptions } from '../source.js'
import {
  BUILT_INS_ONLY,
  type PostgresCatalog,
  listedTables,
  type Relation,
  readCatalog,
  SERVER,
} from './catalog.js'
import { begin, type PostgresConnection, quoteText, type QueryResult, SAVEPOINT, UNDO } from './connection.js'
import { counterQueries, countersOf, readCounters } from './counters.js'
import { FINGERPRINT, KNOWN_SNAPSHOT } from './fingerprint.js'
import type { Pool } from './pool.js'
import { openWriters, texts, ZONES } from './sessions.js'
import { parseLsn, VISIBILITY, Visibility, WAL_POSITION } from './xids.js'

/** A catalog, which is cached for as long as its fingerprint is unchanged. */
export interface Schema extends Omit<PostgresCatalog, 'counters'> {
  readonly fingerprint: string
  /** The part of it that changes with a definition, and not with the server's roles. */
  readonly layout: string
  readonly tables: readonly Table[]
  readonly byName: ReadonlyMap<string, Relation>
}

/** A snapshot that is held open. It has locked no table. */
export interface HeldSnapshot {
  /** No later than the snapshot. */
  readonly takenAt: number
  readonly connection: PostgresConnection
  readonly visibility: Visibility
  /** Every commit that it sees lies before this position in the WAL. Read only for the log and the feed. */
  readonly lsn: bigint
  /** The WAL was on disk up to `lsn`, so that it can be decoded. */
  readonly flushed: boolean
  readonly schema: Schema
  readonly counters: readonly Counter[]
  readonly zones: readonly string[]
  /** Why it can no longer be read. */
  whyLost(): string | undefined
  release(): Promise<void>
}

/** Takes snapshots, in one round trip each while no definition changes. */
export class HeldSnapshots {
  /** Whether the snapshots are to be matched with a replication slot. */
  servesLog = false
  /** Whether they are to be matched with Debezium's feed. */
  servesFeed = false
  readonly #pool: Pool
  readonly #options: DatabaseOptions
  readonly #holdMs: number
  /** For each connection, the queries that it has prepared, in the order of their names. */
  readonly #prepared = new WeakMap<PostgresConnection, string[]>()
  #schema: Schema | undefined
  /** The latest answer to `FINGERPRINT`, and the snapshot that gave it. */
  #answer: { readonly snapshot: string; readonly rows: QueryResult['rows'] } | undefined

  constructor(pool: Pool, options: DatabaseOptions) {
    this.#pool = pool
    this.#options = options
    this.#holdMs = options.holdMs ?? HOLD_MS
  }

  /** The catalog of the latest snapshot. */
  get schema(): Schema | undefined {
    return this.#schema
  }

  openWriters(): Promise<string[]> {
    return this.#pool.with(async (connection) => {
      const writers = await openWriters(connection)
      await this.#pool.giveBack(connection, false)
      return writers
    })
  }

  take(): Promise<HeldSnapshot> {
    return this.#pool.with(async (connection) => {
      const known = this.#schema
      try {
        return await this.#take(connection, known)
      } catch (error) {
        if (!known || connection.isLost || !(error instanceof UnreadableError)) throw error
        // A sequence of the known catalog may be gone, or closed to the account.
        await connection.run(['ROLLBACK'])
        return this.#take(connection, undefined)
      }
    })
  }

  async #take(connection: PostgresConnection, known: Schema | undefined): Promise<HeldSnapshot> {
    const takenAt = Date.now()
    // A new connection may have reached a restored server, which counts the same transactions again.
    const answer = this.#prepared.has(connection) ? this.#answer : undefined
    const settings = [
      ...begin(),
      // The server ends the snapshot itself if this process stalls.
      `SET LOCAL idle_in_transaction_session_timeout = ${Math.ceil(this.#holdMs + GRACE_MS)}`,
      'SET LOCAL max_parallel_workers_per_gather = 0',
      // Rows are picked by key or by address, and stale statistics must not turn that into a scan.
      'SET LOCAL enable_seqscan = off',
      `SET LOCAL ${KNOWN_SNAPSHOT} = ${quoteText(answer?.snapshot ?? '')}`,
    ]
    const queries = [FINGERPRINT, ...counterQueries(known?.sequences ?? []), ZONES]
    const { preparing, running } = this.#plan(connection, queries)
    // Aurora refuses the WAL's functions unless it is set up for the log.
    const wal = this.servesLog || this.servesFeed ? [WAL_POSITION] : []
    const first = [...settings, SAVEPOINT, SERVER, BUILT_INS_ONLY, VISIBILITY, ...wal, ...preparing]
    // The snapshot outlives the savepoint, and the locks and the search path do not.
    const results = await connection.run([...first, ...running, ...UNDO, BUILT_INS_ONLY])
    this.#prepared.set(connection, queries)
    const [, server, , seen, position] = results.slice(settings.length)
    const [versions, ...sequences] = results.slice(first.length, first.length + running.length)
    const zones = texts(sequences.pop())
    const [snapshot] = seen?.rows[0] ?? []
    const [lsn, flushed] = (wal.length > 0 && position?.rows[0]) || []
    const rows = (versions?.rows.length === 0 ? answer : versions)?.rows ?? []
    this.#answer = { snapshot: snapshot ?? '', rows }
    const fingerprint = JSON.stringify([server?.rows, rows])
    const { schema, counters } =
      known?.fingerprint === fingerprint
        ? { schema: known, counters: countersOf(known.sequences, sequences) }
        : await this.#load(connection, server, fingerprint, JSON.stringify([server?.rows, rows[0]?.[0]]))
    const place = {
      visibility: new Visibility(snapshot ?? ''),
      lsn: parseLsn(lsn ?? '0/0'),
      flushed: flushed === 't',
    }
    return { takenAt, connection, schema, counters, zones, ...place, ...this.#hold(connection) }
  }

  /** Planning these queries costs more than running them. They are prepared only for the log, which rules out a pooler. */
  #plan(
    connection: PostgresConnection,
    queries: readonly string[],
  ): Record<'preparing' | 'running', readonly string[]> {
    if (!this.servesLog) return { preparing: [], running: queries }
    const ready = this.#prepared.get(connection)
    this.#prepared.delete(connection)
    const running = queries.map((_, index) => `EXECUTE snapshot${index}`)
    if (ready?.join() === queries.join()) return { preparing: [], running }
    const preparing = queries.map((query, index) => `PREPARE snapshot${index} AS ${query}`)
    return { preparing: ['DEALLOCATE ALL', ...preparing], running }
  }

  async #load(
    connection: PostgresConnection,
    server: QueryResult | undefined,
    fingerprint: string,
    layout: string,
  ): Promise<Pick<HeldSnapshot, 'schema' | 'counters'>> {
    const latest = this.#schema
    if (latest?.fingerprint === fingerprint) {
      return { schema: latest, counters: await readCounters(connection, latest.sequences) }
    }
    await connection.run(['SET LOCAL enable_seqscan = on'])
    const { counters, ...catalog } = await readCatalog(connection, this.#options, server)
    await connection.run(['SET LOCAL enable_seqscan = off'])
    const tables = listedTables(catalog)
    const byName = new Map(catalog.relations.map((relation) => [relation.table.name, relation]))
    this.#schema = { ...catalog, fingerprint, layout, tables, byName }
    return { schema: this.#schema, counters }
  }

  #hold(connection: PostgresConnection): Pick<HeldSnapshot, 'whyLost' | 'release'> {
    let ended: string | undefined
    const timer = setTimeout(() => {
      ended = `a snapshot is held for at most ${this.#holdMs / 1000} s: for a longer window, use the method scan`
      connection.cut()
    }, this.#holdMs).unref()
    return {
      whyLost: () =>
        ended ?? (connection.isLost ? 'the connection that held the snapshot was lost' : undefined),
      release: async () => {
        clearTimeout(timer)
        if (ended) return
        ended = 'the window is closed'
        await this.#pool.giveBack(connection)
      },
    }
  }
}
