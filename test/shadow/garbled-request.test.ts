import { expect, test } from 'vitest'
import { ORDER_ROUTE, shadowed } from './shop.js'

const PATH = '/shops/north/orders'
const WITH_DEFAULT = [{ ...ORDER_ROUTE, params: { ref: { body: 'ref', default: 'A' } } }]

/** The app stores the order A, whatever it is sent. */
async function itemFor(routes, body, query = '') {
  const shop = await shadowed({ config: { routes } })
  shop.app.handle = async () => {
    await shop.db.exec("INSERT INTO orders VALUES ('A', 'north', '7')")
    await shop.db.exec("UPDATE shops SET orders = orders + 1 WHERE name = 'north'")
  }
  await (await fetch(shop.shadow.url + PATH + query, { method: 'POST', body })).arrayBuffer()
  const [item] = await shop.items()
  return item
}

test('a default stands for a field that was not sent', async () => {
  expect(await itemFor(WITH_DEFAULT, '{}')).toMatchObject({ final: 'CONFIRMED' })
})

test.each([
  ['a key with two values', '{"ref": "B", "ref": "C"}', ''],
  ['a field outside its charset', '{}', '?ref=%FF'],
])('a default does not stand for what cannot be read: %s', async (_, body, query) => {
  expect(await itemFor(WITH_DEFAULT, body, query)).toMatchObject({
    final: 'UNCERTAIN',
    reasons: ['part of the request cannot be read, and the rest lacks the param ref'],
  })
})

test.each([
  [[{ write: 'POST /.*', when: { ref: { present: false } }, ignore: true }, ORDER_ROUTE]],
  [
    [
      { ...ORDER_ROUTE, when: { ref: 'B' } },
      { write: 'POST /.*', ignore: true },
    ],
  ],
])('no route is chosen by a field that may only seem absent: %j', async (routes) => {
  expect(await itemFor(routes, '{"ref": "B", "ref": "C"}')).toMatchObject({
    final: 'UNCERTAIN',
    reasons: [expect.stringContaining('its route cannot be told')],
  })
})

test('a body that nests past the limit is uncertain, and the reason names the limit', async () => {
  expect(await itemFor(WITH_DEFAULT, '['.repeat(5000) + ']'.repeat(5000))).toMatchObject({
    final: 'UNCERTAIN',
    reasons: [expect.stringMatching(/\d+ levels/)],
  })
})

const READS = [
  { write: 'POST /.*', when: { 'query.operation': 'query' }, ignore: 'reads' },
  { write: 'POST /.*', when: { 'payload.type': 'search' }, ignore: 'reads' },
  ORDER_ROUTE,
]
const BOTH = 'query Look { orders } mutation Wipe { wipe }'

test.each([
  ['a field of its own', { query: 'mutation { wipe }', 'query.operation': 'query' }, ''],
  ['a field beside JSON in a field', { payload: '{"type": "wipe"}', 'payload.type': 'search' }, ''],
  ['a document in the address', { query: '{ orders }' }, '?query=mutation%7Bwipe%7D'],
  ['a document in the address of a batch', [{ query: '{ orders }' }], '?query=mutation%7Bwipe%7D'],
  ['a name in the address', { query: BOTH, operationName: 'Look' }, '?operationName=Wipe'],
])('a write does not pass for a read by %s', async (_, body, query) => {
  expect(await itemFor(READS, JSON.stringify(body), query)).toMatchObject({
    final: 'UNCERTAIN',
    reasons: [expect.stringContaining('its route cannot be told')],
  })
})

test("a read that repeats its operation's name in the address gets no verdict", async () => {
  const body = JSON.stringify({ query: BOTH, operationName: 'Look' })
  expect(await itemFor(READS, body, '?operationName=Look')).toBeUndefined()
})
