import type { Contract } from '../../contract/contract.js'
import { address, type Surface } from '../../contract/surface.js'
import { rowFingerprint } from '../../model/value.js'
import type { LedgerEntry } from '../ledger.js'
import type { Store } from '../store.js'
import type { WriteContext } from '../write-context.js'
import { attempt, Indeterminate } from '../indeterminate.js'
import type { EffectFinding } from './finding.js'

/** The moves that these writes have claimed in their other views of the store's read. */
export function claimedInTwins(contexts: readonly WriteContext[], store: Store): LedgerEntry[] {
  const moves = contexts.flatMap((context) =>
    sameReads(context.contract, store.surface).flatMap((name) => {
      const twin = attempt(() => context.surface(name))
      return twin instanceof Indeterminate || twin === store ? [] : twin.moved(context.span)
    }),
  )
  return moves.filter((entry) => entry.claims.length > 0)
}

export function sameReads(contract: Contract, surface: Surface | undefined): string[] {
  return Object.keys(contract.surfaces).filter(
    (name) => address(contract.surfaces[name]) === address(surface),
  )
}

/**
 * A surface has no snapshot between two writes, so an earlier write's read shows a later one's moves too.
 * They must neither stand in for its own nor hide them.
 */
export function requireOwnEvidence(context: WriteContext, store: Store, finding: EffectFinding): void {
  if (!store.surface || context.alone) return
  // Writes are judged from the latest back, so these claims are all those of later writes.
  const theirs = claimedInTwins(context.neighbours, store)
  if (finding.holds) {
    const borrowed = finding.shares.some(({ entry, columns }) =>
      theirs.some((other) => isSameMove(entry, columns, other)),
    )
    if (borrowed)
      throw new Indeterminate(
        'overlap',
        `a later write accounts for the same ${store.noun} of ${store.label}`,
      )
    return
  }
  const baseline = new Set(store.rows('before', context.span, {}).map(rowFingerprint))
  const movedTwice = theirs.some(
    ({ change }) => change.before && !baseline.has(rowFingerprint(change.before)),
  )
  if (finding.observed !== 'absent' || movedTwice) {
    throw new Indeterminate('overlap', `${finding.reason}, and other writes overlapped this one`)
  }
}

function isSameMove(
  { change }: LedgerEntry,
  columns: readonly string[],
  { change: other }: LedgerEntry,
): boolean {
  if (change.change !== other.change || rowFingerprint(change.key) !== rowFingerprint(other.key)) return false
  return change.change !== 'changed' || other.columns.some((column) => columns.includes(column))
}
