import { describe, expect, test } from 'vitest'
import { liveSnapshot } from '../../src/prove/faults/live-snapshot.js'
import { rekeyed } from '../../src/prove/faults/moves.js'
import { otherValue } from '../../src/prove/faults/other-value.js'
import { runFaults } from '../../src/prove/faults/run-faults.js'
import { sweepFaults } from '../../src/prove/faults/sweep.js'
import { toRow } from '../../src/model/json.js'
import { emptyPeriod, readId } from '../../src/model/observation.js'
import { NOW, table } from '../support/timeline.js'
import { add, all, drop, excusing, reading, set, under } from './clinic.js'
import { subjectOf, sweepOf } from './fault-runs.js'

const schema = [
  table('note', { id: 'integer', body: 'text' }),
  table('log', { id: 'integer', note_id: 'integer', at: 'integer' }),
]
const CREATE =
  '{kind: record_written, name: note, table: note, count_new_only: true, match: {body: {param: body}}}'
const created = add('note', { id: 3, body: 'c' })
const logged = add('log', { id: 1, note_id: 3, at: 1 })
const options = { schema, params: { body: 'c' } }
const swept = (frame, step, more) =>
  sweepOf(under(CREATE, frame), all(created, step), { ...options, ...more })
const rule = (keys, link = 'note_id: {same_as: note.id}') =>
  `related: [{table: log, link: {${link}}, ${keys}}]`
const line = ({ fault, detail, result }) => `${fault}: ${detail}: ${result}`
const loose = (sweep) =>
  sweep
    .filter(({ result }) => result !== 'caught')
    .map(
      ({ detail, result, reasons }) => `${result}: ${detail}${result === 'unchecked' ? ` (${reasons})` : ''}`,
    )
const ofRow = (change, why, ...ways) =>
  ways.map((way) => `unchecked: ${way.replace('ROW', `the ${change} row of log`)} (${why})`)

test('the sweep alters each column, row and param of a write', () => {
  expect(swept(rule('name: entry, change: added, columns: {at: 1}'), logged).map(line)).toEqual([
    'column: note.body takes another value: caught',
    'drop: the added row of note does not move: caught',
    'repeat: the added row of note is added twice: caught',
    'column: log.note_id (entry) takes another value: caught',
    'column: log.at (entry) takes another value: caught',
    'drop: the added row of log (entry) does not move: caught',
    'repeat: the added row of log (entry) is added twice: caught',
    'reparent: the added row of log (entry) gets another note_id: caught',
    'param: the run asks for another body: caught',
  ])
})

test('it edits and removes the neighbours of older rows', () => {
  const contract = under(
    '{kind: record_deleted, name: note, table: note, match: {id: 1}}',
    rule('change: changed, columns: {at: 1}'),
  )
  expect(
    sweepOf(contract, all(drop('note', 1), set('log', 1, { at: 1 })), {
      schema,
      rows: { log: [{ id: 1, note_id: 1 }] },
    }).map(line),
  ).toEqual([
    'drop: the removed row of note does not move: caught',
    'repeat: a neighbour moves along with the removed row of note: caught',
    'reparent: a neighbour moves in place of the removed row of note: caught',
    ...['id', 'note_id', 'at'].map((column) => `column: log.${column} takes another value: caught`),
    'drop: the changed row of log does not move: caught',
    'repeat: a neighbour moves along with the changed row of log: caught',
    'reparent: a neighbour moves in place of the changed row of log: caught',
  ])
})

describe('what passes is unchecked where the contract declares it', () => {
  const AT = (why) => [`unchecked: log.at takes another value (${why})`]
  const old = { rows: { log: [{ id: 1, note_id: 3 }] } }
  const touch = set('log', 1, { at: 1 })

  test.each([
    ['is: any', rule('change: added, columns: {at: {is: any}}'), logged, {}, AT('it may take any value')],
    [
      'an ignored column',
      [rule('change: added'), 'database: {ignore_columns: {log: [at]}}'],
      logged,
      {},
      AT('it is left out'),
    ],
    [
      'a field of new rows',
      [rule('change: added'), 'database: {new_row_fields: {log: [at]}}'],
      logged,
      {},
      AT('it may take any value in a new row'),
    ],
    [
      'once_per',
      rule('change: added, count: {exactly: 1, once_per: at}'),
      logged,
      {},
      AT('it may take any value, once'),
    ],
    [
      'an excuse',
      [
        rule('change: added'),
        excusing(
          '{table: note, columns: [id], change: changed, relation: target}',
          '{table: log, columns: [at], change: added, relation: target, rule: log}',
        ),
      ],
      logged,
      {},
      AT('an excuse covers it'),
    ],
    [
      'a range',
      rule('change: added, count: {max: 2}, columns: {at: 1}'),
      logged,
      {},
      ofRow('added', 'its count is a range', 'ROW does not move', 'ROW is added twice'),
    ],
    [
      'a table that may grow',
      'database: {allow_tables: [log]}',
      logged,
      {},
      [
        ...['note_id', 'at'].map((column) => `unchecked: log.${column} takes another value (it is left out)`),
        ...ofRow('added', 'no rule requires it', 'ROW does not move', 'ROW is added twice'),
      ],
    ],
    [
      "the actor's row",
      rule('change: changed, columns: {at: 1}', 'note_id: {is: actor}'),
      touch,
      { ...old, actor: '3' },
      ofRow('changed', "the actor's own rows are optional", 'ROW does not move'),
    ],
    [
      'present, in a rule that shares the count',
      rule('change: added, columns: {at: 1}').replace(
        ']',
        ', {table: log, change: changed, present: true, link: {at: {same_as: note.id}}, count: {with: log}}]',
      ),
      logged,
      { rows: { log: [{ id: 9, at: 3 }] } },
      ['unchecked: the added row of log does not move (a row that is already there counts)'],
    ],
    [
      'an input that it does not use',
      '',
      () => {},
      { actor: '7' },
      ['unchecked: the run names another actor (the check does not use it)'],
    ],
  ])('%s', (_, frame, step, more, expected) => expect(loose(swept(frame, step, more))).toEqual(expected))

  test('an input that only loose rules use', () => {
    const optional = rule('change: changed, columns: {at: {is: clock}, note_id: {param: n, optional: true}}')
    expect(
      loose(swept(optional, set('log', 1, { at: NOW }), { ...old, params: { body: 'c', n: 3 } })),
    ).toEqual([expect.stringMatching(/^stopped: the run asks for another n/)])
    const ranged = rule('change: changed, count: {max: 1}, columns: {at: {is: actor}}')
    expect(loose(swept(ranged, () => {}, { actor: '7' }))).toEqual([
      'unchecked: the run names another actor (its count is a range)',
    ])
  })

  test('the fields of a new record', () => {
    const contract = reading(
      '{kind: record_written, count_new_only: true, match: {body: {param: body}}}',
      'ignore_fields: [seen]',
    )
    const sweep = sweepOf(contract, add('records', { id: 3, body: 'c', seen: 1, colour: 'red' }), {
      ...options,
      rows: { records: [] },
    })
    expect(loose(sweep)).toEqual([
      'unchecked: seen of the read takes another value (it is left out)',
      'unchecked: colour of the read takes another value (the check does not name it)',
    ])
    expect(sweep.map(line)).toContain('drop: the added record of the read does not move: caught')
  })
})

describe('what passes is MISSED where nothing declares it', () => {
  const WIDE = '{one_of: [1, 7920]}'
  const MISSED = ['MISSED: log.at takes another value']
  const excuse = (table, column) =>
    excusing(`{table: ${table}, columns: [${column}], change: added, relation: target}`)

  test.each([
    ['a wide term', rule(`change: added, columns: {at: ${WIDE}}`), {}, MISSED],
    [
      'a wide term under once_per',
      rule(`change: added, count: {exactly: 1, once_per: at}, columns: {at: ${WIDE}}`),
      {},
      MISSED,
    ],
    [
      'a wide term under an excuse',
      [rule(`change: added, columns: {at: ${WIDE}}`), excuse('log', 'at')],
      {},
      MISSED,
    ],
    [
      'an input that is only one option of a strict rule',
      rule('change: added, columns: {at: {one_of: [1, {param: n}, {param: m}]}}').replace(
        ']}}}]',
        ']}}}, {table: log, change: changed, count: {max: 1}, link: {id: {same_as: note.id}, at: {param: n}}}]',
      ),
      { params: { body: 'c', n: 1, m: 1 } },
      ['n', 'm'].map((name) => expect.stringContaining(`stopped: the run asks for another ${name}`)),
    ],
  ])('%s', (_, frame, more, expected) => expect(loose(swept(frame, logged, more))).toEqual(expected))

  test('a field of an older record', () => {
    const contract = reading(
      '{kind: field_equals, match: {id: 1}, field: body, value: x}',
      'target_fields: [body, seen]',
    )
    expect(
      loose(
        sweepOf(contract, set('records', 1, { body: 'x' }), {
          rows: { records: [{ id: 1, body: 'a', seen: 1 }] },
        }),
      ),
    ).toEqual(['MISSED: seen of the read takes another value'])
  })

  test('a column of an older row that only new rows may set', () => {
    const frame = [rule(`change: changed, columns: {at: ${WIDE}}`), 'database: {new_row_fields: {log: [at]}}']
    expect(loose(swept(frame, set('log', 1, { at: 1 }), { rows: { log: [{ id: 1, note_id: 3 }] } }))).toEqual(
      MISSED,
    )
  })

  test('a row that is loose under another rule', () => {
    const frame = rule('change: changed, columns: {at: 1}').replace(
      ']',
      ', {table: log, change: added, count: {max: 1}, link: {id: {same_as: note.id}}}]',
    )
    const rows = { log: [1, 2].map((id) => ({ id, note_id: 3 })) }
    expect(loose(swept(frame, set('log', 1, { at: 1 }), { rows }))).toEqual([
      'MISSED: a neighbour moves in place of the changed row of log',
    ])
  })
})

test('an INDETERMINATE fault counts as stopped, and not as caught', () => {
  const contract = under(CREATE.replace('{param: body}', '{param: body, map: {c: c}}'))
  expect(loose(sweepOf(contract, created, options))).toEqual(['stopped: the run asks for another body'])
})

test('a param that scopes a read leaves its record unseen', () => {
  const verifier =
    '{kind: rest, base_url: "http://localhost", records_path: "/{p}", path_params: {p: {param: patient}}}'
  const contract = reading('{kind: record_written, count_new_only: true, match: {body: c}}', '', verifier)
  const sweep = sweepOf(contract, add('records', { id: 3, body: 'c' }), {
    params: { patient: 'p' },
    rows: { records: [] },
  })
  expect(sweep.at(-1)).toMatchObject({ detail: 'the run asks for another patient', result: 'caught' })
})

test('of a list, the last item is altered and the others stay', () => {
  const contract = under(
    '{kind: record_written, table: note, count_new_only: true, count: {each: {param: list}}, match: {body: {item}}}',
  )
  const subject = subjectOf(contract, add('note', { id: 3, body: 'c' }), {
    schema,
    params: { list: ['c', 'd', 'e'] },
  })
  const context = { ...subject, moves: [] }
  expect(sweepFaults(context)).toMatchObject([{ asked: { params: { list: ['c', 'd', '7xe'] } } }])
})

test.each([
  ['a counter', { key: [] }, { kind: 'counter' }, '', ['note.body']],
  ['a computed column', { key: [] }, { kind: 'computed' }, '', ['note.body']],
  ['a lone key', {}, { kind: 'expression' }, '', ['note.body']],
  ['a key that the check names', {}, { kind: 'counter' }, 'id: 3, ', ['note.id', 'note.body']],
  [
    'part of a key',
    { key: ['id', 'body'] },
    { kind: 'value', value: { num: '3' } },
    '',
    ['note.id', 'note.body'],
  ],
])('the columns that are altered, with %s as id', (_, keys, byDefault, term, columns) => {
  const own = [{ ...table('note', { id: 'integer', body: 'text' }, { id: byDefault }), ...keys }]
  const sweep = sweepOf(under(CREATE.replace('match: {', `match: {${term}`)), created, {
    ...options,
    schema: own,
  })
  expect(sweep.filter(({ fault }) => fault === 'column').map(({ detail }) => detail.split(' ')[0])).toEqual(
    columns,
  )
})

test('it takes 12 rows of a rule at most', () => {
  const logs = add('log', ...Array.from({ length: 13 }, (_, id) => ({ id })))
  const one = [schema[0], table('log', { id: 'integer' })]
  expect(
    swept('database: {allow_tables: [log]}', logs, { schema: one }).filter(({ fault }) => fault === 'drop'),
  ).toHaveLength(1 + 12)
})

test('a column that an earlier write showed to be checked, and never loose, is not altered again', () => {
  const subject = subjectOf(under(CREATE), created, options)
  const { sweep } = runFaults(subject)
  const again = (earlier) => runFaults(subject, { earlier }).sweep.map(({ fault }) => fault)
  expect(again(sweep)).toEqual(['drop', 'repeat', 'param'])
  expect(again([...sweep, { ...sweep[0], result: 'stopped' }])).toEqual(['column', 'drop', 'repeat', 'param'])
})

const num = (text) => ({ num: text })
test.each([
  [null, undefined, 'other'],
  [undefined, 'text', 'other'],
  ...['integer', 'decimal', 'float', 'float32'].map((type) => [null, type, num('7919')]),
  [null, 'boolean', true],
  [null, 'date', '2001-02-03'],
  [null, 'time', '04:05:06'],
  [null, 'timestamp', '2001-02-03 04:05:06'],
  [true, undefined, false],
  [num('1.5'), undefined, num('7920.5')],
  [num('NaN'), undefined, num('7919')],
  [num('999999999'), undefined, num('1000007918')],
  [num('1000000000'), undefined, num('1791900000')],
  [num('1000000000.25'), undefined, num('1791900000.25')],
  [{ hex: '00' }, undefined, { hex: '7f00' }],
  [{ json: '[]' }, undefined, { json: '{"other":[]}' }],
  ['12', undefined, '7931'],
  ['ffffffff-e89b-12d3-a456-426614174000', undefined, '00001eee-e89b-12d3-a456-426614174000'],
  ['123e4567e89b12d3a456426614174000', undefined, '123e6456e89b12d3a456426614174000'],
  ['2026-12-31', undefined, '2029-05-13'],
  ['2026-01-02T22:30:00Z', undefined, '2029-06-12T05:30:00Z'],
  ['10:30', undefined, '16:30'],
  ...[
    'at 10:30',
    'on 2026-12-31',
    '10:3',
    'x123e4567e89b12d3a456426614174000',
    '123e4567e89b12d3a456426614174000x',
  ].map((text) => [text, undefined, `7x${text}`]),
])('another value for %j (%s) keeps its form: %j', (value, type, other) =>
  expect(otherValue(value, type)).toEqual(other),
)

test.each([
  [['a'], [], { a: 15839, b: 1 }],
  [['a', 'b'], [], { a: 1, b: 7920 }],
  [['a', 'b'], ['b'], { a: 15839, b: 1 }],
  [['a', 'b'], ['a', 'b'], { a: 1, b: 7920 }],
  [[], [], { a: 1, b: 1 }],
])('a copy under the key %j, keeping %j, is %j', (key, kept, copy) => {
  const place = { key, rows: () => [toRow({ a: 7920, b: 0 })] }
  expect(rekeyed({ moves: [] }, place, toRow({ a: 1, b: 1 }), kept)).toEqual(toRow(copy))
})

describe("a live run's reads", () => {
  const [old, edited, other] = [
    { id: 1, v: 'a' },
    { id: 1, v: 'b' },
    { id: 2, v: 'c' },
  ].map(toRow)
  const changes = [
    { table: 't', before: old, after: edited },
    { table: 'u', before: other },
  ]
  const reads = [
    [{ table: 't', where: { id: ['1', '2'], v: ['b', 'c'] } }, { rows: [edited, other] }],
    [{ table: 't', where: { id: ['2'] } }, { rows: [{ ...other }] }],
    [{ table: 'u', where: {} }, { rows: [edited] }],
    [{ table: 'w', where: {} }, { gap: 'denied' }],
  ]
  const observation = {
    periods: [
      {
        ...emptyPeriod(0, 1),
        tables: [
          { name: 'u', key: [] },
          { name: 't', key: ['id'] },
        ],
        changes,
      },
    ],
    reads: Object.fromEntries(reads.map(([read, rows]) => [readId(read), rows])),
  }

  test('show each row once, as it was before', () => {
    expect(['t', 'u', 'w'].map(liveSnapshot(observation).rowsOf)).toEqual([[other, old], [edited, other], []])
  })

  test.each([
    [{ table: 't', where: { id: ['1'], v: ['b'] } }, true],
    [{ table: 't', where: { id: ['1'] } }, false],
    [{ table: 't', where: { id: ['1', '3'], v: ['b'] } }, false],
    [{ table: 'w', where: {} }, false],
  ])('answer %j: %s', (read, known) => {
    expect(liveSnapshot(observation).answer(read, changes)).toEqual(
      known ? { rows: [other, edited] } : { gap: 'the run did not make this read' },
    )
  })
})
