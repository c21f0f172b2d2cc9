import Sqlite from 'better-sqlite3'
import { UnreadableError } from '../../model/errors.js'
import type { Table } from '../../model/schema.js'
import type { Row, Value } from '../../model/value.js'
import type { IdentifiedSnapshot } from '../scan/image.js'
import { MAX_READ_ROWS } from '../scan/keyed-read.js'
import { columnNames, rowMaker } from '../scan/row-line.js'
import type { Engine } from '../source.js'
import { readCatalog } from './catalog.js'
import { type Answer, queryInChild } from './child-query.js'
import { type PrivateCopy, privateCopy } from './private-copy.js'
import { fromHexText, fromStored, hexText, mayBeLossy, quote, type Stored, toStored } from './values.js'

const BATCH_ROWS = 500
const BATCH_BYTES = 1 << 20
const VISIBLE_LOCKS =
  'half-written data, should the app run in another container with journal_mode MEMORY or OFF'

export const engine: Engine = { snapshot, query }

interface OpenCopy extends Pick<PrivateCopy, 'file' | 'inode'> {
  readonly db: Sqlite.Database
  readonly encoding: string
  close(): void
}

/** Opening the copy makes SQLite replay the committed part of its log. */
async function openCopy(url: string): Promise<OpenCopy> {
  const copy = await privateCopy(url.slice('sqlite:'.length))
  let db: Sqlite.Database | undefined
  const close = (): void => {
    db?.close()
    copy.remove()
  }
  try {
    db = new Sqlite(copy.file, { readonly: true })
    db.exec('PRAGMA cache_size = -2000; PRAGMA temp_store = MEMORY')
    return { ...copy, db, encoding: String(db.pragma('encoding', { simple: true })), close }
  } catch (error) {
    close()
    throw unreadable(error, 'the database')
  }
}

async function snapshot(url: string): Promise<IdentifiedSnapshot> {
  const copy = await openCopy(url)
  try {
    // The transaction is on the copy. It saves taking a lock for each statement.
    copy.db.exec('BEGIN')
    return {
      ...readCatalog(copy.db),
      incarnation: String(copy.inode),
      assumes: copy.db.pragma('journal_mode', { simple: true }) === 'wal' ? [] : [VISIBLE_LOCKS],
      rows: (table) => readRows(copy, table),
      close: async () => copy.close(),
    }
  } catch (error) {
    copy.close()
    throw unreadable(error, 'the database')
  }
}

async function* readRows(copy: OpenCopy, table: Table): AsyncGenerator<Row[]> {
  const toRow = rowMaker(columnNames(table))
  let batch: Row[] = []
  let bytes = 0
  try {
    for (const values of exactValues(copy, table)) {
      batch.push(toRow(values))
      for (const value of values) bytes += sizeOf(value)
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

function sizeOf(value: Value): number {
  if (typeof value === 'string') return value.length
  return typeof value === 'object' && value !== null && 'hex' in value ? value.hex.length : 0
}

/** Reads text the quick way until that may have lost a byte, and from that row on as hex. */
function* exactValues({ db, encoding }: OpenCopy, table: Table): Generator<Value[]> {
  const select = (spell: (column: string) => string, offset: number): Iterable<Stored[]> => {
    const list = columnNames(table).map(spell).join(', ')
    const sql = `SELECT ${list} FROM main.${quote(table.name)} NOT INDEXED LIMIT -1 OFFSET ${offset}`
    return db.prepare<[], Stored[]>(sql).safeIntegers().raw().iterate()
  }
  let done = 0
  let lossy = encoding !== 'UTF-8'
  for (const row of lossy ? [] : select(quote, 0)) {
    lossy = mayBeLossy(row)
    if (lossy) break
    yield row.map(fromStored)
    done++
  }
  for (const row of lossy ? select(hexText, done) : [])
    yield row.map((stored) => fromHexText(stored, encoding))
}

async function query(
  url: string,
  sql: string,
  values: Readonly<Record<string, Value>>,
  timeoutMs: number,
): Promise<Row[]> {
  const copy = await openCopy(url)
  const params = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, toStored(value)]))
  const run = (sql: string): Promise<Answer> =>
    queryInChild({ file: copy.file, sql, params, maxRows: MAX_READ_ROWS }, timeoutMs)
  try {
    const { columns, rows } = await run(sql)
    if (rows.length > MAX_READ_ROWS)
      throw new UnreadableError(`the query gives more than ${MAX_READ_ROWS} rows`)
    if (new Set(columns).size < columns.length) {
      throw new UnreadableError('the query gives two columns of one name; rename one with AS')
    }
    const toRow = rowMaker(columns)
    if (!rows.some(mayBeLossy)) return rows.map((row) => toRow(row.map(fromStored)))
    const names = columns.map((_, index) => `c${index}`)
    const exact = await run(
      `WITH readback_rows (${names.join()}) AS (${sql.replace(/;\s*$/, '')}\n)
       SELECT ${names.map(hexText).join()} FROM readback_rows`,
    )
    return exact.rows.map((row) => toRow(row.map((stored) => fromHexText(stored, copy.encoding))))
  } finally {
    copy.close()
  }
}

/** Gives the code alone, since a message can quote a value. */
function unreadable(error: unknown, what: string): unknown {
  if (!(error instanceof Sqlite.SqliteError)) return error
  const damaged = /CORRUPT|NOTADB/.test(error.code)
  return new UnreadableError(`${what} ${damaged ? 'is damaged' : 'cannot be read'} (${error.code})`)
}
