import { expect, test } from 'vitest'
import { contract, judgeSteps, table } from '../support/timeline.js'

const tables = [
  table('line', { id: 'integer', sku: 'text', quantity: 'integer' }),
  table('move', { id: 'integer', sku: 'text', before: 'integer' }),
  table('stock', { id: 'integer', sku: 'text', left: 'integer' }),
]
const seed = { stock: ['nut', 'bolt'].map((sku, id) => ({ id, sku, left: 10 })) }
const ORDERING = `
effects:
  - kind: record_written
    name: lines
    table: line
    count_new_only: true
    count: {each: {param: skus}, beside: [quantities]}
    match: {sku: {item}, quantity: {item: quantities}}
frame:
  related:
    - {table: stock, change: changed, count: {each: lines}, link: {sku: {item: sku}},
       columns: {left: {step: -1, times: {item: quantity}}}}
`
const ordering = contract(ORDERING)

test.each([
  [[2, 3], [2, 3], [8, 7], 'CONFIRMED'],
  [[2, 3], [3, 2], [7, 8], 'REFUTED'],
  [[2, 3], [2, 3], [7, 8], 'REFUTED'],
  [[2], [2, 3], [8, 7], 'INDETERMINATE'],
])('quantities %j, stored as %j with stock %j left, is %s', (quantities, stored, left, verdict) => {
  const skus = ['nut', 'bolt']
  const [judgment] = judgeSteps(
    tables,
    seed,
    [{ contract: ordering, params: { skus, quantities } }],
    (rows) => {
      rows.line = skus.map((sku, id) => ({ id, sku, quantity: stored[id] }))
      for (const row of rows.stock) row.left = left[row.id]
    },
  )
  expect(judgment.verdict).toBe(verdict)
})

function twoLines(quantities, left, text = ORDERING, moves = []) {
  const params = { skus: ['nut', 'bolt', 'nut'], quantities }
  const [judgment] = judgeSteps(tables, seed, [{ contract: contract(text), params }], (rows) => {
    rows.line = quantities.map((quantity, id) => ({ id, sku: params.skus[id], quantity }))
    rows.move = moves.map((before, id) => ({ id, sku: params.skus[id], before }))
    for (const row of rows.stock) row.left = left[row.id]
  })
  return judgment
}

test.each([
  [[2, 1, 3], [5, 9], 'CONFIRMED'],
  [[2, 1, 2], [6, 9], 'CONFIRMED'],
  [[2, 1, 3], [7, 9], 'REFUTED'],
  [[2, 1, 3], [8, 9], 'REFUTED'],
  [[2, 1, 2], [8, 9], 'REFUTED'],
  [[2, 1, 3], [5, 10], 'REFUTED'],
])('two lines for one article, among %j, that leave %j are %s', (quantities, left, verdict) => {
  expect(twoLines(quantities, left).verdict).toBe(verdict)
})

test('their sum may not take the stock below its minimum', () => {
  const floored = ORDERING.replace('step: -1,', 'step: -1, min: 0,')
  expect(twoLines([6, 1, 6], [-2, 9], floored).verdict).toBe('INDETERMINATE')
})

test.each([8, 9])(
  'a fixed step may be owed for each line or for the order, so %i left is undecided',
  (left) => {
    expect(twoLines([2, 1, 3], [left, 9], ORDERING.replace(', times: {item: quantity}', ''))).toMatchObject({
      verdict: 'INDETERMINATE',
      reasons: [expect.stringContaining("several of the write's rows lead to the same row of stock")],
    })
  },
)

test.each([8, 10])('a ledger that gives the second line the stock %i is undecided', (second) => {
  const ledger = `${ORDERING}    - {table: move, change: added, count: {each: lines}, link: {sku: {item: sku}},
       columns: {before: {lookup: stock.left, where: {sku: {item: sku}}}}}`
  expect(twoLines([2, 1, 3], [5, 9], ledger, [10, 10, second])).toMatchObject({
    verdict: 'INDETERMINATE',
    reasons: expect.arrayContaining([expect.stringContaining('between their steps')]),
  })
})

test('so is a value that either line may have set', () => {
  const counting = ORDERING.replace('{step: -1, times: {item: quantity}}', '{item: quantity}')
  expect(twoLines([2, 1, 3], [3, 1], counting).verdict).toBe('INDETERMINATE')
})

test('one new row does not meet two effects', () => {
  const effect = '{kind: record_written, table: line, count_new_only: true, match: {sku: nut}}'
  const writes = [{ contract: contract(`effects: [${effect}, ${effect}]`) }]
  const [judgment] = judgeSteps(tables, seed, writes, (rows) => void rows.line.push({ id: 1, sku: 'nut' }))
  expect(judgment.verdict).toBe('INDETERMINATE')
})
