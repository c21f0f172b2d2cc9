import { rowsAfter } from '../model/rows-after.js'
import type { RowChange } from '../model/observation.js'
import type { Table } from '../model/schema.js'
import type { Row } from '../model/value.js'

/** The rows of a table after `changes`, which may be those of any table. */
export function applyChanges(
  rows: readonly Row[],
  table: Pick<Table, 'name' | 'key'>,
  changes: readonly RowChange[],
): readonly Row[] {
  const own = changes.filter((change) => change.table === table.name)
  return own.length === 0 ? rows : rowsAfter(table, rows, own)
}

const OPPOSITE = { added: 'removed', changed: 'changed', removed: 'added' } as const

export function reversed(change: RowChange): RowChange {
  return { ...change, change: OPPOSITE[change.change], before: change.after, after: change.before }
}
