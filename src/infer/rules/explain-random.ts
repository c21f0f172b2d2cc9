// A number that the app draws at random, as it does to pick a job or a page. The table's rows must bear that out.
import { isRandom } from '../../judge/values/arithmetic.js'
import { isNumber } from '../../model/value.js'
import { type Explanation, type Question, valuesIn } from './explanation.js'
import { plain, storedIn } from './indexed-save.js'
import { soundsLikeAdjustment, soundsLikeAmount, soundsLikeChecksum, soundsLikeId } from './names.js'

/** What generators draw below. */
const RANGES = [1, 2 ** 31, 2 ** 32, 2 ** 53, 2 ** 63, 2 ** 64]
const ENOUGH_ROWS = 6
/** Kolmogorov's bound, which an even spread exceeds once in a thousand times. */
const UNEVEN = 1.95

export function randomNumber(question: Question): Explanation | undefined {
  const { evidence, table, column } = question
  if (!valuesIn(question).every(isNumber) || evidence.schema.refers(table, column)) return undefined
  // A checksum is spread as evenly, but follows from something that nothing would then check.
  if (soundsLikeChecksum(column.name)) return undefined
  if (soundsLikeAmount(column.name) || soundsLikeAdjustment(column.name) || sendsAmount(question))
    return undefined
  const texts = [
    ...new Set([...evidence.schema.valuesOf(table, column.name), ...valuesIn(question)].map(plain)),
  ]
  const numbers = texts.map(Number)
  const below = RANGES.find((range) => numbers.every((number) => number > 0 && number < range))
  // Amounts and shares repeat, and are often round.
  const isFine =
    texts.filter((text) => /[1-9]\d{4,}[1-9]/.test(text.replace('.', ''))).length >= 0.8 * texts.length
  const repeats = texts.length < 0.99 * evidence.schema.rowsOf(table).length
  if (!below || texts.length < ENOUGH_ROWS || !isFine || repeats || !isSpreadEvenly(numbers, below))
    return undefined
  return {
    spelled: { is: 'random', below: below },
    kind: 'form',
    holds: (sample) => isRandom(storedIn(sample, column.name), below),
  }
}

/** A number that seems random may be worked out from a sent one. */
export function sendsAmount({ evidence, samples }: Question): boolean {
  return evidence.params.some((source) => {
    const sent = samples.map((sample) => plain(source.at(sample)[0]))
    return (
      !source.transformed &&
      !evidence.isSegment(source) &&
      !soundsLikeId(source.name) &&
      new Set(sent).size > 1 &&
      sent.every((text) => /^\W?[\d.,]+$/.test(text))
    )
  })
}

/** Times and running totals rise from row to row, and amounts crowd at the low end. */
function isSpreadEvenly(numbers: readonly number[], below: number): boolean {
  const shares = numbers.map((number) => number / below)
  const sorted = shares.toSorted((a, b) => a - b)
  const { length } = sorted
  const isOrdered = [sorted, sorted.toReversed()].some((order) =>
    order.every((one, at) => one === shares[at]),
  )
  const isEven = sorted.every(
    (share, at) => Math.max(share - at / length, (at + 1) / length - share) < UNEVEN / Math.sqrt(length),
  )
  return isEven && !isOrdered && sorted.at(-1)! - sorted[0]! > 0.25
}
