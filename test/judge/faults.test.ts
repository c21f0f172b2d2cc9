import { expect, test } from 'vitest'
import { parseContract, verify } from '../../src/index.js'
import { liveSnapshot } from '../../src/prove/faults/live-snapshot.js'
import { FAULT_CLASSES, runFaults } from '../../src/prove/faults/run-faults.js'
import { toParams, toRow } from '../../src/model/json.js'
import { emptyPeriod, readId } from '../../src/model/observation.js'
import { database } from '../support/databases.js'
import { readBy } from './clinic.js'

const SHOP = `
  CREATE TABLE shops (id INTEGER PRIMARY KEY, code TEXT, orders INT);
  CREATE TABLE orders (id INTEGER PRIMARY KEY AUTOINCREMENT, shop_id INT, ref TEXT, hash TEXT);
  CREATE TABLE events (id INTEGER PRIMARY KEY AUTOINCREMENT, order_id INT, shop_id INT);
  CREATE TABLE users (id INTEGER PRIMARY KEY, seen INT);
  CREATE TABLE other (id INTEGER PRIMARY KEY, text TEXT);
  INSERT INTO shops VALUES (1, 'north', 1), (2, 'south', 0);
  INSERT INTO orders VALUES (1, 1, 'OLD', 'h'), (2, 1, 'OLDER', 'h');
  INSERT INTO users VALUES (5, 0);`
const CREATE = `
  INSERT INTO orders VALUES (NULL, 1, 'A-77', 'x9'); INSERT INTO events VALUES (NULL, 3, 1);
  UPDATE shops SET orders = 2 WHERE id = 1; UPDATE users SET seen = 1`
const ORDER = `
  - kind: record_written
    name: order
    table: orders
    count_new_only: true
    match: {ref: {param: ref}, shop_id: {lookup: shops.id, where: {code: {param: shop}}}}
    columns: {hash: {is: any}}`
const RELATED = `
    - {table: events, change: added, link: {order_id: {same_as: order.id}}, columns: {shop_id: {same_as: order.shop_id}}}
    - {table: shops, change: changed, link: {id: {same_as: order.shop_id}}, columns: {orders: {step: 1}}}
    - {table: users, change: changed, link: {id: {is: actor}}, columns: {seen: {step: 1}}}`

/** A real run on SQLite, and what the faults make of its observation alone. */
async function faultsOf(effect, sql, given, related = ' []') {
  const db = await database('sqlite', SHOP)
  const text = `verifier: {kind: database, url: "${db.url}", timeout_s: 0.05}\neffects:${effect}\nframe:\n  database: {settle_s: 0.01}\n  related:${related}`
  const contract = parseContract(text, { file: 'verify.yaml', env: {} })
  const params = readBy(contract, given)
  let observation
  await verify(contract, { params, actor: '5', onObservation: (seen) => (observation = seen) }, () =>
    db.exec(sql),
  )
  const untouched = JSON.stringify(observation)
  const report = runFaults({ write: { contract, params: toParams(params), actor: '5' }, observation })
  expect(JSON.stringify(observation)).toBe(untouched)
  return report
}

const uncaught = (results) =>
  results.filter(({ result }) => result !== 'caught').map(({ detail, result }) => `${result}: ${detail}`)

test("a live run's own reads are enough to catch every class, and the sweep names what is loose", async () => {
  const report = await faultsOf(ORDER, CREATE, { ref: 'A-77', shop: 'north' }, RELATED)
  expect([...new Set(report.faults.map(({ fault }) => fault))]).toEqual(['ok', ...FAULT_CLASSES])
  expect(uncaught(report.faults)).toEqual(['clean pass: the save as it was made'])
  expect(uncaught(report.sweep).sort()).toEqual([
    'unchecked: orders.hash (order) takes another value',
    'unchecked: the changed row of users does not move',
    'untestable: the run asks for another shop',
  ])
  expect(JSON.stringify(report)).not.toMatch(/A-77|north|OLD/)
})

test('a dropped row is caught by its rule, and not by the id that it would have used', async () => {
  const related = RELATED.replace('change: added,', 'change: added, count: {max: 1},')
  const { sweep } = await faultsOf(ORDER, CREATE, { ref: 'A-77', shop: 'north' }, related)
  expect(uncaught(sweep)).toContain('unchecked: the added row of events does not move')
})

test.each([
  ['record_updated, columns: {ref: {param: ref}}', "UPDATE orders SET ref = 'NEW' WHERE id = 1"],
  ['record_deleted', 'DELETE FROM orders WHERE id = 1'],
])('every class applies to a %s', async (kind, sql) => {
  const { faults } = await faultsOf(` [{table: orders, match: {id: {param: id}}, kind: ${kind}}]`, sql, {
    id: 1,
    ref: 'NEW',
  })
  expect(uncaught(faults)).toEqual(['clean pass: the save as it was made'])
})

test('a link that fits a neighbour as well is a miss, since nothing declares it loose', async () => {
  const effect =
    ' [{kind: record_updated, name: shop, table: shops, match: {code: {param: shop}}, columns: {orders: {step: 1}}}]'
  const related = `
    - {table: orders, name: all, change: none, link: {shop_id: {same_as: shop.id}}, count: all}
    - {table: orders, change: changed, link: {shop_id: {same_as: shop.id}}, columns: {hash: z}}`
  const sql = "UPDATE shops SET orders = 2 WHERE id = 1; UPDATE orders SET hash = 'z' WHERE id = 2"
  const { sweep } = await faultsOf(effect, sql, { shop: 'north' }, related)
  expect(uncaught(sweep)).toContain('MISSED: a neighbour moves in place of the changed row of orders')
})

test('nothing is caught by a check that stops the correct write too', async () => {
  const { faults, sweep } = await faultsOf(ORDER, CREATE, { ref: 'A-77', shop: 'north' })
  expect(faults.map(({ result }) => result)).toEqual(['false stop', ...FAULT_CLASSES.map(() => 'untestable')])
  expect(sweep).toEqual([])
})

test('a check that old records satisfy does not pass a save that stores nothing', () => {
  const text =
    'verifier: {kind: rest, base_url: "http://127.0.0.1:9"}\neffects: [{kind: record_written, match: {ref: {param: ref}}}]'
  const contract = parseContract(text, { file: 'verify.yaml', env: {} })
  const list = { rows: [toRow({ id: 1, ref: 'A' })] }
  const observation = {
    periods: [emptyPeriod(0, 1)],
    reads: {},
    surfaces: [{ '': { before: list, after: list } }],
  }
  const { faults } = runFaults({ write: { contract, params: { ref: 'A' } }, observation, completeRead: true })
  expect(faults[0]).toMatchObject({
    result: 'false stop',
    reasons: [expect.stringContaining('nothing shows that the write arrived')],
  })
})

test('a live read follows the altered changes, and one that the run never made is a gap', () => {
  const [old, edited, other] = [
    { id: 1, v: 'a' },
    { id: 1, v: 'b' },
    { id: 2, v: 'c' },
  ].map(toRow)
  const read = { table: 't', where: { id: ['1', '2'] } }
  const change = {
    table: 't',
    change: 'changed',
    key: { id: old.id },
    columns: ['v'],
    before: old,
    after: edited,
  }
  const period = {
    ...emptyPeriod(0, 1),
    tables: [{ name: 't', key: ['id'], columns: [], foreignKeys: [] }],
    changes: [change],
  }
  const snapshot = liveSnapshot({
    periods: [period],
    reads: { [readId(read)]: { rows: [edited, other] } },
    surfaces: [],
  })

  expect(
    snapshot.answer({ table: 't', where: { id: ['1'] } }, [
      { ...change, change: 'removed', before: other, after: undefined },
    ]),
  ).toEqual({ rows: [old] })
  expect(snapshot.answer({ table: 't', where: { id: ['3'] } }, [])).toHaveProperty('gap')
})
