import { type Expression, type Selector, VALUE_FORMS, within } from '../contract/expression.js'
import { groupBy, mapValues } from '../model/collections.js'
import { jsonOf } from '../model/json.js'
import type { KeyedRead } from '../model/observation.js'
import { cell, fingerprint, isList, type Param, textOf, type Value } from '../model/value.js'
import { type Peers, readJointly } from './joint-read.js'
import { latest, type RowPair, unmoved } from './ledger.js'
import { LONG_LIST, Remembered } from './remembered.js'
import type { Item, Scope } from './scope.js'
import type { Store } from './store.js'
import { searchTexts } from './column-index.js'
import { cannotEvaluate, Indeterminate } from './indeterminate.js'
import { isAmong } from './values/among.js'
import { differenceOf, totalOf } from './values/arithmetic.js'
import { isIntended } from './values/compare.js'
import { isInOrder, isPast, isStillToCome } from './values/order.js'
import { todayAs } from './values/calendar.js'
import { transformed } from './values/transform.js'

export type Of<Kind extends Expression['is']> = Extract<Expression, { is: Kind }>

const valuesInRows = new Remembered<Expression, readonly Value[]>()

/** Whether the expression stands for values that are known by now, and not for a test of a stored one. */
export function hasValues(expression: Expression): boolean {
  return (
    VALUE_FORMS.includes(expression.is) &&
    !(expression.is === 'same_as' && (expression.isLater || expression.passed))
  )
}

export function refersTo(expression: Expression, rule: string | undefined): boolean {
  return rule !== undefined && within(expression).some((part) => part.is === 'same_as' && part.rule === rule)
}

/** The values that the expression allows. `own` is the row being tested. */
export function valuesOf(expression: Expression, scope: Scope, own?: RowPair): readonly Value[] {
  const work = (): Value[] => {
    const found = sourceValues(expression, scope, own)
    return expression.transforms ? found.map((value) => withTransforms(value, expression)) : found
  }
  const rows = expression.is === 'same_as' ? rowsRead(expression, scope, own) : []
  const values = rows.length < LONG_LIST ? work() : valuesInRows.of(rows, expression, work)
  if (!expression.except) return values
  const left = valuesOf(expression.except, scope, own)
  return values.filter((value) => !left.some((other) => isIntended(value, other, 'other')))
}

export function isInLimit(
  value: Value | undefined,
  { is, limit }: Of<'at_least' | 'at_most'>,
  scope: Scope,
  own?: RowPair,
): boolean {
  if (limit.is === 'clock')
    return value === null || (is === 'at_least' ? isStillToCome : isPast)(value, limit, scope.window)
  const limits = limit.is === 'sum' ? [sumOf(limit.parts, scope, own)] : valuesOf(limit, scope, own)
  if (limits.length === 0) throw cannotEvaluate(`the limit of ${is} has no value, since no row gives one`)
  return limits.every((one) => {
    if (value === null || one === null) return true
    const [low, high] = is === 'at_least' ? [one, value] : [value, one]
    return isInOrder(low, high)
  })
}

function sumOf(parts: readonly Expression[], scope: Scope, own: RowPair | undefined): Value {
  const values = parts.map((part) => valuesOf(part, scope, own))
  const sum = values.every(({ length }) => length === 1) && totalOf(values)
  if (!sum) throw cannotEvaluate('a part of the sum that is a limit is not one number')
  return sum
}

export function withTransforms(value: Value, { transforms = [] }: Expression): Value {
  return transforms.reduce(transformed, value)
}

export function paramOf({ name, default: fallback }: Of<'param'>, scope: Scope): Param {
  const param = cell(scope.params, name)
  if (param !== undefined) return param
  if (fallback === undefined) throw new Indeterminate('param-missing', `the param ${name} is missing`)
  return fallback
}

function sourceValues(expression: Expression, scope: Scope, own: RowPair | undefined): Value[] {
  switch (expression.is) {
    case 'literal':
      return [expression.value]
    case 'param': {
      const param = paramOf(expression, scope)
      return [isList(param) ? { json: jsonOf(param) } : param]
    }
    case 'actor':
      if (scope.actor === undefined) throw new Indeterminate('actor-unknown', 'no actor was given')
      return [scope.actor]
    case 'one_of':
      return expression.options.flatMap((option) => valuesOf(option, scope, own))
    case 'template':
      return expression.parts.reduce(
        (texts, part) =>
          texts.flatMap((text) => valuesOf(part, scope, own).map((value) => text + textOf(value ?? ''))),
        [''],
      )
    case 'same_as': {
      if (expression.totalBy) return [totalOver(rowsRead(expression, scope, own), expression)]
      if (expression.ofHolder && scope.holder) return [columnOf(scope.holder, expression)]
      const linked = cell(scope.named.get(expression.rule)?.link, expression.column)
      if (linked !== undefined) return [linked]
      return distinct(namedRows(expression.rule, scope, own).map((row) => columnOf(row, expression)))
    }
    case 'difference': {
      const [from, less] = expression.parts.map((part) => valuesOf(part, scope, own))
      const difference = from?.length === 1 && less?.length === 1 && differenceOf(from[0], less[0])
      if (!difference) throw cannotEvaluate('a part of a difference is not one number')
      return [difference]
    }
    case 'count_of':
      return [{ num: String(rowsRead(expression, scope, own).length) }]
    case 'today':
      return todayAs(expression, scope.window)
    case 'item':
      return [itemValue(expression, scope)]
    case 'lookup':
      return [lookUp(expression, scope, own)]
    default:
      throw cannotEvaluate(`${expression.is} stands where a value is needed`)
  }
}

function distinct(values: Value[]): Value[] {
  if (values.length < 2) return values
  return [...new Map(values.map((value) => [fingerprint(value), value])).values()]
}

export function namedRows(rule: string, scope: Scope, own: RowPair | undefined): readonly RowPair[] {
  if (rule === scope.self && own) return [own]
  if (scope.item && 'rule' in scope.item && scope.item.rule === rule) return [scope.item.row]
  const named = scope.named.get(rule)
  if (!named) throw new Indeterminate('rule-not-applied', `it refers to ${rule}, which was not found`, rule)
  return named.rows
}

const rowsPer = new Remembered<string, Map<string, RowPair[]>>()

/** With `per`, those of the rule's rows that share that column with the counted row. */
function rowsRead(
  { rule, per }: Of<'same_as' | 'count_of'>,
  scope: Scope,
  own: RowPair | undefined,
): readonly RowPair[] {
  if (per === undefined) return namedRows(rule, scope, own)
  const rows = namedRows(rule, { ...scope, item: undefined }, own)
  const groupOf = (row: RowPair): string => textOf(columnOf(row, { rule, column: per, before: false }) ?? '')
  const groups = rowsPer.of(rows, per, () => groupBy(rows, groupOf))
  return groups.get(textOf(itemValue({ is: 'item', column: per }, scope) ?? '')) ?? []
}

function columnOf(
  row: RowPair,
  { rule, column, before }: Pick<Of<'same_as'>, 'rule' | 'column' | 'before'>,
): Value {
  const value = cell(before ? row.before : latest(row), column)
  if (value === undefined)
    throw cannotEvaluate(`${rule} has no ${before ? 'earlier ' : ''}value of ${column}`)
  return value
}

function totalOver(rows: readonly RowPair[], { rule, column, totalBy = [] }: Of<'same_as'>): Value {
  const total = totalOf(rows.map((row) => [column, ...totalBy].map((name) => cell(latest(row), name))))
  if (!total) throw cannotEvaluate(`a row of ${rule} holds no number to add up`)
  return total
}

function itemValue({ column }: Of<'item'>, { item, named }: Scope): Value {
  if (!item) throw cannotEvaluate('{item} stands outside a count with each')
  if ('value' in item) return column === undefined ? item.value : (cell(item.beside, column) ?? null)
  const key = named.get(item.rule)?.store.table?.key ?? ['id']
  const chosen = column ?? (key.length === 1 ? key[0] : undefined)
  if (chosen === undefined) throw cannotEvaluate(`${item.rule} has no single key; write {item: COLUMN}`)
  return columnOf(item.row, { rule: item.rule, column: chosen, before: false })
}

/** The selector with its values worked out, so that it can be tested on rows other than `own`. */
export function resolved(selector: Selector, scope: Scope, own: RowPair | undefined): Selector {
  return mapValues(selector, (term): Expression => {
    const options = valuesOf(term, scope, own).map((value): Expression => ({ is: 'literal', value }))
    return { is: 'one_of', options, fold: term.fold, dateOrder: term.dateOrder }
  })
}

function lookUp({ table, column, where }: Of<'lookup'>, scope: Scope, own: RowPair | undefined): Value {
  const selectorIn = (one: Scope): Selector => resolved(where, one, own)
  const selector = selectorIn(scope)
  const id = JSON.stringify([table, column, selector])
  const known = scope.lookups.get(id)
  if (known !== undefined) return known
  const store = scope.table(table)
  const peers = otherItems(store, where, scope, selectorIn)
  const near = readJointly(store, 'before', scope.span, keyOf(store, selector, scope), peers)
  const [row, ...others] = near.filter((one) =>
    Object.entries(selector).every(([name, term]) =>
      isAmong(valuesOf(term, scope), cell(one, name), store.typeOf(name), term),
    ),
  )
  if (!row || others.length > 0) {
    throw new Indeterminate(
      'lookup-failed',
      `the lookup of ${table}.${column} fits ${row ? others.length + 1 : 'no'} rows, not one`,
    )
  }
  const value = columnOf(unmoved(row), { rule: table, column, before: true })
  scope.lookups.set(id, value)
  return value
}

export function otherItems(
  store: Store,
  place: Selector,
  scope: Scope,
  selectorIn: (scope: Scope) => Selector,
): Peers<Item> | undefined {
  const whereOf = (item: Item): KeyedRead['where'] =>
    keyOf(store, selectorIn({ ...scope, item }), { ...scope, item })
  return scope.items && { all: scope.items, place, whereOf }
}

export function keyOf(store: Store, selector: Selector, scope: Scope): KeyedRead['where'] {
  const terms = Object.entries(selector).flatMap(([column, expression]): [string, (string | null)[]][] => {
    if (!hasValues(expression) || expression.fold || refersTo(expression, scope.self)) return []
    const texts = valuesOf(expression, scope).map((value) => searchTexts(store, column, value))
    return texts.every((some) => some !== undefined) ? [[column, [...new Set(texts.flat())]]] : []
  })
  return Object.fromEntries(terms)
}
