import { UnreadableError } from '../../model/errors.js'
import { emptyPeriod, type KeyedRead, type Period, type Rows } from '../../model/observation.js'
import { rewound } from '../../model/rewind.js'
import type { Table } from '../../model/schema.js'
import { Mutex } from '../../model/mutex.js'
import type { Database, OpenWriters, Watch } from '../../sources/source.js'
import { settlesWithin } from './settles-within.js'

/** Reads of one image, which later images do not disturb. */
export interface PinnedImage {
  readonly tables: readonly Table[]
  read(read: KeyedRead): Promise<Rows>
  release(): void
}

/** A watch that fails this often in a row is given up for a new one. */
const MAX_FAILURES = 3
const STALL_MS = 120_000
const LOG_METHODS: ReadonlySet<string> = new Set(['mirror', 'logical', 'binlog'])

/** The chain of images of one database, through outages. Without a database, every period is empty. */
export class Images {
  readonly #database: Database | undefined
  readonly #skipTables: readonly string[]
  /** For each pinned image, the periods since. */
  readonly #pins = new Set<Period[]>()
  readonly #turns = new Mutex()
  #watch: Watch | undefined
  #takenAt = Date.now()
  #failures = 0
  #followsLog = false

  constructor(database: Database | undefined, skipTables: readonly string[]) {
    this.#database = database
    this.#skipTables = skipTables
  }

  get tables(): readonly Table[] {
    return this.#watch?.tables ?? []
  }

  /** The latest image cost only as much as what had moved, so that one more adds little work. */
  get followsLog(): boolean {
    return this.#followsLog
  }

  /** What moved since the last image. Throws if it gets no image. */
  next(): Promise<Period> {
    return this.#turns.take(async () => {
      const startedAt = Date.now()
      this.#followsLog = false
      const period = await this.#step().catch((error: unknown) => {
        if (++this.#failures >= MAX_FAILURES) this.#abandon()
        throw error
      })
      this.#failures = 0
      this.#takenAt = startedAt
      this.#followsLog = LOG_METHODS.has(period.method.name)
      for (const since of this.#pins) since.push(period)
      return period
    })
  }

  /** It does not queue behind images and reads. */
  openWriters: OpenWriters = async (moment) =>
    this.#watch ? this.#unlessStalled(this.#watch.openWriters(moment)) : []

  /** The latest image. New images go between its reads, so that judging never holds a write up. */
  pin(): PinnedImage {
    const since: Period[] = []
    this.#pins.add(since)
    const read = async (wanted: KeyedRead): Promise<Rows> => {
      if (!this.#watch) return { gap: 'the database could not be read' }
      const answer = await this.#unlessStalled(this.#watch.read(wanted))
      const table = this.tables.find(({ name }) => name === wanted.table)
      return table && 'rows' in answer ? rewound(table, answer.rows, since) : answer
    }
    return {
      tables: this.tables,
      read: (wanted) => this.#turns.take(() => read(wanted)),
      release: () => void this.#pins.delete(since),
    }
  }

  async close(): Promise<void> {
    await this.#turns.take(async () => this.#watch?.close())
    await this.#database?.close()
  }

  async #step(): Promise<Period> {
    if (!this.#database) return emptyPeriod(this.#takenAt, Date.now())
    if (this.#watch) return this.#unlessStalled(this.#watch.next())
    const opening = this.#database.watch({ skipTables: this.#skipTables })
    this.#watch = await this.#unlessStalled(opening).catch((error: unknown) => {
      void opening.then((late) => late.close()).catch(() => undefined)
      throw error
    })
    const gap = { table: '*', code: 'outage' as const, reason: 'the connection to it was lost for a while' }
    return { ...emptyPeriod(this.#takenAt, Date.now(), [gap]), tables: this.tables }
  }

  async #unlessStalled<T>(work: Promise<T>): Promise<T> {
    if (await settlesWithin(work, STALL_MS)) return work
    this.#abandon()
    throw new UnreadableError(`it gave no answer in ${STALL_MS / 1000} s`)
  }

  #abandon(): void {
    void this.#watch?.close().catch(() => undefined)
    this.#watch = undefined
    this.#followsLog = false
  }
}
