import { describe, expect, test } from 'vitest'
import { NOW } from '../support/timeline.js'
import {
  add,
  all,
  C,
  drop,
  idle,
  lone,
  NEW_NOTE,
  R,
  reported,
  said,
  saveNote,
  set,
  U,
  under,
} from './clinic.js'

const LINK = 'link: {note_id: {same_as: note.id}}'
const rules = (...list) => `related: [${list.map((keys) => `{${keys}}`)}]`
const ruled = (list, step, log = []) =>
  lone(under(NEW_NOTE, rules(...[list].flat())), all(saveNote, step), { rows: { log } })
const log = (id, more) => ({ id, note_id: 3, ...more })
const logs = (...users) => add('log', ...users.map((user_id, at) => log(10 + at, { user_id })))
const needs = (what, found) => `${R} | the related rule log needs ${what} in log, and found ${found}`

test.each([
  ['', logs(null), C],
  ['', idle, needs('1 added row', 0)],
  ['', logs(null, null), `${R} | a row was added to log`],
  [', count: {min: 2, max: 3}', logs(null), needs('2 to 3 added rows', 1)],
  [', count: {exactly: 2, once_per: user_id}', logs(1, 2), C],
  [', count: {each: {param: users, default: 1}}, columns: {user_id: {item}}', logs(1), C],
  [
    ', columns: {user_id: 1, at: 1}',
    add('log', log(1), log(2, { at: 1 }), log(3)),
    `${needs('1 added row', 0)}; in one, user_id is not as intended | a row was added to log (2 times)`,
  ],
  [
    ', columns: {user_id: {param: user}}',
    logs(1),
    `${U} | the related rule log could not be applied: the param user is missing`,
  ],
])('an added row%s, case %#', (keys, step, verdict) => {
  expect(said(ruled(`table: log, change: added, ${LINK}${keys}`, step))).toBe(verdict)
})

test('of two rows that fit, a rule takes the one that moved least', () => {
  const rule = `table: log, change: changed, ${LINK}, columns: {at: 1}`
  const { frame } = ruled(rule, all(set('log', 1, { at: 1, user_id: 1 }), set('log', 2, { at: 1 })), [
    log(1),
    log(2),
  ])
  expect(frame.moves).toMatchObject([{ target: false, columns: ['user_id', 'at'] }])
})

test.each([
  ['an edited row for an added one', 'added', set('log', 1, { at: 1 })],
  ['an added row for an edited one', 'changed', add('log', log(2, { at: 1 }))],
  ['a row that is handed to the record', 'changed', set('log', 5, { note_id: 3, at: 1 })],
  ['a row that is taken from the record', 'changed', set('log', 1, { note_id: 1, at: 1 })],
])('a rule does not take %s', (_, change, step) => {
  const { verdict, frame } = ruled(`table: log, change: ${change}, ${LINK}, columns: {at: 1}`, step, [
    log(1),
    { id: 5, note_id: 1 },
  ])
  expect([verdict, frame.related]).toEqual([R, [{ name: 'log', table: 'log', rows: 0 }]])
})

test('a changed row may not move in its link, even between linked values', () => {
  const rule =
    'table: log, change: changed, link: {note_id: {one_of: [{same_as: note.id}, {template: "1{note.id}"}]}}, columns: {at: 1}'
  expect(said(ruled(rule, set('log', 1, { note_id: 13, at: 1 }), [log(1)]))).toBe(
    `${R} | the write's own row of log also changed in note_id`,
  )
})

test.each([
  ['added', logs(null), []],
  ['changed', set('log', 1, { at: 1 }), [log(1)]],
])('one %s row does not serve two rules', (change, step, before) => {
  const rule = `table: log, change: ${change}, ${LINK}, columns: {at: {is: any}}`
  expect(ruled([rule, rule], step, before).frame.related.map(({ rows }) => rows)).toEqual([1, 0])
})

test("the record's own row does not serve a rule, unless it is the actor's bookkeeping", () => {
  const editing = (rule) =>
    under(
      '{kind: record_updated, name: own, table: patient, match: {id: 1}, columns: {notes: {step: 1}}}',
      rules(`table: patient, change: changed, ${rule}`),
    )
  const judged = (rule, values) =>
    lone(editing(rule), set('patient', 1, { notes: 2, ...values }), { actor: '1' })
  expect(judged('link: {id: {same_as: own.id}}, columns: {seen: 6}', { seen: 6 }).verdict).toBe(R)
  expect(judged('link: {id: {is: actor}}, columns: {seen: 6}', { seen: 6 }).verdict).toBe(C)
  expect(judged('link: {id: {is: actor}}, columns: {seen: 6, notes: {step: 1}}', { seen: 6 }).verdict).toBe(C)
  expect(judged('link: {id: {is: actor}}, columns: {seen: {step: 1}}', { seen: 6 }).verdict).toBe(C)
  expect(judged('link: {id: {is: actor}}, columns: {seen: {step: 1}}', { seen: 7 }).verdict).toBe(R)
})

describe('a rule that leads only to the actor', () => {
  const OWN = 'table: log, change: added, link: {user_id: {is: actor}}'
  const visits = (...users) => add('log', ...users.map((user_id, id) => ({ id, user_id })))

  test.each([
    [[], C],
    [[7], C],
    [[8], R],
    [[7, 7], R],
  ])('with rows for the users %j is %s', (users, verdict) => {
    expect(ruled(OWN, visits(...users)).verdict).toBe(verdict)
  })

  test("does not make its row the write's target, nor free its other columns", () => {
    expect(ruled(OWN, add('log', { id: 1, user_id: 7, at: 1 })).frame.moves).toMatchObject([
      { target: false, columns: ['at'] },
    ])
  })

  test('counts only rows that moved', () => {
    const { frame } = ruled(
      'table: log, change: changed, present: true, link: {user_id: {is: actor}}',
      idle,
      [{ id: 1, user_id: 7 }],
    )
    expect(frame.related[0].rows).toBe(0)
  })

  test('may name no row at all', () => {
    expect(ruled('table: patient, change: none, link: {id: {is: actor}}', idle).verdict).toBe(C)
  })

  test('does not make a count optional by sharing it', () => {
    const group = [
      `table: log, change: added, ${LINK}`,
      'table: log, change: changed, link: {user_id: {is: actor}}, count: {with: log}, columns: {at: 1}',
    ]
    const before = [{ id: 1, user_id: 7 }]
    expect(said(ruled(group, logs(null), before))).toBe(C)
    expect(said(ruled(group, set('log', 1, { at: 1 }), before))).toBe(C)
    expect(said(ruled(group, idle, before))).toBe(needs('1 added row', 0))
  })
})

describe('with present', () => {
  const once = (keys) => `table: log, change: added, present: true, ${LINK}, ${keys}`
  const WATCH = once('columns: {user_id: 1, at: {is: clock}}')
  const watch = add('log', log(2, { user_id: 1, at: NOW }))
  const [mine, other] = [log(1, { user_id: 1, at: 5 }), log(1, { user_id: 2, at: 5 })]

  test.each([
    ['an older row counts, with its old clock', [mine], idle, C],
    ['a second row is surplus', [mine], watch, R],
    ["another's row does not count", [other], idle, R],
    ["another's row leaves room", [other], watch, C],
    ['a row that was edited to fit does not count', [other], set('log', 1, { user_id: 1, at: NOW }), R],
  ])('%s', (_, before, step, verdict) => expect(ruled(WATCH, step, before).verdict).toBe(verdict))

  test('an older row need not hold the old value that a new one would copy', () => {
    const auditing = (before) =>
      under(
        '{kind: record_updated, name: note, table: note, match: {id: 1}, columns: {patient_id: 2}}',
        rules(once(`columns: {user_id: {one_of: [{same_as: note.patient_id, before: ${before}}]}}`)),
      )
    const verdictOf = (before) =>
      lone(auditing(before), set('note', 1, { patient_id: 2 }), {
        rows: { log: [{ id: 1, note_id: 1, user_id: 9 }] },
      }).verdict
    expect([true, false].map(verdictOf)).toEqual([C, R])
  })

  test('without it, an older row neither counts nor takes up room', () => {
    const plain = WATCH.replace('present: true, ', '')
    expect([idle, watch].map((step) => ruled(plain, step, [{ ...mine, at: NOW }]).verdict)).toEqual([R, C])
  })

  const touching = (count) =>
    `table: log, change: changed, present: true, ${LINK}, count: ${count}, columns: {at: 1}`
  const touch = set('log', 1, { at: 1 })
  test.each([
    ['an unmoved row that holds the columns counts', '2', [log(1), log(2, { at: 1 })], touch, C, 2],
    ['one that does not hold them does not', '2', [log(1), log(2)], touch, R, 1],
    ['a moved row is not counted again', '2', [log(1)], touch, R, 1],
    ['a row that was added is no unmoved one', '1', [], add('log', log(1, { at: 1 })), R, 0],
    [
      'unmoved rows only make up a shortfall',
      '{min: 1, max: 3}',
      [log(1, { at: 1 }), log(2, { at: 1 })],
      idle,
      C,
      1,
    ],
    ['unmoved rows leave room for one that moves', '1', [log(2, { at: 1 }), log(1)], touch, C, 1],
  ])('%s', (_, count, before, step, verdict, rows) => {
    expect(ruled(touching(count), step, before)).toMatchObject({ verdict, frame: { related: [{ rows }] } })
  })

  test('a row that should be gone is not present', () => {
    const deleting = under(
      '{kind: record_deleted, name: note, table: note, match: {id: 1}}',
      rules(`table: log, change: removed, present: true, ${LINK}`),
    )
    expect(lone(deleting, drop('note', 1), { rows: { log: [{ id: 1, note_id: 1 }] } }).verdict).toBe(R)
  })

  describe('rows that are added for some users and kept for others', () => {
    const group = [
      `table: log, change: added, ${LINK}, count: {exactly: 3, once_per: user_id}, columns: {at: 1}`,
      `table: log, change: changed, present: true, ${LINK}, count: {with: log}, columns: {at: 1}`,
    ]
    const rowsFor = (from, users) => users.map((user_id, at) => log(from + at, { user_id, at: 1 }))

    test.each([
      [[1], [2, 3], C],
      [[1, 2], [3], C],
      [[1], [2], R],
      [[1, 2], [2, 3], R],
    ])('kept for %j and added for %j are %s', (kept, added, verdict) => {
      expect(ruled(group, add('log', ...rowsFor(10, added)), rowsFor(1, kept)).verdict).toBe(verdict)
    })

    test('cannot be judged if the first rule cannot', () => {
      const { reasons } = ruled(
        [group[0].replace('{exactly: 3, once_per: user_id}', '{each: {param: users}}'), group[1]],
        idle,
      )
      expect(reasons[1]).toBe(
        'the related rule log_2 could not be applied: the rule whose count it shares could not be applied',
      )
    })

    test('a row that the write added under another rule is not one that was there', () => {
      const twice = [
        `table: log, change: added, ${LINK}`,
        `table: log, change: added, present: true, ${LINK}`,
      ]
      expect(ruled(twice, logs(null)).verdict).toBe(R)
    })
  })
})

describe('a rule that names unmoved rows', () => {
  const hop = (keys) => [
    `name: old, table: log, change: none, ${LINK}, ${keys}`,
    'table: tag, change: added, count: {each: old}, link: {note_id: {item}}',
  ]
  const before = [log(1, { at: 1 }), log(2, { at: 2 })]

  test.each([
    ['count: 2', [1, 2], C],
    ['count: all', [1], `${R} | the related rule tag needs 2 added rows in tag, and found 1`],
    ['columns: {at: 2}', [2], C],
    [
      'count: 1',
      [1],
      expect.stringMatching(
        /^INDETERMINATE \| the related rule old could not be applied: 2 rows of log fit its link, not 1 /,
      ),
    ],
    ['count: 3', [1, 2], expect.stringMatching(/^INDETERMINATE .* 2 rows of log fit its link, not 3 /)],
  ])('with %s, and children for %j', (keys, children, verdict) => {
    const judgment = ruled(hop(keys), add('tag', ...children.map((note_id) => ({ note_id }))), before)
    expect(said(judgment)).toEqual(verdict)
    expect(judgment.frame.related.map(({ name }) => name)).toEqual(['tag'])
  })

  test('explains no move of them', () => {
    expect(
      said(ruled(`table: log, change: none, count: all, ${LINK}`, set('log', 1, { at: 9 }), before)),
    ).toBe(`${R} | a row of log changed (at)`)
  })

  const LACKS = (columns) => `${R} | the related rule tag lacks a row of tag for one value of ${columns}`
  test.each([
    ['count: 2, link: {note_id: {same_as: old.id}}', [[1], [2]], C],
    ['count: 2, link: {note_id: {same_as: old.id}}', [[1], [1]], LACKS('note_id')],
    [
      'count: 2, link: {note_id: {same_as: old.id}}, columns: {made: {same_as: old.at}}',
      [
        [1, 1],
        [1, 1],
      ],
      LACKS('note_id, made'),
    ],
    [
      'count: 2, link: {note_id: {same_as: old.id}}, columns: {made: {same_as: old.at, optional: true}}',
      [
        [1, 1],
        [2, 1],
      ],
      C,
    ],
    [
      'count: 2, link: {note_id: {same_as: old.id}}, columns: {made: {same_as: self.note_id}}',
      [
        [1, 1],
        [2, 2],
      ],
      C,
    ],
    [
      'count: 2, link: {note_id: {same_as: old.id}}, columns: {made: {one_of: [1, 2]}}',
      [
        [1, 1],
        [2, 1],
      ],
      C,
    ],
    ['count: {max: 2}, link: {note_id: {same_as: old.id}}', [[1]], C],
    [
      'count: {max: 2}, link: {note_id: {same_as: old.id}}, columns: {made: {same_as: old.at}}',
      [[1, 1]],
      LACKS('made'),
    ],
    [
      'count: {each: old}, link: {note_id: {same_as: old.id}}, columns: {made: {same_as: old.at}}',
      [
        [1, 1],
        [2, 2],
      ],
      C,
    ],
    [
      'count: {each: old}, link: {note_id: {same_as: old.id}}, columns: {made: {same_as: old.at}}',
      [
        [1, 2],
        [2, 1],
      ],
      expect.stringMatching(/^REFUTED/),
    ],
    [
      'count: {each: old}, link: {note_id: {same_as: note.id}}, columns: {made: {item: at}}',
      [
        [3, 1],
        [3, 2],
      ],
      C,
    ],
    ['count: {each: {param: one, default: 1}}, link: {note_id: {same_as: old.id}}', [[1]], LACKS('note_id')],
  ])('children with %s, stored as %j', (keys, children, verdict) => {
    const list = [
      `name: old, table: log, change: none, count: all, ${LINK}`,
      `table: tag, change: added, ${keys}`,
    ]
    expect(
      said(ruled(list, add('tag', ...children.map(([note_id, made]) => ({ note_id, made }))), before)),
    ).toEqual(verdict)
  })

  test('with count: all, not every one of them need have a child', () => {
    const list = [
      `name: old, table: log, change: none, count: all, ${LINK}`,
      'table: patient, change: changed, count: all, link: {id: {same_as: old.id}}, columns: {seen: 6}',
    ]
    expect(ruled(list, set('patient', 1, { seen: 6 }), [log(1), log(9)]).verdict).toBe(C)
  })
})

test.each([
  ['{user_id: {same_as: note.state}}', R],
  ['{user_id: {one_of: [{same_as: note.state}]}, note_id: 3, id: {same_as: self.id}}', R],
  ['{user_id: {item: state}}, count: {each: note}', R],
  ['{user_id: {one_of: [{is: actor}], map: {"7": null}}}', R],
  ['{user_id: {same_as: note.state}, note_id: {same_as: note.id}}', C],
])('the link %s needs one shared value that is not NULL: %s', (link, verdict) => {
  expect(
    ruled(`table: log, change: changed, columns: {at: 1}, link: ${link}`, set('log', 1, { at: 1 }), [log(1)])
      .verdict,
  ).toBe(verdict)
})

test("while an effect is indeterminate, its rules' rows are no evidence, and other rows still are", () => {
  const contract = under(
    [
      '{kind: record_written, table: patient, match: {id: 1}}',
      NEW_NOTE.replace('body: c', 'body: {param: body}'),
    ],
    [
      rules(`table: log, change: added, ${LINK}`),
      'side_records: [{surface: tag, link_field: note_id, of_surface: note, of_field: id}]',
    ],
  )
  const step = all(saveNote, logs(null), add('tag', { note_id: 3 }))
  expect(said(lone(contract, step))).toBe(`${U} | note: the param body is missing`)
  expect(lone(contract, all(step, drop('patient', 2))).verdict).toBe(R)
})

test('a rule on a table that cannot be read is a doubt', () => {
  const judgment = ruled(
    `table: log, change: added, ${LINK}`,
    reported({ gaps: [{ table: 'log', reason: 'denied' }] }),
  )
  expect(judgment).toMatchObject({ verdict: U, frame: { status: 'not_checked', related: [{ rows: 0 }] } })
})
