import { onTestFinished } from 'vitest'
import { openDatabase } from '../../../src/sources/open-database.js'
import { watchByScan } from '../../../src/sources/scan/scan-watch.js'
import { database, engines } from '../../support/databases.js'

/** Every engine with every method that it offers. A new method joins the whole suite here. */
const methods = { sqlite: ['scan', 'auto'], postgres: ['scan', 'auto', 'log'], mysql: ['scan', 'log'] }
export const sources = engines.flatMap((engine) => methods[engine].map((method) => ({ engine, method })))

export const types = {
  sqlite: { bytes: 'blob', float: 'real', stamp: 'datetime', serial: 'INTEGER PRIMARY KEY AUTOINCREMENT' },
  postgres: { bytes: 'bytea', float: 'real', stamp: 'timestamp(6)', serial: 'serial PRIMARY KEY' },
  mysql: { bytes: 'blob', float: 'float', stamp: 'datetime(6)', serial: 'int AUTO_INCREMENT PRIMARY KEY' },
}

export const num = (number) => ({ num: String(number) })

/** A table expression whose column `n` counts from 1. */
export function series(engine, count) {
  return {
    sqlite: `(WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < ${count}) SELECT n FROM s)`,
    postgres: `generate_series(1, ${count}) AS s(n)`,
    mysql: `(SELECT seq AS n FROM seq_1_to_${count}) AS s`,
  }[engine]
}

/** What the reader needs for a method, beyond SELECT. */
const grants = {
  'postgres log': ({ reader }) => `ALTER ROLE ${reader} REPLICATION`,
  'mysql log': ({ reader }) => `GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO ${reader}`,
}

/** The app's database as its reader sees it, with the rights that the method needs. Closed after the test. */
export async function sourceOf(app, method) {
  const grant = grants[`${app.engine} ${method}`]
  if (grant) await app.exec(grant(app))
  const source = await openDatabase({ url: app.readerUrl }, { method })
  onTestFinished(() => source.close())
  return source
}

/** The scan that reads every row one by one: with no packs, and with no comparing by SQLite. */
export async function plainScanOf(app, options) {
  const source = await sourceOf(app, 'scan')
  const snapshot = async () => ({ ...(await source.snapshot()), packer: undefined, watch: undefined })
  const watch = await watchByScan({ ...source, snapshot }, options)
  onTestFinished(() => watch.close())
  return watch
}

export async function watchOn(app, { method = 'scan', ...options } = {}) {
  const source = await sourceOf(app, method)
  const watch = await source.watch(options)
  onTestFinished(() => watch.close())
  const after = async (sql, params) => {
    await app.exec(sql, params)
    return watch.next()
  }
  return { app, source, watch, after }
}

export async function watched({ engine, method }, setupSql, options = {}) {
  return watchOn(await database(engine, setupSql), { method, ...options })
}

/** `table change columns`, in order. */
export function brief({ changes }) {
  const told = ({ table, change, columns }) =>
    `${table} ${change}${change === 'changed' ? ` ${columns}` : ''}`
  return changes.map(told).sort()
}

/** Each transaction as its rows: `+added`, `-removed` or `before>after`. */
export function history({ transactions }) {
  const values = (row) =>
    Object.values(row)
      .map((value) => String(value?.num ?? value))
      .join()
  const told = ({ table, before, after }) =>
    `${table} ${before && after ? `${values(before)}>` : after ? '+' : '-'}${values(after ?? before)}`
  return transactions?.map(({ changes, isMerged }) => [
    ...(isMerged ? ['merged'] : []),
    ...changes.map(told).sort(),
  ])
}
