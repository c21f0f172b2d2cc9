import { expect, test } from 'vitest'
import { parse, refusal, saying, withRules } from './support.js'

const LINK = 'link: {order_id: {same_as: order.id}}'

test('a precondition may ask for a number of rows for each row of a rule, or select among those rows', () => {
  const { related } = parse(
    withRules(
      `table: notes, change: none, ${LINK}, count: {each: order, max: 2}`,
      'name: own, table: orders, change: none, among: order, link: {}, count: all, columns: {net: {at_least: 0}}',
    ),
  )
  expect(related).toMatchObject([
    { count: { kind: 'each_row', rule: 'order', range: { min: 0, max: 2 } } },
    { among: 'order', actorOnly: false },
  ])
})

test.each([
  [`table: notes, change: added, ${LINK}, count: {each: order, exactly: 2}`, 'exactly one form'],
  ['table: notes, change: none, among: order, link: {}', 'cannot select among'],
  ['name: own, table: orders, change: changed, among: order, link: {}', 'cannot select among'],
  [`table: notes, change: none, ${LINK}, columns: {size: {count_of: order, per: ref}}`, 'no row to share'],
])('{%s} is refused', (rule, words) => {
  expect(refusal(withRules(rule))).toMatchObject({ text: saying(words) })
})
