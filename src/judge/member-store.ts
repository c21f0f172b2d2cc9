import type { KeyedRead } from '../model/observation.js'
import { cell, differingColumns, type Row, textOf } from '../model/value.js'
import { attempt, Indeterminate, Unanswered } from './indeterminate.js'
import type { LedgerEntry } from './ledger.js'
import { Remembered } from './remembered.js'
import type { Store } from './store.js'
import { keysOfDocument } from './values/documents.js'

/** No index finds a document by its members. In a table too large to read whole, this many keys on either side are searched. */
const NEAR_ROWS = 200
/** To read more rows than this for each write would keep shadow from following ordinary traffic. */
const LARGE_TABLE = 2000

const documents = new Remembered<string, readonly Row[]>()
const documentMoves = new Remembered<string, readonly LedgerEntry[]>()

/** The documents of one column as a store of their own, whose columns are their members. It serves to judge that of `own`. */
export function memberStore(store: Store, column: string, own: Row): Store {
  const membersOf = (row: Row): Row => keysOfDocument(cell(row, column)) ?? {}
  const movedMembers = (entry: LedgerEntry): LedgerEntry => {
    const [before, after] = [entry.change.before, entry.change.after].map((row) => row && membersOf(row))
    const columns = differingColumns(before ?? {}, after ?? {})
    return { ...entry, change: { ...entry.change, before, after, columns } }
  }
  return {
    ...store,
    ...(store.table && { table: { ...store.table, key: [] } }),
    typeOf: () => 'other',
    columnOf: () => undefined,
    identityOf: () => store.identityOf(own),
    moved: (span) => {
      const moves = store.moved(span)
      return documentMoves.of(moves, column, () => moves.map(movedMembers))
    },
    rows: (edge, span) => {
      const rows = searched((where) => store.rows(edge, span, where), store, own)
      return documents.of(rows, column, () => rows.map(membersOf))
    },
  }
}

/** Every row, or else the near ones. A table whose key is no number has none of those, and must be read whole. */
function searched(
  read: (where: KeyedRead['where']) => readonly Row[],
  store: Store,
  row: Row,
): readonly Row[] {
  const [key, other] = store.table?.key ?? []
  const own = textOf(cell(row, key ?? '') ?? '')
  if (!key || other || store.typeOf(key) !== 'integer' || !/^\d+$/.test(own)) return read({})
  const first = BigInt(own) - BigInt(NEAR_ROWS)
  const near = (): readonly Row[] =>
    read({ [key]: Array.from({ length: 2 * NEAR_ROWS + 1 }, (_, at) => String(first + BigInt(at))) })
  // High keys that lie close together show a large table.
  if (Number(own) > LARGE_TABLE && near().length > NEAR_ROWS / 2) return near()
  const all = attempt(() => read({}))
  if (all instanceof Unanswered) throw all
  return all instanceof Indeterminate ? near() : all
}
