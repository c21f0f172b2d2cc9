// In binary floating point, 100 − 89.9 is 10.099999999999994. Apps keep money in such columns, and are right to the cent.
import { type Decimal, formatDecimal, parseDecimal } from './decimal.js'

/** A few operations' worth of error, as a share of the greatest number that took part. */
const ERROR = 2e-15
/** No amount has more places than a bitcoin's. */
const MOST_PLACES = 8
/** A double that prints with so many digits has used all that it has. */
const NOISY_DIGITS = 13

/** Whether the text is a double as programs print it, and one that a calculation has left with all its digits. */
export function isNoisy(text: string): boolean {
  const decimal = text.length > NOISY_DIGITS ? parseDecimal(text) : undefined
  if (!decimal || decimal.exponent >= 0 || String(decimal.digits).length < NOISY_DIGITS) return false
  return formatDecimal(decimal) === formatDecimal(parseDecimal(String(Number(text))) ?? decimal)
}

/** The shortest number that differs from the result only by the noise of a calculation with these operands. */
export function withoutNoise(result: Decimal, operands: readonly string[]): Decimal {
  const number = Number(formatDecimal(result))
  const error = ERROR * Math.max(...operands.map((text) => Math.abs(Number(text))))
  for (let places = 0; places <= MOST_PLACES; places++) {
    const short = number.toFixed(places)
    if (Math.abs(Number(short) - number) <= error) return parseDecimal(short) ?? result
  }
  return result
}
