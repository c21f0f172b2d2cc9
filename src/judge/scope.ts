import type { Params, Row, Value } from '../model/value.js'
import type { RowPair } from './ledger.js'
import type { Store } from './store.js'
import type { Interval } from './values/time.js'
import type { Span } from './write.js'

/** The rows that an effect or a related rule took. */
export interface NamedRows {
  readonly store: Store
  readonly rows: readonly RowPair[]
  /** For a list that was emptied: what its rows would have held in the columns of its link. */
  readonly link?: Row
}

/** What `count: {each}` binds: an item of a list, or one row of an earlier rule. */
export type Item =
  { readonly value: Value; readonly beside: Row } | { readonly rule: string; readonly row: RowPair }

/** All that an expression may refer to. */
export interface Scope {
  readonly params: Params
  /** All that the request sent, credentials too. */
  readonly sent?: readonly Value[]
  readonly unsent?: readonly string[]
  readonly actor: string | undefined
  readonly span: Span
  readonly window: Interval
  readonly table: (name: string) => Store
  readonly named: ReadonlyMap<string, NamedRows>
  /** Lookups already made for this write. */
  readonly lookups: Map<string, Value>
  /** The name of the effect or rule being applied. */
  readonly self?: string
  /** While a document's members are tested: the row that holds it. */
  readonly holder?: RowPair
  readonly item?: Item
  /** All the items of the count, `item` among them. */
  readonly items?: readonly Item[]
  /** The items that step the same row as `item`, itself among them. */
  readonly summed?: readonly Item[]
}
