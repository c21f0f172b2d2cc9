import type { RowChange } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import { cell, sameValue } from '../../model/value.js'
import { latest } from '../ledger.js'

/**
 * Whether the database moved the row to keep an index in step with rows that are judged in their own right.
 * A document that enters or leaves the index while its row stands still is no upkeep.
 */
export function isIndexUpkeep(
  table: Table | undefined,
  change: RowChange,
  changesOf: (table: string) => readonly RowChange[],
): boolean {
  const follows = table?.index?.follows
  if (!follows) return table?.index !== undefined
  const [id] = Object.values(change.key)
  return changesOf(follows.table).some((one) => sameValue(cell(latest(one), follows.column), id))
}
