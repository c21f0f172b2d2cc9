import { expect, test } from 'vitest'
import { judge } from '../../src/judge/judge.js'
import { contract, observeSteps, table } from '../support/timeline.js'

const [C, R] = ['CONFIRMED', 'REFUTED']
const tables = [table('form', { id: 'integer', name: 'text', sharing: 'text' })]
const [OLD, NEW, OTHER] = ['0c9f3a7d51e2', '7be41d09a6c3', 'f25a80c7d91b']
const form = (id, name, key) => ({ id, name, sharing: JSON.stringify({ key }) })

function verdictOf(keys, { oldId = 1, firstId = 5000, shared = false, isTooLarge = false } = {}) {
  const check = contract(`
effects:
  - kind: record_written
    table: form
    count_new_only: true
    count: {each: {param: names}}
    match: {name: {item}}
    columns: {sharing: {document: {key: {is: fresh, format: hex${shared ? ', shared: true' : ''}}}}}`)
  const added = keys.map((key, at) => form(firstId + 1000 * at, `form ${at}`, key))
  const { writes, observation } = observeSteps(
    tables,
    { form: [form(oldId, 'old', OLD)] },
    [{ contract: check, params: { names: added.map(({ name }) => name) } }],
    (rows) => void rows.form.push(...added),
  )
  const get = (all, id) => (isTooLarge && id.includes('{}') ? { gap: 'too many rows match' } : all[id])
  return judge(writes, { ...observation, reads: new Proxy(observation.reads, { get }) }).judgments[0].verdict
}

test("a key in a document is no older row's, however far away that is", () => {
  expect([verdictOf([NEW]), verdictOf([OLD])]).toEqual([C, R])
})

test('high keys that lie far apart are no sign of a large table', () => {
  expect(verdictOf([OLD], { firstId: 7e12 })).toBe(R)
})

test('two new documents have a key each, unless it is shared', () => {
  expect([verdictOf([NEW, OTHER]), verdictOf([NEW, NEW])]).toEqual([C, R])
  const shared = { shared: true }
  expect([verdictOf([NEW, OTHER], shared), verdictOf([NEW, NEW], shared)]).toEqual([R, C])
})

test('in a table that is too large to read, each key is compared with the rows near its own', () => {
  const large = { oldId: 5900, isTooLarge: true }
  expect([verdictOf([NEW, OTHER], large), verdictOf([NEW, OLD], large)]).toEqual([C, R])
})
