import { cell, isNumber, type Row, textOf, type Value } from '../model/value.js'
import type { Store } from './store.js'
import { type FieldType, keyTexts } from './values/compare.js'
import { keptTexts } from './values/kept.js'

/** A value as `keyTexts` spells it. */
export type KeyText = string | null

/** A column, and the texts that it may hold. */
export type Term = readonly [column: string, texts: readonly KeyText[]]

/** The positions of the rows by their value in one column. Under `undefined` are those that any value may fit. */
export type Positions = Map<KeyText | undefined, number[]>

/** Rows by the value of any one column. Each column is indexed when it is first asked for. */
export class ColumnIndex<T> {
  readonly rows: readonly T[]
  readonly #store: Store
  readonly #cellsOf: (row: T) => Row
  readonly #columns = new Map<string, Positions>()

  constructor(store: Store, rows: readonly T[], cellsOf: (row: T) => Row) {
    this.rows = rows
    this.#store = store
    this.#cellsOf = cellsOf
  }

  /** The rows that may hold one of the texts, going by the column that leaves fewest. They keep their order. */
  narrowest(terms: readonly Term[]): readonly T[] {
    let fewest: number[][] | undefined
    for (const [column, texts] of terms) {
      const groups = this.#groups(column, texts)
      if (!fewest || sizeOf(groups) < sizeOf(fewest)) fewest = groups
    }
    const positions = fewest?.flat().sort((a, b) => a - b)
    return positions?.map((at) => this.rows[at] as T) ?? this.rows
  }

  /** Whether no row at all may hold one of the texts. */
  lacks([column, texts]: Term): boolean {
    return sizeOf(this.#groups(column, texts)) === 0
  }

  #groups(column: string, texts: readonly KeyText[]): number[][] {
    const positions = this.#columns.get(column) ?? this.#index(column)
    return [...new Set(texts), undefined].map((text) => positions.get(text) ?? [])
  }

  #index(column: string): Positions {
    const type = this.#store.typeOf(column)
    const positions: Positions = new Map()
    for (const [at, row] of this.rows.entries()) {
      const key = storedKey(cell(this.#cellsOf(row), column), type)
      if (!positions.get(key)?.push(at)) positions.set(key, [at])
    }
    this.#columns.set(column, positions)
    return positions
  }
}

/** Every text under which the column may hold the value, rounded or respelled too, where those can be listed. */
export function searchTexts(store: Store, name: string, value: Value): KeyText[] | undefined {
  const [texts, column] = [keyTexts(value, store.typeOf(name)), store.columnOf?.(name)]
  if (!texts || !column || value === null) return texts
  const others = keptTexts(textOf(value), column).filter((text) => !texts.includes(text))
  return others.length > 0 ? [...texts, ...others] : texts
}

/** SQLite keeps any value in any column, and one of another type than its column's has many spellings. */
export function storedKey(stored: Value | undefined, type: FieldType): KeyText | undefined {
  if (stored === null || typeof stored === 'string') return stored
  return type === 'integer' && isNumber(stored) && /^(0|-?[1-9]\d{0,18})$/.test(stored.num)
    ? stored.num
    : undefined
}

function sizeOf(groups: readonly (readonly unknown[])[]): number {
  return groups.reduce((sum, group) => sum + group.length, 0)
}
