import { add, type Decimal, formatDecimal, multiply, parseDecimal, subtract } from '../../model/decimal.js'
import { textOf, type Value } from '../../model/value.js'
import { cannotEvaluate, Indeterminate } from '../indeterminate.js'

export interface Calculation {
  readonly is: 'sum' | 'product'
  /** The decimal places that the result is rounded to. */
  readonly round?: number | undefined
}

/** What a calculation in binary floating point may be off by, as a share of the result. */
const FLOAT_ERROR = 1e-15

/**
 * Whether the stored number is the result. `near` means that it is the result cut or rounded in some other way, and
 * undefined that a part is no number.
 */
export function isResult(
  stored: Value | undefined,
  parts: readonly (Value | undefined)[],
  { is, round }: Calculation,
): boolean | 'near' | undefined {
  const numbers = parts.map(numberOf).filter((part) => part !== undefined)
  if (numbers.length < parts.length) return undefined
  const exact = numbers.reduce(is === 'product' ? multiply : add)
  const actual = numberOf(stored)
  if (!actual) return false
  const distanceTo = (wanted: Decimal): number => Math.abs(Number(formatDecimal(subtract(actual, wanted))))
  const distance = distanceTo(round === undefined ? exact : rounded(exact, round))
  const isNoise = actual.exponent < -8 && distance <= FLOAT_ERROR * Math.abs(Number(formatDecimal(exact)))
  if (distance === 0 || isNoise) return true
  return distanceTo(exact) < 10 ** -(round ?? Math.max(0, -actual.exponent)) ? 'near' : false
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

function numberOf(value: Value | undefined): Decimal | undefined {
  return parseDecimal(textOf(value ?? ''))
}

/** A half goes away from zero. */
function rounded({ digits, exponent }: Decimal, places: number): Decimal {
  if (exponent >= -places) return { digits, exponent }
  const unit = 10n ** BigInt(-places - exponent)
  return { digits: (digits + (digits < 0n ? -unit : unit) / 2n) / unit, exponent: -places }
}
