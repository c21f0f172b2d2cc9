import { expect, test } from 'vitest'
import { ANY_EFFECT, DATABASE, ORDER, parse, REST, refusal, saying, withEffects } from './support.js'

test('the defaults', () => {
  expect(parse(REST + ANY_EFFECT)).toEqual({
    file: 'verify.yaml',
    digest: expect.any(String),
    surfaces: { '': expect.anything() },
    effects: [expect.objectContaining({ name: 'record_written' })],
    frameDigest: expect.any(String),
    rulesDigest: expect.any(String),
    related: [],
    allowances: [],
    frame: { ignoreFields: [], targetFieldsBySurface: {} },
    accounts: { pinned: {}, notStored: [], accepted: [] },
    pollIntervalS: 0.2,
    maxExecutionWindowS: 3600,
    minimumEffectStrength: 'independent_system_of_record',
    environmentId: 'unnamed-environment',
    qualificationId: 'unqualified-verify-run',
    qualify: {},
    mentions: [],
    ruleLines: { record_written: 2 },
  })
})

test.each([
  ['schema_version: openadapt.verify/v1', {}],
  ['version: 1', {}],
  ['max_execution_window_s: 604800', { maxExecutionWindowS: 604_800 }],
  ['minimum_effect_strength: independent_session', { minimumEffectStrength: 'independent_session' }],
  ['minimum_effect_strength: independent_system_of_record', {}],
  [
    'environment_id: shop.test:1\nqualification_id: 2027-02-03',
    { environmentId: 'shop.test:1', qualificationId: '2027-02-03' },
  ],
  [
    'app: {version: 1.10, port: 80}\nsave_step: a\ninputs: [b]\ncampaign: 2\nbusiness_rules: c',
    {
      qualify: {
        app: { version: '1.10', port: 80 },
        save_step: 'a',
        inputs: ['b'],
        campaign: 2,
        business_rules: 'c',
      },
    },
  ],
])('%j is read', (lines, meaning) => {
  expect(parse(`${REST}${ANY_EFFECT}${lines}`)).toMatchObject(meaning)
})

test('system_of_record is the verifier', () => {
  const older = REST.replace('verifier', 'system_of_record')
  expect(parse(older + ANY_EFFECT).surfaces).toEqual(parse(REST + ANY_EFFECT).surfaces)
})

test.each([
  ['system_of_record: {kind: rest}', 'the older name of "verifier"'],
  ['schema_version: openadapt.verify/v2', 'is not supported'],
  ['version: 2', '"2" is not supported'],
  ['frames: {}', 'Did you mean "frame"?'],
  ['max_execution_window_s: 0.5', 'at least 1'],
  ['max_execution_window_s: 604801', 'at most 604800'],
  ['environment_id: short', '8 to 128'],
  ['environment_id: -leading-dash', '8 to 128'],
  ['environment_id: trailing-space x', '8 to 128'],
  ['admission: {}', 'the key "admission" is not supported here'],
  ['writes: []', 'the key "writes" is not supported here'],
  ...['attribution', 'versions'].map((key) => [`frame: {${key}: a}`, `"${key}" is not supported here`]),
  ...['judged_by', 'profile', 'profile_sha256'].map((key) => [
    `frame: {database: {${key}: a}}`,
    `"${key}" is not supported here`,
  ]),
  ['app: ${A}\ninputs: ${B}', /A is not set Set A, or give a fallback/],
  ['app: ${constructor}', 'constructor is not set'],
  ['app: ${1}\ninputs: ${B}', 'starts no variable'],
  ['app: ${A', 'starts no variable'],
])('%j is refused on its line', (lines, words) => {
  expect(refusal(`${REST}${ANY_EFFECT}${lines}`)).toMatchObject({ line: 3, text: saying(words) })
})

test.each([
  [`${REST}efects: [a]`, 2, /efects: the contract has no effects.*Did you mean "effects"\?/],
  [`${REST}recrd: {}`, 2, 'Did you mean "record"?'],
  [`${REST}zzzzzz: 1`, 1, /yaml:1: the contract has no effects.*Say what the write must do/],
  [`${REST}effects:`, 2, /effects: the contract has no effects.*Say what the write must do/],
  [`${REST}effects: {kind: record_written}`, 2, 'expected a list'],
  [`${REST}${ANY_EFFECT}record: {}`, 3, 'exclude each other'],
  [ANY_EFFECT, 1, 'verifier: a value is required Say where to read'],
  [`${REST}${ORDER}`, 2, '.table: an effect on a table needs a database'],
  [
    `${DATABASE}${ORDER}frame: {related: [{name: order, table: t, change: added, link: {}}]}`,
    3,
    'already used on line 2',
  ],
  [withEffects('kind: record_written, table: t, count: {each: zzzzzz}'), 3, 'is named "zzzzzz" Remove it.'],
])('%j is refused on line %i', (text, line, words) => {
  expect(refusal(text)).toMatchObject({ line, text: saying(words) })
})

test('a variable that is set wins over its fallback, and may be empty', () => {
  const { qualify } = parse(
    `${REST}${ANY_EFFECT}app: ["\${A_1:-fallback}", "\${EMPTY}", "\${B:-$5 {a}", $A]`,
    {
      A_1: 'set',
      EMPTY: '',
    },
  )
  expect(qualify.app).toEqual(['set', '', '$5 {a', '$A'])
})
