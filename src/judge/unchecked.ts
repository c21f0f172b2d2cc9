import type { Contract, Effect, Rule } from '../contract/contract.js'
import { within } from '../contract/expression.js'
import { memoized } from '../model/collections.js'
import { cell } from '../model/value.js'
import { address } from '../contract/surface.js'
import { rulesOf, selectorsOf } from '../contract/inputs.js'

/** What a write could get wrong without this contract noticing. */
export const uncheckedBy = memoized((contract: Contract): readonly string[] => {
  const { database, frame } = contract
  return [
    ...new Set([
      ...contract.accounts.accepted.map(({ name, question }) => `accepted (${name}): ${question}`),
      ...contract.accounts.notStored.map((name) => `the sent value ${name} is taken to be not stored`),
      ...rulesOf(contract).flatMap(loosenessOf),
      ...contract.allowances.flatMap(({ unchecked }) => unchecked),
      ...(contract.others?.authors ?? []).map(
        ({ table, column }) =>
          `a transaction that names another person in ${table}.${column} is taken for theirs`,
      ),
      ...(contract.others?.background ?? []).map(
        ({ table }) => `a transaction that only does the declared background work on ${table} is set aside`,
      ),
      ...[...frame.ignoreFields, ...unreadFields(contract)].map((field) => `the field ${field} is left out`),
      ...freeFields(contract).map(
        (field) => `the field ${field} may take any value in the write's own record`,
      ),
      ...(database ? [] : [outsideOf(contract)]),
      ...Object.values(contract.surfaces).flatMap((surface) =>
        surface.kind === 'fhir' && surface.flatten === false
          ? `the elements of each ${surface.resourceType} outside field_paths`
          : [],
      ),
    ]),
  ]
})

function outsideOf({ effects }: Contract): string {
  const mayAdd = (effect: Effect): boolean =>
    effect.kind === 'exact_new_set' ||
    (effect.kind === 'record_written' && !(effect.count.kind === 'range' && effect.count.max === 0))
  const isListed =
    effects.some(({ otherFields }) => otherFields) &&
    effects.filter(mayAdd).every(({ otherFields }) => otherFields)
  const fields = isListed
    ? "the values of a new record's other_fields and filled_fields"
    : "a new record's fields that it does not name"
  return `records outside the contract's reads, and ${fields}`
}

/** The fields that a read drops, and that no twin of it keeps. */
function unreadFields(contract: Contract): string[] {
  const surfaces = Object.values(contract.surfaces)
  return surfaces.flatMap((surface) => {
    const twins = surfaces.filter((other) => address(other) === address(surface))
    return surface.dropFields.filter((field) => twins.every((twin) => twin.dropFields.includes(field)))
  })
}

/** The fields that the file lets an existing record change, and that no effect on it checks. */
function freeFields({ effects, frame }: Contract): string[] {
  const placeOf = ({ place }: Effect): string => ('table' in place ? place.table : (place.surface ?? ''))
  return [...new Set(effects.map(placeOf))].flatMap((place) => {
    const checked = effects
      .filter((effect) => placeOf(effect) === place)
      .flatMap(selectorsOf)
      .flatMap(Object.keys)
    const listed = cell(frame.targetFieldsBySurface, place) ?? frame.targetFields ?? []
    return listed.filter((field) => !checked.includes(field))
  })
}

function loosenessOf(rule: Rule): string[] {
  if ('link' in rule && rule.change === 'none') return []
  const { name } = rule
  const count = 'count' in rule ? rule.count : undefined
  const terms = selectorsOf(rule).flatMap((selector) => Object.entries(selector))
  const found = terms
    .filter(([, { is }]) => is === 'any')
    .map(([column]) => `${name}.${column} may take any value`)
  for (const [column, expression] of terms) {
    const forms = within(expression).map(({ is }) => is)
    if (forms.includes('like')) found.push(`${name}.${column} has parts that are tested by their form alone`)
    if (forms.includes('contains') && !forms.includes('pattern'))
      found.push(`${name}.${column} may hold more than what it must contain`)
    if (expression.is === 'address' || expression.is === 'user_agent')
      found.push(`${name}.${column} may be any ${expression.is === 'address' ? 'IP address' : 'user agent'}`)
    if (expression.is === 'random')
      found.push(`${name}.${column} may be any number below ${expression.below}`)
    if (expression.is === 'words') found.push(`${name}.${column} is compared by its words alone`)
    if (expression.is === 'fresh' && expression.format === 'bytes' && expression.length === undefined)
      found.push(`${name}.${column} may hold any new bytes`)
    if (expression.is === 'step' && expression.times?.is === 'one_of')
      found.push(`${name}.${column} may step by any of a few sizes`)
  }
  if (count?.kind !== 'range') return found
  if (count.min < count.max) found.push(`${name} may have ${count.min} to ${count.max} rows`)
  if (count.oncePer !== undefined && !terms.some(([column]) => column === count.oncePer)) {
    found.push(`${name}.${count.oncePer} may take any value, once`)
  }
  return found
}
