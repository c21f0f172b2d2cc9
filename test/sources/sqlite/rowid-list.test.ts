import { expect, test } from 'vitest'
import { RowidList } from '../../../src/sources/sqlite/rowid-list.js'

const SAFE = Number.MAX_SAFE_INTEGER

test.each([
  ['none', []],
  ['a long run', Array.from({ length: 1000 }, (_, n) => n - 500)],
  ['gaps on both sides of a byte', [1, 256, 512, 769, 770]],
  ['repeats and steps back', [0, 0, 5, 4, 5]],
  ['the ends of the range', [-(2n ** 63n), -SAFE, 1 - SAFE, SAFE - 1, SAFE, 2n ** 53n, 2n ** 53n + 1n, 1]],
])('a list of rowids gives back what it was given: %s', (_, rowids) => {
  const list = new RowidList()
  for (const rowid of rowids) list.push(rowid)
  expect([...list]).toEqual(rowids)
  expect(list.length).toBe(rowids.length)
})
