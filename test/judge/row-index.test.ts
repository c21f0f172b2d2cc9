import fc from 'fast-check'
import { afterEach, expect, test, vi } from 'vitest'
import { RowIndex } from '../../src/judge/row-index.js'
import { Tables } from '../../src/judge/tables.js'
import { contract, judgeSteps, table } from '../support/timeline.js'

afterEach(() => vi.restoreAllMocks())

const tables = (sku) => [
  table('head', { id: 'integer', ref: 'text' }),
  table('line', { id: 'integer', head_id: 'integer', sku, note: 'text' }),
]
const HEAD = '{kind: record_written, name: head, table: head, count_new_only: true, match: {ref: a}}'
const [EACH, PARENT] = ['count: {each: {param: skus}}', 'head_id: {same_as: head.id}']
const [SKU, NOTE] = ['sku: {item}', 'note: {param: note}']
const asRule = (link, columns) =>
  `effects: [${HEAD}]\nframe: {related: [{table: line, change: added, ${EACH}, link: {${link}}, columns: {${columns}}}]}`
const asEffect = (match, columns) =>
  `effects: [${HEAD}, {kind: record_written, table: line, count_new_only: true, ${EACH}, match: {${match}}, columns: {${columns}}}]`
const forms = [asRule, asEffect].flatMap((form) => [
  form(PARENT, `${SKU}, ${NOTE}`),
  form(`${PARENT}, ${SKU}`, NOTE),
  form(`${NOTE}, ${PARENT}, ${SKU}`, ''),
])
const contracts = forms.map((text) => contract(text))

function judged(check, type, params, lines) {
  return judgeSteps(tables(type), {}, [{ contract: check, params }], (rows) => {
    rows.head = [{ id: 1, ref: 'a' }]
    rows.line = lines.map((line, id) => ({ id, head_id: 1, note: 'n', ...line }))
  })[0]
}

test('a judgment is the same with the index as with a scan of every row', () => {
  const sku = fc.constantFrom(
    'a',
    'A',
    'b',
    '7',
    '07',
    '7.0',
    '70',
    '0',
    '-0',
    'true',
    '1',
    7,
    70,
    0,
    1,
    7.5,
    true,
    null,
  )
  const fault = fc.record(
    { sku, note: fc.constantFrom('n', ' n', 'x'), head_id: fc.constantFrom(1, 2) },
    { requiredKeys: [] },
  )
  const item = fc.tuple(
    sku,
    fc.oneof({ arbitrary: fc.constant([{}]), weight: 3 }, fc.array(fault, { maxLength: 2 })),
  )
  const cases = fc.record({
    check: fc.nat(contracts.length - 1),
    type: fc.constantFrom('text', 'integer', 'uuid', 'float'),
    note: fc.constantFrom('n', 'n', 'n', ' n'),
    items: fc.array(item, { minLength: 2, maxLength: 5 }),
  })
  const samples = fc.sample(cases, { seed: 14, numRuns: 600 })
  const judgeAll = () =>
    samples.map(({ check, type, note, items }) => {
      const lines = items.flatMap(([sku, faults]) => faults.map((fault) => ({ sku, ...fault })))
      return judged(contracts[check], type, { skus: items.map(([sku]) => sku), note }, lines.toReversed())
    })
  const indexed = judgeAll()
  // With no terms to go by, the index leaves no row out.
  const { candidates } = RowIndex.prototype
  const scan = vi.spyOn(RowIndex.prototype, 'candidates').mockImplementation(function (_, scope) {
    return candidates.call(this, {}, scope)
  })
  expect(indexed).toEqual(judgeAll())
  expect(scan).toHaveBeenCalled()
  expect(new Set(indexed.map(({ verdict }) => verdict)).size).toBe(3)
})

test.each(
  forms.flatMap((form, at) => [
    [form, 'CONFIRMED', at],
    [form, 'REFUTED', at],
  ]),
)('ten times the lines take at most twelve times the comparisons under %j, when %s', (_, verdict, at) => {
  // Each test of a cell asks for its column's type.
  let asked = 0
  const { store } = Tables.prototype
  vi.spyOn(Tables.prototype, 'store').mockImplementation(function (name) {
    const real = store.call(this, name)
    const typeOf = (column) => {
      asked += 1
      return real.typeOf(column)
    }
    return { ...real, typeOf }
  })
  const comparisons = (length) => {
    const skus = Array.from({ length }, (_, n) => `SKU-${n}`)
    const lines = skus.map((sku, n) => ({ sku: verdict === 'REFUTED' && n === length / 2 ? 'other' : sku }))
    asked = 0
    expect(judged(contracts[at], 'text', { skus, note: 'n' }, lines).verdict).toBe(verdict)
    return asked
  }
  const few = comparisons(20)
  expect(few).toBeGreaterThan(20)
  expect(comparisons(200)).toBeLessThanOrEqual(12 * few)
})
