import { memoized } from './collections.js'

/** A number as exact decimal text (`12.50`, `9007199254740993`, `1e+21`), or `NaN` or `Infinity`. */
export interface NumberValue {
  readonly num: string
}

export interface BytesValue {
  readonly hex: string
}

/** A JSON document as text, so that its numbers keep their precision. */
export interface JsonValue {
  readonly json: string
}

/** A stored value. Dates and times are text. Every value survives `JSON.stringify` unchanged. */
export type Value = null | boolean | string | NumberValue | BytesValue | JsonValue

/** Column names come from users: read a row with `cell`, and build one with `Object.fromEntries`. */
export type Row = Readonly<Record<string, Value>>

export type Param = Value | readonly Value[]
export type Params = Readonly<Record<string, Param>>

export function isNumber(value: Value | undefined): value is NumberValue {
  return typeof value === 'object' && value !== null && 'num' in value
}

export function isBytes(value: Value | undefined): value is BytesValue {
  return typeof value === 'object' && value !== null && 'hex' in value
}

export function isJson(value: Value | undefined): value is JsonValue {
  return typeof value === 'object' && value !== null && 'json' in value
}

export function isList(param: Param | undefined): param is readonly Value[] {
  return Array.isArray(param)
}

/** A lone value is a list of one. */
export function itemsOf(param: Param): readonly Value[] {
  return isList(param) ? param : [param]
}

/** The entry of that name, never one inherited from `Object.prototype`. */
export function cell<T>(record: Readonly<Record<string, T>> | undefined, name: string): T | undefined {
  return record !== undefined && Object.hasOwn(record, name) ? record[name] : undefined
}

/** Text that is equal for two values exactly when they are the same value of the same type. */
export function fingerprint(value: Value | undefined): string {
  if (value === undefined) return '?'
  if (value === null) return '-'
  if (typeof value === 'string') return `s${value}`
  if (typeof value === 'boolean') return value ? 't' : 'f'
  if ('num' in value) return `n${value.num}`
  return 'hex' in value ? `b${value.hex}` : `j${value.json}`
}

/** Exact equality, which decides whether a cell moved. */
export function sameValue(a: Value | undefined, b: Value | undefined): boolean {
  if (a === b) return true
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false
  return 'num' in a && 'num' in b ? a.num === b.num : fingerprint(a) === fingerprint(b)
}

/** Text that is equal for two rows exactly when they hold the same values, in any column order. */
export function rowFingerprint(row: Row): string {
  const columns = Object.keys(row).sort()
  return JSON.stringify(columns.map((column) => [column, fingerprint(row[column])]))
}

export function differingColumns(before: Row, after: Row): string[] {
  const differing: string[] = []
  for (const column of Object.keys(before))
    if (!sameValue(before[column], cell(after, column))) differing.push(column)
  for (const column of Object.keys(after)) if (!Object.hasOwn(before, column)) differing.push(column)
  return differing
}

export function pick(row: Row, columns: readonly string[]): Row {
  return Object.fromEntries(columns.map((column) => [column, cell(row, column) ?? null]))
}

/** The value as a person would type it. Bytes are read as UTF-8. */
export function textOf(value: NonNullable<Value>): string {
  if (typeof value !== 'object') return String(value)
  if ('num' in value) return value.num
  return 'hex' in value ? decoded(value) : value.json
}

const decoded = memoized(({ hex }: BytesValue): string => Buffer.from(hex, 'hex').toString('utf8'))

export function withoutFields(rows: readonly Row[], fields: readonly string[]): Row[] {
  const isKept = ([field]: [string, Value]): boolean => !fields.includes(field)
  return rows.map((row) => Object.fromEntries(Object.entries(row).filter(isKept)))
}
