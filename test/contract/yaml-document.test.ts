import { expect, test } from 'vitest'
import { z } from 'zod'
import { readYaml } from '../../src/contract/yaml-document.js'
import { flag, numeric, parseNode } from '../../src/contract/yaml-schema.js'
import { saying, thrownBy } from './support.js'

const read = (text) => readYaml(text, 'a.yaml')

test.each([
  '007',
  'no',
  'True',
  '2027-02-03',
  '12:30',
  '1e3',
  '0x1F',
  '.inf',
  '+47',
  '1_000',
  'nullable',
  'annull',
])('%s stays text', (typed) => {
  expect(read(`a: ${typed}`).get('a').scalar).toBe(typed)
})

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

test.each([
  ['a repeated key', 'a: 1\nb: 2\n"a": 3', 3, 'already set on line 1'],
  ['two documents', 'a: 1\n---\nb: 2', 2, 'second YAML document'],
  ['a title line', '# ours\nOrder check\na: 1', 2, 'start it with #'],
  ['a Markdown fence', '```yaml\na: 1\n```', 1, 'Markdown fence'],
  ['a tab', 'a:\n\tb: 1', 2, 'not valid YAML'],
  ['an empty file', '# nothing\n', 1, 'empty'],
  ['a list', '- a', 1, 'not a mapping'],
  ['a tag', 'a: 1\nb: !!python/object x', 2, 'tags are not supported'],
  ['an alias with no anchor', 'a: *b', 1, 'no anchor'],
  ['__proto__', 'a:\n  __proto__: 1', 2, 'reserved'],
  ['an empty text', '', 1, 'the file is empty'],
  ['quoted text', '"a"', 1, 'not a mapping'],
  ['a lone word', '\norders', 2, 'start it with #'],
  ['a fault below a good first line', 'a: 1\nb: [', 2, 'not valid YAML'],
  ['a stray bracket', 'a: 1\nb: 2\n]]]', 3, 'not valid YAML'],
  ['a list as a key', 'a: 1\n[b]: 2', 2, '?: a key must be text'],
  ['a merge of text', 'a: 1\n<<: b', 2, 'only a mapping can be merged'],
  ['a repeated key after CR line ends', 'a: 1\rb: 2\r\na: 3', 3, 'already set on line 1'],
])('%s is refused', (_, text, line, words) => {
  expect(thrownBy(() => read(text))).toMatchObject({ line, text: saying(words) })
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
  ...['x1', '1x', '1e3', '0x10', '""', '[1]'].map((typed) => [
    `mode: sql\nroutes: [{hold_ms: ${typed}}]`,
    2,
    /expected a number Set it to a number\./,
  ]),
  ...['yess', 'ano', '1', '[on]'].map((typed) => [
    `mode: sql\nroutes: [{hold_ms: 1, on: ${typed}}]`,
    2,
    /expected true or false/,
  ]),
  ['mode: [sql]', 1, /expected one of: sql, fhir/],
  ['mdoe: sql', 1, /^a.yaml:1: mdoe: .*Did you mean "mode"/],
  ['mode: sql\nroutes:\n  - a', 3, /routes\[0]: expected a mapping/],
])('%j is refused on its line', (text, line, words) => {
  expect(thrownBy(() => parseNode(read(text), schema))).toMatchObject({
    line,
    text: expect.stringMatching(words),
  })
})

test.each([
  ['\uFEFFa: |\r\n  b\r\n  c\r\n', { a: 'b\nc\n' }],
  ['a: x\uFEFF', { a: 'x\uFEFF' }],
  ['a: !!map {b: !!seq [c]}', { a: { b: ['c'] } }],
  ['a: {"<<": {b: c}}', { a: { '<<': { b: 'c' } } }],
  ['a: {<<: [{b: c}, {b: d, e: f}]}', { a: { b: 'c', e: 'f' } }],
  ['007: a\n1.10: b\nno: c\n0x10: {d}', { '007': 'a', '1.10': 'b', no: 'c', '0x10': { d: null } }],
  ['a: &x b\nc: &y [*x]\nd: &x e\nf: *y\ng: *x', { a: 'b', c: ['b'], d: 'e', f: ['b'], g: 'e' }],
  ['a: &y [&x b]\nc: &x d\ne: *y\nf: *x', { a: ['b'], c: 'd', e: ['b'], f: 'd' }],
])('%j reads as %j', (text, data) => {
  expect(read(text).toData(String)).toEqual(data)
})

test.each([
  ['12.25', 12.25],
  ['.25', 0.25],
  ['3.', 3],
])('the setting %s is a number', (typed, number) => {
  expect(parseNode(read(`a: ${typed}`).get('a'), numeric(z.number()))).toBe(number)
})

test('a syntax error does not quote the text, which may be a secret', () => {
  expect(thrownBy(() => read('a: |hunter2\n  b')).text).toMatch(/not valid YAML: [\w ]+ characters Check the/)
})
