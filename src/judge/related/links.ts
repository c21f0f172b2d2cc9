import type { RelatedRule } from '../../contract/contract.js'
import { within } from '../../contract/expression.js'
import { memoized } from '../../model/collections.js'
import { cell, type Row } from '../../model/value.js'
import { fits, lastingTerms, select } from '../fits.js'
import { type LedgerEntry, latest, type RowPair, unmoved } from '../ledger.js'
import { Remembered } from '../remembered.js'
import { RowIndex } from '../row-index.js'
import type { Scope } from '../scope.js'
import type { Store } from '../store.js'
import { namedRows } from '../values-of.js'

export function isLinked(store: Store, rule: RelatedRule, row: RowPair, scope: Scope): boolean {
  const { before, after } = row
  return (
    fits(store, rule.link, unmoved(before ?? latest(row)), scope) &&
    (!before || !after || fits(store, lastingLink(rule), unmoved(after), scope)) &&
    isTied(rule, before ?? latest(row))
  )
}

const lastingLink = memoized(({ link, columns }: RelatedRule) => lastingTerms(link, columns))

/** Gives the moves that the rule's link selects in a scope. It indexes them once, for all the items of a count. */
export function linkedMoves(
  store: Store,
  rule: RelatedRule,
  moves: readonly LedgerEntry[],
): (scope: Scope) => LedgerEntry[] {
  const index = new RowIndex(store, moves, ({ change }) => change.before ?? latest(change))
  return (scope) =>
    (scope.item ? index.candidates(rule.link, scope) : moves).filter(({ change }) =>
      isLinked(store, rule, change, scope),
    )
}

/** The rows that the rule's link selects at that edge of the write's span. */
export function linkedRows(store: Store, edge: 'before' | 'after', rule: RelatedRule, scope: Scope): Row[] {
  return select(store, edge, rule.link, scope).filter((row) => isTied(rule, row))
}

const indexes = new Remembered<RelatedRule, RowIndex<RowPair>>()

/** The rows that a rule with `change: none` selects: older ones, or the write's own under `among`. */
export function selectedRows(store: Store, rule: RelatedRule, scope: Scope): RowPair[] {
  if (rule.among === undefined) return linkedRows(store, 'before', rule, scope).map(unmoved)
  const rows = namedRows(rule.among, { ...scope, item: undefined }, undefined)
  return indexes
    .of(rows, rule, () => new RowIndex(store, rows, latest))
    .candidates(rule.link, scope)
    .filter((row) => fits(store, rule.link, row, scope) && isTied(rule, latest(row)))
}

/** Two rows that both refer to nothing are not related: a link needs one shared value that is not NULL. */
function isTied(rule: RelatedRule, row: Row): boolean {
  const ties = tiesOf(rule)
  return ties.length === 0 || ties.some(([column]) => cell(row, column) !== null)
}

const tiesOf = memoized(({ name, link }: RelatedRule) =>
  Object.entries(link).filter(([, expression]) =>
    within(expression).some((part) =>
      part.is === 'same_as' ? part.rule !== name : part.is === 'item' || part.is === 'actor',
    ),
  ),
)
