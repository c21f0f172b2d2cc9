import { expect, test } from 'vitest'
import { contract } from '../../support/timeline.js'
import { Shop } from './history.js'

/** After a reprice, a worker may refresh the shop's row. */
const WITH_WORKER = contract(`
effects:
  - {kind: record_updated, name: order, table: orders, match: {id: {param: id}}, columns: {cents: {param: cents}}}
frame:
  related:
    - {table: shops, change: changed, link: {id: {same_as: order.shop_id}}, count: {max: 1}, columns: {orders: {is: any}}}`)

test("a row that a refuted write is only allowed is not owed to it, and so is no neighbour's doubt", () => {
  const shop = new Shop()
  const spoiled = shop.begin('reprice', { id: 1, cents: 500 }, 1)
  spoiled.write = { ...spoiled.write, contract: WITH_WORKER }
  shop.begin('reprice', { id: 2, cents: 600 }, 2)
  shop.commit(() => [shop.update('orders', 1, { cents: 500 }), shop.beat()])
  shop.commit(() => [shop.update('orders', 2, { cents: 600 }), shop.audit(2, 2)])
  shop.commit(() => shop.step(1))
  expect(shop.verdicts()).toEqual(['REFUTED', 'CONFIRMED'])
})

test("a stamp in a transaction of its own is not put in doubt by a colleague's order", () => {
  const shop = new Shop()
  const own = shop.begin('order', { ref: 'a' }, 1)
  const stamping = contract(`
effects: [{kind: record_written, name: order, table: orders, count_new_only: true, match: {ref: {param: ref}}, columns: {shop_id: 1, cents: 5, state: open, clerk: {is: actor}}}]
frame:
  related: [{table: shops, change: changed, link: {id: {same_as: order.shop_id}}, columns: {orders: {is: actor}}}]
  others: {authors: [orders.clerk]}`)
  own.write = { ...own.write, contract: stamping }
  shop.commit(() => shop.order({ ref: 'a', shop: 1, cents: 5 }, 1))
  shop.commit(() => shop.order({ ref: 'x', shop: 2, cents: 9 }, 8))
  shop.commit(() => shop.update('shops', 1, { orders: 1 }))
  expect(shop.verdicts()).toEqual(['CONFIRMED'])
})
