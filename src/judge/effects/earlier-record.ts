// An edit takes for granted that its record was there, and not yet as the write wants it. Where that is not so, a
// correct app does something else than the check describes: it adds the record, or leaves it alone.
import type { Effect, RecordDeleted, RecordUpdated } from '../../contract/contract.js'
import { paramsIn, type Selector, within } from '../../contract/expression.js'
import { selectorsOf } from '../../contract/inputs.js'
import { because, type Reason } from '../../model/reason.js'
import { cell, type Row, sameValue, withoutFields } from '../../model/value.js'
import { fits, select, termsWhere } from '../fits.js'
import { attempt, Indeterminate } from '../indeterminate.js'
import { quotasOf } from '../quotas.js'
import type { Shortfall } from '../related/related-result.js'
import type { NamedRows, Scope } from '../scope.js'
import type { WriteContext } from '../write-context.js'

/** An edit or a deletion that does not hold, and what its match found beforehand for each item of its count. */
export interface Unmet extends Pick<NamedRows, 'store'> {
  readonly effect: RecordUpdated | RecordDeleted
  readonly targets: readonly { readonly scope: Scope; readonly rows: readonly Row[] }[]
}

export function unmetEdits({ contract, named, tables, scope }: WriteContext): Unmet[] {
  return contract.effects.flatMap((effect) => {
    const { place, name } = effect
    if (!isEdit(effect) || named.has(name) || !('table' in place)) return []
    const found = attempt(() => {
      const store = tables.store(place.table)
      const targets = quotasOf(effect.count, { ...scope, self: name }, () => 0).map((quota) => ({
        scope: quota.scope,
        rows: select(store, 'before', effect.match, quota.scope),
      }))
      return { effect, store, targets }
    })
    return found instanceof Indeterminate ? [] : found
  })
}

function isEdit(effect: Effect): effect is RecordUpdated | RecordDeleted {
  return effect.kind === 'record_updated' || effect.kind === 'record_deleted'
}

/** The rows that the effect was about, for preconditions to refer to. What it should have set is left unknown. */
export function earlierRows({ effect, store, targets }: Unmet): NamedRows {
  const set = 'columns' in effect ? Object.keys(effect.columns) : []
  const rows = targets.flatMap((target) => target.rows)
  return { store, rows: rows.map((before) => ({ before, after: withoutFields([before], set)[0] })) }
}

/** The record was missing, and the app added it, or had nothing to delete. */
export function missingRecord({ effect, store, targets }: Unmet): Reason[] {
  const missing = targets.filter(({ rows }) => rows.length === 0)
  if (!missing[0]) return []
  const all = store.moved(missing[0].scope.span).map(({ change }) => change)
  if (effect.kind === 'record_deleted') {
    const text = `${store.name} had no such row before the write either, so nothing shows that it arrived`
    return all.length <= targets.length - missing.length
      ? [because('nothing-happened', text, effect.name)]
      : []
  }
  const isAdded = ({ scope }: { scope: Scope }): boolean =>
    all.some((row) => !row.before && attempt(() => fits(store, effect.match, row, scope)) === true)
  const text = `the check covers only writes that find their row of ${store.name}, and this one added it. If the app may do that, record such a save as a kind of its own`
  return missing.every(isAdded) ? [because('pin-differs', text, effect.name)] : []
}

/** The columns that a write is made for, less the traces that any edit leaves: who made it, when, and its version. */
export function askedFor(columns: Selector): Selector {
  return termsWhere(columns, (term, column) => {
    if (paramsIn(term).length > 0) return true
    const forms = within(term).map(({ is }) => is)
    if (forms.includes('actor')) return !/(_by|[a-z]By)(_?[iI]d)?$|updat|modif|edit|^last/.test(column)
    if (forms.includes('step')) return !/version|revision/i.test(column)
    return !forms.includes('clock') && !forms.includes('same_as')
  })
}

/** An app may stamp a record that an edit leaves as it was, and write no history for it. */
export function unchangedRecord(
  { contract, named }: WriteContext,
  shortfalls: readonly Shortfall[],
): Reason[] {
  if (shortfalls.length === 0) return []
  return contract.effects.flatMap((effect) => {
    const asked = effect.kind === 'record_updated' ? Object.keys(askedFor(effect.columns)) : []
    const rows = asked.length > 0 ? (named.get(effect.name)?.rows ?? []) : []
    const isUnchanged = rows.some(({ before, after }) =>
      asked.every((column) => sameValue(cell(before, column), cell(after, column))),
    )
    const own = sentTo(selectorsOf(effect))
    // A row that takes a sent value of its own is owed all the same.
    const followsRecord = ({ reason }: Shortfall): boolean =>
      reason.code === 'related-missing' &&
      contract.related.some(
        (rule) =>
          rule.name === reason.about &&
          rule.count.kind !== 'each_item' &&
          sentTo(selectorsOf(rule)).every((param) => own.includes(param)),
      )
    const text = `the row of ${effect.name} held the intended values already, and the app may then rightly do less`
    return isUnchanged && shortfalls.every(followsRecord)
      ? because('nothing-happened', text, effect.name)
      : []
  })
}

function sentTo(selectors: readonly Selector[]): string[] {
  return selectors.flatMap((selector) => Object.values(selector)).flatMap(paramsIn)
}
