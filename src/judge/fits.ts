import type { Expression, Selector } from '../contract/expression.js'
import { termsIn } from '../contract/inputs.js'
import { memoized } from '../model/collections.js'
import { sameDecimal } from '../model/decimal.js'
import type { KeyedRead } from '../model/observation.js'
import { holdsPlaceholder } from '../model/placeholder.js'
import type { Table } from '../model/schema.js'
import {
  cell,
  differingColumns,
  type Params,
  type Row,
  sameValue,
  textOf,
  type Value,
} from '../model/value.js'
import { requireUnroundedStep } from './column-effects.js'
import { isFresh } from './fresh.js'
import { holdsValue } from './holds-value.js'
import { type Peers, readJointly } from './joint-read.js'
import { type LedgerEntry, latest, movedBy, type RowPair, unmoved } from './ledger.js'
import { memberStore } from './member-store.js'
import { isNext } from './next-number.js'
import { fitsPattern } from './pattern.js'
import { LONG_LIST } from './remembered.js'
import type { Scope } from './scope.js'
import type { Store } from './store.js'
import { attempt, cannotEvaluate, Indeterminate } from './indeterminate.js'
import { isInColumn } from './values/among.js'
import { isRandom, isRound, resultHolds, wasPassed } from './values/arithmetic.js'
import { isIntended } from './values/compare.js'
import { keysOfDocument, mergedDocument } from './values/documents.js'
import { isAddress, isUserAgent } from './values/text-tests.js'
import { containsAll } from './values/contains.js'
import { hasWordsOf } from './values/words.js'
import {
  hasValues,
  isInLimit,
  keyOf,
  namedRows,
  type Of,
  otherItems,
  refersTo,
  resolved,
  valuesOf,
} from './values-of.js'
import { stampHolds } from './stamps.js'
import { requireMin, stepOf } from './step-size.js'

export function fits(store: Store, selector: Selector, row: RowPair, scope: Scope): boolean {
  return Object.entries(selector).every(([column, expression]) =>
    holds(store, column, expression, row, scope),
  )
}

/** A changed row's `match` and `link` hold before and after. */
export function fitsThroughout(store: Store, selector: Selector, row: RowPair, scope: Scope): boolean {
  return [row.before, row.after].every((side) => !side || fits(store, selector, unmoved(side), scope))
}

/** The terms that a changed row must fit afterwards too. A column that the write sets need only fit beforehand. */
export function lastingTerms(selector: Selector, columns: Selector): Selector {
  const set = termsWhere(columns, hasValues)
  return termsWhere(selector, (_, column) => !Object.hasOwn(set, column))
}

/** The columns whose expression does not hold. */
export function misfits(store: Store, selector: Selector, row: RowPair, scope: Scope): string[] {
  return openTerms(store, selector, row, scope)
    .filter(([column, expression]) => !holds(store, column, expression, row, scope))
    .map(([column]) => column)
}

const leftOpen = memoized((_table: Table) =>
  memoized((_selector: Selector) => new WeakMap<RowPair, ReturnType<typeof termsIn>>()),
)

/** The terms less the constants that hold. Those rest on the row alone, which a proof judges hundreds of times. */
function openTerms(store: Store, selector: Selector, row: RowPair, scope: Scope): ReturnType<typeof termsIn> {
  if (!store.table) return termsIn(selector)
  const known = leftOpen(store.table)(selector)
  const open =
    known.get(row) ??
    termsIn(selector).filter(
      ([column, term]) =>
        term.is !== 'literal' ||
        term.except ||
        attempt(() => holds(store, column, term, row, scope)) !== true,
    )
  known.set(row, open)
  return open
}

export function termsWhere(
  selector: Selector,
  keep: (expression: Expression, column: string) => boolean,
): Selector {
  return Object.fromEntries(
    Object.entries(selector).filter(([column, expression]) => keep(expression, column)),
  )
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
  const fitting = (): Row[] => rows.filter((row) => fits(store, selector, unmoved(row), scope))
  const isPlain = ([, term]: readonly [string, Expression]): boolean =>
    hasValues(term) && !term.fold && !refersTo(term, scope.self)
  if (rows.length < LONG_LIST || !termsIn(selector).every(isPlain)) return fitting()
  const values = JSON.stringify([scope.unsent, termsIn(selector).map(([, term]) => valuesOf(term, scope))])
  const known = selections(rows)(selector)(scope.params)
  if (!known.has(values)) known.set(values, fitting())
  return [...(known.get(values) ?? [])]
}

/** A table that no key can search is read whole, and a proof selects from it by the same values hundreds of times. */
const selections = memoized((_rows: readonly Row[]) =>
  memoized((_selector: Selector) => memoized((_params: Params) => new Map<string, readonly Row[]>())),
)

/** Whether a row held the value before the write. Each moved row of the table may ask that of its own value. */
function heldBefore(store: Store, column: string, place: Expression, value: Value, scope: Scope): boolean {
  const holding = (one: Value): Selector => ({ [column]: { is: 'literal', value: one } })
  const all = store.moved(scope.span)
  const whereOf = ({ change }: LedgerEntry): KeyedRead['where'] => {
    const written = change.columns.includes(column) ? cell(change.after, column) : undefined
    return keyOf(store, holding(written ?? value), scope)
  }
  const where = keyOf(store, holding(value), scope)
  const rows = readJointly(store, 'before', scope.span, where, { all, place, whereOf })
  return isInColumn(rows, column, value, store.typeOf(column))
}

function holds(store: Store, column: string, expression: Expression, row: RowPair, scope: Scope): boolean {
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
  if (expression.wasEmpty && !isStill) requireEmpty(store, column, row)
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
  switch (expression.is) {
    case 'address':
      return isAddress(stored)
    case 'user_agent':
      // A client may give only its name, or none.
      return (
        isUserAgent(stored) ||
        (/^[\w-]*$/.test(textOf(stored ?? '')) && !holdsPlaceholder(textOf(stored ?? '')))
      )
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
      const results = expression.parts.map((part) => holds(store, column, part, row, scope))
      // An old key has the start of a new one too.
      if (expression.parts[0]?.is === 'fresh' && !results[0]) return false
      if (new Set(results).size === 1) return results[0]!
      const text = `${store.name}.${column} fits one of the readings under "agree", and not the other. Record such a save too, or keep the right one`
      throw new Indeterminate('pin-differs', text)
    }
    case 'contains':
      return containsAll(
        `${store.name}.${column}`,
        stored,
        expression.parts.map((part) => ({
          values: valuesOf(part, scope, row),
          isSigned: part.is === 'difference',
        })),
      )
    case 'pattern':
      return fitsPattern(stored, expression, row, scope)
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
    case 'at_least':
    case 'at_most':
      return isInLimit(stored, expression, scope, row)
    case 'any':
      return true
    case 'clock':
      return stampHolds(store, column, expression, row, scope)
    case 'step': {
      const step = stepOf(expression, column, scope, row)
      requireUnroundedStep(store, column, step, row)
      if (!sameDecimal(movedBy(row, column), step)) return false
      requireMin(store, column, expression, step, row)
      return true
    }
    default:
      return holdsValue(store, column, expression, row, scope, isStill)
  }
}

/** To fill an empty cell and to add to it look the same, so the check knows nothing of one that held a value. */
function requireEmpty(store: Store, column: string, { before }: RowPair): void {
  if (['', '[]', '0'].includes(textOf(cell(before, column) ?? ''))) return
  const text = `${store.name}.${column} held a value before, as in no recorded save, so the app may have to keep it or to replace it. Record such a save too; if it is replaced, remove "was_empty"`
  throw new Indeterminate('pin-differs', text)
}

/** A multiple of the row's own cell, such as a price with its tax. The rate may differ from row to row. */
function isFixedRate({ is, parts }: Of<'sum' | 'product' | 'percent'>, { self }: Scope): boolean {
  const others = parts.filter((part) => !(part.is === 'same_as' && part.rule === self && !part.before))
  return is === 'product' && others.length === 1 && others[0]?.is === 'literal'
}

function documentHolds(
  store: Store,
  column: string,
  { keys, only }: Of<'document'>,
  row: RowPair,
  scope: Scope,
): boolean {
  const before = row.before ? keysOfDocument(cell(row.before, column) ?? null) : {}
  const after = keysOfDocument(cell(row.after, column))
  if (!before || !after) return false
  if ((only ? Object.keys(after) : differingColumns(before, after)).some((key) => !Object.hasOwn(keys, key)))
    return false
  const inside = { ...scope, holder: scope.holder ?? row }
  return fits(memberStore(store, column, latest(row)), keys, { before, after }, inside)
}
