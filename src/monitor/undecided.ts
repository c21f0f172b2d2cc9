import type { Contract } from '../contract/contract.js'
import type { Judgment } from '../model/judgment.js'
import { listed, type Reason } from '../model/reason.js'

/** The judgment where one of the two snapshots is missing altogether. */
export function undecided(contract: Contract, reason: Reason): Judgment {
  return {
    verdict: 'INDETERMINATE',
    outcome: 'reconciliation_required',
    ...listed([reason]),
    effects: contract.effects.map((effect) => ({
      name: effect.name,
      kind: effect.kind,
      place: 'table' in effect.place ? effect.place.table : (effect.place.surface ?? ''),
      verdict: 'INDETERMINATE',
      observed: 'unknown',
      observedCount: 0,
      expectedCount: 'count' in effect && effect.count.kind === 'range' ? effect.count.min : 1,
      reason: 'not judged',
    })),
    frame: {
      status: 'not_checked',
      moves: [],
      truncated: false,
      collateralCount: 0,
      recordsCompared: 0,
      related: [],
      excusesUsed: [],
    },
    unchecked: [],
    vacuous: false,
  }
}
