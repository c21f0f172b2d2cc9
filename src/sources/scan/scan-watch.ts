import { UnreadableError } from '../../model/errors.js'
import { zonesOf } from '../../model/merge-periods.js'
import type { KeyedRead, Period, Rows } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import { Mutex } from '../../model/mutex.js'
import type { Database, OpenWriters, Watch, WatchOptions } from '../source.js'
import { compareImages } from './compare-images.js'
import { dropImage, type ScannedSnapshot, takeImage } from './image.js'
import { keyedRead } from './keyed-read.js'
import { asUnreadable, Spill } from './spill.js'

/** Watches any database by reading all of it for each image. Throws `UnreadableError`. */
export async function watchByScan(database: Database, options: WatchOptions = {}): Promise<Watch> {
  const skip = new Set(options.skipTables)
  const spill = new Spill()
  try {
    return new ScanWatch(database, spill, await takeImage(database, spill, skip), skip)
  } catch (error) {
    spill.close()
    throw asUnreadable(error)
  }
}

/** Owns the spill that holds its first image. */
export class ScanWatch implements Watch {
  readonly openedAt: number
  readonly capabilities = { incremental: false }
  readonly #database: Database
  readonly #spill: Spill
  readonly #skip: ReadonlySet<string>
  readonly #turns = new Mutex()
  #image: ScannedSnapshot
  /** A spill has no journal, so that after a failed write nothing in it can be trusted. */
  #failure: UnreadableError | undefined

  constructor(database: Database, spill: Spill, first: ScannedSnapshot, skip: ReadonlySet<string>) {
    this.openedAt = first.takenAt
    this.#database = database
    this.#spill = spill
    this.#image = first
    this.#skip = skip
  }

  get tables(): readonly Table[] {
    return this.#image.tables
  }

  next(): Promise<Period> {
    return this.#inTurn(async () => {
      const before = this.#image
      const after = await takeImage(this.#database, this.#spill, this.#skip)
      const closedAt = Date.now()
      const moves = await compareImages(before, after, this.#spill, this.#skip)
      this.#image = after
      await dropImage(before, this.#spill)
      const method = { name: 'scan', assumes: [...new Set([...before.assumes, ...after.assumes])] }
      return {
        openedAt: before.takenAt,
        closedAt,
        method,
        tables: after.tables,
        ...moves,
        ...zonesOf(before, after),
      }
    })
  }

  async read(read: KeyedRead): Promise<Rows> {
    try {
      return await this.#inTurn(() => keyedRead(read, this.#image, this.#spill))
    } catch (error) {
      if (error instanceof UnreadableError) return { gap: error.message }
      throw error
    }
  }

  openWriters: OpenWriters = (moment) => this.#database.openWriters(moment)

  async close(): Promise<void> {
    this.#failure = new UnreadableError('the window is closed')
    await this.#turns.take(async () => this.#spill.close())
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.#turns.take(async () => {
      if (this.#failure) throw this.#failure
      try {
        return await work()
      } catch (error) {
        const told = asUnreadable(error)
        if (told !== error && told instanceof UnreadableError) this.#failure = told
        throw told
      }
    })
  }
}
