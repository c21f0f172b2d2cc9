import { cell, type Row, type Value } from '../model/value.js'
import { Indeterminate } from './indeterminate.js'
import { greatest, wholeOf } from './values/arithmetic.js'

/** The rows among which a number is handed out. */
export interface Siblings {
  readonly older: readonly Row[]
  /** Those that came in the same window, apart from the row that is tested. */
  readonly newer: readonly Row[]
}

/**
 * Whether the number is one more than the greatest so far. It is undecided where an app that counts the rows would
 * give it, or where other new rows may have taken the numbers before it.
 */
export function isNext(
  label: string,
  column: string,
  stored: Value | undefined,
  { older, newer }: Siblings,
  first: number | undefined,
): boolean {
  const numbersOf = (rows: readonly Row[]): (Value | undefined)[] => rows.map((row) => cell(row, column))
  const [own, last] = [wholeOf(stored), greatest(numbersOf(older))]
  const undecided = (why: string): Indeterminate => new Indeterminate('pin-differs', `${label} ${why}`)
  if (own === undefined) return false
  if (last === undefined && first === undefined)
    throw undecided(
      'is the first of its numbers, and the check does not know where they start. Record such a save too',
    )
  const next = last === undefined ? BigInt(first ?? 0) : last + 1n
  if (own === next && numbersOf(newer).every((other) => wholeOf(other) !== own)) return true
  if (own > next && own <= next + BigInt(newer.length))
    throw undecided('skips numbers that other new rows may have taken')
  if (own !== next && own === BigInt(older.length + (first ?? 1)))
    throw undecided(
      'counts the older rows, and does not follow their greatest number. Record such a save too',
    )
  return false
}
