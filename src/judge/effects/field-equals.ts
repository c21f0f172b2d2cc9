import type { FieldEquals } from '../../contract/contract.js'
import { fits, select } from '../fits.js'
import { unmoved } from '../ledger.js'
import { counted, differ } from '../words.js'
import {
  type EffectFinding,
  failed,
  held,
  type EffectInput,
  nearMiss,
  sharesOf,
  targetFields,
} from './finding.js'

export function fieldEquals(effect: FieldEquals, input: EffectInput): EffectFinding {
  const { store, scope } = input
  const rows = select(store, 'after', effect.match, scope)
  for (const row of rows) input.concerns(store.identityOf(row), [effect.field])
  const [row] = rows
  if (!row || rows.length > 1) {
    const miss = row ? '' : nearMiss(input, effect.match, scope).text
    const reason = `${store.label} has ${counted(rows.length, `matching ${store.noun}`)}, not 1${miss}`
    return failed(row ? 'conflicting' : 'absent', reason, rows.length, 1)
  }
  // Only `field` may be edited: a row that was edited into fitting `match` was somebody else's.
  const named = [...Object.keys(effect.match), effect.field]
  const shares = sharesOf(input, row, effect, named, targetFields(input, [effect.field]))
  const edit = shares.find(({ entry }) => entry.change.before)?.entry.change
  const pair = shares.length > 0 ? { before: edit?.before, after: row } : unmoved(row)
  if (!fits(store, { [effect.field]: effect.value }, pair, scope)) {
    const reason = `${store.label} has the ${store.noun}, but its ${differ([effect.field])}`
    if (shares.length === 0) return failed('absent', reason, 1, 1)
    return { ...failed('conflicting', reason, 1, 1), nearest: shares }
  }
  return held(`${effect.field} is as intended in ${store.label}`, [pair], shares)
}
