import {
  type Expression,
  LIST_TRANSFORMS,
  type Selector,
  VALUE_FORMS,
  within,
} from '../contract/expression.js'
import { mapValues } from '../model/collections.js'
import { type Decimal, multiply, parseDecimal, sameDecimal } from '../model/decimal.js'
import { jsonOf } from '../model/json.js'
import type { KeyedRead } from '../model/observation.js'
import {
  cell,
  differingColumns,
  fingerprint,
  isList,
  type Param,
  type Row,
  sameValue,
  textOf,
  type Value,
} from '../model/value.js'
import { isFresh } from './fresh.js'
import { type Peers, readJointly } from './joint-read.js'
import { type LedgerEntry, latest, movedBy, type RowPair, unmoved } from './ledger.js'
import { isNext } from './next-number.js'
import { LONG_LIST, Remembered } from './remembered.js'
import type { Item, Scope } from './scope.js'
import type { Store } from './store.js'
import { cannotEvaluate, Indeterminate } from './indeterminate.js'
import { candidatesAmong } from './values/among.js'
import { isRandom, isRound, resultHolds, totalOf, wasPassed } from './values/arithmetic.js'
import { type FieldType, isIntended, isTrimmed, keyTexts } from './values/compare.js'
import { mergedDocument } from './values/documents.js'
import { containsText, documentItems, isAddress, isUserAgent, keysOfDocument } from './values/text-tests.js'
import { isClock } from './values/time.js'
import { transformed } from './values/transform.js'
import { hasWordsOf } from './values/words.js'

type Of<Kind extends Expression['is']> = Extract<Expression, { is: Kind }>

const valuesInRows = new Remembered<Expression, readonly Value[]>()

/** Whether the expression stands for values that are known by now, and not for a test of a stored one. */
export function hasValues(expression: Expression): boolean {
  return (
    VALUE_FORMS.includes(expression.is) &&
    !(expression.is === 'same_as' && (expression.isLater || expression.passed))
  )
}

/** The values that the expression allows. `own` is the row being tested. */
export function valuesOf(expression: Expression, scope: Scope, own?: RowPair): readonly Value[] {
  const work = (): Value[] => {
    const found = sourceValues(expression, scope, own)
    return expression.transforms ? found.map((value) => withTransforms(value, expression)) : found
  }
  const rows = expression.is === 'same_as' ? namedRows(expression.rule, scope, own) : []
  const values = rows.length < LONG_LIST ? work() : valuesInRows.of(rows, expression, work)
  if (!expression.except) return values
  const left = valuesOf(expression.except, scope, own)
  return values.filter((value) => !left.some((other) => isIntended(value, other, 'other')))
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
    case 'same_as':
      if (expression.totalBy) return [totalOver(namedRows(expression.rule, scope, own), expression)]
      return distinct(namedRows(expression.rule, scope, own).map((row) => columnOf(row, expression)))
    case 'item':
      return [itemValue(expression, scope)]
    case 'lookup':
      return [lookUp(expression, scope, own)]
    default:
      throw cannotEvaluate(`${expression.is} stands where a value is needed`)
  }
}

/** Of several sizes that the step may have, the one by which the cell moved, else the first. */
export function stepOf({ by, times }: Of<'step'>, column: string, scope: Scope, own: RowPair): Decimal {
  const step = parseDecimal(by)
  const sizes = (times ? valuesOf(times, scope, own) : ['1']).map((amount) => {
    const factor = parseDecimal(textOf(amount ?? ''))
    return step && factor && multiply(step, factor)
  })
  const size = sizes.find((one) => sameDecimal(one, movedBy(own, column))) ?? sizes[0]
  if (!size || (sizes.length > 1 && times?.is !== 'one_of'))
    throw cannotEvaluate('the size of a step is not one number')
  return size
}

/** The store cannot show whether the app allows an overdraft, or failed to refuse one. */
export function requireMin(
  store: Store,
  column: string,
  { min }: Of<'step'>,
  step: Decimal,
  row: RowPair,
): void {
  const stored = textOf(cell(latest(row), column) ?? '')
  if (min === undefined || step.digits >= 0n || !(Number(stored) < min)) return
  const text = `${store.name}.${column} went down to ${stored}, below ${min}: the app may have had to refuse this write. If it allows that, remove "min" from the step, or record such a save too`
  throw new Indeterminate('pin-differs', text)
}

function distinct(values: Value[]): Value[] {
  if (values.length < 2) return values
  return [...new Map(values.map((value) => [fingerprint(value), value])).values()]
}

function namedRows(rule: string, scope: Scope, own: RowPair | undefined): readonly RowPair[] {
  if (rule === scope.self && own) return [own]
  if (scope.item && 'rule' in scope.item && scope.item.rule === rule) return [scope.item.row]
  const named = scope.named.get(rule)
  if (!named) throw new Indeterminate('rule-not-applied', `it refers to ${rule}, which was not found`, rule)
  return named.rows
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
function resolved(selector: Selector, scope: Scope, own: RowPair | undefined): Selector {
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
  const [row, ...others] = selectAmong(
    store,
    'before',
    selector,
    scope,
    otherItems(store, where, scope, selectorIn),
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

/** The rows that fit the selector at that edge of the write's span. */
export function select(store: Store, edge: 'before' | 'after', selector: Selector, scope: Scope): Row[] {
  return selectAmong(
    store,
    edge,
    selector,
    scope,
    otherItems(store, selector, scope, () => selector),
  )
}

function selectAmong<T>(
  store: Store,
  edge: 'before' | 'after',
  selector: Selector,
  scope: Scope,
  peers: Peers<T> | undefined,
): Row[] {
  const rows = readJointly(store, edge, scope.span, keyOf(store, selector, scope), peers)
  return rows.filter((row) => fits(store, selector, unmoved(row), scope))
}

function otherItems(
  store: Store,
  place: Selector,
  scope: Scope,
  selectorIn: (scope: Scope) => Selector,
): Peers<Item> | undefined {
  const whereOf = (item: Item): KeyedRead['where'] =>
    keyOf(store, selectorIn({ ...scope, item }), { ...scope, item })
  return scope.items && { all: scope.items, place, whereOf }
}

/** Whether a row held the value before the write. Each moved row of the table may ask that of its own value. */
function heldBefore(store: Store, column: string, place: Expression, value: Value, scope: Scope): boolean {
  const holding = (one: Value): Selector => ({ [column]: { is: 'literal', value: one } })
  const all = store.moved(scope.span)
  const whereOf = ({ change }: LedgerEntry): KeyedRead['where'] => {
    const written = change.columns.includes(column) ? cell(change.after, column) : undefined
    return keyOf(store, holding(written ?? value), scope)
  }
  return selectAmong(store, 'before', holding(value), scope, { all, place, whereOf }).length > 0
}

function keyOf(store: Store, selector: Selector, scope: Scope): KeyedRead['where'] {
  const terms = Object.entries(selector).flatMap(([column, expression]): [string, (string | null)[]][] => {
    if (!hasValues(expression) || expression.fold || refersTo(expression, scope.self)) return []
    const texts = valuesOf(expression, scope).map((value) => keyTexts(value, store.typeOf(column)))
    return texts.every((some) => some !== undefined) ? [[column, [...new Set(texts.flat())]]] : []
  })
  return Object.fromEntries(terms)
}

export function refersTo(expression: Expression, rule: string | undefined): boolean {
  return within(expression).some((part) => part.is === 'same_as' && part.rule === rule)
}

export function fits(store: Store, selector: Selector, row: RowPair, scope: Scope): boolean {
  return Object.entries(selector).every(([column, expression]) =>
    holds(store, column, expression, row, scope),
  )
}

/** A changed row's `match` and `link` hold before and after. */
export function fitsThroughout(store: Store, selector: Selector, row: RowPair, scope: Scope): boolean {
  return [row.before, row.after].every((side) => !side || fits(store, selector, unmoved(side), scope))
}

/** The columns whose expression does not hold. */
export function misfits(store: Store, selector: Selector, row: RowPair, scope: Scope): string[] {
  return Object.entries(selector)
    .filter(([column, expression]) => !holds(store, column, expression, row, scope))
    .map(([column]) => column)
}

export function termsWhere(
  selector: Selector,
  keep: (expression: Expression, column: string) => boolean,
): Selector {
  return Object.fromEntries(
    Object.entries(selector).filter(([column, expression]) => keep(expression, column)),
  )
}

function holds(store: Store, column: string, expression: Expression, row: RowPair, scope: Scope): boolean {
  const type = store.typeOf(column)
  const stored = cell(latest(row), column)
  const isStill =
    row.before !== undefined && row.after !== undefined && sameValue(cell(row.before, column), stored)
  if (expression.optional && isStill) return true
  if (
    expression.is === 'param' &&
    expression.ifSent &&
    (cell(scope.params, expression.name) === undefined || scope.unsent?.includes(expression.name))
  )
    return isStill || (!row.before && stored === null)
  if (expression.is === 'same_as' && expression.isLater) return true
  // A row that stays keeps its id. If the counter did not step, its own rule says so, or the one that adds it.
  if (expression.is === 'same_as' && expression.passed)
    return (
      row.before !== undefined ||
      namedRows(expression.rule, scope, row).every(({ before, after }) =>
        wasPassed(
          stored,
          [cell(before, expression.column), cell(after, expression.column)],
          expression.before,
        ),
      )
    )
  if (expression.is === 'param') requireRoomForList(expression, stored, type, scope)
  switch (expression.is) {
    case 'address':
      return isAddress(stored)
    case 'user_agent':
      // A client may give only its name, or none.
      return isUserAgent(stored) || /^[\w-]*$/.test(textOf(stored ?? ''))
    case 'fresh':
      return (
        !isStill &&
        isFresh(store, column, expression, row, scope, (value) =>
          heldBefore(store, column, expression, value, scope),
        )
      )
    case 'random': {
      if (isStill || !isRandom(stored, expression.below)) return false
      if (!isRound(stored) && !heldBefore(store, column, expression, stored ?? null, scope)) return true
      throw cannotEvaluate(
        `${store.name}.${column} should be a random number, and is a round one or another row's`,
      )
    }
    case 'words': {
      if (valuesOf(expression.sent, scope, row).some((sent) => hasWordsOf(stored, sent, expression.ending)))
        return true
      // An index may drop markup and common words, which the recorded texts need not have had.
      const text = `${store.name}.${column} holds other words than were sent. If the app indexes them so, record such a save too`
      throw new Indeterminate('pin-differs', text)
    }
    case 'agree': {
      const results = new Set(expression.parts.map((part) => holds(store, column, part, row, scope)))
      if (results.size === 1) return results.has(true)
      const text = `${store.name}.${column} fits one of the readings under "agree", and not the other. Record such a save too, or keep the right one`
      throw new Indeterminate('pin-differs', text)
    }
    case 'contains':
      return expression.parts.every((part) =>
        valuesOf(part, scope, row).some((value) => containsText(textOf(stored ?? ''), textOf(value ?? ''))),
      )
    case 'document':
      return documentHolds(store, column, expression, row, scope)
    case 'sum':
    case 'product':
    case 'percent': {
      const holdsIn = (pair: RowPair): boolean => {
        const parts = expression.parts.map((part) => valuesOf(part, scope, pair))
        return resultHolds(`${store.name}.${column}`, cell(latest(pair), column), parts, expression)
      }
      if (!row.before || !isFixedRate(expression, scope) || holdsIn(unmoved(row.before))) return holdsIn(row)
      const text = `${store.name}.${column} followed another rate before the write. Record such a save too`
      throw new Indeterminate('pin-differs', text)
    }
    case 'next': {
      const among = resolved(expression.among, scope, row)
      const newer = store
        .moved(scope.span)
        .flatMap(({ change: { before, after } }) => (!before && after ? [after] : []))
        .filter((other) => differingColumns(other, latest(row)).length > 0)
        .filter((other) => fits(store, among, unmoved(other), scope))
      const older = selectAmong(store, 'before', among, scope, undefined)
      return isNext(`${store.name}.${column}`, column, stored, { older, newer }, expression.first)
    }
    case 'merge':
      return valuesOf(expression.sent, scope, row).some((sent) => {
        const merged = mergedDocument(cell(row.before, column), sent, expression.deep)
        if (!merged)
          throw cannotEvaluate(`${store.name}.${column}, or what was sent for it, is no JSON mapping`)
        return isIntended(stored, merged, 'json')
      })
    case 'any':
      return true
    case 'clock':
      return isClock(stored, expression, scope.window)
    case 'step': {
      const step = stepOf(expression, column, scope, row)
      if (!sameDecimal(movedBy(row, column), step)) return false
      requireMin(store, column, expression, step, row)
      return true
    }
    default: {
      const absentIsNull = expression.absentIsNull || store.surface?.kind === 'fhir'
      const value = stored === undefined && absentIsNull ? null : stored
      const allowed = valuesOf(expression, scope, row)
      const near = expression.fold ? allowed : candidatesAmong(allowed, value, type)
      if (near.some((intended) => isIntended(value, intended, type, expression))) return true
      if (allowed.includes(null) && expression.transforms?.some(({ name }) => name === 'map'))
        throw cannotEvaluate("the intended value is null, which is not in the contract's map")
      if (expression.is !== 'param' || isStill || !allowed.some((sent) => isTrimmed(value, sent)))
        return false
      const text = `${store.name}.${column} holds ${expression.name} without the whitespace at its ends. If the app trims it, add "transform: trim", or record such a save too`
      throw new Indeterminate('pin-differs', text)
    }
  }
}

/** A multiple of the row's own cell, such as a price with its tax. The rate may differ from row to row. */
function isFixedRate({ is, parts }: Of<'sum' | 'product' | 'percent'>, { self }: Scope): boolean {
  const others = parts.filter((part) => !(part.is === 'same_as' && part.rule === self && !part.before))
  return is === 'product' && others.length === 1 && others[0]?.is === 'literal'
}

/** A field that is sent twice may be stored in a way that the check, which reads one value, has never seen. */
function requireRoomForList(
  { name, transforms = [] }: Of<'param'>,
  stored: Value | undefined,
  type: FieldType,
  scope: Scope,
): void {
  if (transforms.some((transform) => LIST_TRANSFORMS.includes(transform.name))) return
  if (!isList(cell(scope.params, name)) || type === 'json' || (stored ?? '') === '' || documentItems(stored))
    return
  throw new Indeterminate(
    'value-unaccounted',
    `${name} was sent as a list, and the check reads it as one value`,
  )
}

function documentHolds(
  store: Store,
  column: string,
  { keys, only }: Of<'document'>,
  row: RowPair,
  scope: Scope,
): boolean {
  const before = row.before ? keysOfDocument(cell(row.before, column)) : {}
  const after = keysOfDocument(cell(row.after, column))
  if (!before || !after) return false
  if ((only ? Object.keys(after) : differingColumns(before, after)).some((key) => !Object.hasOwn(keys, key)))
    return false
  return fits({ ...store, typeOf: () => 'other' }, keys, { before, after }, scope)
}
