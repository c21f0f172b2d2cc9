import { type Expression, type Selector, within } from '../contract/expression.js'
import { cell, isList, isNumber, type Row, type Value } from '../model/value.js'
import { hasValues, refersTo, termsWhere, valuesOf } from './evaluate.js'
import { attempt, Indeterminate } from './indeterminate.js'
import type { Scope } from './scope.js'
import type { Store } from './store.js'
import { type FieldType, keyTexts } from './values/compare.js'

/** The positions of the rows by their value in one column. Under `undefined` are those that any value may fit. */
export type Positions = Map<string | null | undefined, number[]>

/**
 * Rows by column value, so that each item of a list is tested against few of them. It leaves a row out only if
 * testing it would say "does not fit", and never one whose test would be INDETERMINATE. Rows keep their order.
 */
export class RowIndex<T> {
  readonly #store: Store
  readonly #rows: readonly T[]
  readonly #cellsOf: (row: T) => Row
  readonly #columns = new Map<string, Positions>()

  constructor(store: Store, rows: readonly T[], cellsOf: (row: T) => Row) {
    this.#store = store
    this.#rows = rows
    this.#cellsOf = cellsOf
  }

  /** The rows that may fit a selector that is tested term by term, up to the first that fails. */
  candidates(selector: Selector, scope: Scope): readonly T[] {
    let fewest: number[][] | undefined
    for (const [column, expression] of Object.entries(selector)) {
      if (sizeOf(fewest ?? [this.#rows]) === 0) break
      const values = this.#plainValues(column, expression, scope)
      if (!values) break
      const groups = expression.fold || expression.optional ? undefined : this.#groups(column, values)
      if (groups && (!fewest || sizeOf(groups) < sizeOf(fewest))) fewest = groups
    }
    return this.#rowsAt(fewest)
  }

  /**
   * The rows that may fit columns that are all tested, going by the terms that use the item. The caller must have
   * tested every row for one item already, since another term may be INDETERMINATE on any of them.
   */
  candidatesForItem(columns: Selector, scope: Scope): readonly T[] {
    const terms = termsWhere(columns, (expression) => usesItem(expression, scope))
    const arePlain = Object.entries(terms).every(([column, term]) => this.#plainValues(column, term, scope))
    return arePlain ? this.candidates(terms, scope) : this.#rows
  }

  /** The rows whose column may hold the value. */
  holding(column: string, value: Value): readonly T[] {
    return this.#rowsAt(this.#groups(column, [value]))
  }

  /** The values that a term allows, if they are the same for all rows and no row can make it INDETERMINATE. */
  #plainValues(column: string, expression: Expression, scope: Scope): Value[] | undefined {
    if (!hasValues(expression) || refersTo(expression, scope.self)) return undefined
    if (attempt(() => this.#store.typeOf(column)) instanceof Indeterminate) return undefined
    const values = attempt(() => valuesOf(expression, scope))
    if (values instanceof Indeterminate) return undefined
    if (expression.is !== 'param') return values
    const isPadded = values.some((value) => typeof value === 'string' && value !== value.trim())
    return expression.ifSent || isPadded || isList(cell(scope.params, expression.name)) ? undefined : values
  }

  #groups(column: string, values: readonly Value[]): number[][] | undefined {
    const type = this.#store.typeOf(column)
    const texts = values.map((value) => keyTexts(value, type))
    if (texts.includes(undefined)) return undefined
    const positions = this.#columns.get(column) ?? this.#index(column, type)
    return [...new Set(texts.flat()), undefined].map((text) => positions.get(text) ?? [])
  }

  #index(column: string, type: FieldType): Positions {
    const positions: Positions = new Map()
    for (const [at, row] of this.#rows.entries()) {
      const key = storedKey(cell(this.#cellsOf(row), column), type)
      const group = positions.get(key) ?? []
      positions.set(key, group)
      group.push(at)
    }
    this.#columns.set(column, positions)
    return positions
  }

  #rowsAt(groups: readonly number[][] | undefined): readonly T[] {
    const positions = groups?.flat().sort((a, b) => a - b)
    return positions?.map((at) => this.#rows[at] as T) ?? this.#rows
  }
}

/** Whether the expression may stand for another value with each item of the count. */
export function usesItem(expression: Expression, { item }: Scope): boolean {
  const rule = item && 'rule' in item ? item.rule : undefined
  return within(expression).some(
    (part) => part.is === 'item' || (part.is === 'same_as' && part.rule === rule),
  )
}

/** SQLite keeps any value in any column, and one of another type than its column's has many spellings. */
export function storedKey(stored: Value | undefined, type: FieldType): string | null | undefined {
  if (stored === null || typeof stored === 'string') return stored
  return type === 'integer' && isNumber(stored) && /^(0|-?[1-9]\d{0,18})$/.test(stored.num)
    ? stored.num
    : undefined
}

function sizeOf(groups: readonly (readonly unknown[])[]): number {
  return groups.reduce((sum, group) => sum + group.length, 0)
}
