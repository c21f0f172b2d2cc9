import { expect, test } from 'vitest'
import { contract, judgeSteps, table } from '../support/timeline.js'

const tables = [
  table('line', { id: 'integer', sku: 'text', quantity: 'integer' }),
  table('stock', { id: 'integer', sku: 'text', left: 'integer' }),
]
const seed = { stock: ['nut', 'bolt'].map((sku, id) => ({ id, sku, left: 10 })) }
const ordering = contract(`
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
`)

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

test('two lines for one article leave its stock indeterminate, and do not refute', () => {
  const params = { skus: ['nut', 'nut'], quantities: [2, 3] }
  const [judgment] = judgeSteps(tables, seed, [{ contract: ordering, params }], (rows) => {
    rows.line = params.quantities.map((quantity, id) => ({ id, sku: 'nut', quantity }))
    rows.stock[0].left = 5
  })
  expect(judgment).toMatchObject({
    verdict: 'INDETERMINATE',
    reasons: [expect.stringContaining("several of the write's rows step the same row of stock")],
  })
})

test('one new row does not meet two effects', () => {
  const effect = '{kind: record_written, table: line, count_new_only: true, match: {sku: nut}}'
  const writes = [{ contract: contract(`effects: [${effect}, ${effect}]`) }]
  const [judgment] = judgeSteps(tables, seed, writes, (rows) => void rows.line.push({ id: 1, sku: 'nut' }))
  expect(judgment.verdict).toBe('INDETERMINATE')
})
