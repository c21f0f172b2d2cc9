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

/** A read that fails is split into this many, which are asked for together. */
const PARTS = 8

const made = { before: new Remembered<object, JointRead>(), after: new Remembered<object, JointRead>() }

/** `store.rows`, taken from one read for all the peers. A read for each would cost a round of judging for each. */
export function readJointly<T>(
  store: Store,
  edge: 'before' | 'after',
  span: Span,
  where: Where,
  peers: Peers<T> | undefined,
): readonly Row[] {
  const read = (some: Where): readonly Row[] => store.rows(edge, span, some)
  if (!store.table || !peers || peers.all.length < LONG_LIST) return read(where)
  const joint = made[edge].of(peers.all, peers.place, () => {
    // A peer that cannot say what it wants fails in its own turn.
    const wheres = peers.all.map((peer) => attempt(() => peers.whereOf(peer)))
    return new JointRead(
      store,
      wheres.filter((one): one is Where => !(one instanceof Indeterminate)),
      read,
    )
  })
  return (joint.store === store ? joint.rowsFor(where) : undefined) ?? read(where)
}

class JointRead {
  readonly store: Store
  readonly #texts: readonly (readonly [column: string, texts: ReadonlySet<KeyText>])[]
  readonly #answer: ColumnIndex<Row> | Indeterminate
  readonly #split: () => JointRead[]
  #parts: JointRead[] | undefined

  constructor(store: Store, wheres: readonly Where[], read: (where: Where) => readonly Row[]) {
    this.store = store
    this.#texts = Object.keys(wheres[0] ?? {})
      .filter((column) => wheres.every((where) => cell(where, column)))
      .map((column) => [column, new Set(wheres.flatMap((where) => cell(where, column) ?? []))] as const)
    const joint = Object.fromEntries(this.#texts.map(([column, texts]) => [column, [...texts]]))
    this.#answer = attempt(() => new ColumnIndex(store, read(joint), (row) => row))
    const size = Math.ceil(wheres.length / PARTS)
    this.#split = () =>
      Array.from(
        { length: wheres.length > 1 ? Math.ceil(wheres.length / size) : 0 },
        (_, at) => new JointRead(store, wheres.slice(at * size, (at + 1) * size), read),
      )
  }

  /** Undefined where this read does not cover `where`, or neither it nor a part of it could be answered. */
  rowsFor(where: Where): readonly Row[] | undefined {
    const isCovered = this.#texts.every(([column, texts]) =>
      cell(where, column)?.every((text) => texts.has(text)),
    )
    if (!isCovered) return undefined
    if (this.#answer instanceof ColumnIndex) return this.#answer.narrowest(Object.entries(where))
    if (this.#answer instanceof Unanswered) throw this.#answer
    // It may have found too many rows, or a recording may lack the rows of one peer.
    this.#parts ??= this.#split()
    for (const part of this.#parts) {
      const rows = part.rowsFor(where)
      if (rows) return rows
    }
    return undefined
  }
}
