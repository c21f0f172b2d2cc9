import { expect, test } from 'vitest'
import { isIntended } from '../../src/judge/values/compare.js'
import { isInOrder } from '../../src/judge/values/order.js'

test.each([
  ['{"a": 1, "__proto__": {"admin": true}}', '{"a":1}', false],
  ['{"a": 1, "\\u005f_proto__": "x"}', '{"a":1}', false],
  ['{"__proto__": 5, "a": 1}', '5', false],
  ['{"__proto__": 9007199254740993}', '{"__proto__":9007199254740992}', false],
  ['{"a": 1.0, "__proto__": [2]}', '{"__proto__":[2],"a":1}', true],
  ['{"isLosslessNumber": true, "value": "5"}', '5', false],
])('the stored document %s for %s: %s', (json, intended, same) => {
  expect(isIntended({ json }, intended, 'json')).toBe(same)
})

test.each([
  ['2026-03-01 10:00 PM', false],
  ['2026-03-01 10:00:00 EST', false],
  ['2026-03-01 10:00:00 UTC', true],
  ['2026-03-01 10:00:00 GMT', true],
  ['2026-03-01 11:00:00 +0100 CET', true],
])('ten in the morning, UTC, for %s: %s', (intended, same) => {
  expect(isIntended('2026-03-01 10:00:00', intended, 'timestamp')).toBe(same)
})

test('a flag is in order as the 0 or 1 that a column may hold for it', () => {
  expect([isInOrder(false, '0'), isInOrder(true, '0'), isInOrder('1', true)]).toEqual([true, false, true])
})
