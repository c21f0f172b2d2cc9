import { expect, test } from 'vitest'
import { add, all, become, C, idle, lone, R, reading, said, set, under } from './clinic.js'

const logging = (term) =>
  `{kind: record_written, table: log, count_new_only: true, match: {note_id: ${term}}}`
const log = (note_id) => add('log', { id: 1, note_id })
const DATABASE = 'database: {read: {url: "sqlite:app.db"}, views: {note: ""}}'

test.each([
  [
    'a set',
    'kind: exact_new_set, table: tag, new_records: [{made: 4}]',
    '{same_as: first.made}',
    add('tag', { made: 4 }),
  ],
  [
    'an edit with no key',
    'kind: record_updated, table: tag, match: {made: 3}, columns: {made: 4}',
    '{same_as: first.made}',
    become('tag', { made: 4 }),
  ],
  [
    'a field that was right already',
    'kind: field_equals, table: tag, field: made, value: 3',
    '{same_as: first.made, before: true, map: {"3": 4}}',
    idle,
  ],
])('a later effect builds on the row of %s', (_, keys, term, step) => {
  const contract = under([`{name: first, ${keys}}`, logging(term)])
  expect(
    [4, 5].map((id) => lone(contract, all(step, log(id)), { rows: { tag: [{ made: 3 }] } }).verdict),
  ).toEqual([C, R])
})

test("the item of a read's record is its id", () => {
  const contract = reading([
    '{kind: record_written, name: first, match: {body: a}}',
    '{kind: record_written, count: {each: first}, match: {parent: {item}}}',
  ])
  const child = (parent) =>
    lone(contract, add('records', { id: 9, parent }), { rows: { records: [{ id: 4, body: 'a' }] } }).verdict
  expect([4, 5].map(child)).toEqual([C, R])
})

test('each edited record of a view has the columns of its own row', () => {
  const rule =
    'related: [{table: patient, change: changed, count: {each: note}, link: {id: {item: patient_id}}, columns: {seen: 6}}]'
  const contract = reading('{kind: record_written, name: note, count: 2, match: {body: x}}', [DATABASE, rule])
  const edits = all(
    ...[1, 2].flatMap((id) => ['records', 'note'].map((name) => set(name, id, { body: 'x' }))),
    ...[1, 2].map((id) => set('patient', id, { seen: 6 })),
  )
  expect(said(lone(contract, edits, { rows: { records: [1, 2].map((id) => ({ id, body: 'old' })) } }))).toBe(
    C,
  )
})

test('a match that compares a row with itself still reads by its other terms', () => {
  const contract = under(
    '{kind: record_written, table: note, match: {body: a, id: {one_of: [{same_as: self.patient_id}]}}}',
  )
  expect(lone(contract, idle).effects).toMatchObject([{ observed: 'present', observedCount: 1 }])
})

test('an older row is found by an option that no read can ask for', () => {
  const absent = under(
    '{kind: record_written, table: note, count: 0, match: {body: {one_of: [x, {literal: "[]", transform: json}]}}}',
  )
  expect(lone(absent, idle, { rows: { note: [{ id: 1, body: '[ ]' }] } }).verdict).toBe(R)
})
