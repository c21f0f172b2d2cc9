import { isLosslessNumber, isNumber as isJsonNumber, LosslessNumber, stringify } from 'lossless-json'
import { formatDecimal, parseDecimal, sameDecimal } from './decimal.js'
import { InputError, type FilePlace } from './errors.js'
import { eachToken, foldJson, type JsonBuilder, stringOf } from './json-tokens.js'
import { isBytes, isNumber, type Param, type Params, type Row, textOf, type Value } from './value.js'

/** Parsed JSON is walked by recursion and held in memory, so its depth and size are limited. */
export const JSON_LIMITS = { depth: 1000, values: 50_000_000 } as const
/** Larger exponents are kept as exponents, or `1e9999` would be spelled out in ten thousand digits. */
const MAX_PLAIN_EXPONENT = 400

const EXACT: JsonBuilder<unknown> = {
  scalar(token) {
    if (token.startsWith('"')) return stringOf(token)
    return /^[-\d]/.test(token) ? new LosslessNumber(token) : JSON.parse(token)
  },
  array: (items) => items,
  object: Object.fromEntries,
  same: (a, b) => sortedJson(a) === sortedJson(b),
}

/**
 * Parses JSON, keeping each number as a `LosslessNumber`. Throws `SyntaxError` on bad syntax or
 * conflicting keys, and `InputError` past the limits.
 */
export function parseExactJson(text: string): unknown {
  requireJsonWithinLimits(text)
  return foldJson(text, EXACT)
}

/** Throws as soon as the text passes a limit, before anything is built from it. */
export function requireJsonWithinLimits(text: string, place?: FilePlace): void {
  let [depth, values] = [0, 0]
  eachToken(text, (first) => {
    const opens = first === '[' || first === '{'
    if (opens && ++depth > JSON_LIMITS.depth) throw tooDeep(place)
    if (first === ']' || first === '}') depth--
    if ((opens || first === ',') && ++values > JSON_LIMITS.values) {
      const problem = `the JSON holds more than the limit of ${JSON_LIMITS.values} values`
      throw new InputError('json-too-large', problem, 'Make it smaller.', place)
    }
  })
}

function tooDeep(place?: FilePlace): InputError {
  const problem = `the JSON nests deeper than the limit of ${JSON_LIMITS.depth} levels`
  return new InputError('json-too-deep', problem, 'Flatten it, or give the deep part as text.', place)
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
  return { json: sortedJson(data) }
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

const CANONICAL: JsonBuilder<string> = {
  scalar: (token) => (/^[-\d]/.test(token) ? canonicalNumber(token) : JSON.stringify(JSON.parse(token))),
  array: (items) => `[${listed(items)}]`,
  object(members) {
    const keys = [...members.keys()].sort()
    return `{${listed(keys.map((key) => `${JSON.stringify(key)}:${members.get(key)}`))}}`
  },
  same: (a, b) => a === b,
}

/**
 * Text that is equal for two documents that differ only in key order, spacing or number spelling.
 * It has no limit of depth, since a stored document that was not compared would count as a wrong one.
 */
export function canonicalJson(text: string): string | undefined {
  try {
    return foldJson(text, CANONICAL)
  } catch {
    return undefined
  }
}

function canonicalNumber(token: string): string {
  const decimal = parseDecimal(token)
  if (!decimal) return token
  const { digits, exponent } = decimal
  return Math.abs(exponent) > MAX_PLAIN_EXPONENT ? `${digits}e${exponent}` : formatDecimal(decimal)
}

/** `join` would copy the innermost text once for every level around it. */
function listed(items: readonly string[]): string {
  return items.length === 0 ? '' : items.reduce((list, item) => `${list},${item}`)
}

/** Key-sorted, space-free JSON. Throws `InputError` for data that nests too deep, or holds itself. */
export function sortedJson(data: unknown): string {
  return sortedBelow(data, 1)
}

function sortedBelow(data: unknown, depth: number): string {
  if (isExactNumber(data)) return data.value
  if (typeof data !== 'object' || data === null || data instanceof Date) return stringify(data) ?? 'null'
  if (depth > JSON_LIMITS.depth) throw tooDeep()
  if (Array.isArray(data)) return `[${data.map((item) => sortedBelow(item, depth + 1)).join(',')}]`
  const members = data as Record<string, unknown>
  const keys = Object.keys(members).filter((key) => members[key] !== undefined)
  const texts = keys.sort().map((key) => `${JSON.stringify(key)}:${sortedBelow(members[key], depth + 1)}`)
  return `{${texts.join(',')}}`
}
