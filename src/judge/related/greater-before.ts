// `was_less`: to set a cell and to keep the greater of two values look the same, until the old one is the greater.
import { type Expression, type Selector, within } from '../../contract/expression.js'
import { termsIn } from '../../contract/inputs.js'
import { memoized } from '../../model/collections.js'
import { because, type Reason } from '../../model/reason.js'
import { cell, type Row, type Value } from '../../model/value.js'
import { earlierRows, unmetEdits } from '../effects/earlier-record.js'
import { attempt, Indeterminate } from '../indeterminate.js'
import { unmoved } from '../ledger.js'
import type { Scope } from '../scope.js'
import { isGreater, isStillToCome } from '../values/order.js'
import { type Of, valuesOf } from '../values-of.js'
import type { WriteContext } from '../write-context.js'
import { linkedRows } from './links.js'

export function greaterBefore(context: WriteContext): Reason[] {
  const { contract, named, scope, tables } = context
  const ofEffects = contract.effects.flatMap((effect) =>
    effect.kind === 'record_updated'
      ? doubts(effect, scope, () => {
          const unmet = unmetEdits(context).find((one) => one.effect === effect)
          const rows = (unmet ? earlierRows(unmet) : named.get(effect.name))?.rows ?? []
          return rows.flatMap(({ before }) => (before ? [before] : []))
        })
      : [],
  )
  const ofRules = contract.related.flatMap((rule) =>
    doubts(rule, scope, (own) => linkedRows(tables.store(rule.table), 'before', rule, own)),
  )
  return [...ofEffects, ...ofRules]
}

const risingTerms = memoized((columns: Selector) => termsIn(columns).filter(([, term]) => term.wasLess))

function doubts(
  { name, columns }: { readonly name: string; readonly columns: Selector },
  scope: Scope,
  rowsIn: (scope: Scope) => readonly Row[],
): Reason[] {
  return risingTerms(columns).flatMap(([column, term]) => {
    const own = { ...scope, self: name }
    const found = attempt(() => rowsIn(own).some((row) => isBeyond(cell(row, column), term, row, own)))
    if (!found) return []
    const text =
      found instanceof Indeterminate
        ? `"was_less" cannot be tested on ${name}.${column}: ${found.message}`
        : `${name}.${column} was ${clockIn(term) ? 'still to come' : 'greater than its new value'}, as in no recorded save, so the app may have to keep it or to build on it. Record such a save too; if it is replaced, remove "was_less"`
    return because('pin-differs', text, name)
  })
}

function clockIn(term: Expression): Pick<Of<'clock'>, 'unit' | 'zone'> | undefined {
  const reading = (term.is === 'agree' ? within(term) : [term]).find(
    ({ is }) => is === 'clock' || is === 'today',
  )
  if (reading?.is === 'today') return { unit: 's', zone: reading.zone }
  return reading?.is === 'clock' ? reading : undefined
}

function isBeyond(old: Value | undefined, term: Expression, row: Row, scope: Scope): boolean {
  const clock = clockIn(term)
  return clock
    ? isStillToCome(old, clock, scope.window)
    : valuesOf(term, scope, unmoved(row)).some((value) => isGreater(old, value))
}
