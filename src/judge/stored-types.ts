// A JSON document, and any column of SQLite's, takes a value of any type. There `false` may be stored as "false",
// "3.10" as 3.1, or a time as its date, and still equal what was meant. The app's own readers would not agree.
import type { StoredType } from '../contract/contract.js'
import { parseExactJson, toValue } from '../model/json.js'
import { orNothing } from '../model/or-nothing.js'
import { because, type Reason } from '../model/reason.js'
import { cell, isBytes, isJson, isNumber, type Row, sameValue, type Value } from '../model/value.js'
import { keysOfDocument } from './values/documents.js'
import { parseTime } from './values/time.js'
import type { WriteContext } from './write-context.js'

const WORDS: Readonly<Partial<Record<StoredType, string>>> = {
  text: 'a text',
  number: 'a number',
  boolean: 'true or false',
  timestamp: 'a date with a time',
  mapping: 'a JSON mapping',
  list: 'a JSON list',
}

/** Stands for a member of a mapping that was itself encoded once more, as a string. */
const UNTYPED: Value = { hex: '' }

/** Every type that the value has, the narrowest first: a timestamp is a text too. NULL and bytes have none. */
export function typesOf(value: Value | undefined): StoredType[] {
  if (value === undefined || value === null || isBytes(value)) return []
  if (typeof value === 'boolean') return ['boolean']
  if (isNumber(value)) return ['number']
  if (isJson(value)) return typesOfJson(value.json)
  const time = parseTime(value)
  if (!time || time.dateOnly) return ['text']
  const [mark, seconds] = [value[10] === 'T' ? 'T' : ' ', value[16] === ':' ? ':ss' : ''] as const
  return [`YYYY-MM-DD${mark}hh:mm${seconds}${time.offset === undefined ? '' : 'Z'}`, 'timestamp', 'text']
}

function typesOfJson(json: string): StoredType[] {
  const start = json.trimStart()[0]
  if (start === '{' || start === '[') return [start === '{' ? 'mapping' : 'list']
  return typesOf(orNothing(() => toValue(parseExactJson(json))))
}

/** A cell, or a member of the mapping that it holds. A column of JSON gives its document, though it is kept as text. */
export function valueAt(
  row: Row | undefined,
  path: readonly string[],
  isDocument: boolean,
): Value | undefined {
  const [column = '', ...keys] = path
  const stored = cell(row, column)
  if (keys.length === 0 && isDocument && typeof stored === 'string') return { json: stored }
  const isQuoted = (value: Value | undefined, depth: number): boolean =>
    depth > 0 && typeof value === 'string'
  return keys.reduce<Value | undefined>(
    (value, key, depth) =>
      value === UNTYPED || isQuoted(value, depth) ? UNTYPED : cell(keysOfDocument(value), key),
    stored,
  )
}

/** The values that the write stored with another type than `stored_as` names. */
export function mistypedValues({ contract, named }: WriteContext): Reason[] {
  return (contract.accounts.storedAs ?? []).flatMap(({ rule, path, type }) => {
    const { store, rows = [] } = named.get(rule) ?? {}
    const isDocument = store?.typeOf(path[0]!) === 'json'
    const isMistyped = rows.some(({ before, after }) => {
      const [old, now] = [valueAt(before, path, isDocument), valueAt(after, path, isDocument)]
      return now !== undefined && now !== null && !sameValue(old, now) && !typesOf(now).includes(type)
    })
    const place = [store?.name, ...path].join('.')
    const text = `${place} was ${WORDS[type] ?? `a time in the form ${type}`} in every recorded save, and here it is not. If the app may store it so, remove it from "stored_as"`
    return isMistyped ? because('pin-differs', text, place) : []
  })
}
