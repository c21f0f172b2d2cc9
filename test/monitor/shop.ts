import { parseContract } from '../../src/index.js'
import { database } from '../support/databases.js'

export const SHOP = `
  CREATE TABLE orders (id INTEGER PRIMARY KEY, ref VARCHAR(40), clerk INTEGER);
  CREATE TABLE history (id INTEGER PRIMARY KEY, order_id INTEGER);
  CREATE TABLE staff (id INTEGER PRIMARY KEY, title VARCHAR(40), visits INTEGER);
  CREATE TABLE log (id INTEGER PRIMARY KEY);
  INSERT INTO staff VALUES (7, 'clerk', 0), (8, 'owner', 0);`

export const params = { ref: 'ref-zebra' }
export const ORDER = "INSERT INTO orders VALUES (1, 'ref-zebra', 7)"
export const HISTORY = 'INSERT INTO history VALUES (1, 1)'
export const DAMAGE = "UPDATE staff SET title = 'title-walrus' WHERE id = 8"
export const OWES_HISTORY = {
  related: [
    { table: 'history', change: 'added', link: { order_id: { same_as: 'order.id' } }, columns: { id: '1' } },
  ],
}

/** A contract for one new order. Each part of `changes` is laid over the part of that name. */
export function orderContract(url, changes = {}) {
  const effect = {
    kind: 'record_written',
    name: 'order',
    table: 'orders',
    count_new_only: true,
    timeout_s: 0,
    match: { ref: { param: 'ref' } },
    columns: { id: { is: 'any' }, clerk: { is: 'actor' } },
    ...changes.effect,
  }
  const frame = { database: { settle_s: 0.01, ...changes.database }, ...changes.frame }
  const verifier = { kind: 'database', url, poll_interval_s: changes.pollS ?? 0.01 }
  return JSON.stringify({ verifier, effects: [effect], frame, ...changes.top }, null, 1)
}

export const parse = (text) => parseContract(text, { file: 'verify.yaml', env: process.env })

export async function shop(changes = {}, engine = 'sqlite') {
  const db = await database(engine, SHOP)
  const text = orderContract(db.readerUrl, changes)
  return { db, text, contract: parse(text) }
}
