import { UnreadableError } from '../../../model/errors.js'
import type { Cause } from '../../../model/gap.js'
import type { Row } from '../../../model/value.js'
import type { Counter } from '../../source.js'
import type { MysqlCatalog } from '../catalog.js'
import type { Moment } from '../server-state.js'
import { readTable } from '../snapshot.js'
import type { MysqlTable } from '../tables.js'
import type { Completion } from './audit.js'
import { followCascades } from './cascades.js'
import { BinlogHistory } from './commits.js'
import { type Footprint, MANY_ROWS, type Touch } from './footprint.js'
import { joined, KeptRows } from './kept-rows.js'
import { among, KeySet } from './keys.js'
import type { Mark } from './mark.js'
import { readAhead } from './read-ahead.js'
import type { Copies } from './table-copier.js'

const DISCARDED: Cause = {
  code: 'table-replaced',
  reason: 'it was truncated, dropped, renamed or reshaped, which takes its earlier rows from a snapshot',
}

const UNAUDITED: Cause = {
  code: 'unreadable',
  reason: 'it was rebuilt, or written with logging off, just as readback traded its snapshot: check again',
}

/**
 * The database at one moment. To release its locks it can move to a later server snapshot, after copying aside the
 * rows that have moved since. It then still answers as of its own moment.
 */
export class BinlogSnapshot {
  readonly takenAt: number
  readonly catalog: MysqlCatalog
  readonly counters: readonly Counter[]
  readonly moment: Moment
  mark: Mark
  readonly history = new BinlogHistory()
  readonly aside = new KeptRows()
  /** For each table with rows set aside: their keys, or the reason why the whole table was set aside. */
  readonly moved = new Map<string, KeySet | string>()
  /** Tables whose rows it can no longer show, and why. */
  readonly lost = new Map<string, Cause>()
  /** The tables that ignore snapshots, as they were read just after this one was opened. */
  copies: Copies = new Map()
  /** Those of them that may have been written since. */
  readonly outdated = new Set<string>()
  readonly rebuilt = new Set<string>()
  readonly unseen = new Set<string>()
  catalogMoved = false
  /** A stretch of the log since it was taken could not be read. */
  wasBlind = false

  constructor(
    takenAt: number,
    mark: Mark,
    catalog: MysqlCatalog,
    counters: readonly Counter[],
    moment: Moment,
  ) {
    this.moment = moment
    this.takenAt = takenAt
    this.mark = mark
    this.catalog = catalog
    this.counters = counters
  }

  /** `footprint` covers the time from the current server snapshot to `later`. The caller ends the current one. */
  async moveTo(
    later: Mark,
    footprint: Footprint,
    skip: ReadonlySet<string>,
    audit: Completion | undefined,
  ): Promise<void> {
    await followCascades(footprint, this.catalog, this.mark.connection)
    await audit?.(footprint, this.mark.connection, skip)
    for (const reason of footprint.unseen) this.unseen.add(reason)
    for (const name of footprint.unaudited) this.lost.set(name, UNAUDITED)
    this.noteStatements(footprint)
    this.catalogMoved ||= footprint.catalogMoved
    this.wasBlind ||= footprint.blindness !== undefined
    // A write to a MERGE table is logged under its name, and lands in other tables.
    const isIndirect = [...footprint.touches.values()].some(({ relation }) => relation.hidden)
    for (const name of this.copies.keys())
      if (isIndirect || footprint.touches.has(name) || footprint.suspects.has(name)) this.outdated.add(name)
    await this.#setAside(
      [...footprint.touches.values()].filter(
        ({ relation: { table, hidden, ignoresSnapshots } }) =>
          !skip.has(table.name) && !hidden && !ignoresSnapshots && !this.lost.has(table.name),
      ),
    )
    this.history.extend(footprint.transactions, this.mark.bounds, later.bounds)
    this.mark = later
  }

  /** Notes the tables that DDL has truncated or rebuilt, whose earlier rows can no longer be trusted. */
  noteStatements({ discarded, rebuilt }: Footprint): void {
    for (const name of discarded) this.lost.set(name, DISCARDED)
    for (const name of rebuilt) this.rebuilt.add(name)
  }

  /** The rows that meet the SQL condition, and those that are set aside. */
  rows(relation: MysqlTable, condition: string, limit?: number): AsyncIterable<readonly Row[]> {
    return joined(this.aside.rows(relation.table), this.#unmoved(relation, condition, limit))
  }

  async *#unmoved(relation: MysqlTable, condition: string, limit?: number): AsyncGenerator<Row[]> {
    if (typeof this.moved.get(relation.table.name) === 'string') return
    const clause = `${this.#whereUnmoved(relation, condition)} ${limit ? `LIMIT ${limit}` : ''}`
    yield* readTable(this.mark.connection, relation, clause)
  }

  #whereUnmoved({ table }: MysqlTable, condition: string): string {
    const moved = this.moved.get(table.name)
    return `WHERE ${condition} ${moved instanceof KeySet ? `AND (${among(table.key, moved)}) IS NOT TRUE` : ''}`
  }

  async #setAside(touches: readonly Touch[]): Promise<void> {
    const selections = touches.flatMap(({ relation, keys, doubt }) => {
      const moved = this.moved.get(relation.table.name) ?? []
      if (typeof moved === 'string' || (keys.size === 0 && !doubt)) return []
      const all = new KeySet()
      for (const key of [...moved, ...keys]) all.add(key)
      const whyAll = doubt ?? (all.overflowed ? MANY_ROWS : undefined)
      const clause = this.#whereUnmoved(relation, whyAll ? 'TRUE' : among(relation.table.key, keys))
      return { relation, clause, keyCount: whyAll ? Infinity : keys.size, moved: whyAll ?? all }
    })
    const rowsIn = await readAhead(this.mark.connection, selections)
    for (const selection of selections) {
      const { table } = selection.relation
      try {
        await this.aside.add(table, rowsIn(selection))
        this.moved.set(table.name, selection.moved)
      } catch (error) {
        if (!(error instanceof UnreadableError)) throw error
        this.lost.set(table.name, error.why)
      }
    }
  }
}
