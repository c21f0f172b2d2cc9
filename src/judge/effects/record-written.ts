import type { RecordWritten } from '../../contract/contract.js'
import { cell, type Row, textOf } from '../../model/value.js'
import { fits, misfits, select, termsWhere } from '../fits.js'
import { type LedgerEntry, latest, type RowPair, unmoved, type Share } from '../ledger.js'
import { RowIndex, usesItem } from '../row-index.js'
import type { Scope } from '../scope.js'
import { repeatsValue, type Quota, quotasOf, unmetSets } from '../quotas.js'
import { attempt, cannotEvaluate } from '../indeterminate.js'
import { folded } from '../values/fold.js'
import { counted, differ, wanted } from '../words.js'
import {
  addedRows,
  type EffectFinding,
  type EffectInput,
  failed,
  held,
  nearMiss,
  sharesOf,
  targetFields,
} from './finding.js'
import { requireKeptValues } from './kept-items.js'
import { allTerms, departures, linkOf, namedBy, otherLines } from './list-rows.js'

interface Found {
  /** The same for one stored row, whichever read found it. */
  readonly id: LedgerEntry | string
  readonly row: RowPair
  readonly shares: readonly Share[]
}

export function recordWritten(effect: RecordWritten, input: EffectInput): EffectFinding {
  const finding = findRows(effect, input)
  if (finding.holds || !effect.replaces) return finding
  // The rows that came and went under the list's link are its own, and no reasons of their own.
  const gone = departures(effect, input, false)
  if (finding.nearest) return { ...finding, nearest: [...finding.nearest, ...gone] }
  const entries = input.entries.filter((entry) => !isOfAnotherEffect(effect, input, entry))
  const nearest = [...otherLines(effect, { ...input, entries }, [], Infinity), ...gone]
  return nearest.length > 0 ? { ...finding, nearest, isMiscounted: true } : finding
}

function findRows(effect: RecordWritten, input: EffectInput): EffectFinding {
  const { store } = input
  const quotas = quotasOf(effect.count, input.scope, () => {
    throw cannotEvaluate('count: all does not apply to record_written')
  })
  const newOnly = effect.newOnly && !effect.replaces
  const noun = `${newOnly ? 'new ' : ''}matching ${store.noun}`
  const taken: Found[] = []
  const total = quotas.reduce((sum, quota) => sum + quota.min, 0)
  const spent = new Set<Found['id']>()
  const index = new RowIndex(store, input.entries, ({ change }) => latest(change))
  const added = (quota: Quota): Found[] => {
    const { scope } = quota
    if (quota === quotas[0]) return newRows(effect, input, scope)
    const entries = Object.values(effect.match).some((term) => usesItem(term, scope))
      ? index.candidates(effect.match, scope)
      : index.candidatesForItem(effect.columns, scope)
    return newRows(effect, { ...input, entries }, scope)
  }
  const laterShares = (quota: Quota): Share[] =>
    quotas
      .slice(quotas.indexOf(quota) + 1)
      .flatMap((later) => sharesIn(ownRows(effect, input, later.scope, added(later), spent)))
  for (const quota of quotas) {
    const matching = newOnly ? added(quota) : currentRows(effect, input, quota.scope)
    // Where `match` does not use the list's item, every item matches the same rows.
    const fitting = quotas.length > 1 ? ownRows(effect, input, quota.scope, matching, spent) : matching
    if (fitting.length < quota.min || fitting.length > quota.max) {
      // In a list that replaces its rows, another item's row is no wrong row for this one.
      const listed = effect.replaces ? [...sharesIn(taken), ...laterShares(quota)] : []
      const rightRows = new Set(listed.map(({ entry }) => entry))
      const others = {
        ...input,
        entries: input.entries.filter(
          (entry) => !spent.has(entry) && !rightRows.has(entry) && !isOfAnotherEffect(effect, input, entry),
        ),
      }
      const miss = fitting.length === 0 ? nearMiss(others, allTerms(effect), quota.scope) : undefined
      const where = quotas.length > 1 ? ' for an item of the list' : ''
      const reason = `${store.label} has ${counted(fitting.length, noun)}${where}, not ${wanted(quota)}${miss?.text ?? ''}`
      const finding = failed(
        fitting.length + taken.length === 0 ? 'absent' : 'conflicting',
        reason,
        fitting.length,
        total,
      )
      if (miss?.entry?.change.change !== 'added') return finding
      const own = [...sharesIn(taken), { entry: miss.entry, columns: namedBy(effect) }, ...laterShares(quota)]
      return { ...finding, nearest: [...own, ...otherLines(effect, others, own, total)] }
    }
    const wrong = fitting.flatMap(({ row }) => wrongColumns(effect, input, row, quota.scope))
    if (quota.oncePer && repeatsValue(rowsOf(fitting), quota.oncePer)) wrong.push(quota.oncePer)
    if (wrong.length > 0) {
      const reason = `${store.label} has the ${store.noun}, but its ${differ([...new Set(wrong)])}`
      return {
        ...failed('conflicting', reason, fitting.length, total),
        nearest: sharesIn([...taken, ...fitting]),
      }
    }
    for (const found of fitting) {
      taken.push(found)
      spent.add(found.id)
    }
  }
  const rows = rowsOf(taken)
  const conflict = conflictOf(effect, input, rows)
  if (conflict) return failed('conflicting', conflict, rows.length, total)
  const gone = departures(effect, input, newOnly)
  if (effect.replaces) requireKeptValues(effect, input, rows, gone)
  const shares = [...sharesIn(taken), ...gone]
  return held(`${store.label} has ${counted(rows.length, noun)}`, rows, shares)
}

function isOfAnotherEffect(
  effect: RecordWritten,
  { context, store, scope }: EffectInput,
  { change }: LedgerEntry,
): boolean {
  return context.contract.effects.some(
    (other) =>
      other !== effect &&
      other.kind === 'record_written' &&
      JSON.stringify(other.place) === JSON.stringify(effect.place) &&
      attempt(() => fits(store, other.match, change, { ...scope, self: other.name })) === true,
  )
}

function rowsOf(found: readonly Found[]): RowPair[] {
  return found.map(({ row }) => row)
}

function sharesIn(found: readonly Found[]): Share[] {
  return found.flatMap(({ shares }) => shares)
}

function newRows(effect: RecordWritten, input: EffectInput, scope: Scope): Found[] {
  const columns = namedBy(effect)
  return addedRows(input, effect, scope).map((entry) => ({
    id: entry,
    row: entry.change,
    shares: [{ entry, columns }],
  }))
}

function currentRows(effect: RecordWritten, input: EffectInput, scope: Scope): Found[] {
  // A table's row must have fitted `match` before too, or it was someone else's.
  const own = input.store.surface ? namedBy(effect) : Object.keys(effect.columns)
  const editable = effect.replaces ? [] : targetFields(input, own)
  const seen = new Map<string, number>()
  return select(input.store, 'after', effect.match, scope).map((row) => {
    const identity = input.store.identityOf(row)
    const copy = seen.get(identity) ?? 0
    seen.set(identity, copy + 1)
    input.concerns(identity)
    const shares = copy === 0 ? sharesOf({ ...input, scope }, row, effect, namedBy(effect), editable) : []
    const edit = shares.find(({ entry }) => entry.change.before)?.entry.change
    const pair = shares.length > 0 ? { before: edit?.before, after: row } : unmoved(row)
    return { id: `${copy} ${identity}`, row: pair, shares }
  })
}

function ownRows(
  effect: RecordWritten,
  input: EffectInput,
  scope: Scope,
  rows: readonly Found[],
  spent: ReadonlySet<Found['id']>,
): Found[] {
  return rows.filter(({ id, row }) => !spent.has(id) && wrongColumns(effect, input, row, scope).length === 0)
}

/** A link row that existed before the write holds an older time, so its clock columns are not tested. */
function wrongColumns(effect: RecordWritten, input: EffectInput, row: RowPair, scope: Scope): string[] {
  const kept = effect.replaces && row.before !== undefined
  const columns = kept
    ? termsWhere(effect.columns, ({ is }) => !['clock', 'fresh', 'random'].includes(is))
    : effect.columns
  return misfits(input.store, columns, row, scope)
}

function conflictOf(effect: RecordWritten, input: EffectInput, rows: readonly RowPair[]): string | undefined {
  const { store, scope } = input
  const unmet = unmetSets(store, allTerms(effect), rows, scope, effect.count)
  if (unmet.length > 0) return `${store.label} lacks a ${store.noun} for one value of ${unmet.join(', ')}`
  if (effect.replaces) {
    const linked = select(store, 'after', linkOf(effect), scope).length
    if (linked !== rows.length)
      return `${store.label} has ${counted(linked, `linked ${store.noun}`)}, not ${rows.length}`
  }
  if (effect.duplicateKey.length === 0) return undefined
  const keyOf = (row: Row): string | undefined => {
    const parts = effect.duplicateKey.map((field) =>
      folded(textOf(cell(row, field) ?? ''), 'text')?.replaceAll(' ', ''),
    )
    return parts.every((part) => !part) ? undefined : JSON.stringify(parts)
  }
  const older = new Set(store.rows('before', scope.span, {}).map(keyOf))
  const repeats = rows.some(
    (row) => !row.before && keyOf(latest(row)) !== undefined && older.has(keyOf(latest(row))),
  )
  return repeats
    ? `an older ${store.noun} of ${store.label} has the same ${effect.duplicateKey.join(', ')}`
    : undefined
}
