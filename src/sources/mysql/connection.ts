import { connect, type Socket } from 'node:net'
import mysql from 'mysql2'
import { UnreadableError } from '../../model/errors.js'
import {
  BATCH_BYTES,
  BATCH_ROWS,
  CONNECT_MS,
  GRACE_MS,
  LOCK_SECONDS,
  STATEMENT_MS,
  within,
} from '../server/limits.js'
import { sendDump } from './dump-command.js'
import { explain, isHarmless } from './errors.js'
import { transportOf } from './tls.js'

export type RawRow = readonly (Buffer | null)[]
export type TextRow = readonly (string | null)[]

export function quoteName(name: string): string {
  return `\`${name.replaceAll('`', '``')}\``
}

/** A text literal that means the same under every `sql_mode`. */
export function quoteText(text: string): string {
  return `_utf8mb4 x'${Buffer.from(text).toString('hex')}'`
}

/** The isolation level is pinned, because READ COMMITTED silently ignores a request for a consistent snapshot. */
export const ISOLATION = 'SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY'
export const SETTINGS = `SET NAMES utf8mb4, time_zone = '+00:00', lock_wait_timeout = ${LOCK_SECONDS},
  net_write_timeout = 600, sql_select_limit = 18446744073709551615, sql_big_selects = 1`

/** A read-only session with pinned settings. Every failure is an `UnreadableError`, with the driver's code. */
export class MysqlConnection {
  readonly #client: mysql.Connection
  readonly #timeoutMs: number
  #socket: Socket | undefined
  #failure: UnreadableError | undefined
  /** Fails the statement under way, to which the driver does not pass every failure of the socket. */
  #interrupt: ((error: unknown) => void) | undefined

  private constructor(url: string, timeoutMs: number, kept: boolean) {
    this.#timeoutMs = timeoutMs
    const { uri, secure } = transportOf(url)
    // A kept connection may read the binlog, which `sendDump` cannot do through compression.
    if (kept) uri.searchParams.delete('compress')
    this.#client = mysql.createConnection({
      uri: uri.href,
      charset: 'utf8mb4',
      flags: ['-LOCAL_FILES'],
      multipleStatements: kept,
      connectTimeout: 0,
      rowsAsArray: true,
      // The compiled row parser refuses a column named __proto__, even for rows as arrays.
      disableEval: true,
      supportBigNumbers: true,
      bigNumberStrings: true,
      dateStrings: true,
      jsonStrings: true,
      // The driver's own destroy() only half-closes, which a stalled server never answers.
      stream: ({ config }: { config: { socketPath?: string; host: string; port: number } }) => {
        const { socketPath, host, port } = config
        this.#socket = socketPath
          ? connect(socketPath)
          : connect({ host, port, noDelay: true, keepAlive: true })
        secure(this.#socket, config)
        // The timer of a statement under way keeps the process alive.
        return kept ? this.#socket.unref() : this.#socket
      },
    })
    this.#client.on('error', (error) => this.#cut(error))
  }

  /** With `queryMs`, the server stops a statement after that long. A scan is bounded per batch instead. */
  static open(url: string, queryMs?: number): Promise<MysqlConnection> {
    return MysqlConnection.#open(url, queryMs, false)
  }

  /**
   * For our own SQL alone, several statements at a time, of which `ISOLATION` and `SETTINGS` must come
   * first. While idle, it lets the process end.
   */
  static openToKeep(url: string): Promise<MysqlConnection> {
    return MysqlConnection.#open(url, undefined, true)
  }

  static async #open(url: string, queryMs: number | undefined, kept: boolean): Promise<MysqlConnection> {
    let connection: MysqlConnection | undefined
    try {
      connection = new MysqlConnection(url, (queryMs ?? STATEMENT_MS) + GRACE_MS, kept)
      await connection.#connect()
      if (!kept) await connection.#pinSettings(Math.ceil(queryMs ?? 0))
      return connection
    } catch (error) {
      if (connection) connection.#cut(error)
      throw explain(error)
    }
  }

  async #connect(): Promise<void> {
    await this.#wait<void>(
      (resolve, reject) => this.#client.connect((error) => (error ? reject(error) : resolve())),
      CONNECT_MS,
    )
  }

  async #pinSettings(limitMs: number): Promise<void> {
    await this.text(ISOLATION)
    const [[version] = []] = await this.text('SELECT version() LIMIT 1')
    const limit = version?.includes('MariaDB')
      ? `max_statement_time = ${limitMs / 1000}`
      : `max_execution_time = ${limitMs}`
    await this.text(`${SETTINGS}, ${limit}`)
  }

  get isLost(): boolean {
    return this.#failure !== undefined
  }

  async text(sql: string): Promise<TextRow[]> {
    const rows: TextRow[] = []
    for await (const batch of this.stream(sql)) {
      for (const row of batch) rows.push(row.map((bytes) => bytes?.toString() ?? null))
    }
    return rows
  }

  /** Rows as the server sent them. The socket is paused while the caller holds a batch. */
  async *stream(sql: string): AsyncGenerator<RawRow[]> {
    let batch: RawRow[] = []
    let bytes = 0
    let ended = false
    let failure: unknown
    let wake = (): void => {}
    const isFull = (): boolean => batch.length >= BATCH_ROWS || bytes >= BATCH_BYTES
    const next = async (): Promise<RawRow[]> => {
      await this.#wait<void>((resolve, reject) => {
        wake = () => (failure ? reject(failure) : resolve())
        if (ended || isFull()) wake()
        else this.#client.resume()
      })
      const full = batch
      batch = []
      bytes = 0
      return full
    }
    if (this.#failure) throw this.#failure
    this.#client
      .query({ sql, typeCast: false })
      .on('result', (row: unknown) => {
        if (!Array.isArray(row)) return
        batch.push(row)
        for (const cell of row as RawRow) bytes += cell?.length ?? 0
        if (!isFull()) return
        this.#client.pause()
        wake()
      })
      .on('error', (error) => {
        failure = error
      })
      .on('end', () => {
        ended = true
        wake()
      })
    try {
      do {
        const rows = await next()
        if (rows.length > 0) yield rows
      } while (!ended || batch.length > 0 || failure)
    } finally {
      // The protocol cannot abandon a result, so that the rest is read and dropped.
      while (!ended && !this.#failure) await next().catch(() => {})
    }
  }

  /** A prepared statement: its params are never spliced into text, and it is a single statement. */
  bound(
    sql: string,
    values: (null | boolean | string | Buffer)[],
  ): Promise<{ fields: mysql.FieldPacket[]; rows: unknown[][] }> {
    return this.#wait((resolve, reject) => {
      this.#client.execute<mysql.RowDataPacket[][]>(sql, values, (error, rows, fields) => {
        if (error) reject(error)
        else if (Array.isArray(rows)) resolve({ fields, rows })
        else reject(new UnreadableError('the statement is not a query'))
      })
    })
  }

  /** Passes on the binlog's events until `take` wants no more or the log ends. The server then hangs up. */
  dump(file: string, offset: number, take: (event: Buffer) => boolean): Promise<void> {
    return this.#wait<void>((resolve, reject) => {
      // The rest is read and dropped, as the server would log a hang-up.
      let wanted = true
      sendDump((this.#client as mysql.Connection & { stream: Socket }).stream, file, offset, {
        event: (bytes) => {
          wanted &&= take(bytes)
          if (!wanted) resolve()
        },
        end: (error) => {
          if (error) reject(error)
          else resolve()
          this.#cut(new UnreadableError('the binlog was read'))
        },
      })
    })
  }

  async close(): Promise<void> {
    // Waiting for the ROLLBACK means that the locks are gone when this returns.
    await within(GRACE_MS, this.text('ROLLBACK')).catch(() => {})
    if (!this.#failure) this.#client.end(() => {})
    setImmediate(() => this.#cut(new UnreadableError('the snapshot is closed')))
  }

  async #wait<T>(
    start: (resolve: (value: T) => void, reject: (error: unknown) => void) => void,
    ms = Infinity,
  ): Promise<T> {
    if (this.#failure) throw this.#failure
    const work = new Promise<T>((resolve, reject) => {
      this.#interrupt = reject
      start(resolve, reject)
    })
    try {
      return await within(Math.min(ms, this.#timeoutMs), work)
    } catch (error) {
      const failure = explain(error)
      if (!isHarmless(error)) this.#cut(failure)
      throw failure
    }
  }

  #cut(error: unknown): void {
    this.#failure ??= explain(error)
    this.#interrupt?.(this.#failure)
    this.#socket?.destroy()
  }
}
