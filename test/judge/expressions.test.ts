import { expect, test } from 'vitest'
import { surfaceValues } from '../../src/judge/surface-values.js'
import { NOW, table } from '../support/timeline.js'
import { add, all, C, drop, idle, lone, R, readBy, reading, said, set, tables, U, under } from './clinic.js'

const params = { word: 'Hi', none: null, list: [1, 'a'], code: 'ann' }
const storing = (expression) =>
  under(
    `{kind: record_written, table: note, count_new_only: true, match: {state: new}, columns: {body: ${expression}}}`,
  )
const stored = (body) => add('note', { id: 3, state: 'new', body })

test.each([
  ['{param: word}', 'Hi', 'hi'],
  ['{param: word, default: x}', 'Hi', 'x'],
  ['{param: other, default: x}', 'x', 'Hi'],
  ['{param: none, default: x}', null, 'x'],
  ['{param: list}', '[1, "a"]', '[1]'],
  ['{param: word, transform: [upper, {replace: H, with: P}]}', 'PI', 'HI'],
  ['{is: actor}', '7', '8'],
  ['{is: null}', null, ''],
  ['{one_of: [7, 8], except: {is: actor}}', '8', '7'],
  ['{one_of: [a, b, c], except: {one_of: [a, b]}}', 'c', 'b'],
  ['{template: "{word}{none}, {actor}"}', 'Hi, 7', 'Hi, 8'],
  ['{same_as: self.state}', 'new', 'old'],
  ['{lookup: patient.id, where: {code: {param: code}}}', '1', '2'],
  ['{lookup: patient.id, where: {code: {literal: ANN, kind: text}}}', '1', '2'],
  [
    '{template: [{lookup: patient.id, where: {code: ann}}, {lookup: patient.id, where: {code: bob}}]}',
    '12',
    '11',
  ],
  ['{is: clock}', String(NOW), '5'],
  ['{at_least: {is: clock}}', '2999-01-01 10:00:00', '2001-01-01 10:00:00'],
  ['{at_least: "9:30"}', '17:00:00', '08:15'],
  ['{at_most: {is: clock}}', '2001-01-01', '2999-01-01'],
  ['{at_most: {is: clock, unit: ms}}', String((NOW - 60) * 1000), String((NOW + 60) * 1000)],
])('%s holds for %j, and not for %j', (expression, right, wrong) => {
  const contract = storing(expression)
  expect(
    [right, wrong].map((body) => lone(contract, stored(body), { params: readBy(contract, params) }).verdict),
  ).toEqual([C, R])
})

test.each([
  ['{param: other}', 'the param other is missing'],
  ['{is: actor}', 'no actor was given'],
  ['{at_most: {one_of: [5], except: 5}}', 'the limit of at_most has no value, since no row gives one'],
  ['{same_as: self.nothing}', 'note has no value of nothing'],
  ['{lookup: patient.nothing, where: {id: 1}}', 'patient has no earlier value of nothing'],
  ['{lookup: patient.id, where: {nothing: 1}}', 'patient has no column nothing'],
  ['{lookup: nothing.id, where: {id: 1}}', 'the database shows no table nothing'],
  ['{lookup: patient.id, where: {seen: 5}}', 'the lookup of patient.id fits 2 rows, not one'],
])('%s is indeterminate: %s', (expression, why) => {
  expect(said(lone(storing(expression), stored('x'), { actor: undefined }))).toBe(`${U} | note: ${why}`)
})

test('a lookup reads the rows as they were before the write', () => {
  const lookup = storing('{lookup: patient.id, where: {code: ann}}')
  const swap = all(set('patient', 1, { code: 'bob' }), set('patient', 2, { code: 'ann' }))
  const held = (step) => lone(lookup, step).effects[0].verdict
  expect([all(swap, stored('1')), all(swap, stored('2'))].map(held)).toEqual([C, R])
  expect(held(all(drop('patient', 1), add('patient', { id: 3, code: 'ann' }), stored('1')))).toBe(C)
})

test.each([
  ['body: {literal: A, kind: text}', 1],
  ['id: {same_as: self.patient_id}', 2],
  ['body: {one_of: [a, b]}, id: {is: any}', 2],
  ['body: {one_of: [a], except: a}', 0],
  ['made: {is: null}', 2],
  ['id: "1.0"', 1],
  ['body: {one_of: [a, {literal: "[]", transform: json}]}', 1],
])('the match %s finds %i older rows', (match, count) => {
  expect(
    lone(under(`{kind: record_written, table: note, count: 9, match: {${match}}}`), idle).effects[0]
      .observedCount,
  ).toBe(count)
})

test('the item of a row is its key, if it has one', () => {
  const logging = (parent) =>
    under([
      `{kind: record_written, name: parent, table: ${parent}, match: {}}`,
      '{kind: record_written, table: log, count: {each: parent}, match: {note_id: {item}}}',
    ])
  const schema = [
    ...tables,
    { ...table('room', { number: 'integer' }), key: ['number'] },
    { ...table('bed', { a: 'integer', b: 'integer' }), key: ['a', 'b'] },
  ]
  const options = { schema, rows: { room: [{ number: 4 }], bed: [{ a: 4, b: 4 }] } }
  const log = add('log', { id: 1, note_id: 4 })
  expect(said(lone(logging('room'), log, options))).toBe(C)
  expect(said(lone(logging('bed'), log, options))).toBe(
    `${U} | log: parent has no single key; write {item: COLUMN}`,
  )
})

test('lists that run beside each other must be equally long', () => {
  const lines = under(
    '{kind: record_written, table: tag, count: {each: {param: names}, beside: [notes]}, match: {name: {item}, note_id: {item: notes}}}',
  )
  const tags = add('tag', { name: 'x', note_id: 1 }, { name: 'x', note_id: 2 })
  expect(said(lone(lines, tags, { params: { names: ['x', 'x'], notes: [1, 2] } }))).toBe(C)
  expect(said(lone(lines, tags, { params: { names: ['x', 'x'], notes: [1] } }))).toBe(
    `${U} | tag: the list notes is not as long as the one that it runs beside`,
  )
})

test.each([
  '{kind: rest, base_url: "http://localhost", records_path: "/{who}", path_params: {who: {param: code}}}',
  '{kind: fhir, base_url: "http://localhost", search_params: {who: {param: code}}}',
  '{kind: sql, url: app.db, sql_query: "SELECT :who", sql_query_params: {who: {param: code}}}',
])('the read %s is given its params, or is a gap', (verifier) => {
  const surface = reading('{kind: record_written}', '', verifier).surfaces['']
  expect(surfaceValues(surface, { code: 'ann' })).toEqual({ values: { who: 'ann' } })
  expect(surfaceValues(surface, {})).toEqual({ gap: 'the param code is missing' })
})
