import Sqlite from 'better-sqlite3'
import type { Table } from '../../model/schema.js'
import { yieldToEventLoop } from '../scan/yield-to-event-loop.js'
import type { Candidates, Layout } from './layout.js'
import type { MovedRowids } from './moved-rowids.js'
import { RowidList } from './rowid-list.js'
import { rowidName } from './rows.js'
import { quote } from './values.js'

/** A statement cannot be interrupted, so a table is compared in slices of this many rows. */
const SLICE_ROWS = 4096
const [LEAST, GREATEST] = [-(2n ** 63n), 2n ** 63n - 1n]

/** Has SQLite compare every cell of a copy with that in an earlier file, whose schema is the same. */
export async function compareCopies(
  earlierFile: string,
  now: Layout,
  skip: ReadonlySet<string>,
): Promise<Candidates> {
  const tables = now.catalog.tables.filter(({ name }) => !skip.has(name))
  const candidates = new Map<string, ReturnType<Candidates['get']> & {}>(
    tables.map(({ name }) => [name, 'whole']),
  )
  await unlessRefused(async () => {
    now.db.prepare('ATTACH ? AS earlier').run(earlierFile)
    try {
      now.db.exec('PRAGMA earlier.cache_size = -2000; BEGIN')
      for (const table of tables) {
        const name = table.columns.length > 0 ? rowidName(now, table) : undefined
        const moved = name && (await unlessRefused(() => movedRows(now, table, name)))
        if (!moved) continue
        if (moved.before.length + moved.after.length === 0) candidates.delete(table.name)
        else candidates.set(table.name, { ...moved, rowidName: name })
      }
    } finally {
      // SQLite checks a page only as it enters the cache, and would read a damaged one the next time.
      now.db.exec(`${now.db.inTransaction ? 'ROLLBACK;' : ''} DETACH earlier; PRAGMA shrink_memory`)
    }
  })
  return candidates
}

/** A table that has no rowid, or is damaged, is read row by row, which also reports the damage. */
async function unlessRefused<T>(work: () => Promise<T>): Promise<T | undefined> {
  return work().catch((error: unknown) => {
    if (error instanceof Sqlite.SqliteError) return undefined
    throw error
  })
}

/** Undefined if the rowids repeat or are out of order, as only those of a damaged table are. */
async function movedRows({ db }: Layout, table: Table, id: string): Promise<MovedRowids | undefined> {
  const [main, earlier] = [`main.${quote(table.name)}`, `earlier.${quote(table.name)}`]
  const prepare = <T>(sql: string) => db.prepare<unknown[], T>(sql).safeIntegers()
  const sliceOf = (source: string) =>
    prepare<[count: bigint, distinct: bigint, first: bigint | null, last: bigint | null]>(
      `SELECT count(*), count(DISTINCT id), min(id), max(id) FROM (SELECT ${id} AS id FROM ${source} NOT INDEXED
        WHERE ${id} BETWEEN ? AND ? ORDER BY ${id} LIMIT ${SLICE_ROWS})`,
    ).raw()
  const against = (own: string, other: string, rest: string) =>
    prepare<[rowid: bigint, isAlone: bigint]>(
      `SELECT own.${id}, other.${id} IS NULL FROM ${own} AS own NOT INDEXED LEFT JOIN ${other} AS other ON other.${id} = own.${id}
        WHERE own.${id} BETWEEN ? AND ? AND (other.${id} IS NULL ${rest}) LIMIT ${SLICE_ROWS}`,
    ).raw()
  const [slice, earlierSlice] = [sliceOf(main), sliceOf(earlier)]
  const differing = against(main, earlier, `OR CASE ${cellTests(db, table).join(' ')} END`)
  const gone = against(earlier, main, '')
  const moved = { before: new RowidList(), after: new RowidList() }
  const short = (rowid: bigint) => (Number.isSafeInteger(Number(rowid)) ? Number(rowid) : rowid)
  const totals = [0, 0]
  for (let first = LEAST; first <= GREATEST; ) {
    // The slice ends where either side has had its fill. If that is the earlier side, the later is counted again.
    let last = GREATEST
    const sizes = [0, 0]
    for (const side of [0, 1, 0]) {
      const [count, distinct, least, end] = (side ? earlierSlice : slice).get(first, last)!
      if (count !== distinct || (least !== null && least < first)) return undefined
      sizes[side] = Number(count)
      if (sizes[side] === SLICE_ROWS && end! < last) last = end!
      else if (side === 1) break
    }
    for (const side of [0, 1]) totals[side]! += sizes[side]!
    let shared = sizes[0]!
    for (const [rowid, isAlone] of differing.all(first, last)) {
      moved.after.push(short(rowid))
      if (isAlone) shared--
      else moved.before.push(short(rowid))
    }
    if (shared !== sizes[1]) for (const [rowid] of gone.all(first, last)) moved.before.push(short(rowid))
    first = last + 1n
    await yieldToEventLoop()
  }
  const rowsIn = (source: string): number =>
    Number(db.prepare(`SELECT count(*) FROM ${source} NOT INDEXED`).pluck().get())
  return rowsIn(main) === totals[0] && rowsIn(earlier) === totals[1] ? moved : undefined
}

/** To SQL, 1 equals 1.0 and 0.0 equals -0.0. A column of text holds neither, and one of integers only the least as a real. */
function cellTests(db: Sqlite.Database, table: Table): string[] {
  const declared = db.pragma(`main.table_xinfo(${quote(table.name)})`) as { name: string; type: string }[]
  return table.columns.map(({ name }) => {
    const [own, other] = [`own.${quote(name)}`, `other.${quote(name)}`]
    const type = declared.find((column) => column.name === name)?.type ?? ''
    let unlike = `OR typeof(${own}) <> typeof(${other}) OR +${own} = 0 AND atan2(${own}, -1) IS NOT atan2(${other}, -1)`
    if (/INT/i.test(type)) unlike = `OR ${own} = ${LEAST}`
    else if (/CHAR|CLOB|TEXT/i.test(type)) unlike = ''
    return `WHEN ${own} COLLATE BINARY IS NOT ${other} ${unlike} THEN 1`
  })
}
