import type { Diff } from '../../monitor/diff.js'
import type { Result } from '../../monitor/result.js'

/** Whether the write is as its contract says. Undefined where the evidence shows neither. */
export function holds(
  { verdict, outcome, effects, writeError }: Result,
  rows: Diff | undefined,
): boolean | undefined {
  if (writeError) return undefined
  if (verdict === 'CONFIRMED' && outcome === 'verified') return true
  const sawAll = rows?.gaps.length === 0 && effects.every((effect) => effect.verdict !== 'INDETERMINATE')
  return verdict === 'REFUTED' && sawAll ? false : undefined
}
