import { UnreadableError } from '../../model/errors.js'
import type { Period, RowChange } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import type { Row } from '../../model/value.js'
import { columnNames, rowMaker } from '../scan/row-line.js'
import { append, pairSides } from '../transactions/net-steps.js'
import type { LoggedTransaction } from '../transactions/with-transactions.js'
import type { CommitTrail } from './commit-trail.js'
import type { Candidates, Layout } from './layout.js'
import type { Version } from './mirror.js'
import { candidateRows } from './mirror-snapshot.js'
import { sizeOf, unreadable } from './rows.js'
import { positionOf } from './wal.js'

/** What one period may read, in characters. A table WITHOUT ROWID is read whole for each commit that writes it. */
const MAX_CHARS = 32 * 1024 * 1024
const CELL_CHARS = 64

/**
 * Moves the mirror from `before` to `after` one commit at a time, and reads the rows of each. Where the trail ends
 * early, the rest is one merged transaction. It leaves the mirror in `after`.
 */
export async function replayCommits(
  [before, after]: readonly [Version, Version],
  { commits, isWhole }: CommitTrail,
  period: Period,
  skip: ReadonlySet<string>,
): Promise<LoggedTransaction[] | undefined> {
  const { mirror } = after
  const steps = isWhole ? commits.slice(0, -1) : commits
  if (before.mirror !== mirror || commits.length === 0) return undefined
  const last = {
    id: after.cursor ? positionOf(after.cursor) : 'checkpoint',
    ...(!isWhole && { isMerged: true as const }),
  }
  if (steps.length === 0) {
    const tables = new Map<string, RowChange[]>()
    for (const change of period.changes) append(tables, change.table, change)
    return [{ ...last, tables }]
  }
  // A damaged commit may claim billions of pages, and the mirror would grow to that size.
  const written = commits.reduce((sum, { pages }) => sum + pages.size, 0)
  const mostPages = Math.max(before.pageCount, after.pageCount) + written
  if (steps.some(({ pageCount }) => pageCount > mostPages)) return undefined
  const unread = new Set([...skip, ...period.gaps.map(({ table }) => table)])
  const reader = new MoveReader(period.tables.filter(({ name }) => !unread.has(name)))
  const logged: LoggedTransaction[] = []
  try {
    await mirror.moveTo(before)
    for (const { id, pages, pageCount } of steps) {
      const version = mirror.newVersion()
      try {
        for (const [page, bytes] of pages) version.pages.set(page, bytes)
        version.pageCount = pageCount
        const tables = await reader.moveTo(version)
        if (!tables) return undefined
        logged.push({ id, tables })
      } finally {
        mirror.release(version)
      }
    }
    const tables = await reader.moveTo(after)
    return tables && [...logged, { ...last, tables }]
  } finally {
    await mirror.moveTo(after)
  }
}

class MoveReader {
  readonly #tables: readonly Table[]
  #chars = 0

  constructor(tables: readonly Table[]) {
    this.#tables = tables
  }

  /** Undefined if the pages cannot say which rows moved. */
  async moveTo(version: Version): Promise<LoggedTransaction['tables'] | undefined> {
    const { mirror } = version
    let earlier: { plan: Candidates; gone: Map<Table, Row[] | undefined> } | undefined
    await mirror.moveTo(version, async (plan) => {
      if (!('why' in plan)) earlier = { plan, gone: this.#readAll(mirror.layout, plan, 'before') }
    })
    if (!earlier) return undefined
    const later = this.#readAll(mirror.layout, earlier.plan, 'after')
    return new Map(
      [...earlier.gone].map(([table, gone]) => {
        const come = later.get(table)
        return [table.name, gone && come ? pairSides(table, gone, come) : 'unknown']
      }),
    )
  }

  /** The transaction saves taking a lock on the mirror for each row. */
  #readAll(layout: Layout, plan: Candidates, side: 'before' | 'after'): Map<Table, Row[] | undefined> {
    const tables = this.#tables.filter(({ name }) => plan.has(name))
    layout.db.exec('BEGIN')
    try {
      return new Map(tables.map((table) => [table, this.#read(layout, table, plan, side)]))
    } finally {
      if (layout.db.inTransaction) layout.db.exec('ROLLBACK')
    }
  }

  #read(layout: Layout, table: Table, plan: Candidates, side: 'before' | 'after'): Row[] | undefined {
    const toRow = rowMaker(columnNames(table))
    const rows: Row[] = []
    try {
      for (const values of candidateRows(layout, table, plan, side)) {
        for (const value of values) this.#chars += CELL_CHARS + sizeOf(value)
        if (this.#chars > MAX_CHARS) return undefined
        rows.push(toRow(values))
      }
      return rows
    } catch (error) {
      if (unreadable(error, 'the table') instanceof UnreadableError) return undefined
      throw error
    }
  }
}
