import { UnreadableError } from '../../../model/errors.js'
import { MysqlConnection, ISOLATION, SETTINGS } from '../connection.js'
import { PLAIN_MODES } from '../snapshot.js'
import { type Flavor, flavorOf } from './flavor.js'

/** How many connections are kept ready: one for the next snapshot, and two to read the log up to it and after it. */
const READY = 3
/** Connecting would compete with the judging of what has just been read. */
const REPLENISH_MS = 10
const MAX_IDLE = 4

// A dump is refused to a client that does not say that it knows checksums and MariaDB's own events.
// MySQL would otherwise answer with tables' times and counters from up to a day before.
const SETUP = `${ISOLATION}; ${SETTINGS} /*M! , max_statement_time = 0 */
  /*!80003 , max_execution_time = 0, information_schema_stats_expiry = 0 */;
  ${PLAIN_MODES}, @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE', @mariadb_slave_capability = 4
  /*M!100318 , in_predicate_conversion_threshold = 0 */ /*!80003 , range_optimizer_max_mem_size = 0 */;
  SELECT version(), @@server_id, @@hostname, @@port, @@datadir`

export interface Session {
  readonly connection: MysqlConnection
  /** Differs after a failover, when positions in one server's log say nothing of the other's. */
  readonly server: string
  readonly flavor: Flavor
}

/** The connections of one database, kept between uses. */
export class Sessions {
  readonly #url: string
  readonly #idle: Session[] = []
  #spare: Promise<void> | undefined
  #timer: NodeJS.Timeout | undefined
  #closed = false

  constructor(url: string) {
    this.#url = url
  }

  /** Starts work on a session, which the work then owns. A kept one may have been cut meanwhile. */
  async start<T>(work: (session: Session) => Promise<T>): Promise<T> {
    if (this.#idle.length === 0) await this.#spare
    for (;;) {
      const kept = this.#idle.pop()
      const session = kept ?? (await this.#open())
      try {
        return await work(session)
      } catch (error) {
        const wasCut = session.connection.isLost && kept !== undefined && !isTimeout(error)
        await session.connection.close()
        if (!wasCut) throw error
      }
    }
  }

  /** Ends the session's snapshot, and with it every lock. */
  async release(session: Session): Promise<void> {
    await session.connection.text('ROLLBACK AND NO CHAIN NO RELEASE').catch(() => {})
    await this.#keep(session)
  }

  /** The server closes a connection that has read the log, so its replacement is opened in the background. */
  replenish(): void {
    if (this.#idle.length >= READY || this.#timer) return
    this.#timer = setTimeout(() => {
      this.#timer = undefined
      if (this.#idle.length >= READY || this.#closed) return
      this.#spare ??= this.#open()
        .then((session) => this.#keep(session))
        .catch(() => {})
        .finally(() => {
          this.#spare = undefined
        })
    }, REPLENISH_MS).unref()
  }

  async close(): Promise<void> {
    this.#closed = true
    await this.#spare
    await Promise.all(this.#idle.splice(0).map(({ connection }) => connection.close()))
  }

  async #keep(session: Session): Promise<void> {
    if (this.#closed || session.connection.isLost || this.#idle.length >= MAX_IDLE)
      await session.connection.close()
    else this.#idle.push(session)
  }

  async #open(): Promise<Session> {
    const connection = await MysqlConnection.openToKeep(this.#url)
    try {
      const [[version, ...place] = []] = await connection.text(SETUP)
      return { connection, server: JSON.stringify(place), flavor: flavorOf(version ?? '') }
    } catch (error) {
      await connection.close()
      throw error
    }
  }
}

function isTimeout(error: unknown): boolean {
  return error instanceof UnreadableError && error.why.code === 'no-answer'
}
