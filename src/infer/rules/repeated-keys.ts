// An app makes one key and stores it in several places, as a job's id in a column and in its payload. Each looks fresh
// by itself. The first place stays so, and the others must copy it.
import { mapValues } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import { cell, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'
import { readingsOf } from './explanation.js'
import { distinctCount } from './indexed-save.js'
import { type KeyPlace, keyPlaces } from './key-places.js'
import { spellHabit } from './param-sources.js'

type Amendment = (term: unknown) => unknown

/** Where no expression can tie two such places, it adds a miss. */
export function withRepeatedKeys(evidence: KindEvidence, rules: readonly DraftRule[]): DraftRule[] {
  const earlier: KeyPlace[] = []
  return rules.map((rule) => {
    const found = keyPlaces(evidence, rule)
    let { columns } = rule.keys
    for (const place of [...found.filter((one) => !isLoose(one)), ...found.filter(isLoose)]) {
      const twins = earlier.filter((other) => repeats(place, other))
      earlier.push(place)
      const [original] = twins
      if (!original) continue
      const amend = tie(place, original, twins, rule)
      if (!amend)
        evidence.misses.add(
          `${labelOf(place)} always repeated a new random value of ${labelOf(original)}, and no rule can demand that`,
        )
      else if (isJsonObject(columns))
        columns = { ...columns, [place.column]: amended(cell(columns, place.column), place.path, amend) }
    }
    return columns === rule.keys.columns ? rule : { ...rule, keys: { ...rule.keys, columns } }
  })
}

function isLoose({ test }: KeyPlace): boolean {
  return test === 'loose'
}

function labelOf({ named, column, path }: KeyPlace): string {
  return [named.table.name, column, ...path].join('.')
}

/** Within one rule, the two are compared row by row. */
function repeats(place: KeyPlace, other: KeyPlace): boolean {
  // A key with no entry in `columns` is bound by its rule's link, if by anything.
  if (place.test === 'key') return false
  return place.values.every((own, save) =>
    own.every((value, row) => {
      const theirs = other.values[save] ?? []
      return (place.named === other.named ? [theirs[row]] : theirs).some((one) => sameValue(one, value))
    }),
  )
}

function tie(
  place: KeyPlace,
  original: KeyPlace,
  twins: readonly KeyPlace[],
  { keys: { count } }: DraftRule,
): Amendment | undefined {
  const { named, column, path, values } = original
  const isOneValue =
    named === place.named ||
    (isJsonObject(count) && count.each === named.name) ||
    values.every((own) => distinctCount(own) <= 1)
  if (isLoose(original) || !isOneValue || column.includes('.')) return undefined
  // Inside a document, `self` would be the mapping.
  const isSelf = named === place.named && place.path.length === 0
  const copy = {
    same_as: `${isSelf ? 'self' : named.name}.${column}`,
    ...spellHabit(path.map((key) => ({ name: 'member', key }))),
  }
  if (!isLoose(place))
    return (term) => ({ ...copy, ...(isJsonObject(term) && term.optional === true && { optional: true }) })
  // `contains` cannot ask for a value twice.
  if (twins.some((twin) => twin.named === place.named && labelOf(twin) === labelOf(place))) return undefined
  const holding: Amendment = (term) => {
    if (!isJsonObject(term)) return term
    if (Array.isArray(term.agree)) return { ...term, agree: readingsOf(term).map(holding) }
    const parts: unknown[] | undefined = Array.isArray(term.contains) ? term.contains : undefined
    const isMissing = parts?.every((part) => JSON.stringify(part) !== JSON.stringify(copy))
    return parts && isMissing ? { ...term, contains: [...parts, copy] } : term
  }
  return holding
}

function amended(term: unknown, path: readonly string[], amend: Amendment): unknown {
  const [key, ...rest] = path
  if (key === undefined) return amend(term)
  if (!isJsonObject(term)) return term
  if (Array.isArray(term.agree)) return { ...term, agree: term.agree.map((one) => amended(one, path, amend)) }
  if (!isJsonObject(term.document)) return term
  const document = mapValues(term.document, (one, name) => (name === key ? amended(one, rest, amend) : one))
  return { ...term, document }
}
