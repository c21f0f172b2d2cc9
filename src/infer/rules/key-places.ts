// Where the write's rows hold a value that the app made up, and that no expression ties to another place.
import { documentItems, keysOfDocument } from '../../judge/values/documents.js'
import { isJsonObject } from '../../model/json.js'
import { formatOf } from '../../model/value-format.js'
import { cell, isBytes, type Value } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'
import { looksRandom } from './explain-fresh.js'
import { readingsOf } from './explanation.js'
import { plain } from './indexed-save.js'
import { wasStored } from './older-values.js'
import type { Named } from './value-origin.js'

export interface KeyPlace {
  readonly named: Named
  readonly column: string
  /** The members that lead from the column to the expression that tests the value. */
  readonly path: readonly string[]
  readonly term: unknown
  /** `key`: the database makes it. `loose`: it lies somewhere in a cell of which `contains` tests only parts. */
  readonly test: 'key' | 'fresh' | 'loose'
  /** For each save, one for each row. */
  readonly values: readonly (readonly (Value | undefined)[])[]
}

/** A rule's places: its key first, then its columns, then their members. */
export function keyPlaces(evidence: KindEvidence, { keys }: DraftRule): KeyPlace[] {
  const named = evidence.named.find(({ name }) => name === keys.name)
  if (!named || named.rows.flat().length === 0) return []
  const terms = isJsonObject(keys.columns) ? keys.columns : {}
  const { table } = named
  const places = [...new Set([...table.key, ...Object.keys(terms)])].flatMap((column): KeyPlace[] => {
    const values = named.rows.map((rows) => rows.map(({ after }) => cell(after, column)))
    const place = { named, column, path: [], term: cell(terms, column), values }
    if (place.term !== undefined) return placesUnder(evidence, place)
    const isMade = named.change === 'added' && evidence.schema.isOwnKey(table, column)
    return isMade && areRandom(evidence, values) ? [{ ...place, test: 'key' }] : []
  })
  return places.sort((a, b) => a.path.length - b.path.length)
}

function placesUnder(evidence: KindEvidence, place: Omit<KeyPlace, 'test'>): KeyPlace[] {
  const { term, path, values } = place
  const [first] = readingsOf(term)
  if (!isJsonObject(first)) return []
  if (first.is === 'fresh') {
    // A counted number and packed content are new too, but may equal another by chance.
    const isKey = first.length !== undefined || (!first.format && values.flat().every(isTextual))
    return isKey ? [{ ...place, test: 'fresh' }] : []
  }
  if (isJsonObject(first.document))
    return Object.entries(first.document).flatMap(([key, inner]) =>
      placesUnder(evidence, { ...place, term: inner, path: [...path, key], values: partsAt(values, key) }),
    )
  return (first.contains ? leaves(values) : [])
    .filter((own) => areRandom(evidence, own))
    .map((own) => ({ ...place, test: 'loose', values: own }))
}

function partsOf(value: Value | undefined): Readonly<Record<string, Value>> {
  return keysOfDocument(value) ?? Object.fromEntries((documentItems(value) ?? []).entries())
}

function partsAt(values: KeyPlace['values'], key: string): KeyPlace['values'] {
  return values.map((own) => own.map((value) => cell(partsOf(value), key)))
}

/** The plain values inside mappings and lists, at any depth. */
function leaves(values: KeyPlace['values'], isInside = false): KeyPlace['values'][] {
  const keys = Object.keys(partsOf(values.flat()[0]))
  if (keys.length === 0) return isInside ? [values] : []
  return keys.flatMap((key) => leaves(partsAt(values, key), true))
}

function isTextual(value: Value | undefined): boolean {
  return typeof value === 'string' || isBytes(value)
}

function areRandom({ saves }: KindEvidence, values: KeyPlace['values']): boolean {
  const all = values.flat()
  const format = formatOf(all[0])
  if (!format || !all.every(isTextual) || !looksRandom(all, format)) return false
  return saves.every((save) => {
    const sent = Object.keys(save.params).flatMap((name) => save.items(name).map(plain))
    return values[save.index]?.every((one) => !wasStored(save.database, one) && !sent.includes(plain(one)))
  })
}
