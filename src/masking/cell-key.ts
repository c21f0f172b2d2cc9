import { formatDecimal, parseDecimal } from '../model/decimal.js'
import { isNumber, type Value } from '../model/value.js'

/** Text that is equal for two values that any column type may hold to be equal. */
export function textKey(text: string): string {
  if (/^[1-9]\d*$/.test(text)) return text
  const decimal = parseDecimal(text.trimEnd())
  return decimal ? formatDecimal(decimal) : text.trimEnd().toLowerCase()
}

/** Undefined for a value that is neither text nor a number, and so has several spellings or none. */
export function cellKey(value: Value | undefined): string | undefined {
  if (typeof value === 'string') return textKey(value)
  return isNumber(value) ? textKey(value.num) : undefined
}
