// Two lines of an order may name one article. Its stock is then one row, which owes the sum of their quantities.
import type { Contract, RelatedRule } from '../../contract/contract.js'
import { type Expression, within } from '../../contract/expression.js'
import { groupOf, rulesOf, termsOf } from '../../contract/inputs.js'
import { groupBy } from '../../model/collections.js'
import { because, type Reason } from '../../model/reason.js'
import { cell, pick, rowFingerprint } from '../../model/value.js'
import { knownValues } from '../known-values.js'
import { latest } from '../ledger.js'
import type { Quota } from '../quotas.js'
import { usesItem } from '../row-index.js'
import type { Scope } from '../scope.js'
import type { WriteContext } from '../write-context.js'

/** The quotas of a count of another rule's rows, with one for all of those that link to the same row. */
export function withSummedSteps(contract: Contract, rule: RelatedRule, quotas: Quota[]): Quota[] {
  const scope = quotas[0]?.scope
  if (rule.count.kind !== 'each_row' || !scope || !addsUp(rule, scope) || isCounted(contract, rule))
    return quotas
  const links = new Map(quotas.map((quota) => [quota, knownValues(rule.link, quota.scope)]))
  const { length } = Object.keys(rule.link)
  if ([...links.values()].some((link) => Object.keys(link).length < length)) return quotas
  return [...groupBy(quotas, (quota) => rowFingerprint(links.get(quota)!)).values()].map((alike) => {
    const [first] = alike as [Quota]
    const summed = alike.flatMap((quota) => quota.scope.item ?? [])
    return alike.length > 1 ? { ...first, scope: { ...first.scope, summed } } : first
  })
}

/** Doubts a write whose new rows step one row twice, where the check also reads that row's number. */
export function numbersBetweenSteps({ contract, tables, index }: WriteContext): Reason[] {
  return contract.related.flatMap((rule) => {
    const { count, link, table, name } = rule
    const lines = count.kind === 'each_row' && rulesOf(contract).find((one) => one.name === count.rule)
    const place = lines && ('link' in lines ? lines : lines.place)
    if (!place || !('table' in place) || !readsStep(contract, rule)) return []
    const columns = Object.values(link).flatMap((term) =>
      term.is === 'item' || (term.is === 'same_as' && term.rule === lines.name) ? (term.column ?? []) : [],
    )
    // The rows are taken as they moved, since a number between two steps fails the rule that adds them.
    const keys = tables
      .entriesOf(place.table)
      .filter(({ change, claims }) => !change.before && claims.every(({ write }) => write === index))
      .map(({ change }) => rowFingerprint(pick(latest(change), columns)))
    if (columns.length === 0 || new Set(keys).size === keys.length) return []
    const text = `several of the write's rows step the same row of ${table}, and the check reads a number there that lay between their steps`
    return because('cannot-evaluate', text, name)
  })
}

/** A step of 1 may be owed for each line or for the order, and a copied value may be that of either line. */
function addsUp({ change, link, columns }: RelatedRule, scope: Scope): boolean {
  const isOfItem = (term: Expression | undefined): boolean => term !== undefined && usesItem(term, scope)
  const terms = Object.values(columns)
  return (
    change === 'changed' &&
    Object.values(link).some(isOfItem) &&
    terms.some(({ is }) => is === 'step') &&
    terms.every((term) =>
      term.is === 'step' ? term.times?.is !== 'one_of' && isOfItem(term.times) : !isOfItem(term),
    )
  )
}

/** Whether a row that moves takes a value from a column that the rule steps, as a ledger's line takes the stock. */
function readsStep(contract: Contract, rule: RelatedRule): boolean {
  const onTable = contract.related.filter(({ table }) => table === rule.table).map(({ name }) => name)
  const reads = (part: Expression): boolean =>
    ((part.is === 'lookup' && part.table === rule.table) ||
      (part.is === 'same_as' && onTable.includes(part.rule))) &&
    cell(rule.columns, part.column)?.is === 'step'
  return rulesOf(contract)
    .filter((one) => one !== rule && !('link' in one && one.change === 'none'))
    .some((one) => termsOf(one).flatMap(within).some(reads))
}

/** Whether the number of its rows counts for another rule. */
function isCounted({ related }: Contract, rule: RelatedRule): boolean {
  return (
    related.some(({ change, count }) => change !== 'none' && 'rule' in count && count.rule === rule.name) ||
    groupOf(rule, related).length > 1
  )
}
