// Mappings and lists that an app keeps in one cell.
import { parse } from 'yaml'
import { isJsonObject, parseExactJson, sortedJson, toValue } from '../../model/json.js'
import { orNothing } from '../../model/or-nothing.js'
import { isJson, type JsonValue, type Row, textOf, type Value } from '../../model/value.js'

type Members = Record<string, unknown>

/** The top-level keys of a stored JSON or YAML mapping. NULL and empty text have none. */
export function keysOfDocument(value: Value | undefined): Row | undefined {
  if (value === null || value === '') return {}
  if (typeof value !== 'string' && !isJson(value)) return undefined
  const text = textOf(value)
  try {
    // Rails starts a serialised hash with `---`. Without that, any "word: text" would read as a mapping.
    const data: unknown = text.startsWith('---')
      ? parse(text, { schema: 'failsafe', logLevel: 'silent' })
      : parseExactJson(text)
    if (!isJsonObject(data)) return undefined
    return Object.fromEntries(Object.entries(data).map(([key, member]) => [key, toValue(member)]))
  } catch {
    return undefined
  }
}

/** The items of a JSON array, or of text that spells one. */
export function documentItems(value: Value | undefined): Value[] | undefined {
  const text = isJson(value) ? value.json : value
  if (typeof text !== 'string' || !text.trimStart().startsWith('[')) return undefined
  try {
    return (parseExactJson(text) as unknown[]).map(toValue)
  } catch {
    return undefined
  }
}

function membersOf(value: Value | undefined): Members | undefined {
  const data = orNothing(() => parseExactJson(textOf(value ?? '') || '{}'))
  return isJsonObject(data) ? data : undefined
}

/**
 * The stored JSON mapping after it has taken in the sent one. Each sent key replaces the stored one. If `deep`, as in
 * RFC 7386, a mapping is merged in turn and null removes its key. Undefined if either is no mapping.
 */
export function mergedDocument(stored: Value | undefined, sent: Value, deep: boolean): JsonValue | undefined {
  const [old, patch] = [membersOf(stored), sent === null ? undefined : membersOf(sent)]
  return old && patch && { json: sortedJson(deep ? patched(old, patch) : { ...old, ...patch }) }
}

function patched(old: unknown, patch: unknown): unknown {
  if (!isJsonObject(patch)) return patch
  const members = new Map(Object.entries(isJsonObject(old) ? old : {}))
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) members.delete(key)
    else members.set(key, patched(members.get(key), value))
  }
  return Object.fromEntries(members)
}
