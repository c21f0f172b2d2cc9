// A stamp that a write leaves alone may still read as the present time, if the write before it was a moment ago.
import type { RelatedRule } from '../contract/contract.js'
import type { ClockUnit } from '../contract/expression.js'
import { cell, differingColumns, sameValue, textOf, type Value } from '../model/value.js'
import { Indeterminate } from './indeterminate.js'
import { latest, type RowPair } from './ledger.js'
import type { Scope } from './scope.js'
import type { Store } from './store.js'
import { isStillToCome } from './values/order.js'
import { isClock, parseTime } from './values/time.js'
import type { Of } from './values-of.js'

const WHOLE_SECOND: Partial<Record<ClockUnit, RegExp>> = { ms: /0{3}$/, us: /0{6}$/, ns: /0{9}$/ }

/** A stamp in whole seconds can be set and not move. One with a fraction hardly can. */
function hasFraction(stamp: Value | undefined, unit: ClockUnit): boolean {
  const text = textOf(stamp ?? '')
  return /^\d+$/.test(text) ? WHOLE_SECOND[unit]?.test(text) === false : /\.\d*[1-9]/.test(text)
}

export function stampHolds(
  store: Store,
  column: string,
  clock: Of<'clock'>,
  row: RowPair,
  scope: Scope,
): boolean {
  const [stamp, label] = [cell(latest(row), column), `${store.name}.${column}`]
  if (!isClock(stamp, clock, scope.window)) return false
  if (
    store.typeOf(column) === 'timestamp' &&
    clock.unit !== 'day' &&
    parseTime(textOf(stamp ?? ''))?.dateOnly
  ) {
    const text = `${label} holds a date with no time. If the app stores it so, add "unit: day"`
    throw new Indeterminate('pin-differs', text)
  }
  if (!isLeftBehind(row, column) || couldBeSetAgain(stamp, clock, scope)) return true
  const text = `${label} did not move, and holds a time from just before the write. If the app stamps it only at times, add "optional: true"`
  throw new Indeterminate('pin-differs', text)
}

/** Whether a row that did not move at all shows that the write did not stamp it. */
export function missesStamp({ change, columns }: RelatedRule, row: RowPair, scope: Scope): boolean {
  if (change !== 'changed') return false
  return Object.entries(columns).some(([column, term]) => {
    if (term.is !== 'clock' || term.optional) return false
    const stamp = cell(row.after, column)
    return hasFraction(stamp, term.unit) || !couldBeSetAgain(stamp, term, scope)
  })
}

function isLeftBehind({ before, after }: RowPair, column: string): boolean {
  if (!before || !after || !sameValue(cell(before, column), cell(after, column))) return false
  return differingColumns(before, after).length > 0
}

/** Whether the clock, with no allowance for skew, could give this very value once the window was open. */
function couldBeSetAgain(
  stamp: Value | undefined,
  { unit, zone, plusS = 0 }: Of<'clock'>,
  { window }: Scope,
): boolean {
  const grain = hasFraction(stamp, unit) ? 1 : 1000
  const openedAt = Math.floor(window.openedAt / grain) * grain + plusS * 1000
  return isStillToCome(stamp, { unit, zone }, { ...window, openedAt })
}
