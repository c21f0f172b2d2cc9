import type { Selector } from '../contract/expression.js'
import { termsIn } from '../contract/inputs.js'
import { type Decimal, subtract } from '../model/decimal.js'
import { misfits } from './fits.js'
import { requireMin, stepOf } from './step-size.js'
import { type LedgerEntry, unclaimedStep } from './ledger.js'
import type { Scope } from './scope.js'
import type { Store } from './store.js'
import type { WriteContext } from './write-context.js'

export interface ColumnFit {
  /** The named columns that do not hold. */
  readonly wrong: readonly string[]
  /** This write's share of each counter. */
  readonly steps: ReadonlyMap<string, Decimal>
}

/** Tests a moved row's `columns`. Where writes overlap, a step needs only room: the frame adds them up. */
export function fitColumns(
  context: WriteContext,
  store: Store,
  columns: Selector,
  entry: LedgerEntry,
  scope: Scope,
): ColumnFit {
  const wrong = misfits(store, columns, entry.change, scope).filter(
    (column) => columns[column]?.is !== 'step',
  )
  const steps = new Map<string, Decimal>()
  for (const [column, expression] of termsIn(columns)) {
    if (expression.is !== 'step') continue
    const [step, left] = [stepOf(expression, column, scope, entry.change), unclaimedStep(entry, column)]
    const counted = entry.claims.some((claim) => claim.write === context.index && claim.steps?.has(column))
    if (counted || (expression.optional && left?.digits === 0n)) continue
    if (left && hasRoom(context, store, entry, step, left)) {
      requireMin(store, column, expression, step, entry.change)
      steps.set(column, step)
    } else wrong.push(column)
  }
  return { wrong, steps }
}

function hasRoom(
  context: WriteContext,
  store: Store,
  entry: LedgerEntry,
  step: Decimal,
  left: Decimal,
): boolean {
  const rest = subtract(left, step).digits
  if (rest === 0n) return true
  if (!store.table) return false
  // Writes in flight together may step in opposite directions.
  if (entry.period === context.span.first && context.companions.length > 0) return true
  return !context.aloneIn(entry.period) && rest > 0n === step.digits > 0n
}
