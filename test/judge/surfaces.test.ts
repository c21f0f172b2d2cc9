import { describe, expect, test } from 'vitest'
import { judge } from '../../src/judge/judge.js'
import { observeSteps } from '../support/timeline.js'
import { add, all, become, C, drop, found, idle, lone, R, reading, REST, said, set, U } from './clinic.js'

const records = [
  { id: 1, patient: 'ann', body: 'a', seen: 5 },
  { id: 2, patient: 'bob', body: 'b', seen: 5 },
]
const bare = records.map(({ patient, body, seen }) => ({ patient, body, seen }))
const read = (contract, step, before = records) =>
  lone(contract, step, { schema: [], rows: { records: before } })
const NEW = '{kind: record_written, name: note, count_new_only: true, match: {body: c}}'
const save = add('records', { id: 3, body: 'c', extra: 'x' })
const edit = (id, values) => set('records', id, values)
const FHIR = '{kind: fhir, base_url: "http://localhost"}'
const sql = (query) => `{kind: sql, url: app.db, sql_query: "${query}"}`

test('a new record is confirmed, whatever its unnamed fields hold', () => {
  expect(read(reading(NEW), save)).toMatchObject({
    verdict: C,
    effects: [{ place: '', reason: 'the read has 1 new matching record' }],
    frame: { recordsCompared: 3 },
  })
})

test('the tables of a database that the contract does not read are no part of its verdict', () => {
  const judgment = lone(reading(NEW), all(save, drop('note', 1)), { rows: { records } })
  expect(judgment).toMatchObject({ verdict: C, frame: { recordsCompared: 3 } })
})

test.each([
  ['a stray record', '', add('records', { id: 4, body: null }), 'a record was added to the read', ['id']],
  ['a lost record', '', drop('records', 1), 'a record was removed from the read', []],
  ['an edit', '', edit(1, { seen: null }), 'a record of the read changed (seen)', ['seen']],
  [
    'an edit beside an ignored field',
    'ignore_fields: [seen]',
    edit(1, { seen: 6, body: 'x' }),
    'a record of the read changed (body)',
    ['body'],
  ],
  [
    'a stray record of ignored fields',
    'ignore_fields: [seen]',
    add('records', { seen: 6 }),
    'a record was added to the read',
    [],
  ],
  [
    'an edit, by another identity',
    'identity_field: body',
    edit(1, { id: 9 }),
    'a record of the read changed (id)',
    ['id'],
  ],
])('%s refutes', (_, frame, step, reason, columns) => {
  const judgment = read(reading(NEW, frame), all(save, step))
  expect(said(judgment)).toBe(`${R} | ${reason}`)
  expect(judgment.frame.moves).toMatchObject([{ surface: true, target: false, columns }])
})

test.each([
  ['come in another order', '', records, (rows) => void rows.records.reverse(), C],
  ['move in an ignored field', 'ignore_fields: [seen]', records, edit(1, { seen: 6 }), C],
  ['have no id, and move in an ignored field', 'ignore_fields: [seen]', bare, edit(1, { seen: 6 }), C],
  [
    'have no id, and are edited',
    '',
    bare,
    edit(1, { seen: 6 }),
    `${R} | a record was added to the read | a record was removed from the read`,
  ],
  [
    'have a null id, and one is repeated',
    '',
    [{ id: null }],
    add('records', { id: null }),
    `${R} | a record was added to the read`,
  ],
  [
    'are equal, and one is lost',
    '',
    [bare[0], bare[0]],
    drop('records', 0),
    `${R} | a record was removed from the read`,
  ],
  [
    'lack the named identity',
    'identity_field: patient',
    records,
    idle,
    `${U} | a record of the read has no patient, so nothing shows whether others moved`,
  ],
  [
    'come to share an id',
    '',
    records,
    edit(2, { id: 1 }),
    `${U} | records of the read share one id, so nothing shows whether others moved`,
  ],
  [
    'shared an id',
    '',
    [records[0], { ...records[1], id: 1 }],
    edit(1, { id: 2 }),
    `${U} | records of the read share one id, so nothing shows whether others moved`,
  ],
])('records that %s', (_, frame, before, step, verdict) => {
  expect(said(read(reading(NEW, frame), all(save, step), before))).toBe(verdict)
})

test('a new record that takes an old id is still new', () => {
  expect(
    read(reading(NEW), add('records', { id: 1, body: 'c' }), records.slice(0, 1)).effects[0].verdict,
  ).toBe(C)
  expect(
    read(reading(NEW), (rows) => void rows.records.unshift({ id: 1, body: 'c' })).effects[0].verdict,
  ).toBe(C)
})

test("an effect's identity field tells the records of its own read apart", () => {
  const verifier = `{kind: surfaces, surfaces: {a: ${REST}, b: {kind: rest, base_url: "http://localhost", records_key: others}}}`
  const contract = reading(
    [
      NEW.replace('match', 'surface: a, match'),
      '{kind: record_written, surface: a, identity_field: body, match: {body: c}}',
    ],
    '',
    verifier,
  )
  const step = all(save, edit(1, { id: 9 }), set('others', 1, { body: 'x' }))
  expect(lone(contract, step, { rows: { records, others: records } }).reasons).toEqual([
    'a record of the read a changed (id)',
    'a record of the read b changed (body)',
  ])
})

describe('the target of a write', () => {
  const EQUAL = '{kind: field_equals, match: {patient: ann}, field: body, value: x}'

  test.each([
    ['', { body: 'x' }, C],
    ['', { body: 'x', seen: 6 }, `${R} | the write's own record of the read also changed in seen`],
    ['target_fields: [body, seen]', { body: 'x', seen: 6 }, C],
    [
      'target_fields: [seen]',
      { body: 'x' },
      `${R} | the write's own record of the read also changed in body`,
    ],
    ['target_fields: [body], target_fields_by_surface: {"": [body, seen]}', { body: 'x', seen: 6 }, C],
  ])('under the frame {%s}, edited to %j', (frame, values, verdict) => {
    expect(said(read(reading(EQUAL, frame), edit(1, values)))).toBe(verdict)
  })

  test('may be edited in the fields that record_written matches', () => {
    expect(
      read(reading('{kind: record_written, match: {patient: ann, body: x}}'), edit(1, { body: 'x' })).verdict,
    ).toBe(C)
  })

  test.each([
    [6, C],
    [7, R],
  ])('that steps from 5 to %i is %s', (seen, verdict) => {
    const stepping = reading('{kind: record_updated, match: {id: 1}, columns: {seen: {step: 1}}}')
    expect(read(stepping, edit(1, { seen })).effects[0].verdict).toBe(verdict)
  })

  test('keeps its JSON type over REST, and not in a query', () => {
    const five = '{kind: record_written, match: {patient: ann, seen: "5.0"}}'
    expect(
      [REST, sql('SELECT 1')].map((verifier) => read(reading(five, '', verifier), idle).effects[0].observed),
    ).toEqual(['absent', 'present'])
  })
})

describe('forbidden harm', () => {
  const forbidding = (keys, frame) =>
    reading(`{kind: field_equals, match: {id: 1}, field: body, value: x, ${keys}}`, frame)
  const [LOSS, CHANGE] = ['forbid_collateral_loss: true', 'forbid_collateral_change: true']
  const HOLDS = 'body is as intended in the read'
  const third = [...records, { id: 3, seen: 5 }]

  test.each([
    [LOSS, '', idle, HOLDS],
    [LOSS, '', all(drop('records', 2), edit(3, { seen: 6 })), 'another record of the read is gone'],
    [LOSS, '', edit(2, { seen: 6 }), HOLDS],
    [CHANGE, '', idle, HOLDS],
    [CHANGE, '', add('records', { id: 4 }), HOLDS],
    [CHANGE, '', all(drop('records', 3), edit(2, { seen: 6 })), 'another record of the read was edited'],
    [CHANGE, '', drop('records', 2), HOLDS],
    [CHANGE, 'ignore_fields: [seen]', edit(2, { seen: 6 }), HOLDS],
    [
      CHANGE,
      'ignore_fields: [seen]',
      edit(2, { seen: 6, body: 'x' }),
      'another record of the read was edited',
    ],
  ])('%s {%s}, case %#', (keys, frame, step, reason) => {
    const [effect] = read(forbidding(keys, frame), all(edit(1, { body: 'x' }), step), third).effects
    expect(effect).toMatchObject({ reason, observed: reason === HOLDS ? 'present' : 'conflicting' })
  })

  test("spares each of the effect's own records", () => {
    const both = reading(`{kind: record_deleted, count: 2, match: {seen: 5}, ${LOSS}}`)
    expect(read(both, become('records')).verdict).toBe(C)
  })

  test('of a set concerns its scope alone', () => {
    const exact = reading(`{kind: exact_new_set, match: {patient: ann}, new_records: [], ${LOSS}}`)
    expect([1, 2].map((id) => read(exact, drop('records', id)).effects[0].verdict)).toEqual([R, C])
  })
})

describe('a read that cannot show what is expected', () => {
  const MISTYPED = `${U} | note: no record of the read has a field typo; its name or path may be mistyped`
  const LACKS = expect.stringMatching(/^REFUTED \| note: the read has 0/)
  const JOINED = `${U} | note: seen is expected to be NULL, but the query's outer join could hide its value`

  test.each([
    [REST, 'count: 0, match: {typo: x}', MISTYPED],
    [REST, 'count: {max: 1}, match: {typo: x}', MISTYPED],
    [REST, 'count: 0, match: {body: x}', C],
    [REST, 'count: 0, match: {_openadapt_no_such_field: x}', C],
    [REST, 'match: {typo: x}', LACKS],
    [REST, 'match: {id: 1, typo: null}', LACKS],
    [REST, 'match: {id: 1, typo: {is: null, absent_is_null: true}}', MISTYPED],
    [REST, 'match: {id: 1, typo: {one_of: [x, null], absent_is_null: true}}', MISTYPED],
    [REST, 'match: {id: 1, typo: {literal: x, absent_is_null: true}}', LACKS],
    [REST, 'match: {id: 1, rare: {is: null, absent_is_null: true}}', C],
    [REST, 'match: {id: 2, rare: {is: null, absent_is_null: true}}', LACKS],
    [REST, 'match: {id: 1, seen: {is: any}, body: {same_as: self.body}}', C],
    [REST, 'count: {each: {param: ids, default: 1}}, match: {id: {one_of: [{item}]}}', C],
    [FHIR, 'match: {id: 1, typo: null}', MISTYPED],
    [FHIR, 'match: {id: 1, rare: null}', C],
    [sql('SELECT 1 FROM a LEFT JOIN b'), 'match: {seen: null}', JOINED],
    [sql('SELECT 1 FROM a full  outer  join b'), 'match: {seen: null}', JOINED],
    [sql('SELECT 1 FROM a LEFT JOIN b'), 'match: {id: 1}', C],
    [sql('SELECT 1 FROM a JOIN b'), 'match: {seen: null}', LACKS],
  ])('%s, %s', (verifier, keys, verdict) => {
    const before = [records[0], { ...records[1], rare: 'x' }]
    const judgment = read(reading(`{kind: record_written, name: note, ${keys}}`, '', verifier), idle, before)
    // Nothing moves here, so an effect that holds makes the write vacuous.
    expect(judgment.vacuous ? C : said(judgment)).toEqual(verdict)
  })

  test('an empty read shows an absence', () => {
    expect(read(reading('{kind: record_written, count: 0, match: {typo: x}}'), idle, []).verdict).toBe(C)
  })

  test('the null field of a field_equals or a set is guarded too', () => {
    const effects = [
      'kind: field_equals, match: {id: 1}, field: typo, value: null',
      'kind: exact_new_set, new_records: [{typo: null}]',
    ]
    expect(effects.map((keys) => said(read(reading(`{name: note, ${keys}}`, '', FHIR), idle)))).toEqual([
      MISTYPED,
      MISTYPED,
    ])
  })

  test.each([
    [[{ patient: 'ann' }, records[0]], drop('records', 0), U],
    [records, add('records', { patient: 'ann' }), U],
    [[{ patient: 'bob' }], idle, C],
  ])('a set needs the ids of the records in its scope, case %#', (before, step, verdict) => {
    const exact = reading('{kind: exact_new_set, name: set, match: {patient: ann}, new_records: []}')
    expect(said(read(exact, step, before))).toBe(
      verdict === C ? C : `${U} | set: a record of the read has no id, so new ones cannot be told`,
    )
  })
})

describe('a read that is not there', () => {
  const TWO = `{kind: surfaces, surfaces: {a: ${REST}, b: {kind: rest, base_url: "http://localhost", records_key: others}}}`
  const on = (surface) => reading(NEW.replace('match', `${surface}match`), '', TWO)
  const both = { rows: { records, others: records } }

  test('leaves the write indeterminate, though no effect uses it', () => {
    expect(said(read(on('surface: a, '), save))).toBe(`${U} | the read b failed after the write: HTTP 404`)
  })

  test.each([
    ['', 'it names no surface; add probe: surface=NAME'],
    ['surface: c, ', 'the contract has no surface named c'],
  ])('"%s" leaves every read out of the verdict', (surface, why) => {
    const judgment = lone(on(surface), all(save, drop('others', 1)), both)
    expect(said(judgment)).toBe(`${U} | note: ${why}`)
    expect(judgment.effects[0].place).toBe(surface && 'c')
  })

  test('an indeterminate effect leaves only its own read out', () => {
    const lacking = reading(
      '{kind: record_written, name: note, surface: a, match: {body: {param: body}}}',
      '',
      TWO,
    )
    expect(said(lone(lacking, all(save, drop('others', 1)), both))).toBe(
      `${R} | a record was removed from the read b | note: the param body is missing`,
    )
  })

  test.each([
    [[{ '': { before: { gap: 'HTTP 500' }, after: { rows: [] } } }], 'before the write: HTTP 500'],
    [[], 'after the write: it was not made'],
  ])('is no empty list, case %#', (surfaces, why) => {
    const { writes, observation } = observeSteps([], {}, [{ contract: reading(NEW) }], idle)
    expect(found(judge(writes, { ...observation, surfaces }).judgments[0])).toBe(
      `unknown 0/1: the read failed ${why}`,
    )
  })
})

describe('two views of one read, of which one drops the id', () => {
  const TWINS = `{kind: surfaces, surfaces: {full: ${REST}, bare: {kind: rest, base_url: "http://localhost", timeout_s: 9, records_drop_fields: [id]}}}`
  const twins = (keys) => reading(`{surface: full, ${keys}}`, 'identity_field: id', TWINS)
  const adding = twins('kind: record_written, count_new_only: true, match: {id: 3}')
  const editing = twins('kind: record_updated, match: {id: 1}, columns: {body: x}')
  const deleting = twins('kind: record_deleted, match: {id: 1}')
  const copies = [records[0], { ...records[0], id: 2 }]
  const ofBare = (judgment) => judgment.reasons.filter((reason) => reason.endsWith('bare'))

  test.each([
    ['an addition', adding, save],
    ['an edit', editing, edit(1, { body: 'x' })],
    ['a removal', deleting, drop('records', 1)],
  ])('share the account of %s', (_, contract, step) => expect(said(read(contract, step))).toBe(C))

  test.each([
    [
      'an equal addition',
      adding,
      all(save, add('records', { id: 4, body: 'c', extra: 'x' })),
      copies,
      'added to',
    ],
    ['an equal removal', deleting, become('records'), copies, 'removed from'],
    ['another removal', adding, all(save, drop('records', 1)), records, 'removed from'],
    ['another addition', deleting, all(save, drop('records', 1)), records, 'added to'],
  ])('do not stretch it to %s', (_, contract, step, before, what) => {
    expect(ofBare(read(contract, step, before))).toEqual([`a record was ${what} the read bare`])
  })

  test('a read of another address is not a view of this one, even with equal records', () => {
    const apart = `{kind: surfaces, surfaces: {a: ${REST}, b: {kind: rest, base_url: "http://localhost", records_path: /b}}}`
    expect(said(read(reading(NEW.replace('match', 'surface: a, match'), '', apart), save))).toBe(
      `${R} | a record was added to the read b`,
    )
  })
})
