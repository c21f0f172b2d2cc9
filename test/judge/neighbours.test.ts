import { describe, expect, test } from 'vitest'
import { NOW } from '../support/timeline.js'
import {
  add,
  all,
  become,
  C,
  drop,
  FIRST,
  idle,
  backToBack,
  lone,
  NEW_NOTE,
  R,
  reading,
  reported,
  said,
  saveNote,
  seed,
  set,
  several,
  U,
  under,
  verdictsOf,
} from './clinic.js'

const writing = (keys, frame) => ({ contract: under(`{name: note, table: note, ${keys}}`, frame) })
const adding = (body, frame) =>
  writing(`kind: record_written, count_new_only: true, match: {body: ${body}}`, frame)
const editing = (columns, id = 1) =>
  writing(`kind: record_updated, match: {id: ${id}}, columns: {${columns}}`)
const deleting = (id) => writing(`kind: record_deleted, match: {id: ${id}}`)
const note = (values) => set('note', 1, values)
const saveOther = add('note', { id: 4, body: 'd' })
const verdicts = (...given) => verdictsOf(several(...given))
const rule = (keys) => `related: [{${keys}}]`

describe('writes in one window', () => {
  const BODY = 'kind: field_equals, match: {id: 1}, field: body, value: x'
  const SET = 'kind: exact_new_set, new_records: [{body: c}]'
  const ANY = 'kind: record_written, match: {body: c}'
  const NONE = 'kind: record_written, count: 0, match: {body: a}'

  test.each([
    [
      'edit two columns of one row',
      [editing('body: x'), editing('state: x')],
      note({ body: 'x', state: 'x' }),
      [C, C],
    ],
    [
      'edit one column of two rows',
      [editing('body: x'), editing('body: x', 2)],
      all(note({ body: 'x' }), set('note', 2, { body: 'x' })),
      [C, C],
    ],
    [
      'share one of their columns',
      [editing('body: x, made: 1'), editing('state: x, made: 1')],
      note({ body: 'x', state: 'x', made: 1 }),
      [U, U],
    ],
    [
      'share a clock',
      [editing('body: x, made: {is: clock}'), editing('state: x, made: {is: clock}')],
      note({ body: 'x', state: 'x', made: NOW }),
      [C, C],
    ],
    ['edit and delete one row', [editing('body: x'), deleting(1)], drop('note', 1), [U, U]],
    ['delete one row', [deleting(1), deleting(1)], drop('note', 1), [U, U]],
    ['assert one absence', [writing(NONE), writing(NONE)], drop('note', 1), [U, U]],
    ['set one field', [writing(BODY), writing(BODY)], note({ body: 'x' }), [U, U]],
    ['set two fields', [writing(BODY), editing('state: x')], note({ body: 'x', state: 'x' }), [C, C]],
    ['expect one set', [writing(SET), writing(SET)], saveNote, [U, U]],
    ['accept one row, old or new', [writing(ANY), writing(ANY)], saveNote, [U, U]],
    [
      'lose an edit of a row that the other edits',
      [editing('body: x'), editing('state: x')],
      note({ state: 'x' }),
      [U, C],
    ],
    [
      'lose an edit of a row of their own',
      [editing('body: x'), editing('body: x', 2)],
      set('note', 2, { body: 'x' }),
      [R, C],
    ],
    ['lack a target that the other may have removed', [editing('body: x', 9), adding('c')], saveNote, [U, C]],
    [
      'have too many targets',
      [writing('kind: record_deleted, match: {state: open}'), adding('c')],
      saveNote,
      [R, C],
    ],
    [
      'lack a target in another table',
      [
        { contract: under('{kind: record_updated, table: log, match: {id: 1}, columns: {id: 1}}') },
        adding('c'),
      ],
      saveNote,
      [R, C],
    ],
  ])('%s', (_, writes, step, expected) => expect(verdicts(writes, step)).toEqual(expected))

  test('that collide say why, and explain nothing for a third', () => {
    const [first, , third] = several(
      [
        deleting(1),
        deleting(1),
        { contract: under('{kind: record_deleted, table: patient, match: {id: 1}}') },
      ],
      all(drop('note', 1), drop('patient', 1)),
    )
    expect(said(first)).toBe(
      `${U} | note: another write in the same window may be about the same row, so their results cannot be told apart`,
    )
    expect(said(third)).toBe(`${U} | a row was removed from note, while other writes were open too`)
  })

  test('collide over one row of several, and with one neighbour of several', () => {
    const both = writing('kind: record_deleted, count: 2, match: {state: open}')
    const judgments = several([both, adding('c'), deleting(2)], all(become('note'), saveNote))
    expect(judgments.map(({ effects }) => effects[0].verdict)).toEqual([U, C, U])
  })

  test('collide over the row that two keyless edits would leave', () => {
    const renaming = (name) => ({
      contract: under(`{kind: record_updated, table: tag, match: {name: ${name}}, columns: {name: z}}`),
    })
    expect(
      verdicts([renaming('x'), renaming('y')], become('tag', { name: 'z' }), {
        tag: [{ name: 'x' }, { name: 'y' }],
      }),
    ).toEqual([U, U])
  })

  test('are not explained by the half of a write that held', () => {
    const half = { contract: under([NEW_NOTE, '{kind: record_deleted, table: patient, match: {id: 1}}']) }
    expect(verdicts([half, adding('d')], all(saveNote, saveOther))).toEqual([R, U])
  })

  test("are not refuted by each other's harm", () => {
    const careful = writing(
      'kind: record_written, count_new_only: true, forbid_collateral_loss: true, match: {body: c}',
    )
    expect(verdicts([careful, deleting(1)], all(saveNote, drop('note', 1)))).toEqual([C, C])
    expect(lone(careful.contract, all(saveNote, drop('note', 1))).effects[0].reason).toBe(
      'another row of note is gone',
    )
  })

  test.each([
    [1, 1, 3, C],
    [3, -1, 3, C],
    [1, 1, 2, U],
    [1, 1, 4, U],
    [1, 1, null, U],
  ])('step %i and %i from 1 to %s: %s', (a, b, notes, verdict) => {
    const stepping = (by) => ({
      contract: under(
        `{kind: record_updated, table: patient, match: {id: 1}, columns: {notes: {step: ${by}}}}`,
      ),
    })
    expect(verdicts([stepping(a), stepping(b)], set('patient', 1, { notes }))).toEqual([verdict, verdict])
  })
})

describe('writes back to back', () => {
  test('are answered in the order given', () => {
    expect(verdicts(backToBack(adding('x'), adding('c')).toReversed(), [idle, saveNote])).toEqual([C, R])
  })

  test('leave one late row to the later write', () => {
    expect(verdicts(backToBack(adding('c'), adding('c')), [idle, saveNote])).toEqual([R, C])
    expect(
      verdicts(backToBack(adding('c'), adding('c')), [saveNote, add('note', { id: 4, body: 'c' })]),
    ).toEqual([C, C])
  })

  test('are each alone where their spans do not meet', () => {
    const apart = [0, 1].map((at) => ({
      ...adding(['c', 'd'][at], rule('table: log, change: added, link: {note_id: {same_as: note.id}}')),
      periods: { first: at, last: at },
    }))
    const judgments = several(apart, [saveNote, all(saveOther, add('log', { id: 1, note_id: 3 }))])
    expect(
      judgments.map(({ verdict, frame }) => [verdict, frame.collateralCount, frame.recordsCompared]),
    ).toEqual([
      [R, 1, 1],
      [R, 2, 2],
    ])
  })

  test('answer only for the gaps, definitions and unlisted rows of their own periods', () => {
    const apart = [0, 1].map((at) => ({ ...adding(['c', 'd'][at]), periods: { first: at, last: at } }))
    const gap = reported({ gaps: [{ table: 'note', reason: 'denied' }] })
    expect(verdicts(apart, [all(saveNote, gap), saveOther])).toEqual([U, C])
    expect(verdicts(apart, [saveNote, all(saveOther, gap)])).toEqual([C, U])
    const altered = reported({ structure: [{ object: 'table', name: 'log', change: 'altered' }] })
    expect(verdicts(backToBack(adding('c'), adding('d')), [saveNote, all(saveOther, altered)])).toEqual([
      U,
      U,
    ])
    const overflow = reported({ overflow: [{ table: 'log', added: 1, changed: 0, removed: 0 }] })
    expect(
      several(apart, [all(saveNote, add('log', { id: 1 })), all(saveOther, overflow)])[1].reasons,
    ).toEqual(['in log, 1 rows were added, 0 changed and 0 removed'])
  })

  test.each([
    ['a conflict is not mended by a late edit', [note({ body: 'y' }), all(note({ body: 'x' }), saveNote)], R],
    ['a late wrong edit is a conflict', [idle, all(note({ body: 'y' }), saveNote)], R],
  ])('%s', (_, steps, verdict) => {
    const [{ effects }] = several(
      backToBack(writing('kind: field_equals, match: {id: 1}, field: body, value: x'), adding('c')),
      steps,
    )
    expect(effects[0]).toMatchObject({ verdict, observed: 'conflicting' })
  })

  test('a late edit counts, though the next write edited the row too', () => {
    const equal = writing('kind: record_written, match: {body: c}')
    expect(
      verdicts(backToBack(equal, editing('state: x', 2)), [
        idle,
        all(saveNote, set('note', 2, { state: 'x' })),
      ]),
    ).toEqual([C, C])
    const two = writing('kind: record_written, count: 2, match: {body: c}')
    expect(
      verdicts(
        backToBack(two, writing('kind: record_written, count_new_only: true, match: {id: 3, body: c}')),
        [idle, all(saveNote, add('note', { id: 4, body: 'c' }))],
      )[0],
    ).toBe(R)
  })

  test('a missing related row is a doubt where a write with no contract was open', () => {
    const { contract } = adding('c', rule('table: log, change: added, link: {note_id: {same_as: note.id}}'))
    expect(lone(contract, [saveNote, idle]).verdict).toBe(R)
    expect(lone(contract, [saveNote, reported({ unjudgedWrites: true })]).verdict).toBe(U)
  })

  describe('on one counter', () => {
    const counting = (body, by = 1) =>
      writing(
        `kind: record_written, count_new_only: true, match: {body: ${body}, patient_id: 1}`,
        rule(
          `table: patient, change: changed, link: {id: {same_as: note.patient_id}}, columns: {notes: {step: ${by}}}`,
        ),
      )
    const [first, second] = ['c', 'd'].map((body, at) => add('note', { id: 3 + at, body, patient_id: 1 }))
    const count = (notes) => set('patient', 1, { notes })

    test.each([
      ['each in its window', 1, [2, 3], [C, C]],
      ['both late', 1, [1, 3], [C, C]],
      ['both late, and down', -1, [1, -1], [C, C]],
      ['the first too far', 1, [3, 4], [R, U]],
      ['late, and too far', 1, [1, 4], [U, U]],
      ['the second the wrong way', 1, [2, 1], [U, U]],
      ['the second lost', 1, [2, 2], [C, U]],
    ])('%s', (_, by, [between, after], expected) => {
      expect(
        verdicts(backToBack(counting('c', by), counting('d', by)), [
          all(first, count(between)),
          all(second, count(after)),
        ]),
      ).toEqual(expected)
    })

    test('a write that took the only step is told why it is doubted', () => {
      const [, { reasons }] = several(backToBack(counting('c'), counting('d')), [
        first,
        all(second, count(2)),
      ])
      expect(reasons).toEqual(['an overlapping write lacks a row of patient that this one took'])
    })
  })

  describe('on one parent', () => {
    const touching = (body) =>
      writing(
        `kind: record_written, count_new_only: true, match: {body: ${body}, patient_id: 1}`,
        rule(
          'table: patient, change: changed, link: {id: {same_as: note.patient_id}}, columns: {seen: {is: clock}}',
        ),
      )
    const [first, second] = ['c', 'd'].map((body, at) => add('note', { id: 3 + at, body, patient_id: 1 }))
    const touch = (at) => set('patient', 1, { seen: NOW + at })

    test('one update of a parent counts for writes that ran together, and not for an earlier one', () => {
      expect(verdicts([touching('c'), touching('d')], all(first, second, touch(0)))).toEqual([C, C])
      expect(verdicts(backToBack(touching('c'), touching('d')), [first, all(second, touch(1))])).toEqual([
        U,
        U,
      ])
      expect(
        verdicts(backToBack(touching('c'), touching('d')), [all(first, touch(0)), all(second, touch(1))]),
      ).toEqual([C, C])
    })

    test('a late update of a parent counts for the write that still lacks one', () => {
      expect(verdicts(backToBack(touching('c'), adding('d')), [first, all(saveOther, touch(1))])).toEqual([
        C,
        C,
      ])
    })
  })
})

describe('a row that moves again in a later period', () => {
  const LINK = 'link: {note_id: {same_as: note.id}}'
  const twice = (keys, first, second, log = []) =>
    lone(under(NEW_NOTE, `related: [${keys}]`), [all(saveNote, first), second], { rows: { log } })
  const entry = (keys) => `{table: log, change: added, ${LINK}, ${keys}}`
  const logged = add('log', { id: 1, note_id: 3, user_id: 7, at: NOW })
  const again = (values) => set('log', 1, values)
  const CLOCK = entry('columns: {user_id: 7, at: {is: clock}}')

  test.each([
    ['to a value that its rule allows', CLOCK, again({ at: NOW + 1 }), C],
    ['to another value', CLOCK, again({ at: 5 }), `${R} | a row of log changed (at)`],
    [
      'in both ways',
      CLOCK,
      again({ at: NOW + 1, user_id: 8 }),
      `${R} | the write's own row of log also changed in user_id`,
    ],
    ['away from the record', CLOCK, again({ note_id: 1 }), `${R} | a row of log changed (note_id)`],
    ['and is gone', CLOCK, drop('log', 1), `${R} | a row was removed from log`],
    [
      'in a column that was once per value',
      entry('count: {exactly: 1, once_per: user_id}, columns: {user_id: {one_of: [7, 8]}, at: {is: clock}}'),
      again({ user_id: 8 }),
      `${R} | a row of log changed (user_id)`,
    ],
    [
      'in a column that an item bound',
      entry('count: {each: {param: users, default: 7}}, columns: {user_id: {item}, at: {is: clock}}'),
      again({ user_id: 8 }),
      `${R} | a row of log changed (user_id)`,
    ],
  ])('%s', (_, keys, step, verdict) => expect(said(twice(keys, logged, step))).toBe(verdict))

  test('is not counted as two rows, and does not step twice', () => {
    const before = [{ id: 1, note_id: 3, at: 0 }]
    const changed = (keys) => `{table: log, change: changed, ${LINK}, ${keys}}`
    expect(
      twice(
        changed('count: 2, columns: {at: {is: clock}}'),
        again({ at: NOW }),
        again({ at: NOW + 1 }),
        before,
      ).verdict,
    ).toBe(R)
    expect(
      twice(changed('count: {max: 2}, columns: {at: {step: 1}}'), again({ at: 1 }), again({ at: 2 }), before)
        .verdict,
    ).toBe(R)
    expect(
      twice(
        changed('columns: {at: {step: 1, times: {one_of: [1, 2]}}}'),
        again({ at: 1 }),
        again({ at: 2 }),
        before,
      ).verdict,
    ).toBe(R)
  })

  test('may not give up one of a set of values', () => {
    const list = [
      '{name: all, table: patient, change: none, count: all, link: {code: {one_of: [{template: "ann{note.state}"}, {template: "bob{note.state}"}]}}}',
      entry('count: 2, columns: {user_id: {same_as: all.id}}'),
    ]
    const both = add('log', { id: 1, note_id: 3, user_id: 1 }, { id: 2, note_id: 3, user_id: 2 })
    expect([idle, again({ user_id: 2 })].map((step) => twice(list, both, step).verdict)).toEqual([C, R])
  })

  test('may follow a column of its own, or of one other row', () => {
    const copying = entry('count: 2, columns: {user_id: {is: any}, at: {same_as: self.user_id}}')
    const both = add(
      'log',
      { id: 1, note_id: 3, user_id: 1, at: 1 },
      { id: 2, note_id: 3, user_id: 2, at: 2 },
    )
    expect(twice(copying, both, again({ user_id: 5, at: 5 })).verdict).toBe(C)
    const named =
      '{table: note, change: changed, link: {id: 1, made: {same_as: note.made}, patient_id: {lookup: patient.id, where: {code: {template: "ann{note.state}"}}}}, columns: {body: {same_as: note.body, kind: text}}}'
    expect(twice(named, note({ body: 'c' }), note({ body: 'C' })).verdict).toBe(C)
  })

  test("may be the record's own, as far as its columns allow", () => {
    const stamped = writing(
      'kind: record_written, count_new_only: true, match: {body: c}, columns: {made: {is: clock}}',
    ).contract
    const then = (values) =>
      lone(stamped, [add('note', { id: 3, body: 'c', made: NOW }), set('note', 3, values)]).verdict
    expect([{ made: NOW + 1 }, { made: 5 }, { body: 'x' }].map(then)).toEqual([C, R, R])
    const equal = writing('kind: field_equals, match: {id: 1}, field: body, value: x').contract
    expect(lone(equal, [note({ body: 'x' }), note({ body: 'y' })]).verdict).toBe(R)
  })

  test('is not followed past the end of the write', () => {
    const writes = [
      { ...adding('c', `related: [${CLOCK}]`), periods: FIRST },
      { ...adding('d'), periods: { first: 2, last: 2 } },
    ]
    expect(verdicts(writes, [all(saveNote, logged), idle, all(saveOther, again({ at: NOW + 2 }))])).toEqual([
      C,
      R,
    ])
  })
})

describe('rows that overlapping writes add for some users and keep for others', () => {
  const notifying = (body) =>
    writing(
      `kind: record_written, count_new_only: true, match: {body: ${body}, patient_id: 1}`,
      `related: [
      {table: log, change: added, link: {note_id: {same_as: note.patient_id}}, count: {exactly: 2, once_per: user_id}, columns: {at: 1}},
      {table: log, change: changed, present: true, link: {note_id: {same_as: note.patient_id}}, count: {with: log}, columns: {at: 1}}]`,
    )
  const notes = add('note', { id: 3, body: 'c', patient_id: 1 }, { id: 4, body: 'd', patient_id: 1 })
  const logs = (...users) => add('log', ...users.map((user_id, id) => ({ id, note_id: 1, user_id, at: 1 })))

  test.each([
    [[1, 2], C],
    [[1, 2, 1, 2], U],
    [[1, 2, 1], U],
    [[1], U],
  ])('added for %j are %s', (users, verdict) => {
    expect(verdicts([notifying('c'), notifying('d')], all(notes, logs(...users)))).toEqual([verdict, verdict])
  })

  test("are not doubled by another record's row for the same user", () => {
    const other = {
      contract: under(
        '{kind: record_written, table: log, count_new_only: true, match: {note_id: 2, user_id: 1, at: 1}}',
      ),
    }
    const step = all(
      add('note', { id: 3, body: 'c', patient_id: 1 }),
      logs(1, 2),
      add('log', { id: 9, note_id: 2, user_id: 1, at: 1 }),
    )
    expect(verdicts([notifying('c'), other], step)).toEqual([C, C])
  })

  test('each write has rows of its own where none are kept', () => {
    const plain = (body, second) =>
      writing(
        `kind: record_written, count_new_only: true, match: {body: ${body}, patient_id: 1}`,
        `related: [
      {table: log, change: added, link: {note_id: {same_as: note.patient_id}}, count: {exactly: 2, once_per: user_id}, columns: {at: 1}},
      {table: log, change: changed, link: {note_id: {same_as: note.patient_id}}, ${second}}]`,
      )
    for (const second of ['count: {with: log}', 'present: true, count: {max: 1}']) {
      const writes = [plain('c', second), plain('d', second)]
      expect([logs(1, 2, 1, 2), logs(1, 2)].map((step) => verdicts(writes, all(notes, step)))).toEqual([
        [C, C],
        [U, U],
      ])
    }
  })
})

describe('writes on one read', () => {
  const on = (keys) => ({ contract: reading(`{name: note, ${keys}}`) })
  const posting = (body) => on(`kind: record_written, count_new_only: true, match: {body: ${body}}`)
  const putting = (columns, id = 1) => on(`kind: record_updated, match: {id: ${id}}, columns: {${columns}}`)
  const rows = { records: seed.note.map((row) => ({ ...row, made: 1 })) }
  const put = (values, id = 1) => set('records', id, values)
  const post = (id, body) => add('records', { id, body })
  const effectsOf = (...given) => several(...given).map(({ effects }) => effects[0].verdict)

  test.each([
    [
      'edit two records',
      putting('body: x'),
      putting('body: x', 2),
      [put({ body: 'x' }), put({ body: 'x' }, 2)],
      [C, C],
    ],
    [
      'edit two fields',
      putting('body: x'),
      putting('state: x'),
      [put({ body: 'x' }), put({ state: 'x' })],
      [C, C],
    ],
    [
      'add a record and edit it',
      posting('c'),
      putting('state: x', 3),
      [post(3, 'c'), put({ state: 'x' }, 3)],
      [C, C],
    ],
    [
      'may not share an edit',
      putting('body: x'),
      putting('body: x, state: x'),
      [idle, put({ body: 'x', state: 'x' })],
      [U, C],
    ],
    [
      'may not share one of two edits',
      on('kind: record_updated, count: 2, match: {made: 1}, columns: {body: x}'),
      putting('body: x'),
      [put({ body: 'x' }, 2), put({ body: 'x' })],
      [U, C],
    ],
    [
      'do not refute an edit that the next undid',
      putting('body: x'),
      putting('body: a'),
      [put({ body: 'x' }), put({ body: 'a' })],
      [U, C],
    ],
    [
      'do not refute an edit that the next overwrote',
      putting('body: x'),
      putting('body: y'),
      [idle, put({ body: 'y' })],
      [U, C],
    ],
    ['refute a lost edit', putting('body: x'), putting('body: x', 2), [idle, put({ body: 'x' }, 2)], [R, C]],
    ['refute a lost second write', posting('c'), posting('d'), [post(3, 'c'), idle], [C, R]],
  ])('%s', (_, first, second, steps, expected) =>
    expect(effectsOf(backToBack(first, second), steps, rows)).toEqual(expected),
  )

  test('say why they are indeterminate', () => {
    expect(said(several(backToBack(posting('c'), posting('c')), [idle, post(3, 'c')], rows)[0])).toBe(
      `${U} | note: a later write accounts for the same record of the read`,
    )
    expect(said(several(backToBack(posting('c'), posting('c')), [post(3, 'c'), post(4, 'c')], rows)[0])).toBe(
      `${U} | note: the read has 2 new matching records, not 1, and other writes overlapped this one`,
    )
  })

  test.each([
    ['a stray record', posting('d'), all(post(4, 'd'), post(5, 'e'))],
    ['a record that no write explains', posting('d'), post(5, 'e')],
    [
      "an edit that only looks like the neighbour's new record",
      on('kind: record_written, count_new_only: true, match: {body: d}'),
      all(post(4, 'd'), put({ body: 'd' })),
    ],
  ])('doubt %s', (_, second, step) => {
    expect(verdicts(backToBack(posting('c'), second), [post(3, 'c'), step], rows)[0]).toBe(U)
  })

  test("doubt the part of a neighbour's edit that it does not explain", () => {
    const steps = (values) => [post(3, 'c'), put(values)]
    expect(
      [{ body: 'x' }, { body: 'x', state: 'x' }].map((values) =>
        verdicts(backToBack(posting('c'), putting('body: x')), steps(values), rows),
      ),
    ).toEqual([
      [C, C],
      [U, U],
    ])
  })

  test("do not take a neighbour's edit for their own stray record", () => {
    expect(
      verdicts(
        backToBack(posting('c'), putting('body: x', 9)),
        [all(post(3, 'c'), post(9, 'z')), put({ body: 'x' }, 9)],
        rows,
      ),
    ).toEqual([U, C])
  })

  test('cannot add up steps, since a read has no snapshot between them', () => {
    const stepping = putting('made: {step: 1}')
    expect(effectsOf([stepping, stepping], put({ made: 3 }), rows)).toEqual([U, U])
  })
})
