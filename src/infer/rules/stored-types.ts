// The types that the saves stored, in the places where the database would take any other as well.
import { typesOf, valueAt } from '../../judge/stored-types.js'
import { isJsonObject } from '../../model/json.js'
import type { Column } from '../../model/schema.js'
import { cell, textOf, type Value } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { allTerms } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'

type Term = Readonly<Record<string, unknown>>

/** `stored_as`: by rule, the type of each such column, or a mapping of the types of its members. */
export function storedTypes(evidence: KindEvidence, rules: readonly DraftRule[]): Record<string, unknown> {
  const isLoose = evidence.saves.some(({ database }) => !/^(postgres|mysql|mariadb)/.test(database.url))
  const byRule = rules.map((rule) => {
    const named = evidence.named.find(({ name }) => name === rule.keys.name)
    const rows =
      named?.change === 'none'
        ? []
        : (named?.rows.flat().flatMap(({ after }) => (after ? [after] : [])) ?? [])
    const columns = (named?.table.columns ?? []).map((column) => {
      const typeAt = (path: readonly string[], term: unknown): unknown => {
        const keys = termsWithin(term).find((one) => isJsonObject(one.document))?.document
        if (isJsonObject(keys))
          return mappingOf(Object.entries(keys).map(([key, one]) => [key, typeAt([...path, key], one)]))
        const values = rows
          .map((row) => valueAt(row, path, column.type === 'json'))
          .filter((one) => one !== null)
        const shared = typesOf(values[0]).filter((type) => values.every((one) => typesOf(one).includes(type)))
        return isSpelledByApp(evidence, term, values) ? shared[0] : shared.at(-1)
      }
      const term = cell(allTerms(rule), column.name)
      // Every member of a YAML document is read as text.
      const isYaml = rows.some((row) => textOf(cell(row, column.name) ?? '').startsWith('---'))
      const type = isYaml ? undefined : typeAt([column.name], term)
      const values = rows.map((row) => textOf(cell(row, column.name) ?? '0'))
      const isOpen = isJsonObject(type) || takesOthers(column, term, type, values, isLoose)
      return [column.name, isOpen ? type : undefined] as const
    })
    return [String(rule.keys.name), mappingOf(columns)] as const
  })
  return mappingOf(byRule) ?? {}
}

/** A sent text may look like a time by chance, and one that is stored as it came is spelled by its sender. */
function isSpelledByApp(
  { saves }: KindEvidence,
  term: unknown,
  values: readonly (Value | undefined)[],
): boolean {
  return termsWithin(term).some(({ is, param }) => {
    const sent = saves.flatMap((save) => (typeof param === 'string' ? save.items(param) : []))
    return is === 'clock' || (sent.length > 0 && values.every((value) => !sent.includes(value ?? null)))
  })
}

/** Whether the column could hold another type than this one, and still pass its term. */
function takesOthers(
  column: Column,
  term: unknown,
  type: unknown,
  values: readonly string[],
  isLoose: boolean,
): boolean {
  const readings = termsWithin(term)
  if (/^(timestamp|YYYY)/.test(String(type))) return isLoose || column.type !== 'timestamp'
  if (readings.some(({ is }) => is === 'clock')) return isLoose && type === 'number'
  if (!readings.some((one) => 'param' in one && !one.transform)) return false
  if (column.type === 'json') return type !== 'text'
  return isLoose && type === 'number' && values.every((value) => value === '0' || value === '1')
}

/** The term, and each of its readings and options. */
function termsWithin(term: unknown): Term[] {
  if (!isJsonObject(term)) return []
  return [term, ...[term.agree ?? [], term.one_of ?? []].flat().flatMap(termsWithin)]
}

function mappingOf(entries: readonly (readonly [string, unknown])[]): Record<string, unknown> | undefined {
  const given = entries.filter(([, value]) => value !== undefined)
  return given.length > 0 ? Object.fromEntries(given) : undefined
}
