import fc from 'fast-check'
import { parse } from 'lossless-json'
import { expect, test } from 'vitest'
import { isIntended } from '../../src/judge/values/compare.js'
import { canonicalJson, parseExactJson, sortedJson } from '../../src/model/json.js'
import { mapJsonLeaves } from '../../src/masking/redact-json.js'
import { edited, edits, fuzz } from './fuzz.js'

const number = fc.stringMatching(/^-?(0|[1-9]\d{0,22})(\.\d{1,4})?([eE][+-]?\d)?$/)
const string = fc
  .string({ unit: fc.constantFrom(...'ab"\\,:]{ \né😀'), maxLength: 4 })
  .map((text) => JSON.stringify(text))
const key = fc.oneof(string, fc.constantFrom('"__proto__"', '"\\u0063"', '"1"'))
const { document } = fc.letrec((tie) => ({
  document: fc.oneof(
    { maxDepth: 4 },
    number,
    string,
    fc.constantFrom('true', 'false', 'null'),
    fc.array(tie('document'), { maxLength: 4 }).map((items) => `[ ${items.join(' ,')}]`),
    fc
      .uniqueArray(fc.tuple(key, tie('document')), { maxLength: 4, selector: ([name]) => name })
      .map((members) => `{${members.map((member) => member.join('\t:')).join(',\r\n')} }`),
  ),
}))
const maybeDamaged = fc.oneof(
  document,
  fc.tuple(document, edits).map(([text, list]) => String(edited(text, list))),
)

function outcome(read, text) {
  try {
    return sortedJson(read(text))
  } catch (error) {
    expect(error).toBeInstanceOf(SyntaxError)
    return 'refused'
  }
}

fuzz('JSON is read as lossless-json reads it', 1000, () =>
  fc.property(maybeDamaged, (text) => {
    expect(outcome(parseExactJson, text)).toBe(outcome(parse, text))
  }),
)

fuzz('the canonical text holds the same document, however that was laid out', 500, () =>
  fc.property(document, (text) => {
    const unsigned = (_, value) => (value === 0 ? 0 : value)
    expect(JSON.parse(canonicalJson(text), unsigned)).toEqual(JSON.parse(text, unsigned))
    expect(canonicalJson(sortedJson(parse(text)))).toBe(canonicalJson(text))
  }),
)

fuzz('redaction is shown every string and number, and keeps the bytes of what it leaves', 500, () =>
  fc.property(document, edits, (text, list) => {
    const torn = String(edited(text, list))
    expect(mapJsonLeaves(torn, (_, value) => value)).toBe(torn)
    const blank = (_, value) => (['string', 'number'].includes(typeof value) ? '?' : value)
    const masked = mapJsonLeaves(text, (names, value) => (names.length > 0 ? '?' : value))
    expect(JSON.parse(masked)).toEqual(JSON.parse(text, blank))
  }),
)

test('a key may repeat only with the same value', () => {
  expect(sortedJson(parseExactJson('{"a": {"b": 1, "c": 2}, "a": {"c": 2, "b": 1}}'))).toBe(
    '{"a":{"b":1,"c":2}}',
  )
  expect(() => parseExactJson('{"a": [], "a": {}}')).toThrow(SyntaxError)
  expect(canonicalJson('{"a": 1, "a": 2}')).toBeUndefined()
})

test('a stored document is compared at any depth', () => {
  const nested = (colon, leaf) => `${`{"a"${colon}[0,`.repeat(20_000)}${leaf}${']}'.repeat(20_000)}`
  expect(isIntended({ json: nested(': ', '1.0') }, nested(':', '1'), 'json')).toBe(true)
  expect(isIntended({ json: nested(': ', '1.0') }, nested(':', '2'), 'json')).toBe(false)
})

test('a huge exponent is compared without being spelled out', () => {
  expect(canonicalJson('[10e9998, 1e400]')).toBe(`[1e9999,1${'0'.repeat(400)}]`)
  expect(canonicalJson(`1${'0'.repeat(401)}`)).toBe(canonicalJson('1E+401'))
})
