// Where an effect fails, no rule has rows that a precondition could refer to. Yet a broken precondition may be why the
// app stored something else. So the preconditions are tested on the rows that the write was meant to have.
import type { Expression, Selector } from '../../contract/expression.js'
import { add, formatDecimal, parseDecimal } from '../../model/decimal.js'
import { because, type Reason } from '../../model/reason.js'
import { cell, type Row, textOf } from '../../model/value.js'
import { earlierRows, type Unmet } from '../effects/earlier-record.js'
import { attempt, Indeterminate } from '../indeterminate.js'
import { unmoved } from '../ledger.js'
import type { Scope } from '../scope.js'
import { stepOf } from '../step-size.js'
import { hasValues, valuesOf } from '../values-of.js'
import type { WriteContext } from '../write-context.js'
import { linkedRows } from './links.js'

/** The named rows, with those of each failed effect, and the older rows that a rule selects without a count. */
export function intendedRows(context: WriteContext, unmet: readonly Unmet[]): Scope['named'] {
  const { contract, tables } = context
  const named = new Map(context.named)
  const scopeOf = (self: string): Scope => ({ ...context.scope, named, self })
  for (const one of unmet) named.set(one.effect.name, earlierRows(one))
  for (const effect of contract.effects) {
    const { name, place } = effect
    if (effect.kind !== 'record_written' || named.has(name) || !('table' in place)) continue
    if (effect.count.kind !== 'range' || effect.count.min !== 1) continue
    const after = knownValues(effect.match, effect.columns, scopeOf(name))
    attempt(() => named.set(name, { store: tables.store(place.table), rows: [{ after }] }))
  }
  for (const rule of contract.related) {
    if (rule.change !== 'none' || rule.count.kind !== 'all' || named.has(rule.name)) continue
    attempt(() => {
      const store = tables.store(rule.table)
      named.set(rule.name, {
        store,
        rows: linkedRows(store, 'before', rule, scopeOf(rule.name)).map(unmoved),
      })
    })
  }
  return named
}

/** The columns whose one value follows from the request and the older rows. */
function knownValues(match: Selector, columns: Selector, scope: Scope): Row {
  let after: Row = {}
  for (const [column, term] of Object.entries({ ...match, ...columns })) {
    const values = hasValues(term) ? attempt(() => valuesOf(term, scope, { after })) : []
    if (!(values instanceof Indeterminate) && values.length === 1) after = { ...after, [column]: values[0]! }
  }
  return after
}

/** An app may take only what is left, where a step would end below its `min`. */
export function stepsBelowMin({ contract, scope, tables }: WriteContext, named: Scope['named']): Reason[] {
  return contract.related.flatMap((rule) =>
    Object.entries(rule.columns).flatMap(([column, term]) => {
      if (term.is !== 'step' || term.min === undefined) return []
      const own = { ...scope, named, self: rule.name }
      const isShort = attempt(() =>
        linkedRows(tables.store(rule.table), 'before', rule, own).some((row) =>
          endsBelow(row, column, term, own),
        ),
      )
      const text = `${rule.table}.${column} would go below ${term.min}, so the app may have to refuse this write or to take less. Record such a save too`
      return isShort === true ? because('pin-differs', text, rule.name) : []
    }),
  )
}

function endsBelow(
  row: Row,
  column: string,
  term: Extract<Expression, { is: 'step' }>,
  scope: Scope,
): boolean {
  const [old, step] = [
    parseDecimal(textOf(cell(row, column) ?? '')),
    stepOf(term, column, scope, unmoved(row)),
  ]
  return old !== undefined && step.digits < 0n && Number(formatDecimal(add(old, step))) < Number(term.min)
}
