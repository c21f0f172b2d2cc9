import { type Expression, LIST_TRANSFORMS } from '../contract/expression.js'
import { cell, isList, type Value } from '../model/value.js'
import { holdsAsKept } from './column-effects.js'
import { cannotEvaluate, Indeterminate } from './indeterminate.js'
import { latest, type RowPair } from './ledger.js'
import type { Scope } from './scope.js'
import type { Store } from './store.js'
import { isAmong } from './values/among.js'
import { type FieldType, isUndecidable, losesCents, tidyingOf } from './values/compare.js'
import { documentItems } from './values/documents.js'
import { isReworded } from './values/text-tests.js'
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
  const absentIsNull = expression.absentIsNull || store.surface?.kind === 'fhir'
  const value = stored === undefined && absentIsNull ? null : stored
  const allowed = valuesOf(expression, scope, row)
  if (isAmong(allowed, value, type, expression)) {
    if (expression.is === 'param' || expression.is === 'item') requireDigits(store, column, allowed, type)
    return true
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
  const tidying = expression.is === 'param' && tidyingOf(value, allowed[0]!)
  // A text that stood still was dropped. A form cannot send NULL, but a run that gives its own params can ask for it.
  const mayBeTidied = value === null ? scope.sent !== undefined && row.before !== row.after : !isStill
  if (!tidying || !mayBeTidied) return false
  const text = `${store.name}.${column} holds ${expression.name} ${tidying.words}. If the app stores it so, add "transform: ${tidying.name}", or record such a save too`
  throw new Indeterminate('pin-differs', text)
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
