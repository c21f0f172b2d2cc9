import { UnreadableError } from '../../model/errors.js'
import { zonesOf } from '../../model/merge-periods.js'
import type { KeyedRead, Method, Period, Rows } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import { Mutex } from '../../model/mutex.js'
import type { Database, OpenWriters, Watch, WatchOptions } from '../source.js'
import { compareSnapshots } from './compare-snapshots.js'
import {
  dropSnapshot,
  type ScannableSnapshot,
  type ScannedSnapshot,
  scanSnapshot,
} from './scanned-snapshot.js'
import { asGap, keyedRead } from './keyed-read.js'
import { asUnreadable, Spill } from './spill.js'

type Scannable = Pick<Database, 'snapshot' | 'openWriters'>

/** Watches any database by reading all of it for each snapshot. Throws `UnreadableError`. */
export async function watchByScan(
  database: Scannable,
  options: WatchOptions = {},
  why?: string,
): Promise<Watch> {
  const skip = new Set(options.skipTables)
  const takenAt = Date.now()
  let spill: Spill | undefined
  try {
    const snapshot: ScannableSnapshot = await database.snapshot()
    if (snapshot.watch) return snapshot.watch(skip, why)
    try {
      spill = new Spill()
    } finally {
      if (!spill) await snapshot.close()
    }
    const first = await scanSnapshot({ snapshot: async () => snapshot }, spill, skip)
    return new ScanWatch(database, spill, { ...first, takenAt }, skip, why)
  } catch (error) {
    spill?.close()
    throw asUnreadable(error)
  }
}

/** Owns the spill that holds its first snapshot. */
export class ScanWatch implements Watch {
  readonly openedAt: number
  readonly capabilities = { incremental: false }
  readonly #method: Omit<Method, 'assumes'>
  readonly #database: Scannable
  readonly #spill: Spill
  readonly #skip: ReadonlySet<string>
  readonly #mutex = new Mutex()
  #snapshot: ScannedSnapshot
  /** A spill has no journal, so that after a failed write nothing in it can be trusted. */
  #failure: UnreadableError | undefined

  constructor(
    database: Scannable,
    spill: Spill,
    first: ScannedSnapshot,
    skip: ReadonlySet<string>,
    why?: string,
  ) {
    this.#method = { name: 'scan', ...(why && { whyNotFaster: why }) }
    this.openedAt = first.takenAt
    this.#database = database
    this.#spill = spill
    this.#snapshot = first
    this.#skip = skip
  }

  get tables(): readonly Table[] {
    return this.#snapshot.tables
  }

  next(): Promise<Period> {
    return this.#exclusively(async () => {
      const before = this.#snapshot
      const after = await scanSnapshot(this.#database, this.#spill, this.#skip, { earlier: before })
      const closedAt = Date.now()
      const moves = await compareSnapshots(before, after, this.#spill, this.#skip)
      this.#snapshot = after
      await dropSnapshot(before, this.#spill)
      const method = { ...this.#method, assumes: [...new Set([...before.assumes, ...after.assumes])] }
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

  read(read: KeyedRead): Promise<Rows> {
    return this.#exclusively(() => keyedRead(read, this.#snapshot, this.#spill)).catch(asGap)
  }

  openWriters: OpenWriters = (moment) => this.#database.openWriters(moment)

  async close(): Promise<void> {
    this.#failure = new UnreadableError('the window is closed')
    await this.#mutex.take(async () => this.#spill.close())
  }

  #exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.#mutex.take(async () => {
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
