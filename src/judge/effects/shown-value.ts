import { isBytes, isNumber, textOf, type Value } from '../../model/value.js'
import { type FieldType, isIntended } from '../values/compare.js'
import { parseTime } from '../values/time.js'

/** Whether a record's field is the column's value, as an API may spell it: `"70.00"`, `true` for 1, a time in ISO. */
export function showsValue(shown: Value, stored: Value, type: FieldType): boolean {
  if (isIntended(stored, shown, type)) return true
  if (shown === null || stored === null) return false
  if (isBytes(stored)) return stored.hex === textOf(shown).replaceAll('-', '').toLowerCase()
  if (typeof shown === 'boolean') return (shown ? /^(t|y|yes|1)$/i : /^(f|n|no|0)$/i).test(textOf(stored))
  const [a, b] = [instantsOf(shown), instantsOf(stored)]
  // Two numbers are compared as numbers, and never as times in two units.
  return !(isNumber(shown) && isNumber(stored)) && a.some((second) => b.includes(second))
}

/** The whole seconds that a value may stand for, as an API often leaves the fraction out. No zone counts as UTC. */
function instantsOf(value: NonNullable<Value>): number[] {
  if (isNumber(value)) return [1, 1e3, 1e6].map((perSecond) => Math.floor(Number(value.num) / perSecond))
  const time = parseTime(textOf(value))
  return time ? [(time.wall - (time.offset ?? 0)) / 1000] : []
}
