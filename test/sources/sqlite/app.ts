import { readdirSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { expect, onTestFinished } from 'vitest'
import { project } from '../../support/cli.js'
import { inOrder } from '../../support/random-writes.js'
import { series, watchOn } from '../shared/watching.js'

export const WAL = 'PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0'
export const JOURNAL = 'PRAGMA journal_mode = DELETE'

/** A database whose table `t` has 300 rows, four to a page. */
export function app(pragmas = '') {
  const file = join(project(), 'app.db')
  const db = new Sqlite(file)
  onTestFinished(() => db.close())
  db.exec(`PRAGMA synchronous = OFF; PRAGMA cache_size = 5; ${pragmas};
    CREATE TABLE t (id INTEGER PRIMARY KEY, v, pad);
    INSERT INTO t SELECT n, 0, printf('%.900c', 'x') FROM ${series('sqlite', 300)}`)
  return { file, db, readerUrl: `sqlite:${file}`, exec: (sql) => db.exec(sql) }
}

export function listing(file) {
  const stamp = ({ size, mtimeMs }) => [size, mtimeMs]
  return readdirSync(dirname(file)).map((name) => [name, stamp(statSync(join(dirname(file), name)))])
}

export function told({ changes, overflow, structure, counters, gaps, tables }) {
  const defined = structure.map((change) => JSON.stringify(change)).sort()
  return { changes: inOrder(changes), overflow, defined, counters, gaps, tables }
}

/** Its `after` runs SQL, and fails unless the mirror says what the scan does, by the method named. */
export async function besideScan(place) {
  const [{ watch }, scan] = [await watchOn(place, { method: 'log' }), await watchOn(place)]
  const after = async (sql, name = 'mirror') => {
    if (sql) place.exec(sql)
    const period = await watch.next()
    expect(told(period), sql).toEqual(told(await scan.watch.next()))
    expect(period.method.name, sql).toBe(name)
    return period
  }
  return { watch, after }
}
