import { connectApp, engines } from '../check/engines.js'

export const SHOPS = 40
export const CLERKS = 16
export const FAULTS = ['duplicate', 'missing', 'wrong value', 'no step', 'stray row']

/** The shop anew, with 1,000 old orders. */
export function schema(engine) {
  const id = { postgres: 'SERIAL', sqlite: 'INTEGER' }[engine] ?? 'INT AUTO_INCREMENT'
  const { series } = engines[engine]
  return [
    engine === 'sqlite' && 'PRAGMA journal_mode = WAL',
    ...['audit', 'orders', 'shops', 'heartbeat'].map((table) => `DROP TABLE IF EXISTS ${table}`),
    'CREATE TABLE shops (id INT PRIMARY KEY, code VARCHAR(20) NOT NULL UNIQUE, orders INT NOT NULL)',
    `CREATE TABLE orders (id ${id} PRIMARY KEY, ref VARCHAR(40) NOT NULL, shop_id INT NOT NULL, clerk INT NOT NULL, cents INT NOT NULL)`,
    `CREATE TABLE audit (id ${id} PRIMARY KEY, order_id INT NOT NULL, clerk INT NOT NULL)`,
    'CREATE TABLE heartbeat (id INT PRIMARY KEY, beats INT NOT NULL)',
    'CREATE INDEX orders_ref ON orders (ref)',
    'INSERT INTO heartbeat VALUES (1, 0)',
    `INSERT INTO shops SELECT n, concat('S', n), 0 FROM ${series(1, SHOPS)}`,
    `INSERT INTO orders (ref, shop_id, clerk, cents) SELECT concat('old-', n), 1, 1, n FROM ${series(1, 1000)}`,
  ]
}

export const BEAT = 'UPDATE heartbeat SET beats = beats + 1'

/** One order as one transaction. The values come from the benchmark alone. */
export function orderSql({ ref, shop, clerk, cents, fault }) {
  const once = [
    fault !== 'no step' && `UPDATE shops SET orders = orders + 1 WHERE code = '${shop}'`,
    `INSERT INTO orders (ref, shop_id, clerk, cents) VALUES ('${ref}', ${shop.slice(1)}, ${clerk}, ${cents + Number(fault === 'wrong value')})`,
    `INSERT INTO audit (order_id, clerk) VALUES ((SELECT max(id) FROM orders WHERE ref = '${ref}'), ${clerk})`,
  ]
  const statements = { missing: [], duplicate: [...once, ...once] }[fault] ?? once
  const stray =
    fault === 'stray row' && `UPDATE orders SET cents = cents + 1 WHERE id = ${1 + (cents % 1000)}`
  return ['BEGIN', ...statements, stray, 'COMMIT'].filter(Boolean).join(';')
}

export function contract(url, declaresOthers) {
  const others = `
  others:
    authors: [audit.clerk]
    background: [{table: heartbeat, change: changed, columns: [beats]}]`
  return `verifier: {kind: database, url: "${url}"}
effects:
  - kind: record_written
    name: order
    table: orders
    count_new_only: true
    match: {ref: {param: ref}, clerk: {is: actor}, shop_id: {lookup: shops.id, where: {code: {param: shop}}}}
    columns: {cents: {param: cents}}
frame:
  related:
    - {table: audit, change: added, link: {order_id: {same_as: order.id}}, columns: {clerk: {is: actor}}}
    - {table: shops, change: changed, link: {id: {same_as: order.shop_id}}, columns: {orders: {step: 1}}}${declaresOthers ? others : ''}
`
}

export const ROUTES = `actor: {header: X-Clerk}
routes: [{name: order, write: 'POST /orders/(?<ref>[^/]+)', contract: order.yaml}]
`

/** Runs SQL on whichever of its connections is free. */
export async function openPool(url, size) {
  const isFile = url.startsWith('sqlite:')
  const free = await Promise.all(Array.from({ length: isFile ? 1 : size }, () => connectApp(url)))
  if (isFile) await free[0].exec('PRAGMA busy_timeout = 5000; PRAGMA synchronous = NORMAL')
  const waiting = []
  return async (sql) => {
    const one = free.pop() ?? (await new Promise((resolve) => waiting.push(resolve)))
    try {
      await one.exec(sql)
    } finally {
      if (waiting.length > 0) waiting.shift()(one)
      else free.push(one)
    }
  }
}
