// A contract may name any part of a record by its path. The record is cut at those paths, so that each name is a
// field, and all that is left over stays in fields that the frame watches.
import type { Surface } from '../contract/surface.js'
import { isJsonObject, parseExactJson, toValue } from '../model/json.js'
import { cell, isJson, type Row, type Value, withoutFields } from '../model/value.js'

type Field = readonly [path: string, value: Value]

/** One level of a value's parts: `address.city`, and `lines.*.sku` for a list across items. */
export function partsOf(data: unknown, path: string): [path: string, data: unknown][] {
  if (isJsonObject(data)) return Object.entries(data).map(([key, member]) => [`${path}.${key}`, member])
  if (!Array.isArray(data) || !data.every(isJsonObject)) return []
  // An item that lacks a key holds null in that key's list, so that the lists stay in step.
  return [...new Set(data.flatMap(Object.keys))].map((key) => [
    acrossItems(path) + key,
    data.map((item) => cell(item, key) ?? null),
  ])
}

/** Below a `*`, each value is a list already. */
function acrossItems(path: string): string {
  return path.includes('.*.') ? `${path}.` : `${path}.*.`
}

/** The records with a field for each of these paths. One in `wholes` also stands for all the fields below it. */
export function cutAt(
  surface: Surface,
  records: readonly Row[],
  paths: readonly string[],
  wholes: readonly string[],
): readonly Row[] {
  if (surface.kind === 'sql') return records
  // A name in `field_paths` is not the element that happens to be called the same.
  const holders = wholes.filter((name) => surface.kind !== 'fhir' || !Object.hasOwn(surface.fieldPaths, name))
  const names = [...paths, ...wholes]
  if (holders.length === 0 && !names.some((name) => name.includes('.'))) return records
  return records.map((record) =>
    holders.reduce((row, holder) => gathered(row, holder, names), split(record, names)),
  )
}

export function withoutPaths(surface: Surface, records: readonly Row[], paths: readonly string[]): Row[] {
  return withoutFields(cutAt(surface, records, [], paths), paths)
}

export function isBelow(path: string, holder: string): boolean {
  return path.startsWith(`${holder}.`) || path.startsWith(`${holder}[`)
}

function split(record: Row, names: readonly string[]): Row {
  const fieldsOf = ([path, value]: Field): Field[] => {
    const parts = opened(path, value, names)
    // A key may itself hold a dot, and a part must not take its place.
    if (parts.length === 0 || parts.some(([part]) => Object.hasOwn(record, part))) return [[path, value]]
    const fields = isEmpty(value) ? parts : parts.flatMap(fieldsOf)
    return names.includes(path) ? [[path, value], ...fields.filter(([part]) => names.includes(part))] : fields
  }
  return Object.fromEntries(Object.entries(record).flatMap(fieldsOf))
}

/** The parts of a field, if a name leads into it. */
function opened(path: string, value: Value, names: readonly string[]): Field[] {
  const isList = isJson(value) && value.json.startsWith('[')
  const inner = names.filter((name) => name.startsWith(isList ? acrossItems(path) : `${path}.`))
  // In a record with no lines, `lines.*.sku` is an empty list. In one with no address, `address.city` is null.
  if (isEmpty(value)) return inner.map((name) => [name, isList ? value : null])
  if (inner.length === 0 || !isJson(value)) return []
  return partsOf(parseExactJson(value.json), path).map(([part, data]) => [part, toValue(data)])
}

function isEmpty(value: Value): boolean {
  return value === null || (isJson(value) && ['[]', '{}'].includes(value.json))
}

function gathered(record: Row, holder: string, names: readonly string[]): Row {
  if (Object.hasOwn(record, holder)) return record
  const inner = Object.keys(record).filter((field) => isBelow(field, holder) && !names.includes(field))
  if (inner.length === 0) return record
  const members = inner.map((field) => [field.slice(holder.length + 1), record[field]])
  return { [holder]: toValue(Object.fromEntries(members)), ...withoutFields([record], inner)[0] }
}
