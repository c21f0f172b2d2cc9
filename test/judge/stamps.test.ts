import { expect, test } from 'vitest'
import { NOW, table } from '../support/timeline.js'
import { add, all, C, lone, R, set, tables, U, under } from './clinic.js'

const NOTE =
  '{kind: record_written, name: note, table: note, count_new_only: true, match: {patient_id: 1, body: c}}'
const iso = (ms) => new Date(NOW * 1000 + ms).toISOString()

/** The patient's stamp stays as it is, while the note is saved. */
function verdictOf(seen, unit, rule, ...steps) {
  const type = typeof seen === 'string' ? 'text' : 'integer'
  const schema = [tables[0], table('patient', { id: 'integer', notes: 'integer', seen: type })]
  const related = `related: [{name: patient, table: patient, change: changed, link: {id: {same_as: note.patient_id}}, ${rule.replace('CLOCK', `seen: {is: clock, unit: ${unit}}`)}}]`
  const rows = { patient: [{ id: 1, notes: 1, seen }] }
  return lone(under(NOTE, related), all(add('note', { id: 3, patient_id: 1, body: 'c' }), ...steps), {
    rows,
    schema,
  }).verdict
}

test.each([
  ['a text from just before', iso(-200), 's', U],
  ['milliseconds from just before', NOW * 1000 - 200, 'ms', U],
  ['the second before', NOW - 1, 's', U],
  ['the second of the write', NOW, 's', C],
  ['that second, in milliseconds', NOW * 1000, 'ms', C],
  ['a moment inside the window, which a neighbour may share', iso(200), 's', C],
  ['today', iso(0).slice(0, 10), 'day', C],
  ['long ago', NOW - 60, 's', R],
])("a changed row's stamp that stands still at %s", (_, seen, unit, verdict) => {
  const counted = set('patient', 1, { notes: 2 })
  expect(verdictOf(seen, unit, 'columns: {notes: {step: 1}, CLOCK}', counted)).toBe(verdict)
})

test.each([
  [NOW, C],
  [NOW - 1, R],
  [iso(-200), R],
])('under present, a row that stands still with the stamp %s is %s', (seen, verdict) => {
  expect(verdictOf(seen, 's', 'present: true, columns: {CLOCK}')).toBe(verdict)
})

test('a stamp that moved may lag by the skew', () => {
  const stamped = set('patient', 1, { seen: iso(-1500) })
  expect(verdictOf(iso(-1800), 's', 'columns: {CLOCK}', stamped)).toBe(C)
})
