import type { RowChange } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import type { Row } from '../../model/value.js'
import { columnNames, hasUsableKey, textOfColumns } from '../scan/row-line.js'

/** Whether each of a table's changes finds its row as the last one left it, and together they come to `net`. */
export function addsUp(table: Table, changes: readonly RowChange[], net: readonly RowChange[]): boolean {
  const columns = columnNames(table)
  const contentOf = (row: Row | undefined): string | undefined => row && textOfColumns(row, columns)
  const surplus = new Map<string, number>()
  const count = (content: string | undefined, sign: number): void => {
    if (content !== undefined) surplus.set(content, (surplus.get(content) ?? 0) + sign)
  }
  const latest = new Map<string, string | undefined>()
  for (const { key, before, after } of changes) {
    const [found, left] = [contentOf(before), contentOf(after)]
    count(found, -1)
    count(left, 1)
    if (!hasUsableKey(key, table.key)) continue
    const identity = textOfColumns(key, table.key)
    if (latest.has(identity) && latest.get(identity) !== found) return false
    latest.set(identity, left)
  }
  for (const { before, after } of net) {
    count(contentOf(before), 1)
    count(contentOf(after), -1)
  }
  return [...surplus.values()].every((rows) => rows === 0)
}
