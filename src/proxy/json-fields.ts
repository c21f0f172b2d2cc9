import { isJsonObject, toValue } from '../model/json.js'
import { lengthsName } from '../model/request.js'
import { cell, type Param, type Params } from '../model/value.js'
import { BODY_LIMITS, requireWithin } from './body-limits.js'

/**
 * The leaves of parsed JSON by dotted path. An array of scalars is one list. Any other array is listed by
 * position (`lines.0.sku`) and across its items (`lines.*.sku`). Throws `BodyLimitError`.
 */
export function jsonFields(data: unknown, path = ''): { fields: Params; isAmbiguous: boolean } {
  if (!isBranch(data)) return { fields: {}, isAmbiguous: false }
  const fields = new Fields()
  fields.addLeaves(data, path)
  return { fields: fields.params, isAmbiguous: fields.isAmbiguous }
}

function isBranch(data: unknown): data is unknown[] | Record<string, unknown> {
  return Array.isArray(data) || isJsonObject(data)
}

function join(path: string, key: string): string {
  return path === '' ? key : `${path}.${key}`
}

/** A small body can have very many fields: n items that each have a different key make n lists of n values. */
class Fields {
  readonly #found = new Map<string, Param | undefined>()
  /** A path has two values. */
  isAmbiguous = false
  #values = 0
  #characters = 0

  get params(): Params {
    const entries = [...this.#found]
    return Object.fromEntries(entries.filter((entry): entry is [string, Param] => entry[1] !== undefined))
  }

  addLeaves(data: unknown, path: string): void {
    if (!isBranch(data)) return this.#add(path, toValue(data))
    const members = Array.isArray(data) ? data : Object.keys(data)
    this.#count(members.length)
    if (Array.isArray(data) && !data.some(isBranch)) return this.#add(path || '*', data.map(toValue))
    if (members.length === 0 && path !== '') return this.#add(path, toValue(data))
    for (const [key, member] of Array.isArray(data) ? data.entries() : Object.entries(data))
      this.addLeaves(member, join(path, String(key)))
    if (Array.isArray(data)) this.#addAcross(data, join(path, '*'))
  }

  /** An item that lacks a key holds null in that key's list, so that the lists stay in step. */
  #addAcross(items: readonly unknown[], path: string): void {
    if (!items.some(isBranch)) return this.#add(path, items.map(toValue))
    if (items.some(Array.isArray)) {
      const inner = items.flatMap((item) => item ?? [])
      this.#count(inner.length)
      const lengths = items.map((item) => ({ num: String([item ?? []].flat().length) }))
      this.#add(lengthsName(path), lengths)
      return this.#addAcross(inner, inner.some(isBranch) ? join(path, '*') : path)
    }
    const objects = items.map((item) => (isJsonObject(item) ? item : undefined))
    const keys = new Set(objects.flatMap((object) => Object.keys(object ?? {})))
    this.#count(keys.size * items.length)
    for (const key of keys) {
      const column = objects.map((object) => cell(object, key))
      this.#addAcross(column, join(path, key))
    }
  }

  #add(path: string, param: Param): void {
    this.#characters += path.length
    requireWithin(path.length, BODY_LIMITS.nameLength, "characters in a field's name")
    requireWithin(this.#characters, BODY_LIMITS.nameCharacters, 'characters in all names')
    requireWithin(this.#found.size + 1, BODY_LIMITS.jsonFields, 'fields')
    // `{"a.b": 1, "a": {"b": 2}}` has two values for one path, so that it gets neither.
    this.isAmbiguous ||= this.#found.has(path)
    this.#found.set(path, this.#found.has(path) ? undefined : param)
  }

  #count(values: number): void {
    this.#values += values
    requireWithin(this.#values, BODY_LIMITS.jsonValues, 'values')
  }
}
