import type { Socket } from 'node:net'
import pg from 'pg'
import { messageOf, UnreadableError } from '../../model/errors.js'
import { type Causes, CONNECTION_LOST, codeOf, noRight, outage, unreadable } from '../server/failure.js'
import { CONNECT_MS, GRACE_MS, LOCK_SECONDS, STATEMENT_MS, within } from '../server/limits.js'
import { requireChannelBinding } from './channel-binding.js'
import { overTransport } from './tls.js'

export type QueryResult = pg.QueryArrayResult<(string | null)[]>

export const quoteName = pg.escapeIdentifier
export const quoteText = pg.escapeLiteral

const CAUSES: Causes = {
  '25006': 'the query tries to write',
  '28000': 'the server does not accept this account',
  '28P01': 'the server refused the password',
  '3D000': 'the database does not exist',
  '40001': 'a standby cancelled the read',
  '42501': noRight('the account lacks a right, or row-level security would hide rows'),
  '42601': 'the query has a syntax error, or is more than one statement',
  '42703': 'a column does not exist',
  '42883': 'a function or operator does not exist for these types',
  '42P01': 'a table does not exist',
  '42P18': "a param's type is unclear: add a cast",
  '22P02': 'a value does not fit its type',
  '53300': 'the server has too many connections',
  '53400': 'the server has no free replication slot',
  '55P03': `another session held a lock for more than ${LOCK_SECONDS} s`,
  '58P01': 'the server lacks a file, such as the plugin test_decoding of its contrib package',
  '57014': 'the statement timed out or was cancelled',
  '57P01': CONNECTION_LOST,
  '57P03': outage('the server is starting or stopping'),
}

// Everything that changes how a value is printed, or how much of a table is seen.
export const SETTINGS = {
  row_security: 'off',
  client_encoding: 'UTF8',
  standard_conforming_strings: 'on',
  quote_all_identifiers: 'off',
  timezone: 'UTC',
  datestyle: 'ISO, YMD',
  intervalstyle: 'postgres',
  extra_float_digits: '3',
  bytea_output: 'hex',
  lc_monetary: 'C',
  jit: 'off',
  lock_timeout: `${LOCK_SECONDS}s`,
}

/** Starts a read-only, repeatable-read transaction, whose first query fixes its snapshot. */
export function begin(timeoutMs: number = STATEMENT_MS): string[] {
  // SET LOCAL, so that nothing outlives the transaction behind a connection pooler.
  const settings = Object.entries({ ...SETTINGS, statement_timeout: Math.ceil(timeoutMs) })
  return [
    'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY',
    ...settings.map(([name, value]) => `SET LOCAL ${name} = '${value}'`),
  ]
}

/** Values arrive as text, and failures as `UnreadableError`. At rest, it does not keep the process alive. */
export class PostgresConnection {
  readonly #client: pg.Client
  readonly #timeoutMs: number

  private constructor(timeoutMs: number, config: object) {
    this.#timeoutMs = timeoutMs
    this.#client = new pg.Client({
      fallback_application_name: 'readback',
      keepAlive: true,
      types: { getTypeParser: () => (text: string) => text },
      ...config,
    })
    // Without a listener, a socket error while idle would end the process. This way it fails the next statement.
    this.#client.on('error', () => this.cut())
  }

  /** A connection with its transaction begun. */
  static async open(url: string, timeoutMs: number = STATEMENT_MS): Promise<PostgresConnection> {
    const connection = await PostgresConnection.connect(url, timeoutMs)
    try {
      await connection.run(begin(timeoutMs))
      return connection
    } catch (error) {
      connection.cut()
      throw error
    }
  }

  static async connect(
    url: string,
    timeoutMs: number = STATEMENT_MS,
    config: object = {},
  ): Promise<PostgresConnection> {
    let connection: PostgresConnection | undefined
    try {
      connection = await overTransport(url, async (transport) => {
        connection?.cut()
        connection = new PostgresConnection(timeoutMs, { ...transport, ...config })
        if (transport.enableChannelBinding) requireChannelBinding(connection.wire)
        await within(Math.min(CONNECT_MS, timeoutMs + GRACE_MS), connection.#client.connect())
        return connection
      })
      // The timer of each statement keeps the process alive while it runs.
      const socket = connection.wire.stream as Socket
      socket.unref()
      return connection
    } catch (error) {
      connection?.cut()
      throw refusal(error)
    }
  }

  get isLost(): boolean {
    return this.wire.stream.destroyed
  }

  /** The process id that the server gave at login. A pooler makes one up. */
  get processId(): number {
    return (this.#client as pg.Client & { processID: number }).processID
  }

  /** The driver's protocol layer. */
  get wire(): pg.Connection {
    return this.#client.connection
  }

  /** Runs a command that streams until the connection ends, and settles only then. */
  stream(command: string): Promise<unknown> {
    return this.#client.query(command)
  }

  /** Sends the statements in one round trip, and gives a result for each. */
  async run(statements: readonly string[]): Promise<QueryResult[]> {
    if (statements.length === 0) return []
    const results: QueryResult | QueryResult[] = await this.#send({
      text: statements.join(';\n'),
      rowMode: 'array',
    })
    return [results].flat()
  }

  /** Like `run`, but the locks that it takes are released, and a failure leaves the snapshot usable. */
  async isolated(statements: readonly string[]): Promise<QueryResult[]> {
    try {
      return (await this.run([SAVEPOINT, ...statements, ...UNDO])).slice(1, -UNDO.length)
    } catch (error) {
      await this.undo()
      throw error
    }
  }

  /** Returns to `SAVEPOINT`. If that fails, the connection is cut, so that later reads fail too. */
  async undo(): Promise<void> {
    await this.run(UNDO).catch(() => this.cut())
  }

  /** The extended protocol admits a single statement, so that `text` cannot end the transaction and go on. */
  bound(text: string, values: unknown[]): Promise<QueryResult> {
    const query = { text, values, rowMode: 'array', queryMode: 'extended' } as const
    return this.#send(query)
  }

  async close(): Promise<void> {
    await within(GRACE_MS, this.#client.end(), () => this.cut()).catch(() => {})
  }

  /** Like `close`, amid a `stream`. The server closes the socket when it has cleaned up. */
  async hangUp(): Promise<void> {
    const closed = new Promise((resolve) => this.wire.stream.once('close', resolve))
    this.wire.end()
    await within(GRACE_MS, closed, () => this.cut()).catch(() => {})
  }

  async #send(query: pg.QueryArrayConfig): Promise<QueryResult> {
    try {
      return await within(this.#timeoutMs + GRACE_MS, this.#client.query(query), () => this.cut())
    } catch (error) {
      throw unreadable(error, CAUSES)
    }
  }

  cut(): void {
    this.wire.stream.destroy()
  }
}

export const SAVEPOINT = 'SAVEPOINT readback'
/** Releases the locks taken since `SAVEPOINT`, which stays. */
export const UNLOCK = 'ROLLBACK TO readback'
export const UNDO = [UNLOCK, 'RELEASE readback']

/** The driver gives no code for what goes wrong in its own handshake. */
function refusal(error: unknown): UnreadableError {
  if (error instanceof UnreadableError || codeOf(error)) return unreadable(error, CAUSES)
  if (/password/i.test(messageOf(error))) return new UnreadableError('the server asks for a password')
  if (/SSL/.test(messageOf(error))) return new UnreadableError('the server does not offer TLS')
  return unreadable(error, CAUSES)
}
