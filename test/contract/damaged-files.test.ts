import fc from 'fast-check'
import { expect, test } from 'vitest'
import { z } from 'zod'
import { fileSchema } from '../../src/contract/file-schema.js'
import { InputError } from '../../src/model/errors.js'
import { FULL, parse } from './support.js'

test('a damaged contract loads or is refused with a line, and never crashes', () => {
  const pieces = FULL.split(/([\w"*]+|\{[^{}]*\}|\[[^[\]]*\])/)
  const debris = fc.constantFrom(
    '',
    'null',
    '{}',
    '[]',
    '0',
    '-1',
    'true',
    '[a]',
    '{a: }',
    '*a',
    ':',
    '\n',
    'constructor',
    '${',
    ...pieces,
  )
  const damage = fc.array(fc.tuple(fc.nat(pieces.length - 1), debris), { minLength: 1, maxLength: 2 })
  const property = fc.property(damage, (edits) => {
    try {
      parse(edits.reduce((all, [at, text]) => all.with(at, text), pieces).join(''))
    } catch (error) {
      if (!(error instanceof InputError)) throw error
      expect(error.place.line).toBeGreaterThan(0)
      expect(error.message + error.hint).not.toMatch(/undefined|\[object|Invalid input/)
    }
  })
  fc.assert(property, { seed: 2, numRuns: 600 })
})

test('a JSON Schema can be derived from the file schema', () => {
  const schema = z.toJSONSchema(fileSchema, { io: 'input' })
  expect(schema).toMatchObject({
    additionalProperties: false,
    properties: { max_execution_window_s: { type: 'number' } },
  })
  expect(schema.required ?? []).toEqual([])
})
