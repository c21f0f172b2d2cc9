import { expressionsOf } from '../../contract/inputs.js'
import { because, type Reason } from '../../model/reason.js'
import { fits } from '../evaluate.js'
import { unmoved } from '../ledger.js'
import type { WriteContext } from '../write-context.js'
import { attempt, Indeterminate } from '../indeterminate.js'
import { wanted } from '../words.js'
import { linkedRows } from './links.js'

/**
 * A rule on unmoved rows that no other builds on says what the check takes for granted, such as "no earlier rating".
 * Where that is not so, the app may rightly do something else, so nothing refutes the write either.
 */
export function brokenPreconditions(context: WriteContext): Reason[] {
  const isBuiltOn = (name: string): boolean =>
    expressionsOf(context.contract).some((one) => one.is === 'same_as' && one.rule === name) ||
    context.contract.related.some(({ count }) => 'rule' in count && count.rule === name)
  return context.contract.related.flatMap((rule) => {
    const { name, table, change, count, columns } = rule
    if (change !== 'none' || count.kind !== 'range' || isBuiltOn(name) || (rule.actorOnly && count.min > 0))
      return []
    const scope = { ...context.scope, self: name }
    const found = attempt(() => {
      const store = context.tables.store(table)
      return linkedRows(store, 'before', rule, scope).filter((row) =>
        fits(store, columns, unmoved(row), scope),
      ).length
    })
    // A rule that cannot be applied says so where the rules are.
    if (found instanceof Indeterminate || (count.min <= found && found <= count.max)) return []
    const text = `the check covers only writes for which ${name} finds ${wanted(count)} such rows of ${table} beforehand, and here it finds ${found}. Record such a save too`
    return because('pin-differs', text, name)
  })
}
