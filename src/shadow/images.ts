import { UnreadableError } from '../model/errors.js'
import { rowIdentity } from '../model/merge-periods.js'
import { emptyPeriod, type KeyedRead, type Period, type Rows } from '../model/observation.js'
import type { Table } from '../model/schema.js'
import { Turns } from '../model/turns.js'
import { pick, type Row } from '../model/value.js'
import type { Database, Watch } from '../sources/source.js'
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
  readonly #turns = new Turns()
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

/** Undoes the later periods in an answer. Like any answer, it may then hold more rows than were asked for. */
function rewound(table: Table, latest: readonly Row[], since: readonly Period[]): Rows {
  const unlisted = since.some(
    ({ gaps, overflow, structure }) =>
      structure.some(({ name }) => name === table.name) ||
      [...gaps, ...overflow].some((one) => one.table === '*' || one.table === table.name),
  )
  if (unlisted) return { gap: 'it changed in unknown ways while it was being judged' }
  const changes = since.flatMap((period) => period.changes).filter((change) => change.table === table.name)
  const rows = [...latest]
  for (const change of changes.toReversed()) {
    const [identity, key] = [rowIdentity(change), Object.keys(change.key)]
    const isIt = (row: Row): boolean => rowIdentity({ table: table.name, key: pick(row, key) }) === identity
    const at = change.after ? rows.findIndex(isIt) : -1
    if (at >= 0) rows.splice(at, 1)
    if (change.before) rows.push(change.before)
  }
  return { rows }
}
