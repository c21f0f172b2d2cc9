import type { Trial } from '../trial.js'
import { type Concern, type EffectResult, undecided } from './judge-effects.js'

const REASON = 'another write in the same window is about the same row, so their results cannot be told apart'

/** Of two writes that share a window and set the same cell, neither can be judged. */
export function withoutCollisions(
  trial: Trial,
  results: ReadonlyMap<Trial, readonly EffectResult[]>,
): EffectResult[] {
  const theirs = trial.companions
    .flatMap((other) => results.get(other) ?? [])
    .flatMap(({ concerns }) => concerns)
  return (results.get(trial) ?? []).map((result) => {
    const collides = result.concerns.some((ours) => theirs.some((concern) => overlap(ours, concern)))
    return collides ? { ...result, judgment: undecided(result.effect, REASON), shares: [] } : result
  })
}

function overlap(a: Concern, b: Concern): boolean {
  if (a.identity !== b.identity) return false
  return !a.columns || !b.columns || a.columns.some((column) => b.columns?.includes(column))
}
