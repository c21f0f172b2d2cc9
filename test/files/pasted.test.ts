import { expect, test } from 'vitest'
import { parseParams } from '../../src/files/load-params.js'

const NBSP = '\u00A0'
const read = (text) => parseParams(text.replaceAll('_', NBSP), 'p.yaml')

test.each([
  ['a:_1', 1],
  ['a: 1\nb:_2\nc: 3', 2],
  ['a:\n  b:_2', 2],
  ['a:\n__b: 2', 2],
  ['a:\n  -_x', 2],
  ['a: {b:_2}', 1],
  ['a: 1\nb: _2', 2],
  ['a: x_\n', 1],
  ['a:_"x"\nb: 1', 1],
])('a no-break space in %j is named, with its line', (text, line) => {
  expect(() => read(text)).toThrow(new RegExp(`:${line}: .*no-break space`))
})

test('a no-break space inside a value, in quotes or in a comment stays', () => {
  expect(read('a: 5_kg, Objet:_x # b:_c\nb: "_"\nc: |\n  d:_e')).toEqual({
    a: `5${NBSP}kg, Objet:${NBSP}x`,
    b: NBSP,
    c: `d:${NBSP}e\n`,
  })
})

test.each([
  '```yaml\na: 1\n```\n',
  '```json\n{"a": 1}\n```',
  'Here it is:\n\n```\na: 1\n```',
  '~~~\na: 1\n~~~',
  '{"a": 1}\n```',
])('the fence in %j is named', (text) => expect(() => read(text)).toThrow('Markdown fence'))

test('a fence inside a value stays', () => {
  expect(read('a: |\n ```\n x\n ```')).toEqual({ a: '```\nx\n```\n' })
})
