import { expect, test } from 'vitest'
import { surfaceValues } from '../../src/judge/surface-values.js'
import { lone, NEW_NOTE, said, saveNote, U, under } from './clinic.js'

test.each([
  [{ count: { kind: 'all' } }, 'count: all does not apply to record_written'],
  [{ count: { kind: 'with', rule: 'other' } }, 'only a related rule can share a count'],
  [{ match: { body: { is: 'one_of', options: [{ is: 'any' }] } } }, 'any stands where a value is needed'],
  [{ match: { body: { is: 'item' } } }, '{item} stands outside a count with each'],
])('a contract built in code with %j, which no file may hold, is indeterminate', (keys, why) => {
  const contract = under(NEW_NOTE)
  expect(said(lone({ ...contract, effects: [{ ...contract.effects[0], ...keys }] }, saveNote))).toBe(
    `${U} | note: ${why}`,
  )
})

test('a read built in code with a lookup is a gap', () => {
  const pathParams = { who: { is: 'lookup', table: 'patient', column: 'id', where: {} } }
  expect(surfaceValues({ kind: 'rest', pathParams }, {})).toEqual({ gap: 'a read cannot depend on a lookup' })
})

test('a contract built in code with no effects does not say that the write halted', () => {
  expect(lone({ ...under(NEW_NOTE), effects: [] }, () => {}).outcome).toBe('reconciliation_required')
})
