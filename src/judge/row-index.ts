import { type Expression, type Selector, within } from '../contract/expression.js'
import { cell, isList, type Row, type Value } from '../model/value.js'
import { ColumnIndex, searchTexts, type Term } from './column-index.js'
import { termsWhere } from './fits.js'
import { hasValues, refersTo, valuesOf } from './values-of.js'
import { attempt, Indeterminate } from './indeterminate.js'
import type { Scope } from './scope.js'
import type { Store } from './store.js'

/**
 * Rows by column value, so that each item of a list is tested against few of them. It leaves a row out only if
 * testing it would say "does not fit", and never one whose test would be INDETERMINATE. Rows keep their order.
 */
export class RowIndex<T> {
  readonly #store: Store
  readonly #index: ColumnIndex<T>

  constructor(store: Store, rows: readonly T[], cellsOf: (row: T) => Row) {
    this.#store = store
    this.#index = new ColumnIndex(store, rows, cellsOf)
  }

  /** The rows that may fit a selector that is tested term by term, up to the first that fails. */
  candidates(selector: Selector, scope: Scope): readonly T[] {
    const terms: Term[] = []
    for (const [column, expression] of Object.entries(selector)) {
      // A term that no row would reach must ask for no read.
      if (this.#index.rows.length === 0 || terms.some((term) => this.#index.lacks(term))) break
      const values = this.#plainValues(column, expression, scope)
      if (!values) break
      if (!expression.fold && !expression.optional) terms.push(...this.#term(column, values))
    }
    return this.#index.narrowest(terms)
  }

  /**
   * The rows that may fit columns that are all tested, going by the terms that use the item. The caller must have
   * tested every row for one item already, since another term may be INDETERMINATE on any of them.
   */
  candidatesForItem(columns: Selector, scope: Scope): readonly T[] {
    const terms = termsWhere(columns, (expression) => usesItem(expression, scope))
    const arePlain = Object.entries(terms).every(([column, term]) => this.#plainValues(column, term, scope))
    return arePlain ? this.candidates(terms, scope) : this.#index.rows
  }

  /** The rows whose column may hold the value. */
  holding(column: string, value: Value): readonly T[] {
    return this.#index.narrowest(this.#term(column, [value]))
  }

  /** The values that a term allows, if they are the same for all rows and no row can make it INDETERMINATE. */
  #plainValues(column: string, expression: Expression, scope: Scope): readonly Value[] | undefined {
    if (!hasValues(expression) || refersTo(expression, scope.self)) return undefined
    if (attempt(() => this.#store.typeOf(column)) instanceof Indeterminate) return undefined
    const values = attempt(() => valuesOf(expression, scope))
    if (values instanceof Indeterminate) return undefined
    if (expression.is !== 'param') return values
    const isPadded = values.some((value) => typeof value === 'string' && value !== value.trim())
    return expression.ifSent || isPadded || isList(cell(scope.params, expression.name)) ? undefined : values
  }

  /** Nothing, where a value has more spellings than can be listed. */
  #term(column: string, values: readonly Value[]): Term[] {
    const texts = values.map((value) => searchTexts(this.#store, column, value))
    return texts.every((some) => some !== undefined) ? [[column, texts.flat()]] : []
  }
}

/** Whether the expression may stand for another value with each item of the count. */
export function usesItem(expression: Expression, { item }: Scope): boolean {
  const rule = item && 'rule' in item ? item.rule : undefined
  return within(expression).some(
    (part) => part.is === 'item' || (part.is === 'same_as' && part.rule === rule),
  )
}
