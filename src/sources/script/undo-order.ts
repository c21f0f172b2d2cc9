import type { RowChange } from '../../model/observation.js'
import type { ForeignKey, Table } from '../../model/schema.js'
import { cell, fingerprint, type Row } from '../../model/value.js'

/**
 * The order in which to take changes back. Removals come first, which frees unique values, and updates last. Foreign keys
 * come before that order: a row lets go of a value before the value goes, and refers to one only once it is back.
 */
export function inOrder(changes: readonly RowChange[], tables: ReadonlyMap<string, Table>): RowChange[] {
  const idOf = (key: ForeignKey, columns: readonly string[], row: Row): string =>
    JSON.stringify([key.table, key.references, columns.map((column) => fingerprint(cell(row, column)))])
  const [going, returning] = [new Map<string, RowChange>(), new Map<string, RowChange>()]
  for (const key of new Set(changes.flatMap(({ table }) => tables.get(table)!.foreignKeys)))
    for (const change of changes) {
      if (change.table !== key.table || !movesAny(change, key.references)) continue
      if (change.after) going.set(idOf(key, key.references, change.after), change)
      if (change.before) returning.set(idOf(key, key.references, change.before), change)
    }
  const first = new Map(changes.map((change): [RowChange, RowChange[]] => [change, []]))
  for (const change of changes)
    for (const key of tables.get(change.table)!.foreignKeys) {
      const left = change.after && going.get(idOf(key, key.columns, change.after))
      const joined = change.before && returning.get(idOf(key, key.columns, change.before))
      // A row that followed its parent's new value follows it back.
      if (left && left !== joined) first.get(left)!.push(change)
      if (joined) first.get(change)!.push(joined)
    }
  const [seen, ordered] = [new Set<RowChange>(), [] as RowChange[]]
  const visit = (change: RowChange): void => {
    if (seen.has(change)) return
    seen.add(change)
    first.get(change)!.forEach(visit)
    ordered.push(change)
  }
  for (const kind of ['added', 'removed', 'changed'])
    changes.filter(({ change }) => change === kind).forEach(visit)
  return ordered
}

export function movesAny({ change, columns: moved }: RowChange, columns: readonly string[]): boolean {
  return change !== 'changed' || columns.some((column) => moved.includes(column))
}
