import { describe, expect, test } from 'vitest'
import { NOW } from '../support/timeline.js'
import {
  add,
  all,
  become,
  C,
  drop,
  found,
  idle,
  lone,
  NEW_NOTE,
  R,
  said,
  saveNote,
  set,
  U,
  under,
} from './clinic.js'

const done = (id) => set('note', id, { state: 'done' })
const ALREADY =
  'unknown 0/1: the row of note did not move at all: it held the intended values already, so nothing shows that the write arrived'

describe('record_updated', () => {
  const updating = (keys) => under(`{kind: record_updated, ${keys}}`)
  const closing = updating('table: note, match: {patient_id: 1, state: open}, columns: {state: done}')

  test.each([
    ['lands', done(1), 'present 1/1: 1 row of note was updated'],
    [
      'is lost',
      idle,
      'absent 0/1: the matching row of note did not change, and its state is not as intended',
    ],
    [
      'lands on another row',
      done(2),
      'absent 0/1: the matching row of note did not change, and its state is not as intended',
    ],
    [
      'lands on another row too',
      all(done(1), done(2)),
      'present 1/1: 1 row of note was updated, but REFUTED | a row of note changed (state)',
    ],
    [
      'stores another value',
      set('note', 1, { state: 'x' }),
      'conflicting 0/1: the matching row of note was changed, but its state is not as intended',
    ],
    [
      'hands the row to another',
      set('note', 1, { state: 'done', patient_id: 2 }),
      'conflicting 0/1: the matching row of note was changed, and its patient_id is not as intended',
    ],
    [
      'changes more',
      set('note', 1, { state: 'done', body: null }),
      "present 1/1: 1 row of note was updated, but REFUTED | the write's own row of note also changed in body",
    ],
    ['removes the row', drop('note', 1), 'conflicting 0/1: the matching row of note is gone'],
  ])('that %s', (_, step, finding) => expect(found(lone(closing, step))).toBe(finding))

  test.each([
    ['{id: 9}', 'present 1/1: 1 row of note was updated'],
    ['{id: {is: any}}', 'conflicting 0/1: the matching row of note is gone'],
  ])('takes a row under a new key for the old one only if it sets that key: %s', (columns, finding) => {
    const rekeying = updating(`table: note, match: {body: a}, columns: ${columns}`)
    expect(found(lone(rekeying, set('note', 1, { id: 9 })))).toBe(finding)
  })

  test.each([
    ['match: {body: x}', idle, 'absent 0/1: note had 0 matching rows before the write, not 1'],
    ['match: {body: x}, count: all', idle, 'absent 0/1: note had 0 matching rows before the write, not 1'],
    ['match: {state: open}', done(1), 'conflicting 2/1: note had 2 matching rows before the write, not 1'],
    ['match: {state: open}, count: all', all(done(1), done(2)), 'present 2/2: 2 rows of note were updated'],
    [
      'match: {made: null}, count: all',
      done(1),
      'conflicting 1/2: the matching row of note did not change, and its state is not as intended',
    ],
    [
      'match: {state: open}, count: {exactly: 2, once_per: made}',
      all(done(1), done(2)),
      'conflicting 2/2: note had 2 matching rows before the write, not 2',
    ],
  ])('with %s, case %#', (keys, step, finding) => {
    expect(found(lone(updating(`table: note, ${keys}, columns: {state: done}`), step))).toBe(finding)
  })

  test.each([
    ['state: open', ALREADY],
    ['state: open, id: {step: 1}', ALREADY],
    ['made: {is: clock}', ALREADY],
    ['made: {is: any}', ALREADY],
    [
      'id: {step: 1}, made: {is: clock}',
      'absent 0/1: the matching row of note did not change, and its id is not as intended',
    ],
  ])('of %s, where nothing moves', (columns, finding) => {
    expect(found(lone(updating(`table: note, match: {body: a}, columns: {${columns}}`), idle))).toBe(finding)
  })

  test.each([
    ['{step: 2}', 3, C],
    ['{step: 2}', 2, R],
    ['{step: 2}', 4, R],
    ['{step: 2}', null, R],
    ['{step: -0.5, times: {param: n}}', -0.5, C],
    ['{step: 1, times: {one_of: [2, 5]}}', 6, C],
    ['{step: 1, times: {one_of: [2, 5]}}', 4, R],
    ['{step: 1, times: many}', 2, U],
    ['{step: 1, times: {is: null}}', 1, U],
    ['{step: 1, times: {template: [{one_of: [1, 2]}]}}', 2, U],
    ['{step: 2, optional: true}', 1, C],
    ['{step: 2, optional: true}', 3, C],
    ['{step: 2, optional: true}', 2, R],
    ['{step: 2, optional: true}', null, R],
  ])('%s from 1 to %s is %s', (step, notes, verdict) => {
    const counting = updating(`table: patient, match: {id: 1}, columns: {seen: {is: clock}, notes: ${step}}`)
    const { effects, reasons } = lone(counting, set('patient', 1, { notes, seen: NOW }), {
      params: step.includes('param') ? { n: 3 } : {},
    })
    expect(effects[0].verdict).toBe(verdict)
    if (verdict !== R)
      expect(reasons).toEqual(verdict === U ? ['patient: the size of a step is not one number'] : [])
  })

  test.each([
    ['is edited', [{ name: 'new', made: 6 }], C],
    ['takes another value', [{ name: 'x', made: 6 }], R],
    ['steps too far', [{ name: 'new', made: 7 }], R],
    ['changes hands', [{ name: 'new', made: 6, note_id: 2 }], R],
    [
      'is doubled',
      [
        { name: 'new', made: 6 },
        { name: 'new', made: 6 },
      ],
      R,
    ],
  ])('on a row with no key that %s', (_, after, verdict) => {
    const renaming = updating('table: tag, match: {note_id: 1}, columns: {name: new, made: {step: 1}}')
    const step = become('tag', ...after.map((row) => ({ note_id: 1, ...row })))
    expect(lone(renaming, step, { rows: { tag: [{ note_id: 1, name: 'old', made: 5 }] } }).verdict).toBe(
      verdict,
    )
  })
})

test.each([
  ['lands', drop('note', 1), 'present 1/1: 1 row of note was deleted'],
  ['is lost', idle, 'absent 0/1: the matching row of note is still there'],
  ['takes another row', drop('note', 2), 'absent 0/1: the matching row of note is still there'],
  ['only edits', set('note', 1, { body: 'x' }), 'conflicting 0/1: the matching row of note is still there'],
  [
    'takes another row too',
    become('note'),
    'present 1/1: 1 row of note was deleted, but REFUTED | a row was removed from note',
  ],
])('record_deleted that %s', (_, step, finding) => {
  expect(found(lone(under('{kind: record_deleted, table: note, match: {body: a}}'), step))).toBe(finding)
})

test('one removal does not stand for two equal rows', () => {
  const tag = { note_id: 1, name: 'x' }
  const deleting = under('{kind: record_deleted, table: tag, count: 2, match: {name: x}}')
  expect(
    [become('tag'), become('tag', tag)].map(
      (step) => lone(deleting, step, { rows: { tag: [tag, tag] } }).verdict,
    ),
  ).toEqual([C, R])
})

test.each([
  ['is edited', 'a', done(1), 'present 1/1: state is as intended in note'],
  [
    'is added',
    'c',
    add('note', { id: 3, body: 'c', state: 'done' }),
    'present 1/1: state is as intended in note',
  ],
  ['is left alone', 'a', idle, 'absent 1/1: note has the row, but its state is not as intended'],
  [
    'takes another value',
    'a',
    set('note', 1, { state: 'x' }),
    'conflicting 1/1: note has the row, but its state is not as intended',
  ],
  [
    'is missing',
    'x',
    saveNote,
    'absent 0/1: note has 0 matching rows, not 1; one was added, but its body is not as intended',
  ],
  [
    'is there twice',
    'a',
    all(done(1), add('note', { id: 3, body: 'a', state: 'done' }, { id: 4 })),
    'conflicting 2/1: note has 2 matching rows, not 1',
  ],
  [
    "was somebody else's",
    'c',
    set('note', 1, { body: 'c', state: 'done' }),
    "present 1/1: state is as intended in note, but REFUTED | the write's own row of note also changed in body",
  ],
])('field_equals on a row that %s', (_, body, step, finding) => {
  const equal = under(
    '{kind: field_equals, table: note, match: {body: {param: body}}, field: state, value: done}',
  )
  expect(found(lone(equal, step, { params: { body } }))).toBe(finding)
})

test.each([
  [['c', 'd'], 'present 2/2: note has exactly the 2 intended new rows'],
  [['d', 'c'], 'present 2/2: note has exactly the 2 intended new rows'],
  [['c', 'c'], 'present 2/2: note has exactly the 2 intended new rows'],
  [['d', 'd'], 'conflicting 2/2: note has 2 new rows in scope, of which 1 are among the 2 intended'],
  [['c'], 'conflicting 1/2: note has 1 new row in scope, of which 1 are among the 2 intended'],
  [['c', 'd', 'e'], 'conflicting 3/2: note has 3 new rows in scope, of which 2 are among the 2 intended'],
  [[], 'absent 0/2: note has 0 new rows in scope, of which 0 are among the 2 intended'],
])('exact_new_set of "c or d" and "c", with %j added', (bodies, finding) => {
  const exact = under(
    '{kind: exact_new_set, table: note, match: {patient_id: 1}, new_records: [{body: {one_of: [c, d]}}, {body: c}]}',
  )
  expect(
    found(lone(exact, add('note', ...bodies.map((body, at) => ({ id: 3 + at, patient_id: 1, body }))))),
  ).toBe(finding)
})

test('exact_new_set takes neither an edited row nor one outside its scope', () => {
  const exact = under('{kind: exact_new_set, table: note, match: {patient_id: 1}, new_records: [{body: c}]}')
  const steps = [set('note', 1, { body: 'c' }), add('note', { id: 3, patient_id: 2, body: 'c' })]
  expect(steps.map((step) => lone(exact, step).effects[0].observed)).toEqual(['absent', 'absent'])
})

describe('an effect that builds on another', () => {
  const logging = (keys) =>
    under([NEW_NOTE, `{kind: record_written, table: log, count_new_only: true, ${keys}}`])
  const linked = logging('match: {note_id: {same_as: note.id}}')

  test('is refuted if that one is', () => {
    const judgment = lone(logging('count: {each: note}, match: {note_id: {item}}'), idle)
    expect(judgment).toMatchObject({ verdict: R, outcome: 'halted_before_effect' })
    expect(found(judgment)).toBe('absent 0/1: it counts the rows of note, which were not found')
    expect(found(lone(linked, add('log', { id: 1 })))).toBe(
      'absent 0/1: it refers to note, which was not found',
    )
  })

  test('is indeterminate with it', () => {
    const judgment = lone(
      linked,
      all(add('log', { id: 1 }), () => ({ gaps: [{ table: 'note', reason: 'denied' }] })),
    )
    expect(judgment.effects.map(({ verdict }) => verdict)).toEqual([U, U])
  })

  test('keeps a doubt of its own, which outweighs the refutation', () => {
    const lookup = under([
      NEW_NOTE,
      '{kind: record_deleted, table: log, count: 3, match: {note_id: {param: id}}}',
    ])
    const judgment = lone(lookup, idle)
    expect(said(judgment)).toBe(
      'INDETERMINATE | log: the param id is missing | note: note has 0 new matching rows, not 1',
    )
    expect(judgment.effects[1]).toMatchObject({
      name: 'log',
      kind: 'record_deleted',
      place: 'log',
      expectedCount: 3,
    })
  })

  test('that is lost leaves a partial write to reconcile', () => {
    expect(lone(linked, saveNote)).toMatchObject({ verdict: R, outcome: 'reconciliation_required' })
  })
})

test.each([
  [{ state: 'done' }, C],
  [{ state: 'shut' }, C],
  [{ state: 'open' }, U],
  [{ state: ['done'] }, U],
  [{}, U],
])('a contract that requires done or shut, with %j, is %s', (params, verdict) => {
  const pinned = under(NEW_NOTE.replace('match', 'requires: {state: {one_of: [done, shut]}}, match'))
  const why = ' | note: the contract covers only writes whose state is the value that it requires'
  expect(said(lone(pinned, saveNote, { params }))).toBe(verdict === C ? C : U + why)
})
