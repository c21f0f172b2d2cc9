import Sqlite from 'better-sqlite3'
import { UnreadableError } from '../../model/errors.js'
import type { Table } from '../../model/schema.js'
import type { Row, Value } from '../../model/value.js'
import { columnNames, rowMaker } from '../scan/row-line.js'
import type { RowidList } from './rowid-list.js'
import { fromHexText, fromStored, hexText, mayBeLossy, quote, requireRowFits, type Stored } from './values.js'

/** A connection to a private copy. */
export interface Reader {
  readonly db: Sqlite.Database
  readonly encoding: string
}

/** What follows the table's name in a SELECT. */
export interface Filter {
  readonly sql: string
  readonly params: readonly Stored[]
}

type Query = Sqlite.Statement<Stored[], Stored[]>

/** Without the check, SQLite makes rows of whatever memory a damaged cell pointer leads to. */
export const READER_PRAGMAS =
  'PRAGMA cache_size = -2000; PRAGMA temp_store = MEMORY; PRAGMA cell_size_check = ON'

const EVERY_ROW: Filter = { sql: 'NOT INDEXED', params: [] }
/** Batches are small, because V8 allocates all later rows in the old heap once most of them survive a collection. */
const BATCH_ROWS = 32
const BATCH_BYTES = 1 << 20
const ROWS_PER_COUNT = 4096
/** A cell's pointer, its length, and a record of one NULL. */
const MIN_ROW_BYTES = 5
const MAX_PREPARED = 256
const prepared = new WeakMap<Sqlite.Database, Map<string, Query>>()

/** Throws `UnreadableError`. */
export async function* inBatches(table: Table, rows: Iterable<Value[]>): AsyncGenerator<Row[]> {
  const toRow = rowMaker(columnNames(table))
  let batch: Row[] = []
  let bytes = 0
  try {
    for (const values of rows) {
      batch.push(toRow(values))
      const earlier = bytes
      for (const value of values) bytes += sizeOf(value)
      requireRowFits(bytes - earlier)
      if (batch.length < BATCH_ROWS && bytes < BATCH_BYTES) continue
      yield batch
      batch = []
      bytes = 0
    }
  } catch (error) {
    throw unreadable(error, 'the table')
  }
  if (batch.length > 0) yield batch
}

export function sizeOf(value: Value): number {
  if (typeof value === 'string') return value.length
  return typeof value === 'object' && value !== null && 'hex' in value ? value.hex.length : 0
}

/** Reads text directly until a value may have lost an invalid byte, and reads it as hex from that row on. */
export function* selectRows(
  { db, encoding }: Reader,
  table: Table,
  filter: Filter = EVERY_ROW,
): Generator<Value[]> {
  const select = (spell: (column: string) => string, offset: number): Iterable<Stored[]> =>
    query(db, table, spell, `${filter.sql} LIMIT -1 OFFSET ${offset}`).iterate(...filter.params)
  let done = 0
  let lossy = encoding !== 'UTF-8'
  for (const row of lossy ? [] : select(quote, 0)) {
    lossy = mayBeLossy(row)
    if (lossy) break
    yield row.map(fromStored)
    requirePossibleCount(db, ++done)
  }
  for (const row of lossy ? select(hexText, done) : []) {
    yield row.map((stored) => fromHexText(stored, encoding))
    requirePossibleCount(db, ++done)
  }
}

/** SQLite reads a page again for each link to it, so that a few damaged pages can give rows without end. */
function requirePossibleCount(db: Sqlite.Database, rows: number): void {
  if (rows % ROWS_PER_COUNT !== 0) return
  const size = db.prepare('SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()')
  if (rows * MIN_ROW_BYTES > Number(size.pluck().get()))
    throw new UnreadableError('the table is damaged (it gives more rows than its file can hold)')
}

/** A name for the rowid that no column of the table has taken. */
export function rowidName({ db }: Reader, table: Table): string | undefined {
  const columns = db.pragma(`main.table_xinfo(${quote(table.name)})`) as { name: string }[]
  return ['rowid', '_rowid_', 'oid'].find(
    (name) => !columns.some((column) => column.name.toLowerCase() === name),
  )
}

/** Every one of the rows must exist. */
export function* selectByRowid(
  { db, encoding }: Reader,
  table: Table,
  name: string,
  rowids: RowidList,
): Generator<Value[]> {
  if (rowids.length === 0) return
  const quick = query(db, table, quote, `WHERE ${name} = ?`)
  let exact: Query | undefined
  for (const rowid of rowids) {
    const row = quick.get(rowid)
    if (!row) throw new UnreadableError('the table is damaged (a row is not where it belongs)')
    if (encoding === 'UTF-8' && !mayBeLossy(row)) yield row.map(fromStored)
    else {
      exact ??= query(db, table, hexText, `WHERE ${name} = ?`)
      yield (exact.get(rowid) ?? []).map((stored) => fromHexText(stored, encoding))
    }
  }
}

function query(db: Sqlite.Database, table: Table, spell: (column: string) => string, rest: string): Query {
  const sql = `SELECT ${columnNames(table).map(spell).join(', ')} FROM main.${quote(table.name)} ${rest}`
  const known = prepared.get(db) ?? new Map<string, Query>()
  prepared.set(db, known)
  const found = known.get(sql)
  if (found && !found.busy) return found
  if (known.size >= MAX_PREPARED) known.clear()
  const statement = db.prepare<Stored[], Stored[]>(sql).safeIntegers().raw()
  known.set(sql, statement)
  return statement
}

/** Gives the code alone, since a message can quote a value. */
export function unreadable(error: unknown, what: string): unknown {
  if (!(error instanceof Sqlite.SqliteError)) return error
  const damaged = /CORRUPT|NOTADB/.test(error.code)
  return new UnreadableError(`${what} ${damaged ? 'is damaged' : 'cannot be read'} (${error.code})`)
}
