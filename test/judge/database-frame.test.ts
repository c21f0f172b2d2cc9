import { describe, expect, test } from 'vitest'
import { isQuiet } from '../../src/judge/left-out.js'
import { judge } from '../../src/judge/judge.js'
import { toRow } from '../../src/model/json.js'
import { emptyPeriod, readId } from '../../src/model/observation.js'
import { NOW, observeSteps, table } from '../support/timeline.js'
import {
  add,
  all,
  C,
  drop,
  excusing,
  idle,
  lone,
  NEW_NOTE,
  R,
  reported,
  said,
  saveNote,
  seed,
  set,
  tables,
  U,
  under,
} from './clinic.js'

const beside = (step, frame, options) => lone(under(NEW_NOTE, frame), all(saveNote, step), options)
const SKIP = 'database: {allow_tables: [{table: patient, mode: skip, reason: cache}]}'
const GROW = 'database: {allow_tables: [log, patient]}'
const IGNORE = 'database: {ignore_columns: {patient: [seen], "*": [notes]}}'

test('a clean write is verified', () => {
  expect(beside(idle)).toEqual({
    verdict: C,
    outcome: 'verified',
    causes: [],
    reasons: [],
    effects: [
      {
        name: 'note',
        kind: 'record_written',
        place: 'note',
        verdict: C,
        observed: 'present',
        observedCount: 1,
        expectedCount: 1,
        reason: 'note has 1 new matching row',
      },
    ],
    frame: {
      status: 'held',
      moves: [],
      truncated: false,
      collateralCount: 0,
      recordsCompared: 1,
      related: [],
      excusesUsed: [],
    },
    unchecked: [],
    vacuous: false,
  })
})

test.each([
  ['a stray row', '', add('log', { id: 1 }), 'a row was added to log'],
  ['a stray row of NULLs', '', add('tag', {}), 'a row was added to tag'],
  ['a lost row', '', drop('patient', 1), 'a row was removed from patient'],
  [
    'two edits',
    '',
    all(set('patient', 1, { seen: null, notes: 0 }), set('patient', 2, { seen: 6, notes: 0 })),
    'a row of patient changed (notes, seen) (2 times)',
  ],
  [
    'an unnamed column',
    '',
    set('note', 3, { state: 'x', made: 1 }),
    'the new row of note also sets state, made',
  ],
  [
    'a new trigger',
    '',
    reported({ structure: [{ object: 'trigger', name: 'spy', change: 'created' }] }),
    'the trigger spy was created',
  ],
  ['a skipped table', SKIP, all(drop('patient', 1), set('patient', 2, { seen: 6 })), undefined],
  ['a table beside a skipped one', SKIP, add('log', { id: 1 }), 'a row was added to log'],
  ['a table that may grow', GROW, add('patient', { id: 3 }), undefined],
  [
    'an edit in a table that may grow',
    GROW,
    set('patient', 1, { seen: 6 }),
    'a row of patient changed (seen)',
  ],
  ['a loss in a table that may grow', GROW, drop('patient', 1), 'a row was removed from patient'],
  ['ignored columns', IGNORE, set('patient', 1, { seen: 6, notes: 0 }), undefined],
  [
    'a column beside an ignored one',
    IGNORE,
    set('patient', 1, { seen: 6, code: 'x' }),
    'a row of patient changed (code)',
  ],
  [
    'a new row of ignored columns',
    'database: {ignore_columns: {tag: [note_id, name, made]}}',
    add('tag', { name: 'x' }),
    'a row was added to tag',
  ],
  [
    'a column that new rows may set',
    'database: {new_row_fields: {note: [state]}}',
    set('note', 3, { state: 'x' }),
    undefined,
  ],
  [
    'another than they may set',
    'database: {new_row_fields: {note: [state], tag: [made]}}',
    set('note', 3, { made: 1 }),
    'the new row of note also sets made',
  ],
])('a write and %s', (_, frame, step, reason) => {
  expect(said(beside(step, frame))).toBe(reason ? `${R} | ${reason}` : C)
})

test('a column that new rows may set may not change in an old one', () => {
  const editing = under(
    '{kind: record_updated, table: note, match: {id: 1}, columns: {body: x}}',
    'database: {new_row_fields: {note: [state]}}',
  )
  expect(lone(editing, set('note', 1, { body: 'x', state: 'x' })).verdict).toBe(R)
})

describe('an unnamed column of a new row', () => {
  const UUID = '123e4567-e89b-12d3-a456-426614174000'
  const key = { key: ['extra'] }
  const foreign = {
    foreignKeys: [
      { columns: ['other', 'extra'], table: 'x', references: [] },
      { columns: [], table: 'y', references: [] },
    ],
  }
  const value = (text) => ({ kind: 'value', value: text })

  test.each([
    ['holds its default', value('x'), {}, 'x', C],
    ['holds its default in another spelling', value({ num: '1' }), {}, '1', C],
    ['holds another value', value('x'), {}, 'y', R],
    ['is NULL against its default', value('x'), {}, null, R],
    ['is computed', { kind: 'computed' }, {}, 'x', C],
    ['is counted', { kind: 'counter' }, {}, 5, C],
    ['is counted, but refers to a row', { kind: 'counter' }, foreign, 5, R],
    ['is now, by default', { kind: 'clock' }, {}, NOW, C],
    ['is backdated', { kind: 'clock' }, {}, NOW - 60, R],
    ['is a key from an expression', { kind: 'expression' }, key, 'x', C],
    ['is no key, from an expression', { kind: 'expression' }, {}, 'x', U],
    ["is not of its random default's form", { kind: 'expression', pattern: '^\\d$' }, {}, 'x', R],
    ['is part of a key, from an expression', { kind: 'expression' }, { key: ['extra', 'id'] }, 'x', U],
    [
      'is a key from an expression that refers to a row',
      { kind: 'expression' },
      { ...key, ...foreign },
      'x',
      U,
    ],
    ['is a UUID key', value(null), key, UUID, C],
    ['is a UUID key with no dashes', value(null), key, UUID.replaceAll('-', ''), C],
    ['is a key that ends in a UUID', value(null), key, `x${UUID}`, R],
    ['is a key that starts with a UUID', value(null), key, `${UUID}x`, R],
    ['is a UUID and no key', value(null), {}, UUID, R],
    ['is a UUID key that refers to a row', value(null), { ...key, ...foreign }, UUID, R],
  ])('that %s', (_, byDefault, more, extra, verdict) => {
    const schema = [
      { ...table('note', { id: 'integer', body: 'text', extra: 'text' }, { extra: byDefault }), ...more },
    ]
    expect(beside(set('note', 3, { extra }), '', { schema, rows: { note: [] } }).verdict).toBe(verdict)
  })

  test('may be recomputed in an edited row, but not reset to its default', () => {
    const editing = under('{kind: record_updated, table: note, match: {id: 1}, columns: {body: x}}')
    const verdictWith = (state) =>
      lone(editing, set('note', 1, { body: 'x', state: 'x' }), {
        schema: [table('note', { id: 'integer', body: 'text', state: 'text' }, { state })],
      }).verdict
    expect([{ kind: 'computed' }, value('x')].map(verdictWith)).toEqual([C, R])
  })
})

describe('what could not be seen', () => {
  const gap = (table) => reported({ gaps: [{ table, reason: 'denied' }] })

  test.each([
    ['another table', gap('patient'), '', `${U} | patient could not be read: denied`],
    ['a table that may grow', gap('patient'), GROW, `${U} | patient could not be read: denied`],
    ['a skipped table', gap('patient'), SKIP, C],
    ["the record's table", gap('note'), '', `${U} | note: note could not be read: denied`],
    ['part of the database', gap('*'), '', `${U} | note: the database could not be read whole: denied`],
    [
      'any table, for a reason',
      reported({ tables: [], gaps: [{ table: '*', reason: 'down' }] }),
      '',
      `${U} | note: the database could not be read whole: down`,
    ],
    [
      'any table',
      reported({ tables: [], changes: [] }),
      '',
      `${U} | note: the database shows no table note | the database shows no tables`,
    ],
    [
      'one table, beside a stray row',
      all(gap('patient'), add('log', { id: 1 })),
      '',
      `${R} | a row was added to log | patient could not be read: denied`,
    ],
    [
      "the record's table, beside a stray row",
      all(gap('note'), add('log', { id: 1 })),
      '',
      `${R} | a row was added to log | note: note could not be read: denied`,
    ],
  ])('%s', (_, step, frame, verdict) => expect(said(beside(step, frame))).toBe(verdict))

  test('keeps a lost write from counting as halted', () => {
    expect(lone(under(NEW_NOTE), idle).outcome).toBe('halted_before_effect')
    expect(lone(under(NEW_NOTE), gap('log'))).toMatchObject({
      verdict: R,
      outcome: 'reconciliation_required',
      frame: { status: 'not_checked' },
    })
    expect(lone(under(NEW_NOTE), add('log', { id: 1 })).outcome).toBe('reconciliation_required')
  })

  test.each([[saveNote], [idle], [add('log', { id: 1 })]])(
    'a doubt from outside outweighs all else, case %#',
    (step) => {
      const judgment = lone(under(NEW_NOTE), step, {
        doubts: [{ code: 'no-baseline', text: 'the baseline came late' }],
      })
      expect(judgment).toMatchObject({
        verdict: U,
        outcome: 'reconciliation_required',
        frame: { status: 'not_checked' },
      })
      expect(judgment.reasons[0]).toBe('the baseline came late')
    },
  )

  test('a contract with no effects confirms nothing', () => {
    const judgment = lone({ ...under(NEW_NOTE), effects: [] }, idle)
    expect(judgment).toMatchObject({ verdict: U, reasons: ['the contract has no effects'], vacuous: false })
  })

  const hashed = (name, more) => ({
    table: name,
    change: 'changed',
    key: toRow({ id: 1 }),
    columns: [],
    before: toRow({ id: 1 }),
    after: toRow({ id: 1, seen: 7 }),
    uncompared: true,
    ...more,
  })
  const note = {
    table: 'note',
    change: 'added',
    key: toRow({ id: 3 }),
    columns: ['id', 'body'],
    after: toRow({ id: 3, body: 'c' }),
  }

  test.each([
    '',
    IGNORE,
    'related: [{table: patient, change: changed, link: {id: {is: actor}}, columns: {seen: 7}}]',
    excusing('{table: patient, columns: [seen], change: changed, relation: actor_row, actor_column: id}'),
  ])('a row of which only a hash was kept is collateral, case %#', (frame) => {
    const judgment = lone(under(NEW_NOTE, frame), reported({ changes: [note, hashed('patient')] }), {
      actor: '1',
    })
    expect(said(judgment)).toBe(`${R} | a row of patient changed (columns not compared)`)
    expect(judgment.frame.moves).toMatchObject([{ uncompared: true, columns: [] }])
  })

  test.each([[{}], [{ uncompared: undefined, columns: ['id', 'seen'] }]])(
    'an edit cannot be judged without its old values, case %#',
    (more) => {
      const editing = under('{kind: record_updated, table: patient, match: {id: 1}, columns: {seen: 7}}')
      expect(said(lone(editing, reported({ changes: [hashed('patient', more)] })))).toBe(
        `${U} | patient: the baseline kept no values of patient`,
      )
    },
  )

  test('the judge asks for the rows that it lacks, and doubts if they cannot be read', () => {
    const contract = under('{kind: record_deleted, table: note, match: {body: a, id: {one_of: [1, 1]}}}')
    const { writes, observation } = observeSteps(tables, seed, [{ contract }], drop('note', 1))
    const read = { table: 'note', where: { body: ['a'], id: ['1'] } }
    const given = (reads) => judge(writes, { ...observation, reads })
    expect(given({})).toEqual({ reads: [read] })
    expect(said(given({ [readId(read)]: { rows: [] } }).judgments[0])).toBe(C)
    expect(said(given({ [readId(read)]: { gap: 'timed out' } }).judgments[0])).toBe(
      `${U} | note: note could not be read: timed out`,
    )
  })

  test.each([
    [0, 1],
    [-1, 0],
    [1, 1],
  ])('a write in the periods %i to %i, of one observed, is a fault of the caller', (first, last) => {
    expect(() => beside(idle, '', { periods: { first, last } })).toThrow(
      'a write lies outside the observed periods',
    )
  })
})

describe('an id counter', () => {
  const counter = (before, after, more) =>
    reported({
      counters: [
        { table: 'note', column: 'id', before: String(before), after: String(after), increment: 1, ...more },
      ],
    })
  const AHEAD = expect.stringMatching(
    /^REFUTED \| the id counter of note ran ahead of its rows: .*ignore_counters/,
  )

  test.each([
    ['that gave the new id', counter(2, 3), '', C],
    ['that skipped the next', counter(2, 4), '', AHEAD],
    ['that skipped one before', counter(1, 3), '', AHEAD],
    ['that gave a later id', counter(3, 4), '', AHEAD],
    ['that gave an earlier id', counter(1, 2), '', AHEAD],
    ['that counts in tens', counter(-7, 3, { increment: 10 }), '', C],
    ['that counts down', counter(4, 3, { increment: -1 }), '', C],
    ['that counts down, and skipped', counter(4, 2, { increment: -1 }), '', AHEAD],
    ['that stood still', counter(2, 2), '', C],
    ['that was set back', counter(3, 2), '', `${R} | the id counter of note was set back`],
    ['that reserves batches, for one row', counter(2, 4, { batches: true }), '', AHEAD],
    ['that reserves batches, and stood still', counter(2, 2, { batches: true }), '', C],
    ['that may skip', counter(2, 4), 'database: {ignore_counters: [note]}', C],
    ['beside one that may skip', counter(2, 4), 'database: {ignore_counters: [log]}', AHEAD],
    ['of a table that may grow', counter(0, 4, { table: 'log' }), GROW, C],
    [
      'of an unread table',
      all(counter(0, 4, { table: 'log' }), reported({ gaps: [{ table: 'log', reason: 'denied' }] })),
      '',
      `${U} | log could not be read: denied`,
    ],
  ])('%s', (_, step, frame, verdict) => expect(said(beside(step, frame))).toEqual(verdict))

  test.each([
    [5, true, C],
    [6, true, R],
    [5, undefined, R],
  ])('that runs from 2 to %i for two rows, with batches %s, is %s', (after, batches, verdict) => {
    const two = under(NEW_NOTE.replace('match', 'count: 2, match'))
    expect(
      lone(two, all(saveNote, add('note', { id: 4, body: 'c' }), counter(2, after, { batches }))).verdict,
    ).toBe(verdict)
  })

  test('is not accounted for by an edited row, nor by an id that is no whole number', () => {
    const editing = under('{kind: record_updated, table: note, match: {id: 2}, columns: {body: x}}')
    expect(lone(editing, all(set('note', 2, { body: 'x' }), counter(1, 2))).frame.moves).toEqual([
      { row: false, table: 'note', change: 'id_counter' },
    ])
    expect(beside(all(set('note', 3, { id: 2.5 }), counter(2, 3))).verdict).toBe(R)
  })

  test('may have been used up by a refused write', () => {
    expect(lone(under(NEW_NOTE), counter(2, 3)).outcome).toBe('halted_before_effect')
  })

  const log = (change, columns) =>
    `related: [{table: log, change: ${change}, count: {max: 1}, link: {note_id: {same_as: note.id}}, columns: {${columns}}}]`
  const second = (keys) => [NEW_NOTE, `{${keys}}`]
  test.each([
    [
      'an effect',
      second('kind: record_written, table: log, match: {id: 50}, columns: {note_id: 3}'),
      '',
      50,
      C,
    ],
    [
      'an effect, and beyond',
      second('kind: record_written, table: log, match: {id: 50, note_id: 3}'),
      '',
      51,
      R,
    ],
    ['a set', second('kind: exact_new_set, table: log, new_records: [{id: 50, note_id: 3}]'), '', 50, C],
    ['a rule', NEW_NOTE, log('added', 'id: 50'), 50, C],
    ['nothing', NEW_NOTE, log('added', ''), 50, R],
    [
      'an effect on another table',
      second('kind: record_written, table: patient, match: {id: 1}'),
      log('added', ''),
      50,
      R,
    ],
    [
      'an effect that adds nothing',
      second('kind: field_equals, table: log, match: {id: 50}, field: note_id, value: 3'),
      '',
      50,
      R,
    ],
    [
      'a rule that adds nothing',
      NEW_NOTE,
      log('added', '').replace(']', ', {table: log, change: changed, link: {id: {is: actor}}}]'),
      50,
      R,
    ],
    [
      'a rule on another table',
      NEW_NOTE,
      log('added', '').replace(']', ', {table: patient, change: added, link: {id: {is: actor}}}]'),
      50,
      R,
    ],
  ])('that jumps to an id chosen by %s', (_, effects, frame, after, verdict) => {
    const step = all(saveNote, add('log', { id: 50, note_id: 3 }), counter(0, after, { table: 'log' }))
    expect(lone(under(effects, frame), step).verdict).toBe(verdict)
  })
})

describe('more moved rows than can be listed', () => {
  const more = (added, changed, removed, table = 'patient') =>
    reported({ overflow: [{ table, added, changed, removed }] })
  const DOUBT = expect.stringMatching(/^INDETERMINATE.*more rows of patient moved than can be listed/)
  const REFUTES = expect.stringMatching(/^REFUTED \| in patient/)
  const rule = (count, more = '') =>
    `related: [{name: own, table: patient, change: changed, link: {id: {same_as: note.id}}, count: ${count}}${more}]`
  const excuse = (table, keys) => excusing(`{table: ${table}, columns: [seen], change: changed, ${keys}}`)
  const ACTOR = 'relation: actor_row, actor_column: id'

  test('are counted together with those that are', () => {
    const { reasons, frame } = beside(
      all(
        more(2, 3, 4),
        add('patient', { id: 3 }, { id: 4 }),
        drop('patient', 1),
        set('patient', 2, { seen: 6 }),
      ),
    )
    expect(reasons[0]).toBe('in patient, 4 rows were added, 4 changed and 5 removed')
    expect(frame.collateralCount).toBe(13)
    expect(frame.moves[0]).toEqual({ row: false, table: 'patient', change: 'too_many_rows' })
  })

  test.each([
    ['in a skipped table', more(1, 1, 1), SKIP, C],
    ['added to a table that may grow', more(9, 0, 0), GROW, C],
    ['changed in a table that may grow', more(9, 1, 0), GROW, REFUTES],
    ['removed from a table that may grow', more(9, 0, 1), GROW, REFUTES],
    ['changed, perhaps in ignored columns', more(0, 9, 0), IGNORE, DOUBT],
    ['added, beside ignored columns', more(1, 9, 0), IGNORE, REFUTES],
    ['within the count of a rule', more(0, 5, 0), rule('{max: 5}'), DOUBT],
    ['beyond the count of a rule', more(0, 6, 0), rule('{max: 5}'), REFUTES],
    [
      'beyond a shared count',
      more(0, 6, 0),
      rule('5', ', {table: patient, change: added, link: {id: {same_as: note.id}}, count: {with: own}}'),
      REFUTES,
    ],
    ['under a rule with no bound', more(0, 999, 0), rule('all'), DOUBT],
    ['under a rule for another table', more(0, 1, 0), rule('all').replace('patient', 'log'), REFUTES],
    [
      'owed as side records',
      more(9, 0, 0),
      'side_records: [{surface: patient, link_field: id, of_surface: note, of_field: id}]',
      DOUBT,
    ],
    [
      'beside side records',
      more(9, 0, 0),
      'side_records: [{surface: log, link_field: id, of_surface: note, of_field: id}]',
      expect.stringMatching(/^REFUTED.*in patient/),
    ],
    ['within an excuse', more(0, 2, 0), excuse('patient', `${ACTOR}, max_rows: 2`), DOUBT],
    ['beyond an excuse', more(0, 3, 0), excuse('patient', `${ACTOR}, max_rows: 2`), REFUTES],
    ['under an excuse with no bound', more(0, 999, 0), excuse('patient', ACTOR), DOUBT],
    ['under an excuse for another table', more(0, 1, 0), excuse('log', ACTOR), REFUTES],
    [
      "under an excuse for the write's own row",
      more(0, 1, 0),
      excuse('patient', 'relation: target'),
      REFUTES,
    ],
  ])('%s', (_, step, frame, verdict) => expect(said(beside(step, frame))).toEqual(verdict))

  test.each([
    ['kind: record_written, count: 2', 2],
    ['kind: field_equals, field: code, value: x', 1],
    ['kind: exact_new_set, new_records: [{id: 1}, {id: 2}, {id: 3}]', 3],
  ])('leave %s indeterminate up to %i rows', (keys, most) => {
    const verdictOf = (added) => said(lone(under(`{table: patient, ${keys}}`), more(added, 0, 0)))
    expect([most, most + 1].map(verdictOf)).toEqual([DOUBT, REFUTES])
  })
})

test('a result lists 50 findings and 12 reasons, and counts the rest', () => {
  const triggers = (length) =>
    beside(
      reported({
        structure: Array.from({ length }, (_, at) => ({
          object: 'trigger',
          name: `t${at}`,
          change: 'dropped',
        })),
      }),
    )
  const summary = ({ frame, reasons }) => [
    frame.moves.length,
    frame.truncated,
    frame.collateralCount,
    reasons.length,
    reasons.at(-1),
  ]
  expect(summary(triggers(12))).toEqual([12, false, 12, 12, 'the trigger t11 was dropped'])
  expect(summary(triggers(50))).toEqual([50, false, 50, 13, 'and 38 more'])
  expect(summary(triggers(51))).toEqual([50, true, 51, 13, 'and 39 more'])
})

test.each([
  ['nothing', '', {}, true],
  ['a new index', '', { structure: [{}] }, false],
  ['growth that is allowed', GROW, { changes: [{ table: 'log', change: 'added' }] }, true],
  [
    'that, and more',
    GROW,
    {
      changes: [
        { table: 'log', change: 'added' },
        { table: 'note', change: 'added' },
      ],
    },
    false,
  ],
  [
    'much growth that is allowed',
    GROW,
    { overflow: [{ table: 'log', added: 9, changed: 0, removed: 0 }] },
    true,
  ],
  ['much growth, and edits', GROW, { overflow: [{ table: 'log', added: 9, changed: 1, removed: 1 }] }, false],
  [
    'much in a skipped table',
    SKIP,
    { overflow: [{ table: 'patient', added: 0, changed: 9, removed: 0 }] },
    true,
  ],
  [
    'much in another',
    SKIP,
    { overflow: ['patient', 'log'].map((table) => ({ table, added: 9, changed: 0, removed: 0 })) },
    false,
  ],
])('a period with %s: is it quiet?', (_, frame, period, quiet) => {
  expect(isQuiet(under(NEW_NOTE, frame), { ...emptyPeriod(0, 1), ...period })).toBe(quiet)
})
