import { expect, test } from 'vitest'
import { contract } from '../../support/timeline.js'
import { Shop } from './history.js'

/** A reprice adds an order that quotes its note, and no recorded note was longer than 12 characters. */
const QUOTING = contract(`
effects:
  - {kind: record_updated, name: order, table: orders, match: {id: {param: id}}, columns: {cents: {param: cents}}}
frame:
  related:
    - {name: quote, table: orders, change: added, link: {shop_id: {same_as: order.shop_id}},
       columns: {ref: {param: note}, clerk: {is: actor}, cents: 0, state: open}}
unproved: {longer: {orders.ref: 12}}`)

function verdictsOf(notes, quotes) {
  const shop = new Shop()
  for (const [at, note] of notes.entries()) {
    const window = shop.begin('reprice', { id: at + 1, cents: 500, note }, 1)
    window.write = { ...window.write, contract: QUOTING }
    shop.commit(() => shop.update('orders', at + 1, { cents: 500 }))
  }
  for (const ref of quotes) shop.commit(() => shop.order({ ref, shop: 1, cents: 0 }, 1))
  return shop.verdicts()
}

const NOTES = ['Repriced for the autumn fair', 'Repriced for the spring fair']

test("a neighbour's text that starts alike is not taken for a cut copy of the write's own", () => {
  expect(verdictsOf(NOTES, NOTES.toReversed())).toEqual(['CONFIRMED', 'CONFIRMED'])
})

test('a copy that is cut is still not refuted', () => {
  expect(verdictsOf([NOTES[0]], [NOTES[0].slice(0, 20)])).toEqual(['INDETERMINATE'])
  expect(verdictsOf(NOTES, [NOTES[1], NOTES[0].slice(0, 20)])).toEqual([
    'INDETERMINATE',
    expect.not.stringMatching('REFUTED'),
  ])
})
