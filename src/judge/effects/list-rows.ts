// The moves that belong to a `record_written` effect as a whole, and to no one item of its list.
import type { RecordWritten } from '../../contract/contract.js'
import { type Selector, within } from '../../contract/expression.js'
import { memoized } from '../../model/collections.js'
import { fits, termsWhere } from '../fits.js'
import { attempt } from '../indeterminate.js'
import { type Share, unmoved } from '../ledger.js'
import { type EffectInput, targetFields } from './finding.js'

export const allTerms = memoized(({ match, columns }: RecordWritten): Selector => ({ ...match, ...columns }))

export function namedBy(effect: RecordWritten): string[] {
  return Object.keys(allTerms(effect))
}

/** The terms that do not depend on the item: they select all the rows that the list stands for. */
export function linkOf(effect: RecordWritten): Selector {
  const each = effect.count.kind === 'each_row' ? effect.count.rule : undefined
  return termsWhere(effect.match, (expression) =>
    within(expression).every((part) => part.is !== 'item' && !(part.is === 'same_as' && part.rule === each)),
  )
}

/** A column that is wrong for one item of a list is often wrong for them all. Those rows are still the list's own. */
export function otherLines(
  effect: RecordWritten,
  { entries, store, scope }: EffectInput,
  taken: readonly Share[],
  total: number,
): Share[] {
  const known = new Set(taken.map(({ entry }) => entry))
  const [link, columns] = [linkOf(effect), namedBy(effect)]
  return entries
    .filter((entry) => entry.change.change === 'added' && !known.has(entry))
    .filter(({ change }) => attempt(() => fits(store, link, change, scope)) === true)
    .slice(0, Math.max(0, total - known.size))
    .map((entry) => ({ entry, columns }))
}

/** The rows that had to go: those that a list replaces, and those whose absence the effect asserts. */
export function departures(effect: RecordWritten, input: EffectInput, newOnly: boolean): Share[] {
  const assertsAbsence = !newOnly && effect.count.kind === 'range' && effect.count.max === 0
  if (!effect.replaces && !assertsAbsence) return []
  const selector = effect.replaces ? linkOf(effect) : effect.match
  const left = input.entries.filter(
    ({ change }) =>
      change.before &&
      !(effect.replaces && change.after) &&
      fits(input.store, selector, unmoved(change.before), input.scope),
  )
  for (const entry of left) input.concerns(entry.identity)
  return left.map((entry) => ({ entry, columns: targetFields(input, namedBy(effect)) }))
}
