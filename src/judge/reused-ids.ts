// SQLite gives a new row the id of one that was just deleted, unless the table has AUTOINCREMENT. A deletion and an
// insert then look like one edit.
import type { Contract } from '../contract/contract.js'
import { rulesOn } from '../contract/inputs.js'
import type { Observation, RowChange } from '../model/observation.js'

/** The observation with each edit that may be such a pair shown as the pair. Undefined if it has none. */
export function withReusedIds(
  observation: Observation,
  contracts: readonly Contract[],
): Observation | undefined {
  const tables = new Set(
    (observation.periods[0]?.tables ?? [])
      .filter(({ name, reusesIds }) => reusesIds && contracts.some((one) => removesAndAdds(one, name)))
      .map(({ name }) => name),
  )
  const mayBePair = ({ table, change, uncompared }: RowChange): boolean =>
    change === 'changed' && !uncompared && tables.has(table)
  if (tables.size === 0 || !observation.periods.some(({ changes }) => changes.some(mayBePair)))
    return undefined
  const periods = observation.periods.map((period) => ({
    ...period,
    changes: period.changes.flatMap((change) => (mayBePair(change) ? asPair(change) : change)),
  }))
  return { ...observation, periods }
}

function removesAndAdds(contract: Contract, table: string): boolean {
  const moves = rulesOn(contract, table).flatMap((rule) => {
    if ('link' in rule) return rule.change
    if (rule.kind === 'record_written') return rule.replaces ? ['removed', 'added'] : 'added'
    return rule.kind === 'record_deleted' ? 'removed' : []
  })
  return moves.includes('removed') && moves.includes('added')
}

function asPair({ table, key, before = {}, after = {} }: RowChange): RowChange[] {
  return [
    { table, key, change: 'removed', columns: Object.keys(before), before },
    { table, key, change: 'added', columns: Object.keys(after), after },
  ]
}
