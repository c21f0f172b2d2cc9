import { expect, test } from 'vitest'
import { z } from 'zod'
import { readYaml } from '../../src/contract/yaml-document.js'
import { flag, numeric, parseNode } from '../../src/contract/yaml-schema.js'
import { thrownBy } from './support.js'

const read = (text) => readYaml(text, 'a.yaml')

test.each(['007', 'no', 'True', '2027-02-03', '12:30', '1e3', '0x1F', '.inf', '+47', '1_000'])(
  '%s stays text',
  (typed) => {
    expect(read(`a: ${typed}`).get('a').scalar).toBe(typed)
  },
)

test.each([
  ['1.10', { num: '1.10' }],
  ['9007199254740993', { num: '9007199254740993' }],
  ['"7"', '7'],
  ['!!str 7', '7'],
  ['true', true],
  ['~', null],
  ['"null"', 'null'],
  ['', undefined],
])('%j is %j', (typed, scalar) => {
  expect(read(`a: ${typed}`).get('a').scalar).toEqual(scalar)
})

test('aliases and merges work, and a key of its own beats a merged one', () => {
  const data = read('a: &x {p: one, q: two}\nb: {q: own, <<: *x}\nc: *x').toData(String)
  expect(data).toMatchObject({ b: { p: 'one', q: 'own' }, c: { p: 'one', q: 'two' } })
})

const bomb = (seed) =>
  `a0: &a0 ${seed}\n${Array.from({ length: 12 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`).join('\n')}`

test.each([
  ['a repeated key', 'a: 1\nb: 2\n"a": 3', 3, 'already set on line 1'],
  ['two documents', 'a: 1\n---\nb: 2', 2, 'second YAML document'],
  ['a title line', '# ours\nOrder check\na: 1', 2, 'start it with #'],
  ['a Markdown fence', '```yaml\na: 1\n```', 1, 'not "key: value"'],
  ['a tab', 'a:\n\tb: 1', 2, 'not valid YAML'],
  ['an empty file', '# nothing\n', 1, 'empty'],
  ['a list', '- a', 1, 'not a mapping'],
  ['a tag', 'a: 1\nb: !!python/object x', 2, 'tags are not supported'],
  ['an alias with no anchor', 'a: *b', 1, 'no anchor'],
  ['an alias inside its anchor', 'a: &x [*x]', 1, 'more than 64 deep'],
  ['deep nesting', `a: ${'['.repeat(200_000)}`, 1, 'more than 64 deep'],
  ['an alias bomb', bomb('x'), expect.any(Number), 'more than 100000 values'],
  ['an alias bomb of long text', bomb('x'.repeat(9000)), expect.any(Number), '1000000 characters'],
  ['a huge file', `a: ${'x'.repeat(1_000_000)}`, undefined, '1000000 characters'],
  ['__proto__', 'a:\n  __proto__: 1', 2, 'reserved'],
])('%s is refused', (_, text, line, words) => {
  expect(thrownBy(() => read(text))).toMatchObject({ line, text: expect.stringContaining(words) })
})

const schema = z.strictObject({
  mode: z.enum(['sql', 'fhir']),
  routes: z.array(z.strictObject({ hold_ms: numeric(z.number().min(0)), on: flag.optional() })).optional(),
})

test('settings are read from their typed text', () => {
  expect(parseNode(read('mode: sql\nroutes: [{hold_ms: "2.5", on: yes}]'), schema).routes).toEqual([
    { hold_ms: 2.5, on: true },
  ])
})

test.each([
  ['mode: sql\nroutes:\n  - on: true\n    hold_sm: 1', 4, /routes\[0]\.hold_sm: .* Did you mean "hold_ms"\?/],
  ['mode: sql\nzzzzzz: 1', 2, /Use one of: mode, routes\./],
  ['\nmode: sqll', 2, /"sqll" is not supported Did you mean "sql"/],
  ['routes: []', 1, /mode: a value is required Set it to one of: sql, fhir/],
  ['mode: sql\nroutes:\n  - hold_ms: soon', 3, /expected a number/],
  ['mode: sql\nroutes:\n  - hold_ms: -1', 3, /at least 0/],
])('%j is refused on its line', (text, line, words) => {
  expect(thrownBy(() => parseNode(read(text), schema))).toMatchObject({
    line,
    text: expect.stringMatching(words),
  })
})
