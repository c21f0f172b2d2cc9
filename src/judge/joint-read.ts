import type { KeyedRead } from '../model/observation.js'
import { cell, type Row } from '../model/value.js'
import { ColumnIndex, type KeyText } from './column-index.js'
import { attempt, Indeterminate, Unanswered } from './indeterminate.js'
import { LONG_LIST, Remembered } from './remembered.js'
import type { Store } from './store.js'
import type { Span } from './write.js'

type Where = KeyedRead['where']

/** The items of a list, each of which makes a read of its own at one place of the contract. */
export interface Peers<T> {
  readonly all: readonly T[]
  readonly place: object
  readonly whereOf: (peer: T) => Where
}

interface JointRead {
  readonly store: Store
  readonly texts: readonly (readonly [column: string, texts: ReadonlySet<KeyText>])[]
  readonly index: ColumnIndex<Row>
}

const made = {
  before: new Remembered<object, JointRead | Indeterminate>(),
  after: new Remembered<object, JointRead | Indeterminate>(),
}

/** `store.rows`, taken from one read for all the peers. A read for each would cost a round of judging for each. */
export function readJointly<T>(
  store: Store,
  edge: 'before' | 'after',
  span: Span,
  where: Where,
  peers: Peers<T> | undefined,
): readonly Row[] {
  if (!store.table || !peers || peers.all.length < LONG_LIST) return store.rows(edge, span, where)
  const joint = made[edge].of(peers.all, peers.place, () => attempt(() => read(store, edge, span, peers)))
  if (joint instanceof Unanswered) throw joint
  // The joint read may fail where a single one does not, as when it finds too many rows.
  if (joint instanceof Indeterminate || joint.store !== store || !isWithin(where, joint))
    return store.rows(edge, span, where)
  return joint.index.narrowest(Object.entries(where))
}

function read<T>(store: Store, edge: 'before' | 'after', span: Span, { all, whereOf }: Peers<T>): JointRead {
  // A peer that cannot say what it wants fails in its own turn.
  const wheres = all
    .map((peer) => attempt(() => whereOf(peer)))
    .filter((where): where is Where => !(where instanceof Indeterminate))
  const texts = Object.keys(wheres[0] ?? {})
    .filter((column) => wheres.every((where) => cell(where, column)))
    .map((column) => [column, new Set(wheres.flatMap((where) => cell(where, column) ?? []))] as const)
  const rows = store.rows(edge, span, Object.fromEntries(texts.map(([column, set]) => [column, [...set]])))
  return { store, texts, index: new ColumnIndex(store, rows, (row) => row) }
}

function isWithin(where: Where, { texts }: JointRead): boolean {
  return texts.every(([column, set]) => cell(where, column)?.every((text) => set.has(text)))
}
