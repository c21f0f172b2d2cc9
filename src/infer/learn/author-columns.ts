import type { Contract, Others, Rule } from '../../contract/contract.js'
import type { Expression, Selector } from '../../contract/expression.js'
import { rulesOf, selectorsOf } from '../../contract/inputs.js'
import { groupsOf } from './groups.js'

/**
 * The columns that the contracts' writes set to the actor. One that a rule sets to another person, as it does for
 * the recipient of a message, does not say who is writing.
 */
export function authorColumns(contracts: readonly Contract[]): Others['authors'] {
  const terms = contracts.flatMap(rulesOf).flatMap((rule) => {
    const place = 'place' in rule ? rule.place : rule
    if (!('table' in place)) return []
    const entries = setBy(rule).flatMap((selector) => Object.entries<Expression>(selector))
    return entries.map(([column, { is }]) => ({ table: place.table, column, is }))
  })
  return groupsOf(terms, ({ table, column }) => [table, column])
    .filter((group) => group.some(({ is }) => is === 'actor'))
    .filter((group) => group.every(({ is }) => is === 'actor' || is === 'literal'))
    .map(([{ table, column }]) => ({ table, column }))
}

/** What finds an older row says whose it is, and not who is writing to it. */
function setBy(rule: Rule): readonly Selector[] {
  const isNew = 'link' in rule ? rule.change === 'added' : rule.kind === 'record_written'
  if (isNew) return selectorsOf(rule)
  const isEdit = 'link' in rule ? rule.change === 'changed' : rule.kind === 'record_updated'
  return isEdit && 'columns' in rule ? [rule.columns] : []
}
