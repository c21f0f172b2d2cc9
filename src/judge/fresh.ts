import type { Contract } from '../contract/contract.js'
import { type Expression, HASHES } from '../contract/expression.js'
import { rulesOf } from '../contract/inputs.js'
import { groupBy, memoized } from '../model/collections.js'
import { isPlaceholder } from '../model/placeholder.js'
import { because, type Reason } from '../model/reason.js'
import { cell, fingerprint, itemsOf, type Params, textOf, type Value } from '../model/value.js'
import { hasFormat } from '../model/value-format.js'
import { type LedgerEntry, latest, type RowPair } from './ledger.js'
import { Remembered } from './remembered.js'
import type { Scope } from './scope.js'
import type { Store } from './store.js'
import { cannotEvaluate } from './indeterminate.js'
import { transformed } from './values/transform.js'
import type { WriteContext } from './write-context.js'

const fingerprints = memoized((values: readonly Value[]) => new Set(values.map(fingerprint)))
const byValue = new Remembered<string, Map<string, LedgerEntry[]>>()

/** A token may be a hash that is cut short. So many digits are no chance. */
const HASH_START = 16
const hashes = new Remembered<string, ReadonlySet<Value>>()
const sentIn = memoized((params: Params) => Object.values(params).flatMap(itemsOf))

function isHashOfParam(stored: Value, params: Params): boolean {
  if (typeof stored !== 'string' || !/^[\da-f]{16,64}$/.test(stored)) return false
  const sent = sentIn(params)
  const startOf = (hash: Value): string => textOf(hash ?? '').slice(0, HASH_START)
  return HASHES.some((name) =>
    hashes
      .of(sent, name, () => new Set(sent.map((value) => startOf(transformed(value, { name })))))
      .has(startOf(stored)),
  )
}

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
  const isUnmade = store.surface ? stored === null || stored === '' : isPlaceholder(stored)
  if (isUnmade || !hasFormat(stored, { alphabet: format, length })) return false
  // A record's field with no format may be a version number. It need only change, and need not be unique.
  if (store.surface && format === undefined && length === undefined) return true
  // A value that the request sent may be the client's own key, or a password that the app failed to hash.
  if (scope.sent && fingerprints(scope.sent).has(fingerprint(stored)))
    throw cannotEvaluate(`${column} should be a new key or hash, and holds a value as the request sent it`)
  if (isHashOfParam(stored, scope.params))
    throw cannotEvaluate(
      `${column} should be a new key, and is the hash of a sent value, which anyone can work out`,
    )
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

const freshColumns = memoized((contract: Contract) =>
  rulesOf(contract).flatMap((rule) => {
    const columns = Object.entries('columns' in rule ? rule.columns : {}).flatMap(([column, term]) => {
      const part = (term.is === 'agree' ? term.parts : [term]).find((one) => one.is === 'fresh')
      return part ? [{ column, ...part }] : []
    })
    return columns.length > 0 ? [{ name: rule.name, columns }] : []
  }),
)

/** What no single cell shows: rows that are split between two keys, or one key in two columns that each need their own. */
export function misplacedKeys({ contract, named }: WriteContext): Reason[] {
  const holders = new Map<string, string>()
  return freshColumns(contract).flatMap(({ name, columns }) => {
    const { store, rows = [] } = named.get(name) ?? {}
    return columns.flatMap(({ column, shared, format, optional }) => {
      const place = `${store?.name}.${column}`
      // A UUID is the same key without its dashes.
      const keys = rows.map((row) => fingerprint(cell(latest(row), column)).replaceAll('-', ''))
      if (shared && new Set(keys).size > 1)
        return because('pin-differs', `the write's rows should share one ${place}, and have several`, place)
      if (!format || optional) return []
      const twin = keys.map((key) => holders.get(key)).find((other) => other && other !== place)
      for (const key of keys) holders.set(key, place)
      return twin ? because('pin-differs', `${place} should be a new key, and repeats ${twin}`, place) : []
    })
  })
}
