import { expect, test } from 'vitest'
import { parseContract } from '../../src/contract/parse-contract.js'
import { ANY_EFFECT, DATABASE, parse, refusal, REST, saying, withEffects } from './support.js'

const written = 'kind: record_written, table: t'
const range = (min, max) => ({ kind: 'range', min, max })
const literal = (value) => ({ is: 'literal', value })
const effectOf = (keys) => parse(withEffects(keys)).effects[0]

test('an effect as a bundle writes it, with every unused key, loads', () => {
  const [effect] = parse(`${REST}effects:
  - {kind: record_written, match: {a: {literal: x, param: null}}, field: null, value: null, new_records: [],
     idempotency_key: {param: k}, key_field: token, probe: a note, readback: null, risk: irreversible,
     needs_operator_confirmation: false, expected_count: 2, forbid_collateral_loss: true}`).effects
  expect(effect).toMatchObject({
    place: { surface: '' },
    match: { a: { value: 'x' }, token: { name: 'k' } },
    count: { min: 2, max: 2 },
    newOnly: false,
    forbidCollateralLoss: true,
    forbidCollateralChange: undefined,
    timeoutS: 5,
  })
})

test('default names are unique, and explicit names win', () => {
  const { effects } = parse(withEffects(written, written, `${written}, name: t`))
  expect(effects.map(({ name }) => name)).toEqual(['t_2', 't_3', 't'])
})

test('a missing or unknown surface loads, for the judge to call indeterminate', () => {
  const { effects } =
    parse(`verifier: {kind: surfaces, surfaces: {a: {kind: rest, base_url: "http://127.0.0.1:1"}}}
effects:
  - {kind: record_written, probe: "surface=a|the list"}
  - {kind: record_written, probe: "  surface= list a |x", surface: list a}
  - {kind: record_written, probe: "see surface=a"}
  - {kind: record_written, surface: b}
  - {kind: record_written}`)
  expect(effects.map(({ place }) => place.surface)).toEqual(['a', 'list a', null, 'b', null])
})

test.each([
  ['kind: record_written', 'names its table'],
  ['kind: record_writen, table: t', 'Did you mean "record_written"?'],
  [`${written}, count: 1, expected_count: 1`, 'one key'],
  [`${written}, count: {min: 1}`, 'needs "max"'],
  [`${written}, count: {min: 3, max: 2}`, 'above'],
  [`${written}, count: 1.5`, 'whole number'],
  [`${written}, count: lots`, 'a number or all or a mapping'],
  [`${written}, count: all`, 'these are new'],
  [`${written}, count: {exactly: 1, max: 2}`, 'exactly one form'],
  [`${written}, replaces: true`, 'no list'],
  [`${written}, columns: {n: {step: 1}}`, 'changed row'],
  [`${written}, requires: {state: {param: p}}`, 'cannot stand in "requires"'],
  [`${written}, match: {key: a}, idempotency_key: b`, 'already'],
  [`${written}, field: a`, 'does not take it'],
  [`${written}, name: self`, 'reserved'],
  [`${written}, readback: {text: Saved}`, 'readback: expected null'],
  ['kind: record_deleted, table: t', 'which row'],
  ['kind: record_deleted, table: t, match: {id: {is: any}}', 'cannot stand'],
  ['kind: record_updated, table: t, match: {id: 1}', 'what changes'],
  ['kind: record_updated, table: t, match: {id: {step: 1}}, columns: {a: b}', 'cannot stand'],
  ['kind: field_equals, table: t, field: a', 'no expected value'],
  ['kind: exact_new_set, table: t, new_records: [{}]', 'empty selector'],
  ['kind: exact_new_set, table: t, new_records: [{a: b}], expected_count: 2', 'must be 1'],
  ['kind: exact_new_set, table: t, new_records: [{a: b}], count: {max: 1}', 'as new_records lists 1'],
  ['kind: exact_new_set, table: t', 'lists no records'],
  ['kind: exact_new_set, table: t, new_records: [{a: b}], count: all', 'these are new'],
  ['kind: field_equals, table: t, field: a, value: b, count: 2', 'checks one record'],
  ['kind: field_equals, table: t, value: b', 'names no field'],
  ['kind: field_equals, table: t, field: a, value: {step: 1}', 'cannot stand in a field_equals effect'],
  ['kind: record_updated, table: t, columns: {a: b}', /\.match: record_updated does not say which row/],
  [
    'kind: record_updated, table: t, match: {at: {is: clock}}, columns: {a: b}',
    'in the match of record_updated',
  ],
  ['kind: record_deleted, table: t, match: {id: 1}, columns: {a: b}', 'record_written or record_updated'],
  ['kind: record_deleted, table: t, match: {id: 1}, count_new_only: true', 'count_new_only: record_deleted'],
  ['kind: record_deleted, table: t, match: {id: 1}, replaces: true', 'replaces: record_deleted'],
  [`${written}, value: 0`, 'value: record_written does not take it'],
  [`${written}, value: ""`, 'value: record_written does not take it'],
  [`${written}, new_records: [{a: b}]`, 'new_records: record_written does not take it'],
  [`${written}, replaces: true, count: {max: 9}`, '.replaces: there is no list'],
  [`${written}, count: 1, expected_count: 2`, '.count: "count" and'],
  [`${written}, count: -1`, 'at least 0'],
  [`${written}, count: {}`, 'exactly one form'],
  [`${written}, count: {min: 1, each: {param: p}}`, 'exactly one form'],
  [`${written}, count: {each: {param: p}, once_per: a}`, '"once_per" goes with'],
  [`${written}, count: {with: t, once_per: a}`, '"once_per" goes with'],
  [`${written}, count: {max: 2, beside: [a]}`, '"beside" goes with'],
  [`${written}, count: {each: {param: p}, beside: []}`, 'a list of 1 or more'],
  [`${written}, count: {each: {literal: a}}`, '"literal" cannot stand in "each" Use param.'],
  [`${written}, count: {each: {param: p}}, match: {a: {item: q}}`, 'no list "q" runs beside'],
  [`${written}, count: {each: {param: p}, beside: [r]}, match: {a: {item: q}}`, 'beside: [q]'],
  [`${written}, idempotency_key: {is: any}`, 'cannot stand'],
  [`${written}, match: {a: {param: p, optional: true}}`, '"optional" cannot stand in the match'],
  [`${written}, surface: a`, 'both a table and a surface'],
  [`${written}, probe: surface=a`, 'both a table and a surface'],
  [`${written}, surface: a, probe: surface=b`, 'different surfaces'],
  [`${written}, timeout_s: -1`, 'at least 0'],
  [`${written}, timeout_s: 604801`, 'at most 604800'],
  [`${written}, colums: {a: b}`, 'Did you mean "columns"?'],
  [`${written}, needs_operator_confirmation: maybe`, 'true or false'],
  [`${written}, needs_operator_confirmation: `, 'true or false'],
  ['kind: record_written, table: ""', 'text that is not empty'],
])('{%s} is refused', (keys, words) => {
  expect(refusal(withEffects(keys))).toMatchObject({ line: 3, text: saying(words) })
})

test.each([
  [REST, 'no-effects'],
  [`${REST}effects: []`, 'no-effects'],
  [`${REST}${ANY_EFFECT}record: {match: [a], fields: {a: a}}`, 'invalid-effect'],
  [ANY_EFFECT, 'missing-value'],
  [`${REST}effects: [{${written}}]`, 'needs-database'],
  [`${REST}effects: [{kind: record_written, match: {a: {lookup: t.id, where: {b: c}}}}]`, 'needs-database'],
  [withEffects(`${written}, name: a`, `${written}, name: a`), 'duplicate-name'],
  [`${REST}record: {match: [b], fields: {a: a}}`, 'invalid-effect'],
])('%j is refused as %s', (text, code) => {
  expect(refusal(text).code).toBe(code)
})

test.each(['true', 'yes', '"true"'])(
  'needs_operator_confirmation: %s is refused unless it is being proved',
  (mark) => {
    const text = withEffects(written, `${written}, needs_operator_confirmation: ${mark}`)
    expect(refusal(text)).toMatchObject({ code: 'check-not-approved', line: 4 })
    expect(parseContract(text, { file: 'f', env: {}, allowUnapproved: true }).effects).toHaveLength(2)
  },
)

const record = (keys) =>
  `${DATABASE}record: {table: people, match: [last], fields: {last: surname, mail: mail, age: 7}, ${keys}}`

test('record: becomes a new-only write, a set, and a check of each other field', () => {
  const { effects } = parse(record('duplicate_key: mail, exact_new_set: true'))
  const match = { last: { is: 'param', name: 'surname' }, mail: { is: 'param', name: 'mail' } }
  const age = { is: 'literal', value: { num: '7' } }
  expect(effects).toMatchObject([
    {
      kind: 'record_written',
      name: 'record',
      place: { table: 'people' },
      newOnly: true,
      duplicateKey: ['mail'],
    },
    { kind: 'exact_new_set', newRecords: [{ ...match, age }] },
    { kind: 'field_equals', field: 'age', value: age },
  ])
  for (const effect of effects) expect(effect.match).toEqual(match)
  expect(new Set(effects.map(({ digest }) => digest)).size).toBe(3)
})

test('record: with another count matches on every field', () => {
  const { effects } = parse(record('expected_count: 2'))
  expect(effects[0].count).toEqual(range(2, 2))
  expect(effects.map(({ match }) => Object.keys(match))).toEqual([['last', 'mail', 'age']])
})

const common = {
  name: 't',
  place: { table: 't' },
  match: {},
  identityField: 'id',
  requires: {},
  timeoutS: 5,
  digest: expect.stringMatching(/^sha256:/),
}
const b = literal('b')
const plainWrite = { count: range(1, 1), columns: {}, newOnly: false, replaces: false, duplicateKey: [] }

test.each([
  ['record_written', '', plainWrite],
  ['record_written', 'field: null, value: null, new_records: [], idempotency_key: null', plainWrite],
  [
    'record_written',
    'count_new_only: true, idempotency_key: b, requires: {p: b}, identity_field: no, timeout_s: 0, risk: reversible',
    { ...plainWrite, newOnly: true, match: { key: b }, requires: { p: b }, identityField: 'no', timeoutS: 0 },
  ],
  [
    'record_written',
    'replaces: true, count: {each: {param: p}}, match: {a: {is: any}}',
    {
      ...plainWrite,
      replaces: true,
      count: { kind: 'each_item', list: { is: 'param', name: 'p' } },
      match: { a: { is: 'any' } },
    },
  ],
  [
    'record_updated',
    'match: {a: b}, columns: {c: b}, count: all, forbid_collateral_change: yes',
    { match: { a: b }, columns: { c: b }, count: { kind: 'all' }, forbidCollateralChange: true },
  ],
  ['record_deleted', 'match: {a: b}, count: all', { match: { a: b }, count: { kind: 'all' } }],
  ['field_equals', 'field: a, value: b, expected_count: 1', { field: 'a', value: b }],
  ['exact_new_set', 'new_records: [{a: b}, {c: b}]', { newRecords: [{ a: b }, { c: b }] }],
  ['exact_new_set', 'new_records: [], count: 0', { newRecords: [] }],
])('%s with {%s} means this and no more', (kind, keys, meaning) => {
  expect(effectOf(`kind: ${kind}, table: t, ${keys}`)).toEqual({ ...common, kind, ...meaning })
})

test.each([
  ['0', range(0, 0)],
  ['{exactly: 3}', range(3, 3)],
  ['{max: 3}', range(0, 3)],
  ['{min: 2, max: 3}', range(2, 3)],
  ['{min: 2, max: 2, once_per: a}', { ...range(2, 2), oncePer: 'a' }],
  [
    '{each: {param: p}, beside: [q, r]}',
    { kind: 'each_item', list: { is: 'param', name: 'p' }, beside: ['q', 'r'] },
  ],
  ['{each: first}', { kind: 'each_row', rule: 'first' }],
  ['{with: first}', { kind: 'with', rule: 'first' }],
])('count: %s', (count, meaning) => {
  const { effects } = parse(withEffects(`${written}, name: first`, `${written}, count: ${count}`))
  expect(effects[1].count).toStrictEqual(meaning)
})

test("an effect waits for its own timeout, else a database verifier's, and never a request's", () => {
  const timeoutOf = (verifier, keys) =>
    parse(`verifier: {${verifier}, timeout_s: 9}\neffects: [{kind: record_written, ${keys}}]`).effects[0]
      .timeoutS
  expect(timeoutOf('kind: database, url: a.db', 'table: t')).toBe(9)
  expect(timeoutOf('kind: database, url: a.db', 'table: t, timeout_s: 2')).toBe(2)
  expect(timeoutOf('kind: rest, base_url: "http://127.0.0.1:1"', '')).toBe(5)
})

test.each([
  ['a record', `${REST}record: {match: [a], fields: {a: a}, needs_operator_confirmation: true}`],
  [
    'a related rule',
    `${withEffects(written)}frame: {related: [{table: u, change: added, link: {a: {is: actor}}, needs_operator_confirmation: on}]}`,
  ],
])('a draft mark on %s refuses the file, before any unset variable', (_, text) => {
  expect(refusal(`${text}\napp: \${UNSET}`)).toMatchObject({
    code: 'check-not-approved',
    text: saying('Review verify.yaml'),
  })
})

test('record: means this and no more', () => {
  const { effects } = parse(`${REST}effects: []
record: {name: who, match: [a], identity_field: no, timeout_s: 2, fields: {a: p, c: {is: any}, d: {is: clock}}}`)
  const shared = {
    ...common,
    place: { surface: '' },
    match: { a: { is: 'param', name: 'p' } },
    identityField: 'no',
    timeoutS: 2,
  }
  expect(effects).toEqual([
    { ...shared, ...plainWrite, kind: 'record_written', name: 'who', newOnly: true },
    { ...shared, kind: 'field_equals', name: 'who.c', field: 'c', value: { is: 'any' } },
    {
      ...shared,
      kind: 'field_equals',
      name: 'who.d',
      field: 'd',
      value: expect.objectContaining({ is: 'clock' }),
    },
  ])
})

test('record: has a new set of as many records as it expects, within its match', () => {
  const [, set] = parse(record('expected_count: 2, exact_new_set: true')).effects
  expect([set.name, Object.keys(set.match), set.newRecords.length]).toEqual(['record.new_set', ['last'], 2])
})

test('a related rule can link to record:, whose default name gives way', () => {
  const rule = (link) => `frame: {related: [{name: record, table: u, change: added, link: {a: ${link}}}]}`
  const { effects, related } = parse(`${record('')}\n${rule('{same_as: record_2.id}')}`)
  expect([effects[0].name, related[0].actorOnly]).toEqual(['record_2', false])
  expect(refusal(`${record('')}\n${rule('{same_as: record_2.id, before: true}')}`).text).toContain('are new')
})

test.each([
  ['match: [a], fields: {a: ""}', 'bare text here names a param'],
  ['match: [a], fields: {a: {step: 1}}', 'cannot stand in a record'],
  ['match: [], fields: {a: a}', 'a list of 1 or more'],
  ['match: [a], fields: {a: a}, duplicate_key: [a, mail]', '"mail" is not among record.fields'],
  ['match: [a], fields: {a: a}, expected_count: 10001', 'at most 10000'],
])('record: {%s} is refused', (keys, words) => {
  expect(refusal(`${REST}record: {${keys}}`)).toMatchObject({ line: 2, text: saying(words) })
})
