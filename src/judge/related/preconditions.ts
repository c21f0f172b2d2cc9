import { because, type Reason } from '../../model/reason.js'
import { fits } from '../evaluate.js'
import { unmoved } from '../ledger.js'
import type { Trial } from '../trial.js'
import { attempt, Undecided } from '../undecided.js'
import { counted } from '../words.js'
import { linkedRows } from './links.js'

/**
 * A rule on unmoved rows that allows none at all says what the check takes for granted, such as "no earlier rating".
 * Where there are more, the app may rightly do something else, so nothing refutes the write either.
 */
export function brokenPreconditions(trial: Trial): Reason[] {
  return trial.contract.related.flatMap((rule) => {
    const { name, table, change, count, columns } = rule
    if (change !== 'none' || count.kind !== 'range' || count.min > 0) return []
    const scope = { ...trial.scope, self: name }
    const found = attempt(() => {
      const store = trial.tables.store(table)
      return linkedRows(store, 'before', rule, scope).filter((row) =>
        fits(store, columns, unmoved(row), scope),
      ).length
    })
    // A rule that cannot be applied says so where the rules are.
    if (found instanceof Undecided || found <= count.max) return []
    const text = `the check covers only writes for which ${name} finds ${count.max === 0 ? 'no row' : `at most ${counted(count.max, 'row')}`} of ${table} beforehand, and here it finds ${found}. Record such a save too`
    return because('pin-differs', text, name)
  })
}
