import type { Count } from '../contract/contract.js'
import { type Expression, PLACE, type Selector } from '../contract/expression.js'
import { termsIn } from '../contract/inputs.js'
import { parseExactJson, toParam } from '../model/json.js'
import { cell, fingerprint, isJson, isList, rowFingerprint, type Value } from '../model/value.js'
import { paramOf, valuesOf, withTransforms } from './values-of.js'
import { latest, type RowPair } from './ledger.js'
import { RowIndex } from './row-index.js'
import type { Item, Scope } from './scope.js'
import type { Store } from './store.js'
import { cannotEvaluate, Indeterminate } from './indeterminate.js'
import { isIntended } from './values/compare.js'
import type { WriteContext } from './write-context.js'

/** A number of rows that are owed, and the scope in which they must fit. */
export interface Quota {
  readonly scope: Scope
  readonly min: number
  readonly max: number
  readonly oncePer?: string
  /** Where the quota's item stands in its list, which may repeat it. */
  readonly places?: number[]
}

/** The quota's scope under one of the rules that share it. It is copied only for another, as a list has many quotas. */
export function scopeFor({ scope }: Quota, { name }: { readonly name: string }): Scope {
  return scope.self === name ? scope : { ...scope, self: name }
}

/** What a count asks for. `selected` counts the rows that the link selected before, for `all`. */
export function quotasOf(count: Count, scope: Scope, selected: () => number): Quota[] {
  switch (count.kind) {
    case 'range':
      return [{ scope, min: count.min, max: count.max, oncePer: count.oncePer }]
    case 'all': {
      const rows = selected()
      return [{ scope, min: rows, max: rows }]
    }
    case 'each_item': {
      const quotas = new Map<string, Quota>()
      const items: Item[] = []
      const values = listItems(count.list, scope)
      const lists = (count.beside ?? []).map(
        (name) => [name, listItems({ is: 'param', name }, scope)] as const,
      )
      const uneven = lists.find(([, list]) => list.length !== values.length)
      if (uneven) throw cannotEvaluate(`the list ${uneven[0]} is not as long as the one that it runs beside`)
      for (const [at, value] of values.entries()) {
        const beside = Object.fromEntries(lists.map(([name, list]) => [name, list[at] ?? null]))
        if (count.numberedFrom !== undefined) beside[PLACE] = { num: String(count.numberedFrom + at) }
        const id = rowFingerprint(beside) + fingerprint(value)
        const places = quotas.get(id)?.places ?? []
        const times = places.push(at)
        const item = { value, beside }
        items.push(item)
        quotas.set(id, { scope: { ...scope, item, items }, min: times, max: times, places })
      }
      return [...quotas.values()]
    }
    case 'each_row': {
      const named = scope.named.get(count.rule)
      if (!named)
        throw new Indeterminate(
          'rule-not-applied',
          `it counts the rows of ${count.rule}, which were not found`,
          count.rule,
        )
      const items = named.rows.map((row) => ({ rule: count.rule, row }))
      return items.map((item) => ({ scope: { ...scope, item, items }, min: 1, max: 1, ...count.range }))
    }
    case 'each_new_row':
    case 'with':
      throw cannotEvaluate('only a related rule can share a count')
  }
}

/** One quota for each row that the write has added to the place and claimed. */
export function quotasOfNewRows(
  context: WriteContext,
  { of, field, times }: Extract<Count, { kind: 'each_new_row' }>,
  scope: Scope,
): Quota[] {
  return context
    .place(of)
    .moved(context.span)
    .filter(({ change, claims }) => !change.before && claims.some(({ write }) => write === context.index))
    .map(({ change }) => {
      const value = cell(change.after, field) ?? null
      if (value === null) throw cannotEvaluate(`the new record has no ${field}`)
      return { scope: { ...scope, item: { value, beside: {} } }, min: times, max: times }
    })
}

/** A lone value is a list of one, as a form sends it, and null is an empty list. */
export function listItems(list: Expression, scope: Scope): readonly Value[] {
  if (list.is !== 'param') return valuesOf(list, scope)
  const param = paramOf(list, scope)
  const items = !isList(param) && isJson(param) ? toParam(parseExactJson(param.json)) : param
  if (items === null) return []
  return (isList(items) ? items : [items]).map((item) => withTransforms(item, list))
}

export function repeatsValue(rows: readonly RowPair[], column: string | undefined): boolean {
  if (column === undefined) return false
  return new Set(rows.map((row) => fingerprint(cell(latest(row), column)))).size < rows.length
}

/** `same_as` against several rows needs equal sets. These columns leave one of the values out. */
export function unmetSets(
  store: Store,
  selector: Selector,
  rows: readonly RowPair[],
  scope: Scope,
  count: Count,
): string[] {
  if (count.kind === 'each_row') return []
  // An outer item may hold no inner one, and `misplacedItems` tests which it holds.
  const outer = count.kind === 'each_item' ? count.under?.rule : undefined
  const index = new RowIndex(store, rows, latest)
  const unmet = termsIn(selector).filter(([column, expression]) => {
    if (
      expression.is !== 'same_as' ||
      expression.rule === scope.self ||
      expression.rule === outer ||
      expression.optional ||
      expression.isLater ||
      expression.passed
    )
      return false
    const held = (value: Value): boolean =>
      (expression.fold ? rows : index.holding(column, value)).some((row) =>
        isIntended(cell(latest(row), column), value, store.typeOf(column), expression),
      )
    if (rows.length === 0) return false
    // One value is no set to fill: the rows may all be those of a rule that shares the count.
    const values = valuesOf(expression, scope)
    return values.length > 1 && !values.every(held)
  })
  return unmet.map(([column]) => column)
}
