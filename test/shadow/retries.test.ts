// Requests that ask for the same as an earlier one, and are not joined to it.
import { request } from 'node:http'
import { expect, test, vi } from 'vitest'
import { gate, ORDER_ROUTE, shadowed } from './shop.js'

vi.setConfig({ testTimeout: 60_000 })
const [C, LOST, DOUBT] = ['CONFIRMED', 'REFUTED record-missing', 'UNCERTAIN may-repeat']
const [TWICE, REFUSED] = ['REFUTED record-conflict', 'UNCERTAIN app-refused']
const until = (check) => vi.waitFor(check, { timeout: 30_000, interval: 10 })
const STAYS_OPEN = { quiet_s: 1.5 }

const stores = (save) => save()
const skips = () => 200
const refuses = () => 503
const storesAndFails = (save) => save().then(() => 504)
const keyed = (key) => ({ headers: { 'idempotency-key': key } })

/** Each step is `[what the app does, the request]`. Unless they are to stay open, each waits for its verdict. */
async function outcomes(steps, { config, ...setup } = {}) {
  const shop = await shadowed({ rules: 'not_stored: [id, idempotency_key]', config, ...setup })
  for (const [at, [handle, { headers, ...body } = {}]] of steps.entries()) {
    shop.app.handle = handle
    await shop.send('/shops/north/orders', { ref: 'A', ...body }, headers)
    if (!config?.quiet_s) await until(() => expect(shop.checked).toHaveLength(at + 1))
  }
  return (await shop.items()).map(({ final, reason_codes: [code] }) => (code ? `${final} ${code}` : final))
}

test.each([
  ['stores nothing', [stores, skips], [C, DOUBT]],
  ['stores a duplicate', [stores, stores], [C, TWICE]],
  ['stores a duplicate at the third try', [stores, skips, stores], [C, DOUBT, TWICE]],
  ['follows a try that stored nothing', [refuses, stores], [REFUSED, C]],
  ['is lost after a try that stored nothing', [refuses, skips], [REFUSED, LOST]],
])('a replay of a key after its verdict %s', async (_, handles, expected) => {
  expect(await outcomes(handles.map((handle) => [handle, keyed('k')]))).toEqual(expected)
})

test.each([
  [skips, DOUBT],
  [stores, TWICE],
])('a key in the body is remembered across another write', async (handle, expected) => {
  const first = { idempotency_key: 'k' }
  const steps = [
    [stores, first],
    [stores, { ref: 'B' }],
    [handle, first],
  ]
  expect(await outcomes(steps, { config: STAYS_OPEN })).toEqual([C, C, expected])
})

test('a replay that moves another row is refuted for that', async () => {
  let db
  const strays = () => db.exec("INSERT INTO audit VALUES ('stray')").then(skips)
  const steps = [stores, strays].map((handle) => [handle, keyed('k')])
  expect((await outcomes(steps, { before: (shop) => (db = shop.db) }))[1]).toMatch(/^REFUTED/)
})

test('with no key, a second record is undecided until the client has had a good answer', async () => {
  const steps = [[storesAndFails], [stores, { ref: 'B' }], [refuses], [stores], [stores]]
  expect(await outcomes(steps)).toEqual([C, C, DOUBT, DOUBT, C])
})

test.each([502, 504])(
  'so is one after a %i that had stored nothing yet, since it may still',
  async (status) => {
    expect(await outcomes([[() => status], [stores]])).toEqual(['UNCERTAIN not-settled', DOUBT])
  },
)

test('so is an edit that adds a related row again', async () => {
  const edit = `
effects: [{kind: record_updated, name: shop, table: shops, match: {name: {param: shop}}, columns: {orders: {is: any}}}]
frame: {related: [{table: audit, change: added, link: {line: {same_as: shop.name}}}]}
not_stored: [ref]`
  let db
  const setup = {
    config: { routes: [{ ...ORDER_ROUTE, contract: 'edit.yaml' }] },
    files: ({ db }) => ({ 'edit.yaml': `verifier: {kind: database, url: "${db.readerUrl}"}${edit}` }),
    before: (shop) => (db = shop.db),
  }
  const charge =
    "UPDATE shops SET orders = orders + 1 WHERE name = 'north'; INSERT INTO audit VALUES ('north')"
  const steps = [504, 200].map((status) => [() => db.exec(charge).then(() => status)])
  expect(await outcomes(steps, setup)).toEqual([C, DOUBT])
})

test('so is one that comes while the first is open, with another write between them', async () => {
  const steps = [[stores], [stores, { ref: 'B' }], [stores]]
  expect(await outcomes(steps, { config: STAYS_OPEN })).toEqual([C, C, DOUBT])
})

test('so is one after the client gave up waiting', async () => {
  const shop = await shadowed()
  const saved = gate()
  shop.app.handle = (save) => save().then(() => new Promise(saved.open))
  const first = request(`${shop.shadow.url}/shops/north/orders`, { method: 'POST' }).on('error', () => {})
  first.end('{"ref":"A"}')
  await saved.opened
  first.destroy()
  await until(() => expect(shop.checked).toHaveLength(1))
  shop.app.handle = stores
  await shop.order('A')
  expect(await shop.verdicts()).toEqual([C, 'UNCERTAIN'])
})

test.each([
  [storesAndFails, [C, DOUBT]],
  [refuses, [REFUSED, C]],
  [stores, [C, C]],
])('a call that differs only in an id which is not stored may be a retry', async (first, expected) => {
  const steps = [
    [first, { id: 1 }],
    [stores, { id: 2 }],
  ]
  expect(await outcomes(steps, { config: STAYS_OPEN })).toEqual(expected)
})

test.each(['record_updated', 'record_written'])(
  'an edit by %s may be made again, whatever its first answer',
  async (kind) => {
    const edit = `effects: [{kind: ${kind}, table: shops, match: {name: {param: shop}}, columns: {orders: {param: ref}}}]`
    let db
    const setup = {
      config: { routes: [{ ...ORDER_ROUTE, contract: 'edit.yaml' }] },
      files: ({ db }) => ({ 'edit.yaml': `verifier: {kind: database, url: "${db.readerUrl}"}\n${edit}` }),
      before: (shop) => (db = shop.db),
    }
    const sets = (ref, status) => [
      () => db.exec("UPDATE shops SET orders = ? WHERE name = 'north'", [ref]).then(() => status),
      { ref, headers: { 'x-request-id': 'one-trace' } },
    ]
    expect(await outcomes([sets(1, 504), sets(2, 200), sets(1, 200)], setup)).toEqual([C, C, C])
  },
)

test.each(['PayPal-Request-Id', 'Repeatability-Request-ID', 'webhook-id', 'X-GitHub-Delivery', 'nonce'])(
  'equal requests that differ in %s are writes of their own',
  async (name) => {
    const steps = [stores, stores, skips].map((handle, at) => [
      handle,
      name === 'nonce' ? { nonce: `n${at}` } : { headers: { [name]: `k${at}` } },
    ])
    expect(await outcomes(steps, { config: STAYS_OPEN })).toEqual([C, C, LOST])
  },
)

test.each([
  [stores, stores, [C, DOUBT]],
  [stores, skips, [C, DOUBT]],
  [refuses, stores, [REFUSED, C]],
])('a new X-Request-Id may mean a new write or a new try', async (first, second, expected) => {
  const steps = [first, second].map((handle, at) => [handle, { headers: { 'x-request-id': `r${at}` } }])
  expect(await outcomes(steps, { config: STAYS_OPEN })).toEqual(expected)
})

test('beside a key, a new X-Request-Id is a new try', async () => {
  const steps = [stores, skips].map((handle, at) => [
    handle,
    { headers: { 'idempotency-key': 'k', 'x-request-id': `r${at}` } },
  ])
  expect(await outcomes(steps, { config: STAYS_OPEN })).toEqual([C])
})
