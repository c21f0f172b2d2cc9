import { memoized } from '../model/collections.js'
import { InputError } from '../model/errors.js'
import { cell, type Params } from '../model/value.js'
import type { Contract, Count, RelatedRule, Rule } from './contract.js'
import { inputsOf } from './surface.js'
import { type Expression, LIST_TRANSFORMS, paramsIn, type Selector, within } from './expression.js'
import { nearestName } from './nearest-name.js'

export function rulesOf({ effects, related }: Contract): Rule[] {
  return [...effects, ...related]
}

/** All the column tests that a rule makes. */
export function selectorsOf(rule: Rule): readonly Selector[] {
  if ('link' in rule) return [rule.link, rule.columns]
  if (rule.kind === 'field_equals') return [rule.match, { [rule.field]: rule.value }]
  if (rule.kind === 'exact_new_set') return [rule.match, ...rule.newRecords]
  return rule.kind === 'record_deleted' ? [rule.match] : [rule.match, rule.columns]
}

/** A selector's columns, each with its expression. Every row is tested against the same few selectors. */
export const termsIn = memoized((selector: Selector): readonly (readonly [string, Expression])[] =>
  Object.entries(selector),
)

/** A related rule's link and columns as one selector. */
export const allTermsOf = memoized(({ link, columns }: RelatedRule): Selector => ({ ...link, ...columns }))

/** The rule that holds the count, then those that share it. */
export function groupOf(rule: RelatedRule, rules: readonly RelatedRule[]): RelatedRule[] {
  const holder = holderOf(rule)
  return rules.filter((other) => holderOf(other) === holder)
}

/** The rules in their order, cut into the shortest runs that share no count with another run. */
export const runsOf = memoized((rules: readonly RelatedRule[]): readonly (readonly RelatedRule[])[] => {
  const lastOf = new Map(rules.map((rule, at) => [holderOf(rule), at]))
  const runs: RelatedRule[][] = []
  let end = -1
  for (const [at, rule] of rules.entries()) {
    if (at > end) runs.push([])
    runs.at(-1)?.push(rule)
    end = Math.max(end, lastOf.get(holderOf(rule)) ?? at)
  }
  return runs
})

function holderOf({ count, name }: RelatedRule): string {
  return count.kind === 'with' ? count.rule : name
}

/** The rules on a table, with the effects on the surface that shows it. */
export function rulesOn(contract: Contract, table: string): Rule[] {
  return rulesOf(contract).filter((rule) => {
    const place = 'place' in rule ? rule.place : rule
    return 'table' in place ? place.table === table : cell(contract.database?.views, table) === place.surface
  })
}

/** Every expression of the contract, nested ones included. */
export const expressionsOf = memoized((contract: Contract): readonly Expression[] => {
  const reads = Object.values(contract.surfaces).flatMap((surface) => Object.values(inputsOf(surface)))
  return [...reads, ...rulesOf(contract).flatMap(termsOf)].flatMap(within)
})

export function termsOf(rule: Rule): Expression[] {
  const terms = selectorsOf(rule).flatMap((selector) => Object.values(selector))
  return 'count' in rule ? [...terms, ...ofCount(rule.count)] : terms
}

/** The effects and rules whose rows a rule refers to or counts. */
export const rulesBehind = memoized((rule: RelatedRule): readonly string[] => [
  ...new Set(
    [...termsOf(rule).flatMap(within), rule.count]
      .flatMap((part) => ('rule' in part ? part.rule : []))
      .concat(rule.among ?? []),
  ),
])

/** A rule's own table, and those of its lookups. */
export const tablesBehind = memoized((rule: RelatedRule): readonly string[] => [
  ...new Set([rule, ...termsOf(rule).flatMap(within)].flatMap((part) => ('table' in part ? part.table : []))),
])

function ofCount(count: Count): Expression[] {
  if (count.kind !== 'each_item') return []
  const names = (count.beside ?? []).concat(count.under?.lengths ?? [])
  return [count.list, ...names.map((name): Expression => ({ is: 'param', name }))]
}

/** The params that a run must give, sorted: those with no default, and those that `requires` pins. */
export const requiredParams = memoized((contract: Contract): readonly string[] => {
  const used = expressionsOf(contract).flatMap((expression) =>
    expression.is === 'param' && expression.default === undefined && !expression.ifSent
      ? [expression.name]
      : [],
  )
  const pinned = contract.effects.flatMap((effect) => Object.keys(effect.requires))
  return [...new Set([...used, ...pinned])].sort()
})

/** The params that a rule or a read uses. */
export const readParams = memoized((contract: Contract): readonly string[] => {
  return [...new Set([...expressionsOf(contract).flatMap(paramsIn), ...requiredParams(contract)])]
})

/** Every param that a run may give: those that are read, pinned, or named as not stored. */
export const accountedParams = memoized((contract: Contract): readonly string[] => {
  const { pinned, notStored } = contract.accounts
  return [...new Set([...readParams(contract), ...Object.keys(pinned), ...notStored])]
})

/** The params that the contract takes for lists. */
export const listParams = memoized((contract: Contract): readonly string[] => {
  const counted = rulesOf(contract).flatMap((rule) => ('count' in rule ? ofCount(rule.count) : []))
  const joined = expressionsOf(contract).filter(({ transforms = [] }) =>
    transforms.some(({ name }) => LIST_TRANSFORMS.includes(name)),
  )
  return [...counted, ...joined].flatMap(paramsIn)
})

/** The line that tells a contract that the app does not store these values. */
export function notStoredLine(names: readonly string[]): string {
  return `not_stored: [${names.map(yamlName).join(', ')}]`
}

/** The line that holds each of these to a value, which the reader fills in. */
export function pinnedLine(names: readonly string[]): string {
  return `pinned: {${names.map((name) => `${yamlName(name)}: VALUE`).join(', ')}}`
}

function yamlName(name: string): string {
  return /^[A-Za-z_][\w.-]*$/.test(name) && !/^(true|false|null)$/i.test(name) ? name : JSON.stringify(name)
}

/** Learned excuses do not count: many writes move no row that needs them. */
export function usesActor(contract: Contract): boolean {
  return expressionsOf(contract).some((expression) => expression.is === 'actor')
}

/** Refuses a run, before its write, that lacks something which the contract needs, or gives a param that it would not check. */
export function requireInputs(contract: Contract, params: Params, actor?: string): void {
  const place = { file: contract.file }
  const required = requiredParams(contract)
  const missing = required.filter((name) => cell(params, name) === undefined)
  const [first] = missing
  if (first !== undefined) {
    const near = nearestName(
      first,
      Object.keys(params).filter((name) => !required.includes(name)),
    )
    const problem = `the run lacks the param${missing.length > 1 ? 's' : ''} ${missing.map((name) => `"${name}"`).join(', ')}`
    const hint = `Pass --param ${first}=VALUE, or add it to the params.${near ? ` Is "${near}" meant to be "${first}"?` : ''}`
    throw new InputError('param-missing', problem, hint, place)
  }
  const known = accountedParams(contract)
  const unknown = Object.keys(params).filter((name) => !known.includes(name))
  if (unknown[0] !== undefined) {
    const near = nearestName(
      unknown[0],
      known.filter((name) => cell(params, name) === undefined),
    )
    const problem = `the contract does not read the param${unknown.length > 1 ? 's' : ''} ${unknown.map((name) => `"${name}"`).join(', ')}, so nothing would check ${unknown.length > 1 ? 'them' : 'it'}`
    const placeholder = unknown.find((name) => hasPlaceholder(contract, name))
    const hint = placeholder
      ? `A placeholder in a text is not filled in. Write {param: ${yamlName(placeholder)}} in its place.`
      : `${near ? `Did you mean "${near}"? ` : ''}Write a rule, or, for a value that the app does not store, add ${notStoredLine(unknown)} to the contract.`
    throw new InputError('param-unread', problem, hint, place)
  }
  if (!actor && usesActor(contract)) {
    const hint = "Pass --actor ID: the id of the writing user, as the app's database stores it."
    throw new InputError(
      'actor-missing',
      'the contract uses "is: actor", and the run names no actor',
      hint,
      place,
    )
  }
}

/** Whether a constant names the param as a template would: `{{ref}}`, `<ref>` or `$ref`. */
function hasPlaceholder(contract: Contract, name: string): boolean {
  return expressionsOf(contract).some(
    (one) =>
      one.is === 'literal' &&
      typeof one.value === 'string' &&
      [...one.value.matchAll(/[{<$]\s*(?:params?\.)?([\w.-]+)/g)].some(([, named]) => named === name),
  )
}
