import { cell, rowFingerprint } from '../../model/value.js'
import { claimedInTwins, sameReads } from '../effects/shared-reads.js'
import { type LedgerEntry, latest } from '../ledger.js'
import type { Store } from '../store.js'
import type { WriteContext } from '../write-context.js'
import { attempt, Indeterminate } from '../indeterminate.js'
import { type Collateral, collateralRow } from './collateral.js'

/** The records of the write's reads that moved with no explanation. */
export function surfaceCollateral(
  context: WriteContext,
  indeterminate: ReadonlySet<string>,
): { collateral: Collateral[]; compared: number } {
  const collateral: Collateral[] = []
  let compared = 0
  for (const name of Object.keys(context.contract.surfaces)) {
    const store = attempt(() => context.surface(name))
    if (store instanceof Indeterminate) context.doubt(store.code, store.message, name)
    else if (store.ambiguity)
      context.doubt('unreadable', `${store.ambiguity}, so nothing shows whether others moved`, name)
    // An effect that is undecided claims no record, in any view of its read.
    else if (!sameReads(context.contract, store.surface).some((view) => indeterminate.has(view))) {
      compared += store.rows('after', context.span, {}).length
      collateral.push(...strays(context, store))
    }
  }
  return { collateral, compared }
}

function strays(context: WriteContext, store: Store): Collateral[] {
  const elsewhere = claimedElsewhere(context, store)
  const { ignoreFields } = context.contract.frame
  return store.moved(context.span).flatMap((entry) => {
    const { change } = entry
    const claims = entry.claims.length > 0 ? entry.claims : (elsewhere(entry)?.claims ?? [])
    if (change.change !== 'changed' && claims.length > 0) return []
    const explained = [...ignoreFields, ...claims.flatMap((claim) => claim.columns)]
    const columns = change.columns.filter(
      (column) => !explained.includes(column) && (change.before || cell(change.after, column) !== null),
    )
    if (change.change === 'changed' && columns.length === 0) return []
    return collateralRow(context, entry, change.after ? columns : [], store.label)
  })
}

/**
 * Finds the same move, explained, in another view of the same read: this write's own, where a twin
 * drops some fields, or that of an overlapping write. Each is spent once.
 */
function claimedElsewhere(
  context: WriteContext,
  store: Store,
): (entry: LedgerEntry) => LedgerEntry | undefined {
  const dropped = store.surface?.dropFields ?? []
  const content = ({ change }: LedgerEntry): string =>
    rowFingerprint(
      Object.fromEntries(Object.entries(latest(change)).filter(([field]) => !dropped.includes(field))),
    )
  const formerly = (entry: LedgerEntry): string =>
    content({ ...entry, change: { ...entry.change, after: undefined } })
  const claimed = claimedInTwins([context, ...context.neighbours], store)
  const spent = { arrivals: new Set<LedgerEntry>(), departures: new Set<LedgerEntry>() }
  return (entry) => {
    // A twin with no ids shows an edit as a removal and an addition.
    const arrives = entry.change.after !== undefined
    const used = arrives ? spent.arrivals : spent.departures
    const twin = claimed.find((other) => {
      if (used.has(other) || !(arrives ? other.change.after : other.change.before)) return false
      if (
        other.change.change !== entry.change.change &&
        (dropped.length === 0 || other.change.change !== 'changed')
      )
        return false
      return (arrives ? content(other) : formerly(other)) === content(entry)
    })
    if (twin) used.add(twin)
    return twin
  }
}
