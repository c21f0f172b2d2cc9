import { expect, test } from 'vitest'
import { redactUrl } from '../../src/contract/database-url.js'
import { parseShadowConfig } from '../../src/contract/shadow-config.js'
import { readYaml } from '../../src/contract/yaml-document.js'
import { parse, refusal, saying, thrownBy, withEffects } from './support.js'

const nested = (open, inner, close, depth) => open.repeat(depth) + inner + close.repeat(depth)
const bomb = (seed) =>
  `a0: &a0 ${seed}\n${Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`).join('\n')}`
const long = (length) => 'x'.repeat(length)

test.each([
  ['an alias inside its anchor', () => 'a: &x [*x]', 'more than 64 deep'],
  ['100,000 open brackets', () => `a: ${'['.repeat(100_000)}`, 'more than 64 deep'],
  ['100,000 nested items', () => `a:\n  ${'- '.repeat(100_000)}`, 'more than 64 deep'],
  ['one level too many', () => `a: ${nested('[', 'b', ']', 64)}`, ':1: values nest more than 64 deep'],
  ['900,000 closing brackets', () => `a: ${']'.repeat(900_000)}`, 'not valid YAML'],
  ['900,000 commas', () => `a: [${','.repeat(900_000)}]`, 'more than 100000 values'],
  ['an alias bomb', () => bomb('x'), 'more than 100000 values'],
  ['an alias bomb of long text', () => bomb(long(9000)), 'more than 1000000 characters'],
  ['an alias bomb of long keys', () => bomb(`{? ${long(9000)} : a}`), 'more than 1000000 characters'],
  ['a huge file', () => `#${long(1_000_000)}`, 'a.yaml: the file holds more than 1000000 characters'],
])('%s is refused', (_, text, words) => {
  expect(thrownBy(() => readYaml(text(), 'a.yaml')).text).toContain(words)
})

test('a file at the limits is read', () => {
  expect(readYaml(`a: ${nested('[', 'b', ']', 63)}`, 'a.yaml').has('a')).toBe(true)
  expect(readYaml(`a: b #${long(999_994)}`, 'a.yaml').has('a')).toBe(true)
})

const matching = (expression) => withEffects(`kind: record_written, table: t, match: {a: ${expression}}`)
const doubling = (depth) => matching(nested('{template: "{a}{a}{a}{a}", with: {a: ', 'b', '}}', depth))

test('expressions may nest, up to the limit', () => {
  expect(parse(matching(nested('{one_of: [', 'a', ']}', 8))).effects).toHaveLength(1)
  expect(refusal(matching(nested('{one_of: [', 'a', ']}', 50_000)))).toMatchObject({
    line: 3,
    text: saying('more than 64 deep'),
  })
})

test('templates that repeat their placeholders cannot multiply without end', () => {
  expect(parse(doubling(3)).effects).toHaveLength(1)
  expect(refusal(doubling(25))).toMatchObject({ line: 3, text: saying('more than 100000 parts') })
})

const config = (write, pattern = '(a)') =>
  parseShadowConfig(
    `upstream: http://127.0.0.1:1\nactor: {header: X-User, pattern: '${pattern}'}\nroutes: [{write: '${write}', contract: c}]`,
    'shadow.yaml',
  )

test.each([
  [10_001, 'longer than 10000 characters', (size) => `(${long(size - 2)})`],
  [65, 'groups nest more than 64 deep', (size) => `${nested('(', 'a', ')', size)}(b)`],
])('a pattern of size %i is refused as %s', (size, words, pattern) => {
  expect(thrownBy(() => config(pattern(size)))).toMatchObject({ line: 3, text: saying(words) })
  expect(thrownBy(() => config('POST /a', pattern(size)))).toMatchObject({ line: 2, text: saying(words) })
  expect(config(pattern(size - 1)).routes[0].write.test('POST /a')).toBe(false)
})

test.each(['\\(', '[a(]', '[\\](]', '(a)'])('%s, however often, is no nesting', (part) => {
  expect(config(part.repeat(100)).routes).toHaveLength(1)
})

test('loading a pattern does not run it', () => {
  expect(config('(a?|b?){60}c', '(a?|b?){60}c').routes).toHaveLength(1)
})

test('a huge address is searched for secrets without hanging', () => {
  for (const url of [`http://h/?${'pass'.repeat(200_000)}`, '://a:'.repeat(200_000)])
    expect(redactUrl(url) === url).toBe(true)
})
