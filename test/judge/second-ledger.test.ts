import { describe, expect, test } from 'vitest'
import { requireInputs } from '../../src/contract/inputs.js'
import { thrownBy } from '../contract/support.js'
import { contract, NOW } from '../support/timeline.js'
import { add, all, C, drop, idle, lone, NEW_NOTE, R, saveNote, set, U, under } from './clinic.js'

const outcome = ({ verdict, causes }) => [verdict, ...causes.map(({ code }) => code)].join(' ')
const noting = (more) => contract(`effects: [${NEW_NOTE}]\n${more}`)
const UNREAD = `${U} value-unaccounted`

describe('a param that no rule reads', () => {
  test('is refused before the write, with the name that it may stand for', () => {
    const check = under('{kind: record_written, table: note, match: {body: {param: amount, default: 70}}}')
    expect(thrownBy(() => requireInputs(check, { amuont: '7000' }))).toMatchObject({
      code: 'param-unread',
      text: expect.stringMatching(/"amount".*not_stored: \[amuont\]/),
    })
  })

  test('leaves the write indeterminate, and refutes no row that it may explain', () => {
    const params = { colour: 'red' }
    expect(outcome(lone(noting(''), saveNote, { params }))).toBe(UNREAD)
    expect(outcome(lone(noting(''), all(saveNote, drop('note', 1)), { params }))).toBe(UNREAD)
  })

  test('may be named as not stored, which every result lists', () => {
    expect(lone(noting('not_stored: [colour]'), saveNote, { params: { colour: 'red' } })).toMatchObject({
      verdict: C,
      unchecked: ['the sent value colour is taken to be not stored'],
    })
  })
})

test.each([
  ['red', { params: { p: 'red' } }, true],
  ['red', { params: { p: 'blue' } }, false],
  ['red', { params: { p: ['red', 'red'] } }, true],
  ['red', { params: { p: ['red', 'blue'] } }, false],
  ['red', { params: { p: [] } }, false],
  ['red', {}, true],
  ['red', { unsent: ['p'] }, false],
  ['""', { unsent: ['p'] }, true],
  ['""', { params: { p: null } }, false],
  ['[a, b]', { params: { p: ['a', 'b'] } }, true],
  ['[a, b]', { params: { p: ['a', 'b', 'c'] } }, false],
  ['[a]', { params: { p: 'a' } }, true],
  ['[]', { unsent: ['p'] }, true],
  ['{is: actor}', { params: { p: 7 } }, true],
  ['{same_as: note.body}', { params: { p: 'd' } }, false],
  ['{lookup: note.id, where: {id: {param: p}, patient_id: {param: p}}}', { params: { p: 2 } }, true],
  ['{lookup: note.id, where: {id: {param: p}, patient_id: 1}}', { params: { p: 2 } }, false],
])('the pin %s, under %j, holds: %s', (pin, write, holds) => {
  expect(outcome(lone(noting(`pinned: {p: ${pin}}`), saveNote, write))).toBe(holds ? C : `${U} pin-differs`)
})

describe('a rule that held without its param does not account for it', () => {
  const editing = (state) =>
    under(
      `{kind: record_updated, table: note, match: {id: 1}, columns: {made: {is: clock}, state: ${state}}}`,
    )
  const touch = set('note', 1, { made: NOW })

  test.each(['{param: state, optional: true}', '{one_of: [open, {param: state}]}'])('%s', (term) => {
    const verdict = (step, state, unsent) => outcome(lone(editing(term), step, { params: { state }, unsent }))
    expect(verdict(touch, 'done')).toBe(UNREAD)
    expect(verdict(touch, 'open')).toBe(C)
    expect(verdict(touch, '', ['state'])).toBe(C)
    expect(verdict(all(touch, set('note', 1, { state: 'done' })), 'done')).toBe(C)
  })

  test('a count that no row need meet', () => {
    const check = under(
      NEW_NOTE,
      'related: [{table: tag, change: added, count: {max: 1}, link: {note_id: {same_as: note.id}}, columns: {name: {param: tag}}}]',
    )
    const steps = [saveNote, all(saveNote, add('tag', { note_id: 3, name: 'x' }))]
    expect(steps.map((step) => outcome(lone(check, step, { params: { tag: 'x' } })))).toEqual([UNREAD, C])
  })
})

describe('a write that moved nothing that it asks for', () => {
  const THERE = '{kind: record_written, name: note, table: note, match: {body: a}}'
  const ABSENT = '{kind: record_written, table: note, count: 0, match: {body: z}}'

  test.each([
    THERE,
    '{kind: field_equals, table: note, match: {id: 1}, field: body, value: a}',
    `${THERE}, ${ABSENT}`,
  ])('is indeterminate: %s', (effects) => {
    expect(outcome(lone(under(effects), idle))).toBe(`${U} nothing-happened`)
  })

  test('is indeterminate though the app logged it', () => {
    const check = under(THERE, 'related: [{table: log, change: added, link: {note_id: {same_as: note.id}}}]')
    expect(outcome(lone(check, add('log', { id: 1, note_id: 1 })))).toBe(`${U} nothing-happened`)
  })

  test('is confirmed where the contract asserts absence, and refuted by damage', () => {
    expect(outcome(lone(under(ABSENT), idle))).toBe(C)
    expect(lone(under(THERE), drop('note', 2)).verdict).toBe(R)
  })
})

describe('a row with one wrong column gives one reason', () => {
  const check = under(
    '{kind: record_written, name: note, table: note, count_new_only: true, match: {body: c, patient_id: 1}, columns: {state: open}}',
    `related: [{name: entry, table: log, change: added, link: {note_id: {same_as: note.id}}, columns: {user_id: {is: actor}}},
      {table: tag, change: added, link: {made: {same_as: entry.id}}},
      {table: patient, change: changed, link: {id: {same_as: note.patient_id}}, columns: {notes: {step: 1}}}]`,
  )
  const saving = (note, log, notes = 2) =>
    all(
      add('note', { id: 3, body: 'c', patient_id: 1, state: 'open', ...note }),
      add('log', { id: 5, note_id: 3, user_id: 7, ...log }),
      add('tag', { made: 5 }),
      set('patient', 1, { notes }),
    )

  test.each([
    ['of the match', saving({ body: 'x' })],
    ['of the record', saving({ state: 'x' })],
    ['of a related row that another links to', saving({}, { user_id: 8 })],
    ['of a counter', saving({}, {}, 3)],
  ])('%s', (_, step) => {
    const judgment = lone(check, step)
    expect([outcome(judgment), judgment.outcome]).toEqual([`${R} value-differs`, 'reconciliation_required'])
    expect(judgment.frame.moves.filter(({ row }) => row)).toEqual([])
  })

  test('and a stray row beside it gives a second', () => {
    expect(outcome(lone(check, saving()))).toBe(C)
    expect(outcome(lone(check, all(saving({ body: 'x' }), add('log', { id: 6, note_id: 3 }))))).toBe(
      `${R} value-differs stray-row`,
    )
  })
})
