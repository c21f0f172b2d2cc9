import { isJsonObject, toValue } from '../model/json.js'
import type { Param, Params } from '../model/value.js'

type Entry = readonly [path: string, param: Param]

/**
 * The leaves of parsed JSON by dotted path. An array of scalars is one list. Any other array is listed by
 * position (`lines.0.sku`) and across its items (`lines.*.sku`).
 */
export function jsonFields(data: unknown): Params {
  if (!isBranch(data)) return {}
  const found = new Map<string, Param | undefined>()
  // `{"a.b": 1, "a": {"b": 2}}` has two values for one path, so that it gets neither.
  for (const [path, param] of leaves(data, '')) found.set(path, found.has(path) ? undefined : param)
  return Object.fromEntries([...found].filter((entry): entry is [string, Param] => entry[1] !== undefined))
}

function isBranch(data: unknown): data is unknown[] | Record<string, unknown> {
  return Array.isArray(data) || isJsonObject(data)
}

function join(path: string, key: string): string {
  return path === '' ? key : `${path}.${key}`
}

function leaves(data: unknown, path: string): Entry[] {
  if (!isBranch(data)) return [[path, toValue(data)]]
  if (Array.isArray(data) && !data.some(isBranch)) return [[path || '*', data.map(toValue)]]
  const members = Object.entries(data)
  if (members.length === 0) return path === '' ? [] : [[path, toValue(data)]]
  const own = members.flatMap(([key, member]) => leaves(member, join(path, key)))
  return Array.isArray(data) ? [...own, ...across(data, join(path, '*'))] : own
}

/** An item that lacks a key holds null in that key's list, so that the lists stay in step. */
function across(items: readonly unknown[], path: string): Entry[] {
  if (!items.some(isBranch)) return [[path, items.map(toValue)]]
  if (items.some(Array.isArray)) {
    const inner = items.flatMap((item) => item ?? [])
    return across(inner, inner.some(isBranch) ? join(path, '*') : path)
  }
  const objects = items.map((item) => new Map(isJsonObject(item) ? Object.entries(item) : []))
  const keys = new Set(objects.flatMap((object) => [...object.keys()]))
  return [...keys].flatMap((key) =>
    across(
      objects.map((object) => object.get(key)),
      join(path, key),
    ),
  )
}
