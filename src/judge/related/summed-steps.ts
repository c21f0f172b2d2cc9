// Two lines of an order may name one article. Its stock is then one row, which owes the sum of their quantities.
import type { Contract, RelatedRule } from '../../contract/contract.js'
import { type Expression, within } from '../../contract/expression.js'
import { groupOf, rulesOf, termsOf } from '../../contract/inputs.js'
import { groupBy } from '../../model/collections.js'
import { cell, rowFingerprint } from '../../model/value.js'
import { knownValues } from '../known-values.js'
import type { Quota } from '../quotas.js'
import { usesItem } from '../row-index.js'
import type { Scope } from '../scope.js'

/** The quotas of a count of another rule's rows, with one for all of those that link to the same row. */
export function withSummedSteps(contract: Contract, rule: RelatedRule, quotas: Quota[]): Quota[] {
  const scope = quotas[0]?.scope
  if (rule.count.kind !== 'each_row' || !scope || !addsUp(rule, scope) || isBuiltOn(contract, rule))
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

/** A ledger's line may hold the stock between the two steps, which neither that row nor a lookup shows. */
function isBuiltOn(contract: Contract, rule: RelatedRule): boolean {
  const onTable = contract.related.filter(({ table }) => table === rule.table).map(({ name }) => name)
  const reads = (part: Expression): boolean =>
    (part.is === 'lookup'
      ? part.table === rule.table
      : part.is === 'same_as' && onTable.includes(part.rule)) &&
    'column' in part &&
    cell(rule.columns, part.column ?? '')?.is === 'step'
  const others = rulesOf(contract).filter((one) => one !== rule && !('link' in one && one.change === 'none'))
  return (
    groupOf(rule, contract.related).length > 1 ||
    others.some(
      (one) =>
        termsOf(one).flatMap(within).some(reads) ||
        ('count' in one && 'rule' in one.count && one.count.rule === rule.name),
    )
  )
}
