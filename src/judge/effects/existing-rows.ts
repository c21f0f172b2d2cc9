import type { RecordDeleted, RecordUpdated } from '../../contract/contract.js'
import type { Expression } from '../../contract/expression.js'
import { mapValues } from '../../model/collections.js'
import { differingColumns, type Row } from '../../model/value.js'
import { fits, fitsThroughout, lastingTerms, misfits, select, termsWhere } from '../fits.js'
import { hasValues } from '../values-of.js'
import { type LedgerEntry, latest, type RowPair, unmoved, type Share } from '../ledger.js'
import { listedMoves } from '../other-fields.js'
import type { Scope } from '../scope.js'
import { repeatsValue, quotasOf } from '../quotas.js'
import { withoutIdleTerms } from '../sent/unproved.js'
import { fitColumns } from '../steps.js'
import { cannotEvaluate, Indeterminate } from '../indeterminate.js'
import { counted, differ, wanted } from '../words.js'
import { askedFor } from './earlier-record.js'
import { type EffectFinding, failed, held, isKeyless, movesOf, type EffectInput } from './finding.js'

type Fate =
  | { readonly row: RowPair; readonly shares: readonly Share[] }
  | { readonly observed: 'absent' | 'conflicting'; readonly problem: string; readonly wrongRow?: LedgerEntry }

/** `record_updated` and `record_deleted`: the rows that fitted before the write, and what became of each. */
export function existingRows(declared: RecordUpdated | RecordDeleted, input: EffectInput): EffectFinding {
  const effect =
    declared.kind === 'record_updated'
      ? { ...declared, columns: withoutIdleTerms(declared.columns, input.context.write) }
      : declared
  const { store } = input
  const targets = (scope: Scope): Row[] => select(store, 'before', effect.match, scope)
  const quotas = quotasOf(effect.count, input.scope, () => Math.max(1, targets(input.scope).length))
  const total = quotas.reduce((sum, quota) => sum + quota.min, 0)
  const rows: RowPair[] = []
  const shares: Share[] = []
  const spent = new Set<LedgerEntry>()
  for (const quota of quotas) {
    const found = targets(quota.scope)
    if (effect.count.kind === 'each_item' && found.length > 0 && found.length < quota.min)
      throw cannotEvaluate(`the list names one ${store.noun} of ${store.label} several times`)
    if (found.length === 0 && quota.min > 0) requireNoLookAlike(effect, input, quota.scope)
    if (
      found.length < quota.min ||
      found.length > quota.max ||
      repeatsValue(found.map(unmoved), quota.oncePer)
    ) {
      const reason = `${store.label} had ${counted(found.length, `matching ${store.noun}`)} before the write, not ${wanted(quota)}`
      return failed(found.length === 0 ? 'absent' : 'conflicting', reason, found.length, total)
    }
    for (const target of found) {
      const identity = store.identityOf(target)
      const entry = movesOf(input.entries, identity).find((one) => one.change.before && !spent.has(one))
      input.concerns(
        identity,
        effect.kind === 'record_updated' ? Object.keys(termsWhere(effect.columns, hasValues)) : undefined,
      )
      const fate =
        effect.kind === 'record_updated'
          ? updated(effect, input, target, entry, quota.scope, spent)
          : deleted(entry)
      if ('problem' in fate) {
        const observed = rows.length > 0 ? 'conflicting' : fate.observed
        const finding = failed(
          observed,
          `the matching ${store.noun} of ${store.label} ${fate.problem}`,
          rows.length,
          total,
        )
        if (!fate.wrongRow || !('columns' in effect)) return finding
        return {
          ...finding,
          nearest: [...shares, { entry: fate.wrongRow, columns: Object.keys(effect.columns) }],
        }
      }
      rows.push(fate.row)
      shares.push(...fate.shares)
      for (const share of fate.shares) spent.add(share.entry)
    }
  }
  const verb = effect.kind === 'record_updated' ? 'updated' : 'deleted'
  return held(
    `${counted(rows.length, store.noun)} of ${store.label} ${rows.length === 1 ? 'was' : 'were'} ${verb}`,
    rows,
    shares,
  )
}

/** An app, or a column's collation, may find `ann@example.com` by `Ann@Example.com `. */
function requireNoLookAlike(
  { match }: RecordUpdated | RecordDeleted,
  input: EffectInput,
  scope: Scope,
): void {
  const { store, entries } = input
  const loose = mapValues(match, (term): Expression => (hasValues(term) ? { fold: 'text', ...term } : term))
  if (!entries.some(({ change: { before } }) => before && fits(store, loose, unmoved(before), scope))) return
  const text = `no ${store.noun} of ${store.label} matched, and one moved that differs only in case or spacing. If the app finds it so, say that with a transform such as lower`
  throw new Indeterminate('pin-differs', text)
}

function deleted(entry: LedgerEntry | undefined): Fate {
  if (entry?.change.change === 'removed') return { row: entry.change, shares: [{ entry, columns: [] }] }
  return { observed: entry ? 'conflicting' : 'absent', problem: 'is still there' }
}

function updated(
  effect: RecordUpdated,
  input: EffectInput,
  target: Row,
  entry: LedgerEntry | undefined,
  scope: Scope,
  spent: ReadonlySet<LedgerEntry>,
): Fate {
  const { context, store } = input
  if (!entry) return untouched(effect, input, target, scope)
  if (!entry.change.after)
    return rewritten(
      effect,
      { ...input, entries: input.entries.filter((one) => !spent.has(one)) },
      entry,
      scope,
    )
  const lasting = lastingTerms(effect.match, effect.columns)
  if (!fitsThroughout(store, lasting, entry.change, scope)) {
    const moved = misfits(store, lasting, unmoved(entry.change.after), scope)
    return { observed: 'conflicting', problem: `was changed, and its ${differ(moved)}` }
  }
  const { wrong, steps } = fitColumns(context, store, effect.columns, entry, scope)
  if (wrong.length > 0)
    return { observed: 'conflicting', problem: `was changed, but its ${differ(wrong)}`, wrongRow: entry }
  const columns = [...Object.keys(effect.columns), ...listedMoves(effect, store, entry.change)]
  return { row: entry.change, shares: [{ entry, columns, steps }] }
}

function untouched(effect: RecordUpdated, { store }: EffectInput, target: Row, scope: Scope): Fate {
  const isOwed = ({ is }: Expression): boolean =>
    ['step', 'fresh', 'random', 'document', 'merge', 'agree'].includes(is)
  const required =
    [askedFor(effect.columns), effect.columns]
      .flatMap((columns) => [termsWhere(columns, hasValues), termsWhere(columns, isOwed)])
      .find((terms) => Object.keys(terms).length > 0) ?? {}
  const wrong = misfits(store, required, unmoved(target), scope)
  if (wrong.length > 0) return { observed: 'absent', problem: `did not change, and its ${differ(wrong)}` }
  throw new Indeterminate(
    'nothing-happened',
    `the ${store.noun} of ${store.label} did not move at all: it held the intended values already, so nothing shows that the write arrived`,
  )
}

/** Where rows have no key, or the key is edited, an edit shows as a removal and an addition. */
function rewritten(effect: RecordUpdated, input: EffectInput, removal: LedgerEntry, scope: Scope): Fate {
  const { store, entries } = input
  const before = latest(removal.change)
  const addition = entries.find(
    ({ change }) =>
      !change.before &&
      differingColumns(before, latest(change)).every((column) => Object.hasOwn(effect.columns, column)) &&
      fits(store, effect.columns, { before, after: change.after }, scope),
  )
  const setsKey = Object.keys(termsWhere(effect.columns, hasValues)).some((one) =>
    Object.hasOwn(removal.change.key, one),
  )
  if (!addition || !(setsKey || isKeyless(removal.change.key, before)))
    return { observed: 'conflicting', problem: 'is gone' }
  input.concerns(addition.identity)
  const shares = [removal, addition].map((entry) => ({ entry, columns: entry.change.columns }))
  return { row: { before, after: addition.change.after }, shares }
}
