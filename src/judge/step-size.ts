import { add, type Decimal, multiply, parseDecimal, sameDecimal } from '../model/decimal.js'
import { cell, textOf } from '../model/value.js'
import { latest, movedBy, type RowPair } from './ledger.js'
import type { Scope } from './scope.js'
import type { Store } from './store.js'
import { cannotEvaluate, Indeterminate } from './indeterminate.js'
import { type Of, valuesOf } from './values-of.js'

export function stepOf(term: Of<'step'>, column: string, scope: Scope, own: RowPair): Decimal {
  const scopes = scope.summed?.map((item) => ({ ...scope, item })) ?? [scope]
  return scopes.map((one) => sizeOf(term, column, one, own)).reduce(add)
}

/** Of several sizes that the step may have, the one by which the cell moved, else the first. */
function sizeOf({ by, times }: Of<'step'>, column: string, scope: Scope, own: RowPair): Decimal {
  const step = parseDecimal(by)
  const sizes = (times ? valuesOf(times, scope, own) : ['1']).map((amount) => {
    const factor = parseDecimal(textOf(amount ?? ''))
    return step && factor && multiply(step, factor)
  })
  const size = sizes.find((one) => sameDecimal(one, movedBy(own, column))) ?? sizes[0]
  if (!size || (sizes.length > 1 && times?.is !== 'one_of'))
    throw cannotEvaluate('the size of a step is not one number')
  return size
}

/** The store cannot show whether the app allows an overdraft, or failed to refuse one. */
export function requireMin(
  store: Store,
  column: string,
  { min }: Of<'step'>,
  step: Decimal,
  row: RowPair,
): void {
  const stored = textOf(cell(latest(row), column) ?? '')
  if (min === undefined || step.digits >= 0n || !(Number(stored) < min)) return
  const text = `${store.name}.${column} went down to ${stored}, below ${min}: the app may have had to refuse this write. If it allows that, remove "min" from the step, or record such a save too`
  throw new Indeterminate('pin-differs', text)
}
