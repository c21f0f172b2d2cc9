import type { Contract } from '../../contract/contract.js'
import { address, type Surface } from '../../contract/surface.js'
import { rowFingerprint } from '../../model/value.js'
import type { LedgerEntry } from '../ledger.js'
import type { Store } from '../store.js'
import type { WriteContext } from '../write-context.js'
import { attempt, Undecided } from '../undecided.js'
import type { Finding } from './finding.js'

/** The moves that these writes have claimed in their other views of the store's read. */
export function claimedInTwins(trials: readonly WriteContext[], store: Store): LedgerEntry[] {
  const moves = trials.flatMap((trial) =>
    sameReads(trial.contract, store.surface).flatMap((name) => {
      const twin = attempt(() => trial.surface(name))
      return twin instanceof Undecided || twin === store ? [] : twin.moved(trial.span)
    }),
  )
  return moves.filter((entry) => entry.claims.length > 0)
}

function sameReads(contract: Contract, surface: Surface | undefined): string[] {
  return Object.keys(contract.surfaces).filter(
    (name) => address(contract.surfaces[name]) === address(surface),
  )
}

/**
 * A surface has no image between two writes, so an earlier write's read shows a later one's moves too.
 * They must neither stand in for its own nor hide them.
 */
export function requireOwnEvidence(trial: WriteContext, store: Store, finding: Finding): void {
  if (!store.surface || trial.alone) return
  // Only later writes have made their claims by now.
  const theirs = claimedInTwins(trial.neighbours, store)
  if (finding.holds) {
    const borrowed = finding.shares.some(({ entry, columns }) =>
      theirs.some((other) => isSameMove(entry, columns, other)),
    )
    if (borrowed)
      throw new Undecided('overlap', `a later write accounts for the same ${store.noun} of ${store.label}`)
    return
  }
  const baseline = new Set(store.rows('before', trial.span, {}).map(rowFingerprint))
  const movedTwice = theirs.some(
    ({ change }) => change.before && !baseline.has(rowFingerprint(change.before)),
  )
  if (finding.observed !== 'absent' || movedTwice) {
    throw new Undecided('overlap', `${finding.reason}, and other writes overlapped this one`)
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
