import Sqlite from 'better-sqlite3'
import { UnreadableError } from '../../model/errors.js'
import type { Row, Value } from '../../model/value.js'
import type { ScannableSnapshot } from '../scan/scanned-snapshot.js'
import { MAX_READ_ROWS } from '../scan/keyed-read.js'
import { rowMaker } from '../scan/row-line.js'
import type { Engine } from '../source.js'
import { MirrorCapture } from './capture.js'
import { readCatalog } from './catalog.js'
import { type ChildReply, queryInChild } from './child-query.js'
import { diagnose, VISIBLE_LOCKS } from './findings.js'
import { type PrivateCopy, privateCopy } from './private-copy.js'
import { inBatches, READER_PRAGMAS, selectRows, unreadable } from './rows.js'
import { fromHexText, fromStored, hexText, mayBeLossy, toStored } from './values.js'
import { dialect } from './dialect.js'
import { openWriters } from './writer-lock.js'

export const engine: Engine = {
  dialect,
  snapshot,
  query,
  openWriters: (url, _, moment) => openWriters(pathOf(url), moment),
  capture: (url) => new MirrorCapture(pathOf(url)),
  diagnose: (url) => diagnose(pathOf(url)),
}

function pathOf(url: string): string {
  return url.slice('sqlite:'.length)
}

interface OpenCopy extends Pick<PrivateCopy, 'file' | 'inode'> {
  readonly db: Sqlite.Database
  readonly encoding: string
  close(): void
}

/** Opening the copy makes SQLite replay the committed part of its log. */
async function openCopy(url: string): Promise<OpenCopy> {
  const copy = await privateCopy(pathOf(url))
  let db: Sqlite.Database | undefined
  const close = (): void => {
    db?.close()
    copy.remove()
  }
  try {
    db = new Sqlite(copy.file, { readonly: true })
    db.exec(READER_PRAGMAS)
    return { ...copy, db, encoding: String(db.pragma('encoding', { simple: true })), close }
  } catch (error) {
    close()
    throw unreadable(error, 'the database')
  }
}

async function snapshot(url: string): Promise<ScannableSnapshot> {
  const copy = await openCopy(url)
  try {
    // The transaction is on the copy. It saves taking a lock for each statement.
    copy.db.exec('BEGIN')
    return {
      ...readCatalog(copy.db),
      incarnation: String(copy.inode),
      assumes: copy.db.pragma('journal_mode', { simple: true }) === 'wal' ? [] : [VISIBLE_LOCKS],
      rows: (table) => inBatches(table, selectRows(copy, table)),
      close: async () => copy.close(),
    }
  } catch (error) {
    copy.close()
    throw unreadable(error, 'the database')
  }
}

async function query(
  url: string,
  sql: string,
  values: Readonly<Record<string, Value>>,
  timeoutMs: number,
): Promise<Row[]> {
  const copy = await openCopy(url)
  const params = Object.fromEntries(Object.entries(values).map(([name, value]) => [name, toStored(value)]))
  const run = (sql: string): Promise<ChildReply> =>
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
