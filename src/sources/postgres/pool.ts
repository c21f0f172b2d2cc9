import { UnreadableError } from '../../model/errors.js'
import { PostgresConnection } from './connection.js'

const MAX_IDLE = 4

/** Connections that are in no transaction. */
export class Pool {
  readonly #url: string
  /** A connection may still be ending its transaction. */
  readonly #idle: Promise<PostgresConnection>[] = []
  #closed = false

  constructor(url: string) {
    this.#url = url
  }

  /** Gives `work` a connection to keep or give back. If an old one turns out dead, it gets another. */
  async with<T>(work: (connection: PostgresConnection) => Promise<T>): Promise<T> {
    for (;;) {
      if (this.#closed) throw new UnreadableError('the database is closed')
      const reused = await this.#idle.shift()
      if (reused?.isLost) continue
      const connection = reused ?? (await PostgresConnection.connect(this.#url))
      try {
        return await work(connection)
      } catch (error) {
        await this.giveBack(connection)
        if (!reused?.isLost) throw error
        // If one connection is dead, the others probably are too, and testing each could take a whole timeout.
        for (const other of this.#idle.splice(0)) (await other).cut()
      }
    }
  }

  /** Never throws. */
  async giveBack(connection: PostgresConnection, inTransaction = true): Promise<void> {
    if (this.#closed || this.#idle.length >= MAX_IDLE) return connection.close()
    const ended = connection.run(inTransaction ? ['ROLLBACK'] : []).catch(() => connection.cut())
    this.#idle.push(ended.then(() => connection))
    await ended
  }

  async close(): Promise<void> {
    this.#closed = true
    await Promise.all(this.#idle.splice(0).map(async (connection) => (await connection).close()))
  }
}
