import { isLosslessNumber, isNumber as isJsonNumber, LosslessNumber, parse, stringify } from 'lossless-json'
import { formatDecimal, parseDecimal, sameDecimal } from './decimal.js'
import { isBytes, isNumber, type Param, type Params, type Row, textOf, type Value } from './value.js'

/** Parses JSON, keeping each number as a `LosslessNumber`. Throws on bad syntax or conflicting keys. */
export function parseExactJson(text: string): unknown {
  return parse(text)
}

export function isJsonObject(data: unknown): data is Record<string, unknown> {
  return typeof data === 'object' && data !== null && !Array.isArray(data) && !isExactNumber(data)
}

function isExactNumber(data: unknown): data is LosslessNumber {
  return isLosslessNumber(data) && data instanceof LosslessNumber
}

/** A value from parsed JSON or from a caller's JavaScript. Objects and arrays become JSON values. */
export function toValue(data: unknown): Value {
  if (data === null || data === undefined) return null
  if (typeof data === 'string' || typeof data === 'boolean') return data
  if (typeof data === 'number' || typeof data === 'bigint') return { num: String(data) }
  if (isExactNumber(data)) return { num: data.value }
  if (data instanceof Uint8Array) return { hex: Buffer.from(data).toString('hex') }
  if (data instanceof Date) return data.toISOString()
  return { json: sortedJson(data, (number) => number) }
}

export function toParam(data: unknown): Param {
  return Array.isArray(data) ? data.map(toValue) : toValue(data)
}

/** An `undefined` entry is a missing param, not a null one. */
export function toParams(data: Readonly<Record<string, unknown>>): Params {
  const given = Object.entries(data).filter(([, value]) => value !== undefined)
  return Object.fromEntries(given.map(([name, value]) => [name, toParam(value)]))
}

export function toRow(data: Readonly<Record<string, unknown>>): Row {
  return Object.fromEntries(Object.entries(data).map(([name, value]) => [name, toValue(value)]))
}

/** A value for JSON output. A number that a double cannot hold is text, and bytes are `\x` and hex. */
export function toPlain(value: Value): null | boolean | string | number {
  if (value === null || typeof value !== 'object') return value
  if (isBytes(value)) return `\\x${value.hex}`
  if (!isNumber(value)) return value.json
  const double = Number(value.num)
  const unsafeInteger = /^-?\d+$/.test(value.num) && !Number.isSafeInteger(double)
  const exact = !unsafeInteger && sameDecimal(parseDecimal(value.num), parseDecimal(String(double)))
  return exact ? double : value.num
}

/** The param as JSON text. */
export function jsonOf(param: Param): string {
  if (Array.isArray(param)) return `[${param.map(jsonOf).join(',')}]`
  const value = param as Value
  if (value === null || typeof value !== 'object') return JSON.stringify(value)
  if ('json' in value) return value.json
  return isNumber(value) && isJsonNumber(value.num) ? value.num : JSON.stringify(textOf(value))
}

/** Text that is equal for two documents that differ only in key order, spacing or number spelling. */
export function canonicalJson(text: string): string | undefined {
  try {
    return sortedJson(parse(text), (number) => {
      const decimal = parseDecimal(number)
      return decimal ? formatDecimal(decimal) : number
    })
  } catch {
    return undefined
  }
}

/** Key-sorted, space-free JSON. */
export function sortedJson(data: unknown, spell: (number: string) => string = (number) => number): string {
  if (isExactNumber(data)) return spell(data.value)
  if (Array.isArray(data)) return `[${data.map((item) => sortedJson(item, spell)).join(',')}]`
  if (!isJsonObject(data) || data instanceof Date) return stringify(data) ?? 'null'
  const keys = Object.keys(data).filter((key) => data[key] !== undefined)
  const members = keys.sort().map((key) => `${JSON.stringify(key)}:${sortedJson(data[key], spell)}`)
  return `{${members.join(',')}}`
}
