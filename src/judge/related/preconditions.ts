import type { Contract, RelatedRule } from '../../contract/contract.js'
import { within } from '../../contract/expression.js'
import { rulesOf, termsOf } from '../../contract/inputs.js'
import { memoized } from '../../model/collections.js'
import { because, type Reason } from '../../model/reason.js'
import { cell, textOf, type Value } from '../../model/value.js'
import { fits } from '../fits.js'
import { valuesOf } from '../values-of.js'
import { missingRecord, unmetEdits } from '../effects/earlier-record.js'
import { quotasOf } from '../quotas.js'
import { RowIndex } from '../row-index.js'
import { isIntended } from '../values/compare.js'
import { latest, type RowPair } from '../ledger.js'
import type { Scope } from '../scope.js'
import type { WriteContext } from '../write-context.js'
import { attempt, Indeterminate } from '../indeterminate.js'
import { wanted } from '../words.js'
import { intendedRows, stepsBelowMin } from './intended-rows.js'
import { isLinked, linkedRows, selectedRows } from './links.js'
import type { Shortfall } from './related-result.js'
import type { OlderRowsTest, RuleCache } from './rule-cache.js'

/** Where the database is not as the check takes for granted, the app may rightly do something else. */
export function brokenPreconditions(
  context: WriteContext,
  shortfalls: readonly Shortfall[],
  cache?: RuleCache,
): Reason[] {
  const { contract } = context
  const unmet = unmetEdits(context)
  const isWhole = context.effectsHeld && shortfalls.length === 0
  const known = isWhole ? context.named : intendedRows(context, unmet)
  const tested = (test: OlderRowsTest, rule: RelatedRule, named: Scope['named']): readonly Reason[] =>
    cache ? cache.testOnce(context, rule, named, test) : test(context, rule, named)
  return [
    ...unmet.flatMap(missingRecord),
    ...contract.related
      .filter((rule) => isPrecondition(contract, rule))
      .flatMap((rule) => {
        const { count } = rule
        const named =
          count.kind === 'each_row' && !count.range
            ? attempt(() => withLinkedRows(context, known, count.rule))
            : known
        return named instanceof Indeterminate ? [] : tested(wrongCount, rule, named)
      }),
    ...contract.related
      .filter(({ exists }) => exists)
      .flatMap((rule) => tested(missingRow, rule, context.named)),
    ...(isWhole ? [] : stepsBelowMin(context, known)),
  ]
}

/** No rows at all would satisfy "every linked row", and what one should have taken is then lost. */
function missingRow(context: WriteContext, rule: RelatedRule): Reason[] {
  if (attempt(() => lacksRow(context, rule)) !== true) return []
  const text = `the check covers only writes for which ${rule.name} finds its rows of ${rule.table} beforehand, and here one is missing. Record such a save too`
  return [because('pin-differs', text, rule.name)]
}

function lacksRow(context: WriteContext, rule: RelatedRule): boolean {
  const scope = { ...context.scope, self: rule.name }
  const store = context.tables.store(rule.table)
  const index = new RowIndex(store, linkedRows(store, 'before', rule, scope), (row) => row)
  const ties = Object.entries(rule.link)
    .filter(([, { is }]) => is !== 'literal' && is !== 'one_of')
    .map(([column, term]) => ({ column, term, values: valuesOf(term, scope).filter(namesRow) }))
  return (
    ties.every(({ values }) => values.length > 0) &&
    ties.some(({ column, term, values }) =>
      values.some((value) =>
        index
          .holding(column, value)
          .every((row) => !isIntended(cell(row, column), value, store.typeOf(column), term)),
      ),
    )
  )
}

/** Apps write NULL, 0 or empty text for a reference to nothing. */
function namesRow(value: Value): boolean {
  return !['', '0'].includes(textOf(value ?? ''))
}

const builtOn = memoized((contract: Contract): ReadonlySet<string> => {
  const copied = rulesOf(contract).flatMap((rule) =>
    termsOf(rule)
      .flatMap(within)
      .flatMap((one) => (one.is === 'same_as' && one.rule !== rule.name ? one.rule : [])),
  )
  return new Set([...copied, ...contract.related.flatMap(({ count }) => ('rule' in count ? count.rule : []))])
})

/** A rule on unmoved rows that no other builds on is a precondition, such as "no earlier rating". */
export function isPrecondition(contract: Contract, { name, change, count, among }: RelatedRule): boolean {
  return change === 'none' && (count.kind !== 'all' || among !== undefined) && !builtOn(contract).has(name)
}

function wrongCount(context: WriteContext, rule: RelatedRule, named: Scope['named']): Reason[] {
  const { name, table, count, columns } = rule
  // Of a row that was only intended, some cells are not known.
  const isKnown = (row: RowPair): boolean =>
    !rule.among || Object.keys(columns).every((column) => cell(latest(row), column) !== undefined)
  const unmet = attempt(() => {
    const store = context.tables.store(table)
    const selected = (scope: Scope): RowPair[] => selectedRows(store, rule, scope).filter(isKnown)
    const whole = { ...context.scope, named, self: name }
    for (const quota of quotasOf(count, whole, () => selected(whole).length)) {
      if (rule.actorOnly && quota.min > 0) continue
      const found = selected(quota.scope).filter((row) => fits(store, columns, row, quota.scope)).length
      if (found < quota.min || found > quota.max) return { quota, found }
    }
    return undefined
  })
  // A rule that cannot be applied says so where the rules are.
  if (!unmet || unmet instanceof Indeterminate) return []
  const text =
    count.kind === 'all'
      ? `the check covers only writes whose rows of ${table} fit ${name}, and here one does not. Record such a save too`
      : `the check covers only writes for which ${name} finds ${wanted(unmet.quota)} such rows of ${table} ${rule.among ? 'among their own' : 'beforehand'}, and here it finds ${unmet.found}. Record such a save too`
  return [because('pin-differs', text, name)]
}

/** The named rows, where that rule also has those that it linked and passed over: a precondition may say why. */
function withLinkedRows(
  { contract, scope, span }: WriteContext,
  named: Scope['named'],
  name: string,
): Scope['named'] {
  const [rule, taken] = [contract.related.find((one) => one.name === name), named.get(name)]
  if (!rule || !taken) return named
  const linked = taken.store
    .moved(span)
    .map(({ change }) => change)
    .filter(({ change }) => change === rule.change)
    .filter((row) => attempt(() => isLinked(taken.store, rule, row, { ...scope, self: name })) === true)
  return new Map(named).set(name, { ...taken, rows: [...new Set([...taken.rows, ...linked])] })
}
