import { UnreadableError } from '../../model/errors.js'
import { zonesOf } from '../../model/merge-periods.js'
import { Mutex } from '../../model/mutex.js'
import type { Gap, KeyedRead, Period, Rows } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import type { Row } from '../../model/value.js'
import { compareSnapshots } from '../scan/compare-snapshots.js'
import { type ScannedSnapshot, scanSnapshot } from '../scan/scanned-snapshot.js'
import { asUnreadable, type Spill } from '../scan/spill.js'
import { type StoredTable, storeTable } from '../scan/stored-table.js'
import type { Bookmark, Database, OpenWriters, Resumption, Watch } from '../source.js'

/**
 * Resumes from a baseline that left some tables to the log. Its first period takes their earlier rows from the log, and
 * scans the others. The engine's own watch goes on from there. It owns the spill.
 */
export class BookmarkWatch implements Watch {
  readonly openedAt: number
  readonly capabilities = { incremental: false }
  readonly #database: Database
  readonly #spill: Spill
  readonly #first: ScannedSnapshot
  readonly #bookmark: Bookmark
  readonly #skip: ReadonlySet<string>
  readonly #mutex = new Mutex()
  #watch: Watch | undefined
  /** A spill has no journal, so that after a failed write nothing in it can be trusted. */
  #failure: UnreadableError | undefined

  constructor(
    database: Database,
    spill: Spill,
    first: ScannedSnapshot,
    bookmark: Bookmark,
    skip: ReadonlySet<string>,
  ) {
    this.openedAt = first.takenAt
    this.#database = database
    this.#spill = spill
    this.#first = first
    this.#bookmark = bookmark
    this.#skip = skip
  }

  get tables(): readonly Table[] {
    return (this.#watch ?? this.#first).tables
  }

  next(): Promise<Period> {
    return this.#mutex.take(async () => {
      if (this.#failure) throw this.#failure
      try {
        return await (this.#watch?.next() ?? this.#resume())
      } catch (error) {
        const told = asUnreadable(error)
        if (told !== error && told instanceof UnreadableError) this.#failure = told
        throw told
      }
    })
  }

  async read(read: KeyedRead): Promise<Rows> {
    return this.#watch?.read(read) ?? { gap: 'the database could not be read since the baseline' }
  }

  openWriters: OpenWriters = (moment) => this.#database.openWriters(moment)

  async close(): Promise<void> {
    this.#failure = new UnreadableError('the window is closed')
    await this.#mutex.take(async () => {
      this.#spill.close()
      await this.#watch?.close()
    })
  }

  async #resume(): Promise<Period> {
    let period: Period | undefined
    const watch = (await this.#database.bookmarks?.resume(this.#bookmark, this.#skip, async (now) => {
      period = await this.#periodTo(now)
    })) ?? { unavailable: 'the URL names another method' }
    if ('unavailable' in watch)
      throw new UnreadableError(
        `the baseline needs the binlog, and ${watch.unavailable}: run \`readback doctor\``,
      )
    this.#watch = watch
    return period!
  }

  async #periodTo({ snapshot, rewound, method }: Resumption): Promise<Period> {
    const [first, spill] = [this.#first, this.#spill]
    const unscanned = new Set([...this.#skip, ...rewound.keys()])
    const now = await scanSnapshot({ snapshot: async () => snapshot }, spill, unscanned, { earlier: first })
    const closedAt = Date.now()
    const [was, is] = [new Map(first.stored), new Map(now.stored)]
    const lost: Gap[] = []
    for (const table of first.tables) {
      const rows = rewound.get(table.name)
      if (!rows) continue
      if ('reason' in rows) lost.push({ table: table.name, ...rows })
      const { before = [], after = [] } = 'reason' in rows ? {} : rows
      const present = now.tables.find(({ name }) => name === table.name) ?? table
      was.set(table.name, await this.#store(table, before))
      is.set(table.name, await this.#store(present, after))
    }
    const moves = await compareSnapshots({ ...first, stored: was }, { ...now, stored: is }, spill, this.#skip)
    return {
      openedAt: first.takenAt,
      closedAt,
      method: { name: method, assumes: [...new Set([...first.assumes, ...now.assumes])] },
      tables: now.tables,
      ...moves,
      counters: moves.counters.filter(({ table }) => !lost.some((gap) => gap.table === table)),
      gaps: [...moves.gaps, ...lost],
      ...zonesOf(first, now),
    }
  }

  #store(table: Table, all: readonly Row[]): Promise<StoredTable> {
    async function* rows(): AsyncGenerator<readonly Row[]> {
      yield all
    }
    return storeTable({ rows }, table, this.#spill, this.#spill.newPart())
  }
}
