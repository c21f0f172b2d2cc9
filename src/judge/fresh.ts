import { type Expression, within } from '../contract/expression.js'
import { rulesOf } from '../contract/inputs.js'
import { groupBy, memoized } from '../model/collections.js'
import { because, type Reason } from '../model/reason.js'
import { cell, fingerprint, type Value } from '../model/value.js'
import { hasFormat } from '../model/value-format.js'
import { type LedgerEntry, latest, type RowPair } from './ledger.js'
import { Remembered } from './remembered.js'
import type { Scope } from './scope.js'
import type { Store } from './store.js'
import { cannotEvaluate } from './indeterminate.js'
import type { WriteContext } from './write-context.js'

const fingerprints = memoized((values: readonly Value[]) => new Set(values.map(fingerprint)))
const byValue = new Remembered<string, Map<string, LedgerEntry[]>>()

/** Whether a cell that moved holds a new key, token or hash. `isOld` says if a row held a value before the write. */
export function isFresh(
  store: Store,
  column: string,
  { format, length, shared }: Extract<Expression, { is: 'fresh' }>,
  row: RowPair,
  scope: Scope,
  isOld: (value: Value) => boolean,
): boolean {
  const stored = cell(latest(row), column) ?? null
  if (stored === null || stored === '' || !hasFormat(stored, { alphabet: format, length })) return false
  // A record's field with no format may be a version number. It need only change, and need not be unique.
  if (store.surface && format === undefined && length === undefined) return true
  // A value that the request sent may be the client's own key, or a password that the app failed to hash.
  if (scope.sent && fingerprints(scope.sent).has(fingerprint(stored)))
    throw cannotEvaluate(`${column} should be a new key or hash, and holds a value as the request sent it`)
  const { key = [] } = store.table ?? {}
  if (key.length === 1 && key[0] === column) return true
  const identity = store.identityOf(latest(row))
  const moves = store.moved(scope.span)
  const holders = byValue.of(moves, column, () =>
    groupBy(moves, ({ change }) => fingerprint(cell(change.after, column))),
  )
  const hasTwin = holders.get(fingerprint(stored))?.some((other) => other.identity !== identity)
  return Boolean(hasTwin) === Boolean(shared) && !isOld(stored)
}

/** The rows of one rule may each have a twin, and still be split between two keys. */
export function unsharedKeys({ contract, named }: WriteContext): Reason[] {
  return rulesOf(contract).flatMap((rule) => {
    const { store, rows = [] } = named.get(rule.name) ?? {}
    return Object.entries('columns' in rule ? rule.columns : {}).flatMap(([column, term]) => {
      const isShared = within(term).some((part) => part.is === 'fresh' && part.shared)
      if (!isShared || new Set(rows.map((row) => fingerprint(cell(latest(row), column)))).size < 2) return []
      const place = `${store?.name}.${column}`
      return because('pin-differs', `the write's rows should share one ${place}, and have several`, place)
    })
  })
}
