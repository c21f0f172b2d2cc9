import { memoized } from './collections.js'
import type { RowChange } from './observation.js'
import type { Table } from './schema.js'
import { pick, type Row, rowFingerprint } from './value.js'

type Sides = Pick<RowChange, 'before' | 'after'>

export function keyOf({ key }: Pick<Table, 'key'>, row: Row): Row {
  return key.length > 0 ? pick(row, key) : row
}

export function identityOf(table: Pick<Table, 'key'>, row: Row): string {
  return identityBy(table.key)(row)
}

/** A proof applies hundreds of faults to the same rows. */
const identityBy = memoized((key: Table['key']) =>
  memoized((row: Row) => rowFingerprint(keyOf({ key }, row))),
)

/** The rows after the changes. Equal rows with no key leave one at a time. */
export function rowsAfter(table: Pick<Table, 'key'>, rows: readonly Row[], changes: readonly Sides[]): Row[] {
  const leaving = new Map<string, number>()
  for (const id of changes.flatMap(({ before }) => (before ? [identityOf(table, before)] : [])))
    leaving.set(id, (leaving.get(id) ?? 0) + 1)
  const staying = rows.filter((row) => {
    const id = leaving.size > 0 ? identityOf(table, row) : ''
    const left = leaving.get(id) ?? 0
    if (left > 0) leaving.set(id, left - 1)
    return left === 0
  })
  return [...staying, ...changes.flatMap(({ after }) => (after ? [after] : []))]
}
