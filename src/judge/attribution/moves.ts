import type { Selector } from '../../contract/expression.js'
import type { KeyedRead, RowChange } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import { cell } from '../../model/value.js'
import { hasValues, refersTo, valuesOf } from '../values-of.js'
import { attempt, Indeterminate } from '../indeterminate.js'
import { type Positions, searchTexts, storedKey } from '../column-index.js'
import type { Scope } from '../scope.js'
import type { Store } from '../store.js'
import { type FieldType, keyTexts } from '../values/compare.js'

/** A row can fit a term only if this column holds one of the texts. */
export interface ColumnKey {
  readonly column: string
  readonly type: FieldType
  readonly texts: readonly (string | null)[]
}

/** The keys of the terms whose values can be listed in advance. They are far cheaper to test than the terms. */
export function keysOf(store: Store, selector: Selector, scope: Scope): ColumnKey[] {
  return Object.entries(selector).flatMap(([column, term]) => {
    const isLoose = term.fold || term.optional || (term.is === 'param' && term.ifSent)
    if (isLoose || !hasValues(term) || refersTo(term, scope.self)) return []
    const key = attempt(() => {
      const type = store.typeOf(column)
      const texts = valuesOf(term, scope).map((value) => searchTexts(store, column, value))
      return texts.every((some) => some !== undefined) ? { column, type, texts: texts.flat() } : []
    })
    return key instanceof Indeterminate ? [] : key
  })
}

/** The keys of a read, for the columns whose values have few spellings. */
export function keysOfRead({ columns }: Table, { where }: KeyedRead): ColumnKey[] {
  return columns.flatMap(({ name: column, type }) => {
    const texts = cell(where, column)
    return texts && keyTexts(null, type) ? { column, type, texts } : []
  })
}

export function hasKeys(change: RowChange, keys: readonly ColumnKey[]): boolean {
  return keys.every((key) =>
    textsOf(change, key).some((text) => text === undefined || key.texts.includes(text)),
  )
}

/** The column's value before and after. `undefined` stands for one that any text may fit. */
function textsOf({ before, after }: RowChange, { column, type }: ColumnKey): (string | null | undefined)[] {
  const [first, last] = [before ?? after, after ?? before].map((row) => storedKey(cell(row, column), type))
  return first === last ? [first] : [first, last]
}

/** The moved rows of one table in one period. A column is indexed when it is first asked for. */
export class MoveIndex<Move extends { readonly change: RowChange }> {
  readonly all: Move[] = []
  readonly #columns = new Map<string, Positions>()

  /** Every move that has the keys, and maybe others, in their order. */
  candidates(keys: readonly ColumnKey[]): readonly Move[] {
    let fewest: number[] | undefined
    for (const key of keys) {
      const index = this.#indexOf(key)
      const positions: number[] = []
      for (const text of [...key.texts, undefined]) for (const at of index.get(text) ?? []) positions.push(at)
      if (positions.length === 0) return []
      if (!fewest || positions.length < fewest.length) fewest = positions
      if (fewest.length === 1) break
    }
    return fewest ? [...new Set(fewest)].sort((a, b) => a - b).map((at) => this.all[at]!) : this.all
  }

  #indexOf(key: ColumnKey): Positions {
    const known = this.#columns.get(key.column)
    if (known) return known
    const index: Positions = new Map()
    for (const [at, { change }] of this.all.entries())
      for (const text of textsOf(change, key)) if (!index.get(text)?.push(at)) index.set(text, [at])
    this.#columns.set(key.column, index)
    return index
  }
}
