import type { RowChange } from '../model/observation.js'
import type { Table } from '../model/schema.js'
import { pick, type Row, rowFingerprint } from '../model/value.js'

/** The rows of a table after `changes`, which may be those of any table. */
export function applyChanges(
  rows: readonly Row[],
  table: Table,
  changes: readonly RowChange[],
): readonly Row[] {
  const own = changes.filter((change) => change.table === table.name)
  if (own.length === 0) return rows
  const identity = (row: Row): string => rowFingerprint(table.key.length > 0 ? pick(row, table.key) : row)
  // Equal rows of a keyless table share an identity, and each removal takes one of them.
  const leaving = new Map<string, number>()
  for (const { change, key, before } of own) {
    if (change === 'added') continue
    const id = identity({ ...key, ...before })
    leaving.set(id, (leaving.get(id) ?? 0) + 1)
  }
  const stays = (row: Row): boolean => {
    const id = identity(row)
    const left = leaving.get(id) ?? 0
    if (left > 0) leaving.set(id, left - 1)
    return left === 0
  }
  return [
    ...(leaving.size > 0 ? rows.filter(stays) : rows),
    ...own.flatMap(({ after }) => (after ? [after] : [])),
  ]
}

const OPPOSITE = { added: 'removed', changed: 'changed', removed: 'added' } as const

export function reversed(change: RowChange): RowChange {
  return { ...change, change: OPPOSITE[change.change], before: change.after, after: change.before }
}
