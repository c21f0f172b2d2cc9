import { UnreadableError } from '../../model/errors.js'
import type { Row, Value } from '../../model/value.js'
import type { ScannableSnapshot } from '../scan/scanned-snapshot.js'
import { MAX_READ_ROWS } from '../scan/keyed-read.js'
import { rowMaker } from '../scan/row-line.js'
import type { Engine } from '../source.js'
import { MirrorCapture } from './capture.js'
import { type ChildReply, queryInChild } from './child-query.js'
import { CopyWatch, discard, takeCopy } from './copy-watch.js'
import { diagnose } from './findings.js'
import { inBatches, selectRows } from './rows.js'
import { fromHexText, fromStored, hexText, mayBeLossy, toStored } from './values.js'
import { targetOf } from './script-target.js'
import { openWriters } from './writer-lock.js'

export const engine: Engine = {
  async scriptTarget(url) {
    const copy = await snapshot(url)
    await copy.close()
    return targetOf(copy.tables)
  },
  snapshot,
  query,
  openWriters: (url, _, moment) => openWriters(pathOf(url), moment),
  capture: (url) => new MirrorCapture(pathOf(url)),
  diagnose: (url) => diagnose(pathOf(url)),
}

function pathOf(url: string): string {
  return url.slice('sqlite:'.length)
}

async function snapshot(url: string): Promise<ScannableSnapshot> {
  const copy = await takeCopy(pathOf(url))
  const { layout, inode, assumes } = copy
  return {
    ...layout.catalog,
    incarnation: String(inode),
    assumes,
    rows(table) {
      // The transaction is on the copy. It saves taking a lock for each statement.
      if (!layout.db.inTransaction) layout.db.exec('BEGIN')
      return inBatches(table, selectRows(layout, table))
    },
    watch: (skip, why) => new CopyWatch(pathOf(url), copy, skip, why),
    close: async () => discard(copy),
  }
}

async function query(
  url: string,
  sql: string,
  values: Readonly<Record<string, Value>>,
  timeoutMs: number,
): Promise<Row[]> {
  const copy = await takeCopy(pathOf(url))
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
    return exact.rows.map((row) => toRow(row.map((stored) => fromHexText(stored, copy.layout.encoding))))
  } finally {
    discard(copy)
  }
}
