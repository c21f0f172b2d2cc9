import { parseDecimal, sameDecimal } from '../../model/decimal.js'
import { isJsonObject, sortedJson, toValue } from '../../model/json.js'
import type { Column } from '../../model/schema.js'
import { isNumber, sameValue, textOf, type Value } from '../../model/value.js'

// Reads a value of a change event, under Debezium's default modes, as a query would give it.

export interface FeedColumn extends Column {
  /** The type as SQL spells it, with its length or scale. */
  readonly declared: string
  readonly engine: 'postgres' | 'mysql'
}

/** Stands for a value in TOAST that an update left alone. */
const UNAVAILABLE = '__debezium_unavailable_value'
const UNAVAILABLE_BYTES = Buffer.from(UNAVAILABLE).toString('base64')
/** Debezium has no way to write these, and gives NULL. */
const SHOWN_AS_NULL = /^(NaN|-?Infinity|0000-.*|\d{4}-00-.*|\d{4}-\d\d-00.*)$/
const BASE64 = /^([A-Za-z\d+/]{4})*([A-Za-z\d+/]{2}==|[A-Za-z\d+/]{3}=)?$/
const DAY_MICROS = 86_400_000_000n

export function isUnavailable(data: unknown): boolean {
  return data === UNAVAILABLE || data === UNAVAILABLE_BYTES
}

/** Undefined where the event does not tell the exact value. */
export function decode(column: FeedColumn, data: unknown): Value | undefined {
  if (data === undefined || isUnavailable(data)) return undefined
  if (column.type === 'decimal' && data !== null) return decimal(column, data)
  const value = toValue(data)
  if (value === null) return null
  const isMysql = column.engine === 'mysql'
  const text = typeof value === 'string' ? value : undefined
  switch (column.type) {
    case 'boolean':
    case 'integer':
      if (typeof value === 'boolean') return isMysql ? undefined : value
      if (!isNumber(value)) return undefined
      // Debezium writes BIGINT UNSIGNED as a signed number.
      return column.declared.includes('unsigned')
        ? { num: String(BigInt.asUintN(64, BigInt(value.num))) }
        : value
    case 'float':
    case 'float32':
      return isNumber(value) ? { num: String(Number(value.num)) } : undefined
    case 'text':
    case 'char':
    case 'uuid':
      return text
    case 'json':
      // MySQL's own JSON type comes without the spaces that a query gives it.
      return text === undefined || (isMysql && column.declared === 'json') ? undefined : { json: text }
    case 'bytes':
      return text === undefined ? undefined : { hex: Buffer.from(text, 'base64').toString('hex') }
    case 'date':
      return isNumber(value) ? moment(BigInt(value.num) * DAY_MICROS)?.slice(0, 10) : undefined
    case 'timestamp':
      return timestamp(column, value)
    default:
      return undefined
  }
}

/**
 * Whether another of the connector's modes would write another value in this way. Hex is valid base 64 too, and the
 * milliseconds of the mode `connect`, read as microseconds, fall in the first months of 1970.
 */
export function isAmbiguous({ type }: FeedColumn, data: unknown, decoded: Value): boolean {
  if (type === 'bytes') return typeof data === 'string' && /^[\da-f]+$/.test(data)
  return type === 'timestamp' && typeof decoded === 'string' && /^1970-0[1-4]/.test(decoded)
}

/** Whether `decode` gives the very text that a query does, and not just the same number. */
export function isSpelledAlike({ type, declared }: FeedColumn): boolean {
  return type === 'decimal' ? declared.includes(',') : type !== 'float' && type !== 'float32'
}

/** Whether a decoded value stands for this stored one. */
export function standsFor({ type }: FeedColumn, decoded: Value, stored: Value): boolean {
  if (sameValue(decoded, stored)) return true
  if (decoded === null)
    return (
      ['decimal', 'date', 'timestamp'].includes(type) && stored !== null && SHOWN_AS_NULL.test(textOf(stored))
    )
  if (!isNumber(decoded) || !isNumber(stored)) return false
  if (type === 'float') return Number(decoded.num) === Number(stored.num)
  if (type === 'float32') return Math.fround(Number(decoded.num)) === Math.fround(Number(stored.num))
  return sameDecimal(parseDecimal(decoded.num), parseDecimal(stored.num))
}

/** The mode `precise` gives the digits as bytes, with their scale only where the column has none. `double` is not exact. */
function decimal({ declared }: FeedColumn, data: unknown): Value | undefined {
  const [given, scale] = isJsonObject(data)
    ? [data.value, Number(sortedJson(data.scale))]
    : [data, Number(/,(-?\d+)\)/.exec(declared)?.[1])]
  if (typeof given !== 'string') return undefined
  const [isDigits, isBytes] = [/^-?\d+(\.\d+)?$/.test(given), given !== '' && BASE64.test(given)]
  // `1234` may be either.
  if (isDigits) return isBytes ? undefined : { num: given }
  if (!isBytes || Number.isNaN(scale)) return undefined
  const bytes = Buffer.from(given, 'base64')
  const number = BigInt.asIntN(8 * bytes.length, BigInt(`0x${bytes.toString('hex')}`))
  if (scale <= 0) return { num: String(number * 10n ** BigInt(-scale)) }
  const digits = String(number < 0n ? -number : number).padStart(scale + 1, '0')
  return { num: `${number < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}` }
}

/** One with a zone comes as text in UTC. Others count milliseconds, or microseconds if they hold over three digits. */
function timestamp({ declared, engine }: FeedColumn, value: Value): Value | undefined {
  const [type, size] = /^(?:timestamp|datetime)\b(?:\((\d)\))?/.exec(declared) ?? []
  if (type === undefined) return undefined
  const digits = Number(size ?? (engine === 'mysql' ? 0 : 6))
  const [, second, fraction = ''] =
    /^(\d{4}-.{14})(?:\.(\d+))?Z$/.exec(typeof value === 'string' ? value : '') ?? []
  const micros = isNumber(value)
    ? BigInt(value.num) * (digits > 3 ? 1n : 1000n)
    : second && BigInt(Date.parse(`${second}Z`)) * 1000n + BigInt(fraction.padEnd(6, '0').slice(0, 6))
  const text = typeof micros === 'bigint' ? moment(micros) : undefined
  if (text === undefined) return undefined
  if (engine === 'mysql') return text.slice(0, digits > 0 ? 20 + digits : 19)
  return text.replace(/\.?0{1,6}$/, '') + (declared.includes('with time zone') ? '+00' : '')
}

/** Calendars differ before 1600, and the epoch is also what Debezium makes of a zero date. */
function moment(micros: bigint): string | undefined {
  const fraction = ((micros % 1_000_000n) + 1_000_000n) % 1_000_000n
  const date = new Date(Number((micros - fraction) / 1000n))
  const year = date.getUTCFullYear()
  if (micros === 0n || !(year >= 1600 && year <= 9999)) return undefined
  return `${date.toISOString().slice(0, 19).replace('T', ' ')}.${String(fraction).padStart(6, '0')}`
}
