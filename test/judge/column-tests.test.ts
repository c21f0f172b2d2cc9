// Expressions that test a stored value, where its exact content cannot be known.
import { expect, test } from 'vitest'
import { add, C, lone, R, reading, set, U, under } from './clinic.js'

const [OLD, NEW] = ['a1b2c3d4e5f6', '0f9e8d7c6b5a']
const editing = (expression) =>
  under(`{kind: record_updated, table: note, match: {id: 1}, columns: {made: 1, body: ${expression}}}`)

test.each([
  ['{is: fresh, format: hex, length: 12}', 'a', NEW, C],
  ['{is: fresh, format: token, length: 12}', 'a', NEW, C],
  ['{is: fresh, format: hex, length: 12}', NEW, NEW, R],
  ['{is: fresh, format: hex, length: 12}', 'a', OLD, R],
  ['{is: fresh, format: hex, length: 12}', 'a', `${NEW}0`, R],
  ['{is: fresh, format: uuid}', 'a', NEW, R],
  ['{is: fresh}', 'a', null, R],
  ['{is: fresh}', 'a', 'as typed', U],
  ['{contains: [12, "a \\"b\\""]}', 'a', '{"n": 12, "t": "a \\"b\\""}', C],
  ['{contains: [12]}', 'a', 'order 3120', R],
  ['{contains: [12, paid]}', 'a', 'order 12', R],
  ['{contains: [R&D]}', 'a', '{"team": "R\\u0026D"}', C],
  ['{pattern: ["By ", {template: ["O\'Neil"]}]}', 'a', 'By O&#039;Neil', C],
  ['{literal: "O\'Neil", transform: html}', 'a', 'O&#x27;Neil', C],
  ['{literal: "O\'Neil", transform: html}', 'a', 'O&#039;Neil', C],
  ['{literal: "O\'Neil", transform: html}', 'a', 'O&amp;#39;Neil', R],
  ['{literal: "O\'Neil", transform: html}', 'a', "O'Neil", R],
  ['{literal: "O\'Neil"}', 'a', 'O&#39;Neil', R],
  ['{literal: "&#60;", transform: html}', 'a', '&#60;', R],
  ['{template: [<b>, {literal: \'"a"\', transform: html}, </b>]}', 'a', '<b>&#34;a&#34;</b>', C],
  ['{literal: é/😀, transform: json_text}', 'a', '\\u00e9\\/\\ud83d\\uDE00', C],
  ['{literal: é, transform: json_text}', 'a', '\\\\u00e9', R],
  ["{literal: '\\u00e9', transform: json_text}", 'a', '\\u00e9', R],
  ['{document: {a: 2}}', '{"a": 1, "b": [1]}', '{"b": [1], "a": 2}', C],
  ['{document: {a: 2}}', '{"a": 1, "b": [1]}', '{"a": 2}', R],
  ['{document: {a: 2}}', '{"a": 1}', '{"a": 3}', R],
  ['{document: {a: 2}}', '{"a": 1}', 'a: 2', R],
  ['{document: {":a": 2}}', '---\n:b: x\n', '---\n:b: x\n:a: 2\n', C],
  ['{is: address}', 'a', '::1', C],
  ['{is: address}', 'a', 'nobody', R],
  ['{is: user_agent}', 'a', 'curl/8.5.0', C],
  ['{is: user_agent}', 'a', 'Buy now, pay later', R],
  ['{agree: [x, {same_as: self.body, before: true}]}', 'x', 'x', C],
  ['{agree: [x, {same_as: self.body, before: true}]}', 'a', 'x', U],
  ['{agree: [x, {same_as: self.body, before: true}]}', 'a', 'y', R],
  ['{param: p, if_sent: true}', 'a', 'a', C],
  ['{param: p, if_sent: true}', 'a', null, R],
  ['{literal: abc, transform: md5}', 'a', '900150983cd24fb0d6963f7d28e17f72', C],
  ['{literal: "", transform: empty_as_null}', 'a', '', R],
])('%s, from %j to %j, is %s', (expression, before, body, verdict) => {
  const rows = {
    note: [
      { id: 1, body: before },
      { id: 2, body: OLD },
    ],
  }
  expect(
    lone(editing(expression), set('note', 1, { body, made: 1 }), { rows, sent: ['as typed'] }).verdict,
  ).toBe(verdict)
})

test('two new rows do not share one fresh value', () => {
  const two = under(
    '{kind: record_written, table: note, count_new_only: true, count: 2, match: {state: new}, columns: {body: {is: fresh}}}',
  )
  const saving = (...bodies) => add('note', ...bodies.map((body, at) => ({ id: 3 + at, state: 'new', body })))
  expect([saving(OLD, NEW), saving(NEW, NEW)].map((step) => lone(two, step).verdict)).toEqual([C, R])
})

test("a record's version need only change, though another record has the same", () => {
  const check = reading('{kind: record_updated, match: {id: 1}, columns: {body: x, version: {is: fresh}}}')
  const rows = {
    records: [
      { id: 1, body: 'a', version: '1' },
      { id: 2, body: 'b', version: '2' },
    ],
  }
  const verdictAt = (version) => lone(check, set('records', 1, { body: 'x', version }), { rows }).verdict
  expect(['2', '1'].map(verdictAt)).toEqual([C, R])
})
