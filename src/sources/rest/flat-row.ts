import { UnreadableError } from '../../model/errors.js'
import { isJsonObject, toValue } from '../../model/json.js'
import { cell, type Row, type Value } from '../../model/value.js'
import type { PageItem } from '../http/read-pages.js'

/** A record with a field for each nested value: `address.city`, and `lines.*.sku` for a list across items. */
export function flatRow(record: PageItem): Row {
  const fields = Object.entries(record).flatMap(([key, value]) => leaves(value, key))
  const row = Object.fromEntries(fields)
  if (Object.keys(row).length === fields.length) return row
  throw new UnreadableError('two values of a record have the same path; remove records_flatten')
}

function leaves(data: unknown, path: string): [string, Value][] {
  const members = isJsonObject(data)
    ? Object.entries(data).flatMap(([key, value]) => leaves(value, `${path}.${key}`))
    : across(data, `${path}.*`)
  return members.length > 0 ? members : [[path, toValue(data)]]
}

/** An item that lacks a key holds null in that key's list, so that the lists stay in step. */
function across(items: unknown, path: string): [string, Value][] {
  if (!Array.isArray(items) || !items.every(isJsonObject)) return []
  return [...new Set(items.flatMap(Object.keys))].flatMap((key) => {
    const column = items.map((item) => cell(item, key) ?? null)
    const inner = across(column, `${path}.${key}`)
    return inner.length > 0 ? inner : [[`${path}.${key}`, toValue(column)]]
  })
}
