import { randomBytes } from 'node:crypto'
import { UnreadableError } from '../../model/errors.js'
import { CONNECTION_LOST } from '../server/failure.js'
import { STATEMENT_MS } from '../server/limits.js'
import { PostgresConnection, SETTINGS } from './connection.js'
import { parseLsn } from './xids.js'

const ANSWER_MS = 1000
const ASK_MS = 20
/** A slot whose reader has stalled keeps WAL back and holds up a shutdown, so the server must give up on it. */
const GIVE_UP = `SELECT pg_catalog.set_config(name, least(nullif(setting::int, 0), 15000)::text, false)
  FROM pg_catalog.pg_settings WHERE name = 'wal_sender_timeout'`
type OnLine = (line: string, lsn: bigint) => void

const XLOG_DATA = 0x77
const KEEPALIVE = 0x6b

/**
 * The stream of a temporary slot, which the server drops when the connection ends. Streaming drains it
 * while idle, and decodes each record once: the SQL functions start from an older one on every call.
 */
export class ReplicationSlot {
  readonly #connection: PostgresConnection
  readonly #waiters = new Set<() => void>()
  readonly #timer: NodeJS.Timeout
  /** Every transaction that committed before this has been passed on. */
  #position: bigint

  private constructor(connection: PostgresConnection, name: string, start: bigint, onLine: OnLine) {
    this.#connection = connection
    this.#position = start
    this.#timer = setInterval(() => this.#answer(false), ANSWER_MS).unref()
    connection.wire.on('copyData', ({ chunk }: { chunk: Buffer }) => this.#receive(chunk, onLine))
    const end = (): void => {
      connection.cut()
      clearInterval(this.#timer)
      for (const wake of this.#waiters) wake()
    }
    connection.stream(`START_REPLICATION SLOT ${name} LOGICAL 0/0 ("skip-empty-xacts" '1')`).then(end, end)
  }

  /** Creating a slot waits for open write transactions, but no longer than for any lock. */
  static async open(url: string, onLine: OnLine): Promise<ReplicationSlot> {
    const connection = await PostgresConnection.connect(url, STATEMENT_MS, { replication: 'database' })
    try {
      // Values must be printed as the snapshots will read them.
      await connection.run([
        ...Object.entries(SETTINGS).map(([name, value]) => `SET ${name} = '${value}'`),
        GIVE_UP,
      ])
      const name = `readback_${randomBytes(8).toString('hex')}`
      const [made] = await connection.run([
        `CREATE_REPLICATION_SLOT ${name} TEMPORARY LOGICAL test_decoding NOEXPORT_SNAPSHOT`,
      ])
      const start = made?.rows[0]?.[1]
      if (!start) throw new UnreadableError(CONNECTION_LOST)
      return new ReplicationSlot(connection, name, parseLsn(start), onLine)
    } catch (error) {
      connection.cut()
      throw error
    }
  }

  get isLost(): boolean {
    return this.#connection.isLost
  }

  get position(): bigint {
    return this.#position
  }

  /**
   * Lets the server recycle the WAL before `lsn`. If it takes us for a synchronous standby, this also
   * releases the commits that wait there, so the caller must know that none does.
   */
  confirm(lsn: bigint): void {
    const { stream } = this.#connection.wire
    stream.cork()
    this.#report(lsn, lsn, false)
    this.#answer(false)
    stream.uncork()
  }

  hasReached(lsn: bigint): boolean {
    return this.#position >= lsn
  }

  /** Waits until the stream has passed `lsn`, is lost, or has had `ms`. */
  async reach(lsn: bigint, ms: number): Promise<void> {
    const deadline = performance.now() + ms
    while (!this.hasReached(lsn) && !this.isLost && performance.now() < deadline) {
      this.#answer(true)
      await new Promise<void>((resolve) => {
        const done = (): void => {
          clearTimeout(timer)
          this.#waiters.delete(wake)
          resolve()
        }
        const wake = (): void => (this.hasReached(lsn) || this.isLost ? done() : undefined)
        const timer = setTimeout(done, ASK_MS)
        this.#waiters.add(wake)
      })
    }
  }

  /** Ends the stream in good order, so that the server logs no error. */
  async close(): Promise<void> {
    clearInterval(this.#timer)
    if (!this.isLost) await this.#connection.hangUp()
  }

  #receive(message: Buffer, onLine: OnLine): void {
    if (message[0] === XLOG_DATA) {
      const line = message.toString('utf8', 25)
      const lsn = message.readBigUInt64BE(1)
      onLine(line, lsn)
      if (line.startsWith('COMMIT ')) this.#advance(lsn)
    } else if (message[0] === KEEPALIVE) {
      this.#advance(message.readBigUInt64BE(1))
      // Once answered, the server sends its position again as soon as it has a new one.
      if (message[17] === 1 || this.#waiters.size > 0) this.#answer(false)
    }
  }

  #advance(lsn: bigint): void {
    if (lsn > this.#position) this.#position = lsn
    for (const wake of this.#waiters) wake()
  }

  /** It reports no flush position, so that the server never counts us as a synchronous standby. */
  #answer(askPosition: boolean): void {
    this.#report(this.#position, 0n, askPosition)
  }

  #report(written: bigint, flushed: bigint, askPosition: boolean): void {
    if (!this.#connection.wire.stream.writable) return
    // A CopyData message ('d' and its length) that holds a standby status update ('r').
    const message = Buffer.alloc(39)
    message.write('d')
    message.writeUInt32BE(message.length - 1, 1)
    message.write('r', 5)
    message.writeBigUInt64BE(written, 6)
    message.writeBigUInt64BE(flushed, 14)
    message[38] = Number(askPosition)
    this.#connection.wire.stream.write(message)
  }
}
