import { add, type Decimal, formatDecimal, parseDecimal } from '../../model/decimal.js'
import type { Value } from '../../model/value.js'
import { parseTime } from './time.js'

/** A number, or a time's seconds, as a column with that many decimal places rounds it. A time keeps its zone. */
export function roundedTo(text: string, places: number): Value | undefined {
  const number = parseDecimal(text.trim())
  if (number) return { num: formatDecimal(rounded(number, places)) }
  const time = parseTime(text)
  if (!time) return undefined
  const seconds = parseDecimal(`0.${time.fraction}`)
  if (!seconds || time.fraction.length <= places) return text
  const [carried, fraction] = formatDecimal(rounded(seconds, places)).split('.')
  const wall = new Date(time.wall + 1000 * Number(carried)).toISOString().slice(0, 19)
  return text.replace(/^.{19}\.\d+/, fraction ? `${wall}.${fraction}` : wall)
}

/** A tie goes away from zero, as in PostgreSQL and MySQL. */
function rounded(number: Decimal, places: number): Decimal {
  if (number.exponent >= -places) return number
  const { digits, exponent } = add(number, { digits: number.digits < 0n ? -5n : 5n, exponent: -places - 1 })
  const kept =
    exponent >= -places ? `${digits}e${exponent}` : `${digits / 10n ** BigInt(-places - exponent)}e${-places}`
  return parseDecimal(kept) ?? number
}
