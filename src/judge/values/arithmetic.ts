import {
  add,
  type Decimal,
  formatDecimal,
  multiply,
  parseDecimal,
  sameDecimal,
  subtract,
} from '../../model/decimal.js'
import { isNoisy, withoutNoise } from '../../model/float-noise.js'
import { textOf, type Value } from '../../model/value.js'
import { cannotEvaluate, Indeterminate } from '../indeterminate.js'

export interface Calculation {
  readonly is: 'sum' | 'product' | 'percent'
  /** The decimal places that the result is rounded to. */
  readonly round?: number | undefined
  /** The further places are cut off. */
  readonly down?: true | undefined
}

/** A quotient is worked out to more places than any check rounds to. */
const QUOTIENT_PLACES = 40

const OPERATIONS = {
  sum: add,
  product: multiply,
  percent: (part: Decimal, whole: Decimal): Decimal => ({
    digits: (part.digits * 10n ** BigInt(QUOTIENT_PLACES)) / whole.digits,
    exponent: part.exponent - whole.exponent + 2 - QUOTIENT_PLACES,
  }),
}

/**
 * Whether the stored number is the result. `near` means that it is the result cut or rounded in some other way, and
 * undefined that a part is no number, or that a percentage is of 0.
 */
export function isResult(
  stored: Value | undefined,
  parts: readonly (Value | undefined)[],
  { is, round, down }: Calculation,
): boolean | 'near' | undefined {
  const numbers = parts.map(numberOf).filter((part) => part !== undefined)
  if (numbers.length < parts.length) return undefined
  if (is === 'percent' && numbers[1]?.digits === 0n) return undefined
  const exact = numbers.reduce(OPERATIONS[is])
  const actual = numberOf(stored)
  if (!actual) return false
  const wanted = round === undefined ? exact : rounded(exact, round, down)
  if (sameDecimal(actual, wanted) || isNoisyResult(stored, wanted, is === 'sum' ? parts : [])) return true
  return Math.abs(Number(formatDecimal(subtract(actual, exact)))) <
    10 ** -(round ?? Math.max(0, -actual.exponent))
    ? 'near'
    : false
}

/** Whether the stored number is the result as floating point works it out. A difference has the error of its operands. */
export function isNoisyResult(
  stored: Value | undefined,
  result: Decimal | undefined,
  operands: readonly (Value | undefined)[],
): boolean {
  const [actual, texts] = [numberOf(stored), [stored, ...operands].map((one) => textOf(one ?? ''))]
  if (!actual || !result || !texts.some(isNoisy)) return false
  return withoutNoise(subtract(actual, result), texts).digits === 0n
}

/** `isResult` as a rule's test, in which each part must stand for one value. */
export function resultHolds(
  label: string,
  stored: Value | undefined,
  parts: readonly (readonly Value[])[],
  calculation: Calculation,
): boolean {
  const result = isResult(
    stored,
    parts.map(([one, other]) => (other === undefined ? one : undefined)),
    calculation,
  )
  if (result === undefined)
    throw cannotEvaluate(`a part of the ${calculation.is} for ${label} is not one number`)
  if (result !== 'near') return result
  throw new Indeterminate(
    'pin-differs',
    `${label} is rounded in a way that the check does not know. Record such a save too`,
  )
}

/** The sum of the rows' products. */
export function totalOf(rows: readonly (readonly (Value | undefined)[])[]): Value | undefined {
  const numbers = rows.map((row) => row.map(numberOf))
  if (!numbers.every((row) => row.every((one) => one !== undefined))) return undefined
  const total = numbers.map((row) => row.reduce(multiply)).reduce(add, { digits: 0n, exponent: 0 })
  return { num: formatDecimal(total) }
}

export function differenceOf(from: Value | undefined, less: Value | undefined): Value | undefined {
  return totalOf([[from], [less, { num: '-1' }]])
}

/** Whether the value may have been drawn from that range. A 0 is taken for a number that was never drawn. */
export function isRandom(value: Value | undefined, below: number): boolean {
  const number = Number(textOf(value ?? ''))
  return number > 0 && number < below
}

/** Whether a number has so few digits of its own, as 1, 42 and 0.5 do, that it was hardly drawn. */
export function isRound(value: Value | undefined): boolean {
  const number = Number(textOf(value ?? ''))
  return Number(number.toPrecision(2)) === number
}

/** Whether a counter handed the number out as it stepped. It holds the last number, or with `isAhead`, the next. */
export function wasPassed(
  value: Value | undefined,
  [from, to]: readonly (Value | undefined)[],
  isAhead: boolean,
): boolean {
  const [number, low, high] = [value, from, to].map(wholeOf)
  if (number === undefined || low === undefined || high === undefined) return false
  return isAhead ? low <= number && number < high : low < number && number <= high
}

/** The greatest of the whole numbers among the values. */
export function greatest(values: readonly (Value | undefined)[]): bigint | undefined {
  const numbers = values.flatMap((value) => wholeOf(value) ?? [])
  return numbers.length > 0 ? numbers.reduce((a, b) => (b > a ? b : a)) : undefined
}

export function wholeOf(value: Value | undefined): bigint | undefined {
  const text = textOf(value ?? '')
  return /^-?(0|[1-9]\d*)$/.test(text) ? BigInt(text) : undefined
}

function numberOf(value: Value | undefined): Decimal | undefined {
  return parseDecimal(textOf(value ?? ''))
}

/** A half goes away from zero. */
function rounded({ digits, exponent }: Decimal, places: number, down = false): Decimal {
  if (exponent >= -places) return { digits, exponent }
  const unit = 10n ** BigInt(-places - exponent)
  const half = down ? 0n : (digits < 0n ? -unit : unit) / 2n
  return multiply({ digits: (digits + half) / unit, exponent: 0 }, { digits: 1n, exponent: -places })
}
