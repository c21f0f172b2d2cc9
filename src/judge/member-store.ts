import { memoized } from '../model/collections.js'
import type { KeyedRead } from '../model/observation.js'
import { cell, type Row, textOf } from '../model/value.js'
import type { Store } from './store.js'
import { keysOfDocument } from './values/text-tests.js'
import type { Span } from './write.js'

/** No index finds a document by its members, so only this many rows on either side of the write's are searched. */
const NEAR_ROWS = 200n

const membersOf = memoized((rows: readonly Row[]) => {
  const known = new Map<string, readonly Row[]>()
  return (column: string): readonly Row[] => {
    if (!known.has(column))
      known.set(
        column,
        rows.map((row) => keysOfDocument(cell(row, column)) ?? {}),
      )
    return known.get(column)!
  }
})

/** The documents of one column as a store of their own, whose columns are their members. */
export function memberStore(store: Store, column: string): Store {
  return {
    ...store,
    ...(store.table && { table: { ...store.table, key: [] } }),
    typeOf: () => 'other',
    rows: (edge, span) => membersOf(store.rows(edge, span, nearKeys(store, span)))(column),
  }
}

/** A table whose key is no number is read whole. */
function nearKeys(store: Store, span: Span): KeyedRead['where'] {
  const [key, other] = store.table?.key ?? []
  const own = textOf(cell(store.moved(span)[0]?.change.key, key ?? '') ?? '')
  if (!key || other || store.typeOf(key) !== 'integer' || !/^\d+$/.test(own)) return {}
  const first = BigInt(own) - NEAR_ROWS
  return { [key]: Array.from({ length: 2 * Number(NEAR_ROWS) }, (_, at) => String(first + BigInt(at))) }
}
