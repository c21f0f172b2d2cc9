import { expect, test } from 'vitest'
import { judge } from '../../src/judge/judge.js'
import { attempt } from '../../src/judge/indeterminate.js'
import { isIntended } from '../../src/judge/values/compare.js'
import { isClock } from '../../src/judge/values/time.js'
import { toRow } from '../../src/model/json.js'
import { observeSteps, table } from '../support/timeline.js'
import {
  add,
  C,
  idle,
  lone,
  NEW_NOTE,
  R,
  reported,
  said,
  saveNote,
  seed,
  tables,
  U,
  under,
} from './clinic.js'

test('a missing field is not the word undefined, and a number is no sum of money', () => {
  expect(isIntended(undefined, 'undefined', 'field')).toBe(false)
  expect(isIntended(undefined, 'undefined', 'field', { fold: 'text' })).toBe(false)
  expect(isIntended('$5', '5', 'text', { fold: 'number' })).toBe(false)
})

test('the zone Etc/GMT+10 lies west of Greenwich', () => {
  const at = Date.parse('2026-07-01T12:00:00Z')
  const reads = (hour) =>
    isClock(
      `2026-07-01 ${hour}:00`,
      { unit: 's', zone: 'Etc/GMT+10', skewS: 0 },
      { openedAt: at, closedAt: at },
    )
  expect(['02', '22'].map(reads)).toEqual([true, false])
})

test('a list may come as one JSON value', () => {
  const contract = under(
    '{kind: record_written, table: tag, count: {each: {param: names}}, match: {name: {item}}}',
  )
  const { observation } = observeSteps(tables, seed, [{ contract }], add('tag', { name: 'x' }, { name: 'y' }))
  expect(
    said(judge([{ contract, params: { names: { json: '["x", "y"]' } } }], observation).judgments[0]),
  ).toBe(C)
})

test('a term that allows no value needs no read', () => {
  const contract = under(
    '{kind: record_written, table: note, match: {id: 1, body: {one_of: [a], except: a}}}',
  )
  const { writes, observation } = observeSteps(tables, seed, [{ contract }], idle)
  expect(judge(writes, { ...observation, reads: {} })).toMatchObject({ judgments: [{ verdict: R }] })
})

test('a row with a NULL in its key is known by all its values', () => {
  const schema = [{ ...table('seat', { a: 'integer', b: 'integer', name: 'text' }), key: ['a', 'b'] }]
  const after = toRow({ a: 1, b: null, name: 'x' })
  const changes = [{ table: 'seat', change: 'added', key: after, columns: ['a', 'b', 'name'], after }]
  const step = (rows) => add('seat', { a: 1, name: 'x' })(rows) ?? { changes }
  expect(
    said(lone(under('{kind: record_written, table: seat, match: {a: 1, name: x}}'), step, { schema })),
  ).toBe(C)
})

test('an effect says when too many of its rows moved', () => {
  const { effects } = lone(
    under(NEW_NOTE),
    reported({ overflow: [{ table: 'note', added: 1, changed: 0, removed: 0 }] }),
  )
  expect(effects).toMatchObject([{ verdict: U, reason: 'more rows of note moved than can be listed' }])
})

test('a write that ends before it starts, and any other fault of the program, is thrown and not judged', () => {
  expect(() => lone(under(NEW_NOTE), [saveNote, idle], { periods: { first: 1, last: 0 } })).toThrow(
    RangeError,
  )
  expect(() => attempt(() => JSON.parse('{'))).toThrow(SyntaxError)
})
