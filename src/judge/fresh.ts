import type { Expression } from '../contract/expression.js'
import { cell, sameValue, type Value } from '../model/value.js'
import { hasFormat } from '../model/value-format.js'
import { latest, type RowPair } from './ledger.js'
import type { Scope } from './scope.js'
import type { Store } from './store.js'
import { Undecided } from './undecided.js'

/** Whether a cell that moved holds a new key, token or hash. `isOld` says if a row held a value before the write. */
export function isFresh(
  store: Store,
  column: string,
  { format, length }: Extract<Expression, { is: 'fresh' }>,
  row: RowPair,
  scope: Scope,
  isOld: (value: Value) => boolean,
): boolean {
  const stored = cell(latest(row), column) ?? null
  if (stored === null || stored === '' || !hasFormat(stored, { alphabet: format, length })) return false
  // In a read, and with no format, it may be a version, which other records share and a request may well hold.
  if (store.surface && format === undefined && length === undefined) return true
  // It may be a key that the app is to keep, or a password that it failed to hash.
  if (scope.sent?.some((value) => sameValue(value, stored)))
    throw new Undecided(
      'cannot-evaluate',
      `${column} should be a new key or hash, and holds a value as the request sent it`,
    )
  const { key = [] } = store.table ?? {}
  if (key.length === 1 && key[0] === column) return true
  const identity = store.identityOf(latest(row))
  const hasTwin = store
    .moved(scope.span)
    .some((other) => other.identity !== identity && sameValue(cell(other.change.after, column), stored))
  return !hasTwin && !isOld(stored)
}
