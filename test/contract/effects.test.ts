import { expect, test } from 'vitest'
import { parseContract } from '../../src/contract/parse-contract.js'
import { ANY_EFFECT, DATABASE, parse, REST, refusal, withEffects } from './support.js'

const written = 'kind: record_written, table: t'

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
  - {kind: record_written, surface: b}
  - {kind: record_written}`)
  expect(effects.map(({ place }) => place.surface)).toEqual(['a', 'b', null])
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
  [`${written}, readback: {text: Saved}`, '"readback" is not supported'],
  ['kind: record_deleted, table: t', 'which row'],
  ['kind: record_deleted, table: t, match: {id: {is: any}}', 'cannot stand'],
  ['kind: record_updated, table: t, match: {id: 1}', 'what changes'],
  ['kind: record_updated, table: t, match: {id: {step: 1}}, columns: {a: b}', 'cannot stand'],
  ['kind: field_equals, table: t, field: a', 'no expected value'],
  ['kind: exact_new_set, table: t, new_records: [{}]', 'empty selector'],
  ['kind: exact_new_set, table: t, new_records: [{a: b}], expected_count: 2', 'must be 1'],
])('{%s} is refused', (keys, words) => {
  expect(refusal(withEffects(keys))).toMatchObject({ line: 3, text: expect.stringContaining(words) })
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
  expect(effects.map(({ match }) => Object.keys(match))).toEqual([['last', 'mail', 'age']])
})
