// A column may round or respell what it is given, so a cell that differs from the intended value is not always wrong.
import { memoized } from '../model/collections.js'
import { type Decimal, formatDecimal, sameDecimal } from '../model/decimal.js'
import { cell, textOf, type Value } from '../model/value.js'
import { cannotEvaluate, Indeterminate } from './indeterminate.js'
import { type LedgerEntry, latest, movedBy, type RowPair } from './ledger.js'
import type { Scope } from './scope.js'
import type { Store } from './store.js'
import { isInColumn } from './values/among.js'
import { isRoundedTo, keptAs, rounded } from './values/kept.js'
import { type KeptDoubt, SAME } from './values/kept-finding.js'

/** Whether the cell is one of the values in the column's own spelling. It throws `Indeterminate` if it may be. */
export function holdsAsKept(
  store: Store,
  name: string,
  allowed: readonly Value[],
  row: RowPair,
  scope: Scope,
): boolean {
  const [column, stored = null] = [store.columnOf?.(name), cell(latest(row), name)]
  if (!column || stored === null || (column.type === 'text' && !column.keeps)) return false
  let doubt: KeptDoubt | undefined
  for (const sent of allowed) {
    const kept = sent === null ? undefined : keptAs(stored, sent, column, scope.window.zones ?? [])
    if (kept === SAME) return true
    if (kept && !doubt && mayBeItsRow(store, name, sent, kept, row, scope)) doubt = kept
  }
  if (doubt) throw doubtOf(store, name, doubt)
  return false
}

/** A step with more decimal places than the column keeps moves it by a rounded amount. */
export function requireUnroundedStep(store: Store, name: string, step: Decimal, row: RowPair): void {
  const [places, moved] = [store.columnOf?.(name)?.keeps?.places, movedBy(row, name)]
  if (places !== undefined && moved && isRoundedTo(moved, step, places))
    throw doubtOf(store, name, rounded(places))
  if (!moved || sameDecimal(moved, step) || store.typeOf(name) !== 'float32') return
  const [from = 0, to] = [row.before, row.after].map((side) =>
    Math.fround(Number(textOf(cell(side, name) ?? ''))),
  )
  const size = Number(formatDecimal(step))
  if (![size, Math.fround(size)].some((one) => Math.fround(from + one) === to)) return
  const text = `${store.name}.${name} is a 32-bit float, and moved only as near to the step as it can`
  throw new Indeterminate('pin-differs', text)
}

const latestRows = memoized((moves: readonly LedgerEntry[]) => moves.map(({ change }) => latest(change)))

/** If another row gained the value just as it was sent, the column keeps it so, and this row only looks alike. */
function mayBeItsRow(
  store: Store,
  name: string,
  sent: Value,
  { isWide }: KeptDoubt,
  row: RowPair,
  { span }: Scope,
): boolean {
  const moved = latestRows(store.moved(span))
  if (isInColumn(moved, name, sent, store.typeOf(name))) return false
  const identity = store.identityOf(latest(row))
  return !isWide || moved.some((one) => store.identityOf(one) === identity)
}

function doubtOf(store: Store, name: string, { cause, advice }: KeptDoubt): Indeterminate {
  return cannotEvaluate(`${store.name}.${name} ${cause}. ${advice}`)
}
