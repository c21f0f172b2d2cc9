import type { Contract } from '../contract/contract.js'
import type { Period } from '../model/observation.js'
import { allowsAll, isLeftOut, isSkipped } from './left-out.js'

/** Whether nothing moved in the period but what the contract leaves out. */
export function isQuiet(contract: Contract, { changes, overflow, structure }: Period): boolean {
  const onlyGrew = overflow.every(
    ({ table, changed, removed }) =>
      isSkipped(contract, table) || (allowsAll(contract, table, 'added') && changed + removed === 0),
  )
  return onlyGrew && structure.length === 0 && changes.every((change) => isLeftOut(contract, change))
}
