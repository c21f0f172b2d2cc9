import { UnreadableError } from '../../../model/errors.js'
import type { Period } from '../../../model/observation.js'
import type { Counter, DatabaseOptions } from '../../source.js'
import { type MysqlCatalog, readCatalog } from '../catalog.js'
import { type MysqlConnection, quoteText } from '../connection.js'
import { openWriters } from '../open-writers.js'
import { readSequences } from '../sequences.js'
import { readMoment } from '../server-state.js'
import { readEvents } from './events.js'
import { Footprint } from './footprint.js'
import { BinlogSnapshot } from './binlog-snapshot.js'
import { type Mark, takeMark } from './mark.js'
import type { BinlogPosition } from './position.js'
import { Sessions } from './sessions.js'

/** Beyond this much log, reading the catalog anew costs less than looking for DDL. */
const CATCH_UP_BYTES = 4_000_000

interface Place {
  readonly server: string
  readonly at: BinlogPosition
}

/** What the watches of one database share: connections, and the catalog for as long as the log shows no DDL. */
export class Log {
  readonly sessions: Sessions
  /** Whether the log has been read successfully, with no failure since. */
  isProven = false
  readonly #url: string
  readonly #options: DatabaseOptions
  readonly #account: string
  #committed: Place | undefined
  #cached: (Place & { readonly catalog: MysqlCatalog }) | undefined

  constructor(url: string, options: DatabaseOptions, sessions = new Sessions(url)) {
    this.sessions = sessions
    this.#url = url
    this.#options = options
    this.#account = new URL(url).username
  }

  /** Opens a snapshot. */
  mark(): Promise<Mark> {
    return this.sessions.start(async (session) => {
      const { server } = session
      const mark = await takeMark(
        session,
        this.#committed?.server === server ? this.#committed.at : undefined,
      )
      if (mark.bounds) this.#committed = { server, at: mark.bounds.from }
      return mark
    })
  }

  /** What may have moved from one snapshot to a later one. */
  between(earlier: Mark, later: Mark, catalog: MysqlCatalog): Promise<Footprint> {
    const from = earlier.server === later.server ? earlier.bounds?.from : undefined
    return this.footprint(later.server, from, later.bounds?.to, catalog)
  }

  async footprint(
    server: string,
    from: BinlogPosition | undefined,
    to: BinlogPosition | undefined,
    catalog: MysqlCatalog,
  ): Promise<Footprint> {
    const footprint = new Footprint(catalog, this.#account)
    try {
      if (!from || !to) throw new UnreadableError('the snapshots have no place in it')
      await readEvents(this.sessions, server, from, to, footprint)
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error
      this.isProven = false
      footprint.blindness = `the binlog could not be read: ${error.message}`
      footprint.distrustAll(footprint.blindness)
      footprint.catalogMoved = true
    }
    return footprint
  }

  async firstSnapshot(): Promise<BinlogSnapshot> {
    const takenAt = Date.now()
    const cached = this.#cached
    const mark = await this.mark()
    try {
      const to = mark.bounds?.to
      const isNear =
        cached?.server === mark.server &&
        cached.at.file === to?.file &&
        to.offset - cached.at.offset < CATCH_UP_BYTES
      const holds = isNear && !(await this.footprint(mark.server, cached.at, to, cached.catalog)).catalogMoved
      return await this.snapshotAt(takenAt, mark, holds ? cached.catalog : undefined)
    } catch (error) {
      await this.sessions.release(mark)
      throw error
    }
  }

  /** `unmoved` is a catalog that the log shows to hold for this snapshot. */
  async snapshotAt(takenAt: number, mark: Mark, unmoved: MysqlCatalog | undefined): Promise<BinlogSnapshot> {
    const { connection, server, bounds } = mark
    const kept = unmoved && isLasting(unmoved) ? unmoved : undefined
    const catalog = kept ?? (await this.#readCatalog(connection))
    this.#cached = bounds && { server, at: bounds.from, catalog }
    const counters = kept
      ? [...(await readCounters(connection, kept)), ...(await readSequences(this.#url, kept.sequences))]
      : catalog.counters
    return new BinlogSnapshot(takenAt, mark, catalog, counters, await readMoment(connection))
  }

  /** MariaDB's list of tables lacks one for a moment as it is rebuilt. Asking for it by name waits for the rebuild. */
  async #readCatalog(connection: MysqlConnection): Promise<MysqlCatalog> {
    const known = this.#cached?.catalog.relations ?? []
    const catalog = await readCatalog(connection, this.#url, this.#options)
    const listed = new Set(catalog.relations.map(({ sqlName }) => sqlName))
    for (const { sqlName } of known.filter((one) => !listed.has(one.sqlName))) {
      const found = await connection.text(`SHOW CREATE TABLE ${sqlName}`).catch(() => undefined)
      if (found) return readCatalog(connection, this.#url, this.#options)
    }
    return catalog
  }

  /** For a log that serves one watch, and tells its transactions otherwise than by the snapshot's history. */
  tell?(period: Period, before: BinlogSnapshot, after: BinlogSnapshot): Period
  endWatch?(): Promise<void>

  /** The catalog may have changed in a way that the log does not show. */
  forgetCatalog(): void {
    this.#cached = undefined
  }

  openWriters(): Promise<string[]> {
    return this.sessions.start(async (session) => {
      const writers = await openWriters(session.connection, this.#options.schemas)
      await this.sessions.release(session)
      return writers
    })
  }
}

/** A gap from a lock or a missing right can end with no trace in the log, so such a catalog is not cached. */
function isLasting({ gaps }: MysqlCatalog): boolean {
  return gaps.every(({ code }) => code === 'no-snapshot')
}

/** An insert that was rolled back moves a counter and is not logged. */
async function readCounters(
  connection: MysqlConnection,
  { counters, relations, schemas }: MysqlCatalog,
): Promise<Counter[]> {
  if (counters.length === 0) return []
  const rows = await connection.text(
    schemas
      .map(
        (schema) => `SELECT table_schema, table_name, auto_increment, @@global.auto_increment_increment
          FROM information_schema.tables WHERE table_schema = ${quoteText(schema)}`,
      )
      .join(';'),
  )
  const byPlace = new Map(
    rows.map(([schema, table, ...rest]) => [`${schema?.toLowerCase()}\0${table}`, rest]),
  )
  const byName = new Map(
    relations.map(({ table, schema, bare }) => [table.name, byPlace.get(`${schema.toLowerCase()}\0${bare}`)]),
  )
  return counters.flatMap((counter) => {
    const [next, increment] = byName.get(counter.table) ?? []
    if (!next || !increment) return []
    return { ...counter, increment: Number(increment), last: String(BigInt(next) - BigInt(increment)) }
  })
}
