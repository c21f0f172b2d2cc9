// Clerk 1's write is watched. Clerk 8 works beside it, and is known only by the audit rows.
import { expect, test } from 'vitest'
import { Shop } from './history.js'

const [C, R, I] = ['CONFIRMED', 'REFUTED', 'INDETERMINATE']

/** The verdict on one write, where each step of `history` is a transaction. */
function verdictOf(kind, params, history) {
  const shop = new Shop({ declaresOthers: true })
  shop.begin(kind, params, 1)
  for (const work of history) shop.commit(() => [work].flat().map((one) => one(shop)))
  return shop.verdicts()[0]
}

const step = (shop) => shop.step(1)
const audit = (clerk) => (shop) => shop.audit(1, clerk)
const price =
  (cents, id = 1) =>
  (shop) =>
    shop.update('orders', id, { cents })

test.each([
  ['a step and its audit row', C, [step, audit(1)]],
  ['lost update: two audit rows, and one step', I, [step, audit(8), audit(1)]],
  ['two clerks with a step each', I, [step, audit(1), step, audit(8)]],
  ['two steps by one clerk', R, [step, audit(1), step]],
  ["a whole write, beside a colleague's audit row", C, [[step, audit(1)], (shop) => shop.audit(3, 8)]],
])('under autocommit, %s is %s', (_, verdict, history) => {
  expect(verdictOf('count', { shop: 1 }, history)).toBe(verdict)
})

test.each([
  [1, C],
  [8, I],
])('a step under the name of clerk %i is %s, though no rule tests the name', (clerk, verdict) => {
  expect(verdictOf('unaudited', { shop: 1 }, [[step, audit(clerk)]])).toBe(verdict)
})

test('an edit that a colleague made first is undecided', () => {
  expect(verdictOf('reprice', { id: 1, cents: 120 }, [[price(120), audit(8)]])).toBe(I)
})

test("a new record under another's name is refuted", () => {
  const order = { ref: 'a', shop: 1, cents: 5 }
  expect(verdictOf('order', order, [(shop) => shop.place(order, 8)])).toBe(R)
})

test.each([
  ['before its commit', I, (sale) => [[price(9), audit(8)], sale(1)]],
  ['before it read the price', C, (sale) => [[price(9), audit(8)], sale(9)]],
  ['of another row', R, (sale) => [[price(9, 2), audit(8)], sale(9)]],
  ['after its commit', R, (sale) => [sale(9), [price(9), audit(8)]]],
])('a sale, and an edit of the price %s, is %s', (_, verdict, history) => {
  const sale = (cents) => (shop) => shop.order({ ref: 'a', shop: 1, cents }, 1)
  expect(verdictOf('reorder', { ref: 'a' }, history(sale))).toBe(verdict)
})

test.each([
  [1, I],
  [2, R],
])('a copied price is stale, after an edit of the price of order %i: %s', (id, verdict) => {
  const sale = [
    (shop) => shop.update('orders', 1, { state: 'sold' }),
    (shop) => shop.order({ ref: 'a', shop: 1, cents: 5 }, 1),
  ]
  expect(verdictOf('resell', { ref: 'a' }, [[price(9, id), audit(8)], sale])).toBe(verdict)
})

test.each([
  ['by itself', C, (shop, job) => shop.remove('jobs', job)],
  ["with a colleague's", I, (shop, job, other) => [job, other].map((id) => shop.remove('jobs', id))],
  ['by nobody', R, () => {}],
])("a write's job that is taken %s leaves it %s", (_, verdict, work) => {
  const order = { ref: 'a', shop: 1, cents: 5 }
  const jobs = []
  const queue = (shop) => jobs.unshift(shop.insert('jobs', { order_id: 1 }))
  const history = [[queue, audit(8)], [(shop) => shop.place(order, 1), queue], (shop) => work(shop, ...jobs)]
  expect(verdictOf('queued', order, history)).toBe(verdict)
})
