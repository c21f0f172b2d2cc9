import { type Expression, LIST_TRANSFORMS } from '../contract/expression.js'
import { isPlainNumber, parseDecimal, sameDecimal } from '../model/decimal.js'
import { cell, isList, textOf, type Value } from '../model/value.js'
import { holdsAsKept } from './column-effects.js'
import { cannotEvaluate, Indeterminate } from './indeterminate.js'
import { latest, type RowPair } from './ledger.js'
import type { Scope } from './scope.js'
import type { Store } from './store.js'
import { isAmong } from './values/among.js'
import { isNoisyResult } from './values/arithmetic.js'
import { type FieldType, isUndecidable, losesCents, tidyingOf } from './values/compare.js'
import { documentItems } from './values/documents.js'
import { RESPELLED } from './values/escapes.js'
import { isReworded } from './values/text-tests.js'
import { parseTime, sameTime } from './values/time.js'
import { type Of, valuesOf } from './values-of.js'

/**
 * Whether the cell holds one of the values that the expression stands for. It throws `Indeterminate` for a near miss,
 * which may be the app's own way to store the value. `isStill` says that the cell did not move.
 */
export function holdsValue(
  store: Store,
  column: string,
  expression: Expression,
  row: RowPair,
  scope: Scope,
  isStill: boolean,
): boolean {
  const [type, stored] = [store.typeOf(column), cell(latest(row), column)]
  if (expression.is === 'param') requireRoomForList(expression, stored, type, scope)
  // Many APIs leave a null out. A field that the record had is not a mistyped one.
  const wasCleared = store.surface?.kind === 'rest' && cell(row.before, column) !== undefined
  const absentIsNull = expression.absentIsNull || store.surface?.kind === 'fhir' || wasCleared
  const value = stored === undefined && absentIsNull ? null : stored
  const allowed = valuesOf(expression, scope, row)
  if (isAmong(allowed, value, type, expression)) {
    if (expression.is === 'param' || expression.is === 'item') requireDigits(store, column, allowed, type)
    return true
  }
  if (allowed.some((one) => isEscapedOtherwise(value, one, expression))) return true
  if (isCalculated(expression)) {
    const operands =
      expression.is === 'difference' ? expression.parts.flatMap((part) => valuesOf(part, scope, row)) : []
    if (allowed.some((one) => isNoisyResult(value, parseDecimal(textOf(one ?? '')), operands))) return true
  }
  if (allowed.includes(null) && expression.transforms?.some(({ name }) => name === 'map'))
    throw cannotEvaluate("the intended value is null, which is not in the contract's map")
  if (!expression.fold && holdsAsKept(store, column, allowed, row, scope)) return true
  if (allowed.some((one) => isUndecidable(value, one, type)))
    throw cannotEvaluate(
      `whether ${store.name}.${column} holds the intended ${type} depends on how the server read its spelling. Look at the row, or send it as the server prints it`,
    )
  if (expression.is === 'template' && !isStill && allowed.some((one) => isReworded(value, one))) {
    const text = `${store.name}.${column} writes a number or its plural otherwise than the template. Record such a save too`
    throw new Indeterminate('pin-differs', text)
  }
  if (!isStill && allowed.some((one) => isRespelled(value, one, expression, type))) {
    const text = `${store.name}.${column} holds the intended value in another spelling. If the app stores it so, say that with a transform, or record such a save too`
    throw new Indeterminate('pin-differs', text)
  }
  const tidying = expression.is === 'param' && tidyingOf(value, allowed[0]!)
  // A text that stood still was dropped. A form cannot send NULL, but a run that gives its own params can ask for it.
  const mayBeTidied = value === null ? scope.sent !== undefined && row.before !== row.after : !isStill
  if (!tidying || !mayBeTidied) return false
  const text = `${store.name}.${column} holds ${expression.name} ${tidying.words}. If the app stores it so, add "transform: ${tidying.name}", or record such a save too`
  throw new Indeterminate('pin-differs', text)
}

function isEscapedOtherwise(stored: Value | undefined, intended: Value, expression: Expression): boolean {
  if (typeof stored !== 'string' || typeof intended !== 'string') return false
  const parts = expression.is === 'template' ? expression.parts : [expression]
  return Object.entries(RESPELLED).some(
    ([name, respelled]) =>
      parts.some(({ transforms }) => transforms?.at(-1)?.name === name) &&
      respelled(stored) === respelled(intended),
  )
}

function isCalculated(expression: Expression): boolean {
  if (expression.is === 'difference' || (expression.is === 'same_as' && expression.totalBy)) return true
  return expression.transforms?.some(({ name }) => name === 'scale') ?? false
}

/** The same moment, as `Z` and `.000+00:00` give it, or in a record's field the same amount, as `7.5` and `7.50` do. */
function isRespelled(
  stored: Value | undefined,
  intended: Value,
  { transforms }: Expression,
  type: FieldType,
): boolean {
  if (typeof stored !== 'string' || intended === null) return false
  const [own, other] = [stored, textOf(intended)].map(parseTime)
  // The transform `time` writes a moment with no zone.
  const isMoment = other?.offset !== undefined || transforms?.at(-1)?.name === 'time'
  if (own && other) return own.offset !== undefined && isMoment && sameTime(own, other)
  const isAmount = type === 'field' && /^-?\d+\.\d+$/.test(stored) && isPlainNumber(stored)
  return isAmount && sameDecimal(parseDecimal(stored), parseDecimal(textOf(intended)))
}

/** A float keeps only so many digits. A measurement may lose its last ones, but an amount must not lose its cents. */
function requireDigits(store: Store, column: string, sent: readonly Value[], type: FieldType): void {
  if (!sent.some((value) => losesCents(value, type))) return
  const text = `${store.name}.${column} is a floating-point column, and cannot hold all the digits that were sent`
  throw new Indeterminate('pin-differs', text)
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
