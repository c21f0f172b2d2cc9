import { describe, expect, test } from 'vitest'
import { contract, NOW, table } from '../support/timeline.js'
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
  under,
} from './clinic.js'

const written = (keys, frame) => under(`{kind: record_written, ${keys}}`, frame)
const note = (id, more) => ({ id, patient_id: 1, body: 'c', state: 'open', ...more })

describe('a new row', () => {
  const adding = written(
    'table: note, count_new_only: true, match: {patient_id: 1, body: c}, columns: {state: open}',
  )

  test.each([
    ['lands', add('note', note(3)), 'present 1/1: note has 1 new matching row'],
    ['is lost', idle, 'absent 0/1: note has 0 new matching rows, not 1'],
    ['lands twice', add('note', note(3), note(4)), 'conflicting 2/1: note has 2 new matching rows, not 1'],
    [
      'has a wrong column',
      add('note', note(3, { state: 'x' })),
      'conflicting 1/1: note has the row, but its state is not as intended',
    ],
    [
      'is missed, and the nearest miss is named',
      add('note', { id: 3 }, note(4, { body: 'x', state: 'x' }), { id: 5 }),
      'conflicting 0/1: note has 0 new matching rows, not 1; one was added, but its body, state are not as intended',
    ],
    [
      'is wrong throughout',
      add('note', { id: 3 }),
      'conflicting 0/1: note has 0 new matching rows, not 1; one was added, but its patient_id, body, state are not as intended',
    ],
    [
      'is missed by an edit',
      set('note', 1, { body: 'x' }),
      'absent 0/1: note has 0 new matching rows, not 1; one was changed, but its body is not as intended',
    ],
    [
      'is an old row overwritten',
      set('note', 1, { body: 'c' }),
      'absent 0/1: note has 0 new matching rows, not 1',
    ],
    [
      'is nothing like an edit elsewhere',
      set('note', 2, { state: 'x' }),
      'absent 0/1: note has 0 new matching rows, not 1',
    ],
    ['is nothing like a removal', drop('note', 1), 'absent 0/1: note has 0 new matching rows, not 1'],
    [
      'lands twice beside a near miss',
      add('note', note(3), note(4), note(5, { body: 'x' })),
      'conflicting 2/1: note has 2 new matching rows, not 1',
    ],
  ])('%s', (_, step, finding) => expect(found(lone(adding, step))).toBe(finding))

  test('is not met by an older one', () => {
    expect(lone(adding, idle, { rows: { note: [note(1)] } }).verdict).toBe(R)
  })

  test('does not explain the loss of an older one that fits', () => {
    const judgment = lone(adding, become('note', note(3)), { rows: { note: [note(1)] } })
    expect(said(judgment)).toBe('REFUTED | a row was removed from note')
  })

  test('serves one effect that asks for a new row, and any number that do not', () => {
    const any = '{kind: record_written, table: note, match: {body: c}}'
    const second = (body) =>
      `{kind: record_written, table: note, count_new_only: true, match: {body: ${body}}}`
    expect(said(lone(under([NEW_NOTE, second('c')]), saveNote))).toBe(
      'INDETERMINATE | note_2: the same row fits note too',
    )
    expect(
      lone(under([NEW_NOTE, second('d')]), all(saveNote, add('note', { id: 4, body: 'd' }))).verdict,
    ).toBe(C)
    expect(lone(under([NEW_NOTE, any]), saveNote).verdict).toBe(C)
    expect(lone(under([any.replace('{kind', '{name: any, kind'), NEW_NOTE]), saveNote).verdict).toBe(C)
  })

  test('is not shared by two effects that each ask for several', () => {
    const two = (bodies) =>
      `{kind: record_written, table: note, count_new_only: true, count: 2, match: {body: {one_of: [${bodies}]}}}`
    const three = add('note', ...['c', 'd', 'e'].map((body, at) => ({ id: 3 + at, body })))
    expect(lone(under([two('c, d'), two('d, e')]), three).verdict).toBe('INDETERMINATE')
  })
})

describe('a row that may be an older one', () => {
  const keeping = written('table: note, match: {body: {param: body}}, columns: {state: done}')

  test.each([
    [
      'is added',
      'c',
      add('note', { id: 3, body: 'c', state: 'done' }),
      'present 1/1: note has 1 matching row',
    ],
    ['is edited', 'a', set('note', 1, { state: 'done' }), 'present 1/1: note has 1 matching row'],
    [
      'keeps a wrong column',
      'a',
      idle,
      'conflicting 1/1: note has the row, but its state is not as intended',
    ],
    [
      "is somebody else's, edited to fit",
      'c',
      set('note', 1, { body: 'c', state: 'done' }),
      "present 1/1: note has 1 matching row, but REFUTED | the write's own row of note also changed in body",
    ],
    [
      'is edited along with another',
      'a',
      all(set('note', 1, { state: 'done' }), set('note', 2, { state: 'done' })),
      'present 1/1: note has 1 matching row, but REFUTED | a row of note changed (state)',
    ],
  ])('%s', (_, body, step, finding) => expect(found(lone(keeping, step, { params: { body } }))).toBe(finding))

  test('is not replaced by a copy under a new key', () => {
    expect(lone(keeping, set('note', 1, { id: 9, state: 'done' }), { params: { body: 'a' } }).verdict).toBe(R)
    const rekeying = written('table: note, match: {body: a}, columns: {id: 9}')
    expect(lone(rekeying, set('note', 1, { id: 9 })).verdict).toBe(R)
  })

  test('is indeterminate when doing nothing was enough', () => {
    const there = written('table: note, match: {body: {param: body}}')
    expect(lone(there, idle, { params: { body: 'a' } })).toMatchObject({
      verdict: 'INDETERMINATE',
      vacuous: true,
    })
    expect(lone(there, saveNote, { params: { body: 'c' } })).toMatchObject({ verdict: C, vacuous: false })
    expect(lone(there, idle, { params: { body: 'c' } })).toMatchObject({ verdict: R, vacuous: false })
  })

  test('gives its old values to later rules', () => {
    const rule =
      '{table: tag, change: added, link: {note_id: {same_as: note.id}}, columns: {name: {same_as: note.state, before: true}}}'
    const auditing = under(
      '{kind: field_equals, table: note, match: {id: 1}, field: state, value: done}',
      `related: [${rule}]`,
    )
    const save = (name) => all(set('note', 1, { state: 'done' }), add('tag', { note_id: 1, name }))
    expect(['open', 'done'].map((name) => lone(auditing, save(name)).verdict)).toEqual([C, R])
  })

  test('has an optional column that may stay as it was, but not move elsewhere', () => {
    const optional = written(
      'table: note, match: {body: a}, columns: {made: 9, state: {literal: done, optional: true}}',
    )
    const steps = [{ made: 9 }, { made: 9, state: 'done' }, { made: 9, state: 'x' }].map((values) =>
      set('note', 1, values),
    )
    expect(steps.map((step) => lone(optional, step).verdict)).toEqual([C, C, R])
    expect(lone(optional, add('note', { id: 3, body: 'a', made: 9 }), { rows: { note: [] } }).verdict).toBe(R)
  })
})

describe('in a table with no key', () => {
  const tag = (name, made = 5, note_id = 1) => ({ note_id, name, made })
  const renaming = written('table: tag, match: {note_id: 1}, columns: {name: new}')

  test.each([
    ['an edit is a removal and an addition', [tag('old')], [tag('new')], C],
    ['an edit may not reach another column', [tag('old')], [tag('new', 6)], R],
    [
      "an addition does not explain the loss of another note's row",
      [tag('old', null, 2)],
      [tag('new', null)],
      R,
    ],
    ['a row that stays does not explain the loss of its like', [tag('old'), tag('new')], [tag('new')], R],
    ['a second equal row is a duplicate', [tag('new')], [tag('new'), tag('new')], R],
  ])('%s', (_, before, after, verdict) => {
    expect(lone(renaming, become('tag', ...after), { rows: { tag: before } }).verdict).toBe(verdict)
  })

  test('a row that did not fit before is not the one that was edited', () => {
    const narrow = written('table: tag, match: {name: {one_of: [old, new]}}, columns: {name: new}')
    const from = (name) => lone(narrow, become('tag', tag('new')), { rows: { tag: [tag(name)] } }).verdict
    expect(['old', 'other'].map(from)).toEqual([C, R])
  })

  test('equal rows are counted one by one', () => {
    const two = written('table: tag, count: 2, match: {note_id: 1, name: new}')
    expect(found(lone(two, add('tag', tag('new', null), tag('new', null))))).toBe(
      'present 2/2: tag has 2 matching rows',
    )
  })
})

describe('a count', () => {
  const notes = (...patients) =>
    add('note', ...patients.map((patient_id, at) => ({ id: 3 + at, body: 'c', patient_id })))
  const ranged = written(
    'table: note, count_new_only: true, count: {min: 2, max: 3, once_per: patient_id}, match: {body: c}, columns: {patient_id: {one_of: [1, 2, 3, 4]}}',
  )

  test.each([
    [[1], 'conflicting 1/2: note has 1 new matching row, not 2 to 3'],
    [[1, 2], 'present 2/2: note has 2 new matching rows'],
    [[1, 2, 3], 'present 3/3: note has 3 new matching rows'],
    [[1, 2, 3, 4], 'conflicting 4/2: note has 4 new matching rows, not 2 to 3'],
    [[1, 1], 'conflicting 2/2: note has the row, but its patient_id is not as intended'],
    [[8, 9], 'conflicting 2/2: note has the row, but its patient_id is not as intended'],
  ])('of 2 to 3, once per patient, and rows for %j', (patients, finding) => {
    expect(found(lone(ranged, notes(...patients)))).toBe(finding)
  })

  test.each([
    ['a removal', drop('note', 1), C],
    ['an edit of the matched column', set('note', 1, { body: 'x' }), C],
    ['nothing', idle, 'REFUTED | note: note has 1 matching row, not 0'],
    [
      'an edit of more',
      set('note', 1, { body: 'x', state: 'x' }),
      "REFUTED | the write's own row of note also changed in state",
    ],
    ['the removal of another row too', become('note'), 'REFUTED | a row was removed from note'],
    ['a new row too', all(drop('note', 1), saveNote), 'REFUTED | a row was added to note'],
  ])('of 0, and %s', (_, step, verdict) => {
    expect(said(lone(written('table: note, count: 0, match: {body: a}'), step))).toBe(verdict)
  })

  test.each(['count: 0, count_new_only: true', 'count: {max: 1}', 'count: {each: {param: none}}'])(
    '%s explains no removal',
    (count) => {
      const judgment = lone(written(`table: note, ${count}, match: {body: a}`), drop('note', 1), {
        params: count.includes('none') ? { none: [] } : {},
      })
      expect([judgment.verdict, judgment.reasons[0]]).toEqual([R, 'a row was removed from note'])
    },
  )

  test('over the rows of an earlier effect needs each of their values', () => {
    const both = '{kind: record_written, name: notes, table: note, count: 2, match: {state: open}}'
    const logging = (count) =>
      under([
        both,
        `{kind: record_written, table: log, count_new_only: true, count: ${count}, match: {note_id: {same_as: notes.id}}}`,
      ])
    const logs = (...ids) => add('log', ...ids.map((note_id, id) => ({ id, note_id })))
    expect(found(lone(logging(2), logs(1, 2)))).toBe('present 2/2: log has 2 new matching rows')
    expect(found(lone(logging(2), logs(1, 1)))).toBe(
      'conflicting 2/2: log lacks a row for one value of note_id',
    )
    expect(lone(logging('{max: 2}'), idle).effects[1].observed).toBe('present')
    expect(lone(logging('{each: notes}'), logs(2, 1)).verdict).toBe(C)
    expect(lone(logging('{each: notes}'), logs(1, 1)).verdict).toBe(R)
  })
})

describe('a list', () => {
  const tags = (...names) => names.map((name) => ({ note_id: 1, name }))
  const tagging = (keys) => written(`table: tag, count: {each: {param: names}}, ${keys}`)
  const adding = tagging('count_new_only: true, match: {note_id: 1}, columns: {name: {item}}')

  test.each([
    [['x', 'y'], ['y', 'x'], 'present 2/2: tag has 2 new matching rows'],
    [['x', 'x'], ['x', 'x'], 'present 2/2: tag has 2 new matching rows'],
    [['x', 'x'], ['x'], 'conflicting 1/2: tag has 1 new matching row, not 2'],
    [['x', 'y'], [], 'absent 0/2: tag has 0 new matching rows for an item of the list, not 1'],
    [['x', 'y'], ['x'], 'conflicting 0/2: tag has 0 new matching rows for an item of the list, not 1'],
    [['x'], ['y'], 'conflicting 1/1: tag has the row, but its name is not as intended'],
    [
      null,
      [],
      'present 0/0: it held before the write too, and nothing that the contract asks for moved, so nothing shows that the write arrived',
    ],
  ])('of %j, stored as %j', (names, stored, finding) => {
    expect(found(lone(adding, add('tag', ...tags(...stored)), { params: { names } }))).toBe(finding)
  })

  test('may have its items transformed', () => {
    const upper = written(
      'table: tag, count: {each: {param: names, transform: upper}}, match: {note_id: 1, name: {item}}',
    )
    expect(lone(upper, add('tag', ...tags('X', 'Y')), { params: { names: ['x', 'y'] } }).verdict).toBe(C)
  })

  test.each(['true', 'false'])(
    'needs a row for each of two spellings of one value, with count_new_only: %s',
    (newOnly) => {
      const schema = [table('seat', { id: 'integer', number: 'integer' })]
      const booking = contract(
        `effects: [{kind: record_written, table: seat, count_new_only: ${newOnly}, count: {each: {param: seats}}, match: {number: {item}}}]`,
      )
      const judgment = lone(booking, add('seat', { id: 1, number: 7 }), {
        schema,
        params: { seats: ['7', '7.0'] },
      })
      expect(judgment.verdict).toBe(R)
    },
  )

  describe('that replaces the linked rows', () => {
    const replacing = tagging(
      'replaces: true, count_new_only: true, match: {note_id: 1, name: {item}}, columns: {made: {is: clock}}',
    )
    const [kept, gone, foreign] = [
      { note_id: 1, name: 'x', made: 5 },
      { note_id: 1, name: 'z', made: 5 },
      { note_id: 2, name: 'z' },
    ]
    const fresh = { note_id: 1, name: 'y', made: NOW }

    test.each([
      ['keeps the clock of a row that stays', [kept, fresh, foreign], 'present 2/2: tag has 2 matching rows'],
      [
        'needs the clock of a new row',
        [kept, { ...fresh, made: 5 }, foreign],
        'conflicting 0/2: tag has 0 matching rows for an item of the list, not 1; one was added, but its made is not as intended',
      ],
      ['leaves none over', [kept, gone, fresh, foreign], 'conflicting 2/2: tag has 3 linked rows, not 2'],
      [
        "leaves another record's rows alone",
        [kept, fresh],
        'present 2/2: tag has 2 matching rows, but REFUTED | a row was removed from tag',
      ],
    ])('%s', (_, after, finding) => {
      const options = { rows: { tag: [kept, gone, foreign] }, params: { names: ['x', 'y'] } }
      expect(found(lone(replacing, become('tag', ...after), options))).toBe(finding)
    })

    const logs = written(
      'table: log, replaces: true, count: {each: {param: users}}, match: {note_id: 1, user_id: {item}}, columns: {at: 1}',
    )
    const old = { id: 1, note_id: 1, user_id: 7, at: 0 }
    test.each([
      ['does not explain an edit of a row that stays', [{ ...old, at: 1 }]],
      [
        'does not explain handing a row to another record',
        [
          { ...old, note_id: 2 },
          { ...old, id: 2, at: 1 },
        ],
      ],
      ['still checks the other columns of a row that stays', [old]],
    ])('%s', (_, after) => {
      expect(
        lone(logs, become('log', ...after), { rows: { log: [old] }, params: { users: [7] } }).verdict,
      ).toBe(R)
    })

    test('may run over the rows of an earlier effect', () => {
      const notes = '{kind: record_written, name: notes, table: note, count: 2, match: {state: open}}'
      const owner = '{kind: record_written, name: owner, table: patient, match: {code: ann}}'
      const links =
        '{kind: record_written, table: log, replaces: true, count: {each: notes}, match: {user_id: {same_as: owner.id}, note_id: {same_as: notes.id}}}'
      const log = (id, note_id, user_id = 1) => ({ id, note_id, user_id })
      const leaving = (...after) =>
        lone(under([notes, owner, links]), become('log', ...after), {
          rows: { log: [log(1, 9), log(2, 9, 2)] },
        }).verdict
      expect(leaving(log(2, 9, 2), log(3, 1), log(4, 2))).toBe(C)
      expect(leaving(log(1, 9), log(2, 9, 2), log(3, 1), log(4, 2))).toBe(R)
      expect(leaving(log(3, 1), log(4, 2))).toBe(R)
    })
  })
})

test.each([
  [
    'Ann Lee',
    'x',
    ' ann  LEE',
    'X',
    'REFUTED | note: an older row of note has the same body, state | a row was added to note',
  ],
  [
    'Ann Lee',
    'x',
    'AnnLee',
    'x',
    'REFUTED | note: an older row of note has the same body, state | a row was added to note',
  ],
  [
    'Ann Lee',
    '',
    'ann lee',
    null,
    'REFUTED | note: an older row of note has the same body, state | a row was added to note',
  ],
  ['Ann Lee', 'x', 'Ann Lee', 'y', C],
  ['', '', '', null, C],
])('a duplicate key of %j and %j, beside an older %j and %j', (body, state, oldBody, oldState, verdict) => {
  const unique = contract(
    'record: {table: note, name: note, match: [body], duplicate_key: [body, state], fields: {body: body, state: state}}',
  )
  const rows = { note: [{ id: 1, body: oldBody, state: oldState }] }
  expect(said(lone(unique, add('note', { id: 3, body, state }), { rows, params: { body, state } }))).toBe(
    verdict,
  )
})
