// Mappings and lists that an app keeps in one cell.
import { parse } from 'yaml'
import { isJsonObject, parseExactJson, toValue } from '../../model/json.js'
import { isJson, type Row, textOf, type Value } from '../../model/value.js'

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
