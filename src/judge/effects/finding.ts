import type { Effect } from '../../contract/contract.js'
import type { Selector } from '../../contract/expression.js'
import { groupBy, memoized } from '../../model/collections.js'
import type { EffectJudgment } from '../../model/judgment.js'
import { cell, differingColumns, type Row } from '../../model/value.js'
import { fits, misfits } from '../fits.js'
import { type LedgerEntry, latest, type RowPair, type Share, unmoved } from '../ledger.js'
import type { Scope } from '../scope.js'
import type { Store } from '../store.js'
import type { WriteContext } from '../write-context.js'
import { differ } from '../words.js'

/** What an effect is judged against: its table or surface, over some periods of the write. */
export interface EffectInput {
  readonly context: WriteContext
  readonly store: Store
  readonly scope: Scope
  /** The moves that this write may account for. */
  readonly entries: readonly LedgerEntry[]
  /** Notes a row that the effect is about, with the cells that it sets, to find writes that collide. */
  readonly concerns: (identity: string, columns?: readonly string[]) => void
}

export interface EffectFinding
  extends Pick<EffectJudgment, 'observed' | 'observedCount' | 'expectedCount' | 'reason'> {
  readonly holds: boolean
  readonly rows: readonly RowPair[]
  readonly shares: readonly Share[]
  /** Where it fails for a wrong value: the moves that it would have accounted for. */
  readonly nearest?: readonly Share[]
  /** It has `nearest` moves though no value is wrong: they are too few or too many. */
  readonly isMiscounted?: true
}

const byIdentity = memoized((entries: readonly LedgerEntry[]) => groupBy(entries, ({ identity }) => identity))
const keylessRemovals = memoized((entries: readonly LedgerEntry[]) =>
  entries.filter(({ change }) => change.change === 'removed' && isKeyless(change.key, latest(change))),
)

export function held(reason: string, rows: readonly RowPair[], shares: readonly Share[]): EffectFinding {
  const counts = { observedCount: rows.length, expectedCount: rows.length }
  return { holds: true, observed: 'present', ...counts, reason, rows, shares }
}

export function failed(
  observed: 'absent' | 'conflicting',
  reason: string,
  observedCount: number,
  expectedCount: number,
): EffectFinding {
  return { holds: false, observed, observedCount, expectedCount, reason, rows: [], shares: [] }
}

/** The moved row that is likeliest to be meant, and how it differs from the selector, to follow a sentence. */
export function nearMiss(
  { store, entries }: EffectInput,
  selector: Selector,
  scope: Scope,
): { text: string; entry?: LedgerEntry } {
  const misses = entries
    .filter(({ change }) => change.after)
    .map((entry) => {
      const row = entry.change.before ? unmoved(latest(entry.change)) : entry.change
      return { entry, change: entry.change.change, wrong: misfits(store, selector, row, scope) }
    })
    .filter(
      ({ change, wrong }) =>
        wrong.length > 0 && (change === 'added' || wrong.length < Object.keys(selector).length),
    )
  const [nearest] = misses.sort((a, b) => a.wrong.length - b.wrong.length)
  if (!nearest) return { text: '' }
  return { text: `; one was ${nearest.change}, but its ${differ(nearest.wrong)}`, entry: nearest.entry }
}

/** The fields that an existing record may change: those that the file lists, else the effect's own. */
export function targetFields({ context, store }: EffectInput, own: readonly string[]): readonly string[] {
  const { frame } = context.contract
  return cell(frame.targetFieldsBySurface, store.name) ?? frame.targetFields ?? own
}

/**
 * The moves by which `row` came to be: its addition, or an edit of the `editable` columns. Where rows
 * have no key, an edit shows as a removal and an addition.
 */
export function sharesOf(
  { store, entries, scope }: EffectInput,
  row: Row,
  { match }: Effect,
  named: readonly string[],
  editable: readonly string[],
): Share[] {
  const identity = store.identityOf(row)
  const own = movesOf(entries, identity).filter(({ change }) => change.after)
  if (own.length === 0) return []
  const former = keylessRemovals(entries).find(
    ({ change }) =>
      fits(store, match, change, scope) &&
      differingColumns(latest(change), row).every((column) => editable.includes(column)),
  )
  if (former) return [former, ...own].map((entry) => ({ entry, columns: entry.change.columns }))
  return own.map((entry) => ({ entry, columns: entry.change.change === 'added' ? named : editable }))
}

/** The moves of one row. */
export function movesOf(entries: readonly LedgerEntry[], identity: string): readonly LedgerEntry[] {
  return byIdentity(entries).get(identity) ?? []
}

export function isKeyless(key: Row, row: Row): boolean {
  return Object.keys(key).length === Object.keys(row).length
}

/** The new rows that fit the effect's match, which are noted as its concern. */
export function addedRows(input: EffectInput, { match }: Effect, scope: Scope): LedgerEntry[] {
  const added = input.entries.filter(
    ({ change }) => !change.before && fits(input.store, match, change, scope),
  )
  for (const entry of added) input.concerns(entry.identity)
  return added
}
