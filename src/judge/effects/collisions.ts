import { groupBy } from '../../model/collections.js'
import type { WriteContext } from '../write-context.js'
import { type Concern, type EffectResult, indeterminate } from './judge-effects.js'

const REASON =
  'another write in the same window may be about the same row, so their results cannot be told apart'

/** Of two writes that share a window and set the same cell, neither can be judged. */
export function withoutCollisions(
  context: WriteContext,
  results: ReadonlyMap<WriteContext, readonly EffectResult[]>,
): EffectResult[] {
  const theirs = context.companions.flatMap((other) => results.get(other) ?? [])
  return (results.get(context) ?? []).map((result) => {
    const collides = theirs.some((other) => shareRow(result, other, overlap) || mayBeHidden(result, other))
    return collides
      ? { ...result, judgment: indeterminate(result.effect, REASON), code: 'overlap', shares: [] }
      : result
  })
}

/** The other write may have undone this one's step, renamed its row, or made or removed it unseen. */
function mayBeHidden(ours: EffectResult, theirs: EffectResult): boolean {
  if (ours.judgment.verdict !== 'REFUTED' || ours.judgment.place !== theirs.judgment.place) return false
  return shareRow(ours, theirs, () => true) || lacksTarget(ours) || lacksTarget(theirs)
}

function lacksTarget({ effect: { kind }, judgment, concerns }: EffectResult): boolean {
  const needsRow = kind === 'record_updated' || kind === 'record_deleted'
  return needsRow && judgment.observed === 'absent' && concerns.length === 0
}

function shareRow(
  ours: EffectResult,
  theirs: EffectResult,
  test: (a: Concern, b: Concern) => boolean,
): boolean {
  const byRow = groupBy(theirs.concerns, ({ identity }) => identity)
  return ours.concerns.some((a) => byRow.get(a.identity)?.some((b) => test(a, b)))
}

function overlap(a: Concern, b: Concern): boolean {
  return !a.columns || !b.columns || a.columns.some((column) => b.columns?.includes(column))
}
