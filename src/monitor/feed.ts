import { UnreadableError } from '../model/errors.js'
import { Mutex } from '../model/mutex.js'
import { emptyPeriod, type KeyedRead, type Period, type Rows } from '../model/observation.js'
import { rewound } from '../model/rewind.js'
import type { Table } from '../model/schema.js'
import type { Capabilities, Catalog, OpenWriters, RowReader, Watch } from '../sources/source.js'
import { settlesWithin } from '../model/settles-within.js'
import { KeptAnswers } from './kept-answers.js'

/** The database as one poll saw it. Later polls do not change its answers. */
export interface PinnedSnapshot extends RowReader, Catalog {}

/** A snapshot's place in the chain. The feed keeps only the last, so that the others live while they are pinned. */
interface Link {
  next?: { readonly period: Period; readonly link: Link }
}

const STALL_MS = 120_000

/** One database's change feed, kept up through outages. Without a database, every period is empty. */
export class Feed {
  /** How many polls in a row have failed. */
  failures = 0
  readonly #open: (() => Promise<Watch>) | undefined
  readonly #mutex = new Mutex()
  readonly #answers = new KeptAnswers()
  #watch: Watch | undefined
  #link: Link = {}
  #polledAt: number

  /** `from` is a watch that is open already, or the time at which the first period opens. */
  constructor(open: (() => Promise<Watch>) | undefined, from: Watch | number = Date.now()) {
    this.#open = open
    this.#watch = typeof from === 'number' ? undefined : from
    this.#polledAt = typeof from === 'number' ? from : from.openedAt
  }

  get tables(): readonly Table[] {
    return this.#watch?.tables ?? []
  }

  get capabilities(): Capabilities {
    return this.#watch?.capabilities ?? { incremental: false }
  }

  /** What moved since the last poll. Throws if it gets no snapshot. `ChangeFeed` explains `mayDefer`. */
  next(mayDefer = false): Promise<Period> {
    return this.#mutex.take(async () => {
      const startedAt = Date.now()
      const period = await this.#poll(mayDefer).catch((error: unknown) => {
        this.failures++
        throw error
      })
      this.failures = 0
      this.#polledAt = startedAt
      this.#answers.update(period)
      this.#link = (this.#link.next = { period, link: {} }).link
      return period
    })
  }

  /** It does not queue behind polls and reads. */
  openWriters: OpenWriters = async (moment) =>
    this.#watch ? this.#unlessStalled(this.#watch.openWriters(moment)) : []

  /** The latest snapshot. Polls go between its reads, so that judging never holds a write up. */
  pin(): PinnedSnapshot {
    const pinned = this.#link
    const read = async (wanted: KeyedRead): Promise<Rows> => {
      if (!this.#watch) return { gap: 'the database could not be read' }
      const table = this.tables.find(({ name }) => name === wanted.table)
      const kept = table && this.#answers.get(wanted, table)
      const answer = kept ?? (await this.#unlessStalled(this.#watch.read(wanted)))
      const since: Period[] = []
      for (let step = pinned.next; step; step = step.link.next) since.push(step.period)
      if (!table || !('rows' in answer)) return answer
      if (!kept) this.#answers.keep(wanted, table, answer.rows)
      return rewound(table, answer.rows, since, wanted)
    }
    return { tables: this.tables, read: (wanted) => this.#mutex.take(() => read(wanted)) }
  }

  /** Gives the watch up. The next poll opens a new one, and reports the time between as a gap. */
  restart(): void {
    void this.#watch?.close().catch(() => undefined)
    this.#watch = undefined
  }

  close(): Promise<void> {
    return this.#mutex.take(async () => this.#watch?.close())
  }

  async #poll(mayDefer: boolean): Promise<Period> {
    if (this.#watch) return this.#unlessStalled(this.#watch.next(mayDefer))
    if (!this.#open) return emptyPeriod(this.#polledAt, Date.now())
    this.#watch = await this.#open()
    const gap = { table: '*', code: 'outage' as const, reason: 'the connection to it was lost for a while' }
    return { ...emptyPeriod(this.#polledAt, Date.now(), [gap]), tables: this.tables }
  }

  /** Reading a large database whole may take any time, and each engine limits its own statements. */
  async #unlessStalled<T>(work: Promise<T>): Promise<T> {
    if (!this.capabilities.incremental || (await settlesWithin(work, STALL_MS))) return work
    this.restart()
    throw new UnreadableError(`it gave no answer in ${STALL_MS / 1000} s`)
  }
}
