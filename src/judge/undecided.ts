import type { Contract } from '../contract/contract.js'
import { indeterminate } from './effects/judge-effects.js'
import type { Judgment } from '../model/judgment.js'
import { listed, type Reason } from '../model/reason.js'

/** The judgment where one of the two snapshots is missing altogether. */
export function undecided(contract: Contract, reason: Reason): Judgment {
  return {
    verdict: 'INDETERMINATE',
    outcome: 'reconciliation_required',
    ...listed([reason]),
    effects: contract.effects.map((effect) => indeterminate(effect, 'not judged')),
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
