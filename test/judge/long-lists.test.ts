import { afterEach, expect, test, vi } from 'vitest'
import { Tables } from '../../src/judge/tables.js'
import { judgeList, SHAPES } from './long-lists.js'

afterEach(() => vi.restoreAllMocks())

const shapes = Object.keys(SHAPES)
/** A range allows a line fewer. */
const exact = shapes.filter((shape) => !SHAPES[shape][0].includes('once_per'))

test.each([
  ...shapes.map((shape) => [shape, 'CONFIRMED', undefined]),
  ...exact.map((shape) => [shape, 'REFUTED', 7]),
])(
  '%s, when %s: ten times the items take no more reads, and twelve times the comparisons at most',
  (shape, verdict, lacking) => {
    // Each test of a cell asks for its column's type.
    let asked = 0
    const { store } = Tables.prototype
    const counting = new WeakMap()
    vi.spyOn(Tables.prototype, 'store').mockImplementation(function (name) {
      const real = store.call(this, name)
      const typeOf = (column) => {
        asked += 1
        return real.typeOf(column)
      }
      if (!counting.has(real)) counting.set(real, { ...real, typeOf })
      return counting.get(real)
    })
    const [few, many] = [15, 150].map((length) => {
      asked = 0
      return { ...judgeList(shape, length, { lacking }), asked }
    })
    expect([few.verdict, many.verdict]).toEqual([verdict, verdict])
    expect(many.reads).toBe(few.reads)
    expect(many.asked).toBeLessThanOrEqual(12 * few.asked)
  },
)

test.each(exact.filter((shape) => !/same_as: (line|article)/.test(SHAPES[shape][0])))(
  '%s: where the joint read is refused, single reads give the same judgment',
  (shape) => {
    const refuses = ({ where }) => Object.values(where).some((texts) => texts.length > 2)
    for (const lacking of [undefined, 1, 9]) {
      const { reads: joint, ...expected } = judgeList(shape, 9, { lacking })
      const { reads: single, ...judgment } = judgeList(shape, 9, { lacking, refuses })
      expect(judgment).toEqual(expected)
      expect(single).toBeGreaterThan(joint)
    }
  },
)
