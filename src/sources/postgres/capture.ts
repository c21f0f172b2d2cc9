import { UnreadableError } from '../../model/errors.js'
import { codeOf, isOutage } from '../server/failure.js'
import { Mutex } from '../../model/mutex.js'
import type { Capture, DatabaseOptions, Unavailable, Watch, WatchOptions } from '../source.js'
import { ChangeLog } from './change-log.js'
import { HeldSnapshots } from './held-snapshots.js'
import { Pool } from './pool.js'
import { readRequirements } from './requirements.js'
import { SnapshotWatch } from './watch.js'

const LOCK_TIMEOUT = '55P03'
const RETRY_MS = 2000
const POOLED = 'a connection pooler stands between'

/** Reads a replication slot, and compares row versions while it has none. `auto` does without one if it must. */
export class PostgresCapture implements Capture {
  readonly #url: string
  readonly #needsLog: boolean
  readonly #pool: Pool
  readonly #snapshots: HeldSnapshots
  readonly #mutex = new Mutex()
  #isSetUp = false
  #log: ChangeLog | string = 'no replication slot has been made yet'
  #retryAt = 0

  constructor(url: string, options: DatabaseOptions) {
    this.#url = url
    this.#needsLog = options.method === 'log'
    this.#pool = new Pool(url)
    this.#snapshots = new HeldSnapshots(this.#pool, options)
  }

  async watch({ skipTables }: WatchOptions): Promise<Watch | Unavailable> {
    const unavailable = this.#isSetUp ? undefined : await this.#mutex.take(() => this.#setUp())
    if (unavailable) return { unavailable }
    return SnapshotWatch.open(this.#snapshots, () => this.#currentLog(), new Set(skipTables))
  }

  close(): Promise<void> {
    return this.#mutex.take(async () => {
      this.#retryAt = Infinity
      await Promise.all([this.#pool.close(), typeof this.#log === 'string' || this.#log.close()])
    })
  }

  /** Says what is missing, if anything is. */
  async #setUp(): Promise<string | undefined> {
    if (this.#isSetUp) return undefined
    const missing = await this.#pool.with(async (connection) => {
      const { xmin, logical, isPooled } = await readRequirements(connection)
      const lacking = [...xmin, ...(this.#needsLog ? logical : [])]
      const obstacles = [...logical.map(({ problem }) => problem), ...(isPooled ? [POOLED] : [])]
      this.#snapshots.servesLog = this.#needsLog || obstacles.length === 0
      if (!this.#snapshots.servesLog) this.#log = obstacles.join('; ')
      // The scan, which takes over, may need the account's only connection.
      await (lacking.length > 0 ? connection.close() : this.#pool.giveBack(connection, false))
      return lacking
    })
    if (missing.length > 0) return missing.map(({ problem }) => problem).join('; ')
    if (this.#snapshots.servesLog) {
      // The log's keys are picked out by the catalog, so that is read before the first line can arrive.
      await (await this.#snapshots.take()).release()
      const failure = await this.#openLog()
      if (failure && this.#needsLog && isOutage(failure)) throw failure
      // An open write transaction delays a new replication slot only until it ends, so a later attempt may succeed.
      if (typeof this.#log === 'string' && codeOf(failure) !== LOCK_TIMEOUT) {
        if (this.#needsLog) return this.#log
        this.#snapshots.servesLog = false
      }
    }
    this.#isSetUp = true
    return undefined
  }

  /** A lost slot is made again in the background, since that can take seconds. */
  #currentLog(): ChangeLog | string {
    if (typeof this.#log !== 'string' && this.#log.isLost) {
      void this.#log.close()
      this.#log = 'the replication slot was lost'
    }

    if (this.#snapshots.servesLog && typeof this.#log === 'string' && Date.now() >= this.#retryAt) {
      this.#retryAt = Infinity
      void this.#mutex.take(() => this.#openLog())
    }
    return this.#log
  }

  /** Gives the failure, if there is one. */
  async #openLog(): Promise<UnreadableError | undefined> {
    try {
      this.#log = await ChangeLog.open(this.#url, this.#pool, () => this.#snapshots.schema)
      this.#retryAt = 0
      return undefined
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error
      this.#log = `no replication slot could be made: ${error.message}`
      this.#retryAt = Date.now() + RETRY_MS
      return error
    }
  }
}
