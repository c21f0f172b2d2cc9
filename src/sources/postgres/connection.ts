import pg from 'pg'
import { messageOf, UnreadableError } from '../../model/errors.js'
import { CONNECTION_LOST, codeOf, unreadable } from '../server/failure.js'
import { CONNECT_MS, GRACE_MS, LOCK_SECONDS, STATEMENT_MS, within } from '../server/limits.js'

export type Result = pg.QueryArrayResult<(string | null)[]>

export const quoteName = pg.escapeIdentifier

const CAUSES: Readonly<Record<string, string>> = {
  '25006': 'the query tries to write',
  '28000': 'the server does not accept this account',
  '28P01': 'the server refused the password',
  '3D000': 'the database does not exist',
  '40001': 'a standby cancelled the read',
  '42501': 'the account lacks a right, or row-level security would hide rows',
  '42601': 'the query has a syntax error, or is more than one statement',
  '42703': 'a column does not exist',
  '42883': 'a function or operator does not exist for these types',
  '42P01': 'a table does not exist',
  '42P18': "a param's type is unclear: add a cast",
  '22P02': 'a value does not fit its type',
  '53300': 'the server has too many connections',
  '55P03': `another session held a lock for more than ${LOCK_SECONDS} s`,
  '57014': 'the statement timed out or was cancelled',
  '57P01': CONNECTION_LOST,
  '57P03': 'the server is starting or stopping',
}

// Everything that changes how a value is printed, or how much of a table is seen.
const SETTINGS = {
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

/** One read-only, repeatable-read transaction. Values arrive as text, and failures as `UnreadableError`. */
export class Connection {
  readonly #client: pg.Client
  readonly #timeoutMs: number

  private constructor(url: string, timeoutMs: number) {
    this.#timeoutMs = timeoutMs
    this.#client = new pg.Client({
      connectionString: url,
      fallback_application_name: 'readback',
      keepAlive: true,
      types: { getTypeParser: () => (text: string) => text },
    })
    // A socket that fails while idle fails the next statement. Unheard, it would end the process.
    this.#client.on('error', () => {})
  }

  static async open(url: string, timeoutMs: number = STATEMENT_MS): Promise<Connection> {
    let connection: Connection | undefined
    try {
      connection = new Connection(url, timeoutMs)
      await connection.#begin()
      return connection
    } catch (error) {
      if (connection) connection.#cut()
      throw refusal(error)
    }
  }

  async #begin(): Promise<void> {
    await within(Math.min(CONNECT_MS, this.#timeoutMs + GRACE_MS), this.#client.connect(), () => this.#cut())
    // SET LOCAL, so that nothing outlives the transaction behind a connection pooler.
    const settings = Object.entries({ ...SETTINGS, statement_timeout: Math.ceil(this.#timeoutMs) })
    await this.run([
      'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY',
      ...settings.map(([name, value]) => `SET LOCAL ${name} = '${value}'`),
    ])
  }

  /** Sends the statements in one round trip, and gives a result for each. */
  async run(statements: readonly string[]): Promise<Result[]> {
    if (statements.length === 0) return []
    const results: Result | Result[] = await this.#send({ text: statements.join(';\n'), rowMode: 'array' })
    return [results].flat()
  }

  /** Like `run`, but the locks that it takes are released, and a failure leaves the snapshot usable. */
  async isolated(statements: readonly string[]): Promise<Result[]> {
    try {
      return (await this.run([SAVEPOINT, ...statements, ...UNDO])).slice(1, -UNDO.length)
    } catch (error) {
      await this.undo()
      throw error
    }
  }

  /** Returns to `SAVEPOINT`. If that fails, the connection is cut, so that later reads fail too. */
  async undo(): Promise<void> {
    await this.run(UNDO).catch(() => this.#cut())
  }

  /** The extended protocol admits a single statement, so that `text` cannot end the transaction and go on. */
  bound(text: string, values: unknown[]): Promise<Result> {
    const query = { text, values, rowMode: 'array', queryMode: 'extended' } as const
    return this.#send(query)
  }

  async close(): Promise<void> {
    await within(GRACE_MS, this.#client.end(), () => this.#cut()).catch(() => {})
  }

  async #send(query: pg.QueryArrayConfig): Promise<Result> {
    try {
      return await within(this.#timeoutMs + GRACE_MS, this.#client.query(query), () => this.#cut())
    } catch (error) {
      throw unreadable(error, CAUSES)
    }
  }

  #cut(): void {
    this.#client.connection.stream.destroy()
  }
}

export const SAVEPOINT = 'SAVEPOINT readback'
const UNDO = ['ROLLBACK TO readback', 'RELEASE readback']

/** The driver gives no code for what goes wrong in its own handshake. */
function refusal(error: unknown): UnreadableError {
  if (error instanceof UnreadableError || codeOf(error)) return unreadable(error, CAUSES)
  if (/password/i.test(messageOf(error))) return new UnreadableError('the server asks for a password')
  if (/SSL/.test(messageOf(error))) return new UnreadableError('the server does not offer TLS')
  return unreadable(error, CAUSES)
}
