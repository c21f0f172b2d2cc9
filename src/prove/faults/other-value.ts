import { add, formatDecimal, isPlainNumber, parseDecimal } from '../../model/decimal.js'
import type { ColumnType } from '../../model/schema.js'
import { UUID_OR_DIGITS } from '../../model/uuid.js'
import { isBytes, isNumber, type Value } from '../../model/value.js'

const FAR = 7919n
const DATE = /^(\d{4})-(\d\d)-(\d\d)/
const HOUR = /(^|[T ])(\d\d)(?=:\d\d)/

const FOR_NULL: Partial<Record<ColumnType, Value>> = {
  integer: { num: `${FAR}` },
  decimal: { num: `${FAR}` },
  float: { num: `${FAR}` },
  float32: { num: `${FAR}` },
  boolean: true,
  date: '2001-02-03',
  time: '04:05:06',
  timestamp: '2001-02-03 04:05:06',
}

/** A value of the same form that no transform, fold or clock takes for this one. */
export function otherValue(value: Value | undefined, type: ColumnType = 'text'): Value {
  if (value === null || value === undefined) return FOR_NULL[type] ?? 'other'
  if (typeof value === 'boolean') return !value
  if (typeof value === 'string') return otherText(value)
  if (isNumber(value)) return { num: otherNumber(value.num) }
  return isBytes(value) ? { hex: `7f${value.hex}` } : { json: `{"other":${value.json}}` }
}

function otherNumber(text: string): string {
  const number = parseDecimal(text)
  if (!number) return `${FAR}`
  // A number this large may be a clock, in any unit.
  const step = Math.abs(Number(text)) >= 1e9 ? text.replace(/\D.*/, '').length - 5 : 0
  return formatDecimal(add(number, { digits: FAR, exponent: Math.max(0, step) }))
}

function otherText(text: string): string {
  if (isPlainNumber(text)) return otherNumber(text)
  if (UUID_OR_DIGITS.test(text))
    return (
      ((Number.parseInt(text.slice(0, 8), 16) + 7919) % 2 ** 32).toString(16).padStart(8, '0') + text.slice(8)
    )
  if (!DATE.test(text) && !/^\d\d:\d\d/.test(text)) return `7x${text}`
  const turned = (part: string, by: number, size: number): string =>
    String(((Number(part) + by) % size) + 1).padStart(2, '0')
  return text
    .replace(
      DATE,
      (_, year, month, day) => `${Number(year) + 3}-${turned(month, 4, 12)}-${turned(day, 9, 28)}`,
    )
    .replace(HOUR, (_, lead, hour) => `${lead}${turned(hour, 5, 23)}`)
}
