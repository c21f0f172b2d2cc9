import { isJsonObject, parseExactJson, sortedJson } from '../../model/json.js'
import { orNothing } from '../../model/or-nothing.js'
import { type JsonValue, textOf, type Value } from '../../model/value.js'

type Members = Record<string, unknown>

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
