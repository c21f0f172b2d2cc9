import type { Effect } from '../../contract/contract.js'
import { within } from '../../contract/expression.js'
import { selectorsOf } from '../../contract/inputs.js'
import type { Surface } from '../../contract/surface.js'
import { cell, isJson, type Row } from '../../model/value.js'
import { fits } from '../fits.js'
import { hasValues, valuesOf } from '../values-of.js'
import { unmoved, type Share } from '../ledger.js'
import { isBelow } from '../nested-fields.js'
import { cannotEvaluate } from '../indeterminate.js'
import type { EffectInput } from './finding.js'

/** OpenAdapt's way to write a selector that fits nothing, on purpose. */
const NO_SUCH_FIELD = '_openadapt_no_such_field'
const OUTER_JOIN = /\b(left|right|full)\s+(outer\s+)?join\b/i

/** A test for NULL or for no record would also pass if the read never returned the field, so it must return it. */
export function requireVisibleFields(effect: Effect, { store, scope }: EffectInput): void {
  const { surface } = store
  if (!surface) return
  const records = [...store.rows('before', scope.span, {}), ...store.rows('after', scope.span, {})]
  const mayBeEmpty =
    effect.kind === 'record_written' && effect.count.kind === 'range' && effect.count.min === 0
  for (const [field, expression] of selectorsOf(effect).flatMap((selector) => Object.entries(selector))) {
    const unseen = records.length > 0 && records.every((record) => cell(record, field) === undefined)
    const listable =
      hasValues(expression) && within(expression).every(({ is }) => is !== 'item' && is !== 'same_as')
    const wantsNull = listable && valuesOf(expression, scope).includes(null)
    // Under `other_fields`, the value of a mistyped field is noticed under its real name.
    const seesAll = effect.otherFields && surface.kind === 'fhir' && surface.flatten !== false
    const absencePasses = wantsNull && !seesAll && (surface.kind === 'fhir' || expression.absentIsNull)
    if (unseen && field !== NO_SUCH_FIELD && (absencePasses || mayBeEmpty)) {
      throw cannotEvaluate(
        `no record of ${store.label} has a field ${field}; its name or path may be mistyped`,
      )
    }
    const advice = unseen && !wantsNull && field !== NO_SUCH_FIELD && otherSpelling(surface, field, records)
    if (advice) throw cannotEvaluate(`no record of ${store.label} has a field ${field}; ${advice}`)
    if (wantsNull && surface.kind === 'sql' && OUTER_JOIN.test(surface.query)) {
      throw cannotEvaluate(`${field} is expected to be NULL, but the query's outer join could hide its value`)
    }
  }
}

/** What to write for a field that the read would not give under that name even if the write had stored it. */
function otherSpelling(surface: Surface, field: string, records: readonly Row[]): string | undefined {
  if (surface.kind === 'sql') return undefined
  if (surface.kind === 'fhir')
    return Object.hasOwn(surface.fieldPaths, field) ? undefined : 'give it a path in field_paths'
  const fields = records.flatMap(Object.entries)
  const list = fields
    .flatMap(([name, value]) => (isJson(value) && value.json.startsWith('[') ? name.split('.*.', 1) : []))
    .find((name) => isBelow(field, name) && !field.startsWith(`${name}.*.`))
  if (list !== undefined) return `${list} is a list, so write ${list}.*.KEY for that key of all its items`
  // A key may be a record's value, as in a map by id, so none is quoted.
  const isSpread = fields.some(([name]) => isBelow(name, field))
  return isSpread ? `name its parts, as ${field}.KEY, or remove records_flatten` : undefined
}

/** Applies `forbid_collateral_loss` and `forbid_collateral_change`, where the file sets them. */
export function harmToOthers(
  effect: Effect,
  { context, store, entries, scope }: EffectInput,
  shares: readonly Share[],
): string | undefined {
  if (!context.alone || !(effect.forbidCollateralLoss || effect.forbidCollateralChange)) return undefined
  const others = entries.filter((entry) => {
    const { before } = entry.change
    if (!before || shares.some((share) => share.entry === entry)) return false
    return effect.kind !== 'exact_new_set' || fits(store, effect.match, unmoved(before), scope)
  })
  if (effect.forbidCollateralLoss && others.some(({ change }) => !change.after)) {
    return `another ${store.noun} of ${store.label} is gone`
  }
  const ignored = store.surface ? context.contract.frame.ignoreFields : []
  const edited = others.some(
    ({ change }) => change.after && change.columns.some((column) => !ignored.includes(column)),
  )
  return effect.forbidCollateralChange && edited
    ? `another ${store.noun} of ${store.label} was edited`
    : undefined
}
