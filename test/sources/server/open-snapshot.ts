import { onTestFinished } from 'vitest'
import { engine as mysql } from '../../../src/sources/mysql/engine.js'
import { engine as postgres } from '../../../src/sources/postgres/engine.js'

export const drivers = { postgres, mysql }

/** An open snapshot, as the account that may only SELECT, with look-ups by table name. */
export async function openSnapshot(db, { url = db.readerUrl, ...options } = {}) {
  const snapshot = await drivers[db.engine].snapshot(url, options)
  onTestFinished(snapshot.close)
  const table = (name) => snapshot.tables.find((candidate) => candidate.name === name)
  const read = async (name) => {
    const rows = []
    for await (const batch of snapshot.rows(table(name))) rows.push(...batch)
    return rows
  }
  const columns = (name, part) =>
    Object.fromEntries(table(name).columns.map((column) => [column.name, column[part]]))
  return { ...snapshot, names: snapshot.tables.map(({ name }) => name), table, read, columns }
}

/** The objects whose definitions differ after `sql`, as "object name". */
export async function redefinedBy(db, sql, options = {}) {
  const definitions = async () => {
    const snapshot = await openSnapshot(db, options)
    await snapshot.close()
    return new Map(snapshot.definitions.map(({ object, name, text }) => [`${object} ${name}`, text]))
  }
  const before = await definitions()
  await db.exec(sql)
  const after = await definitions()
  return [...new Set([...before.keys(), ...after.keys()])].filter((key) => before.get(key) !== after.get(key))
}

export const num = (value) => ({ num: String(value) })
export const literals = (row) =>
  Object.fromEntries(Object.entries(row).map(([name, value]) => [name, { kind: 'value', value }]))
