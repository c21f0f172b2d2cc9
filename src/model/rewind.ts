import { memoized } from './collections.js'
import { rowIdentity } from './merge-periods.js'
import type { KeyedRead, Period, RowChange, Rows } from './observation.js'
import type { Table } from './schema.js'
import { cell, pick, type Row } from './value.js'

/** Where the judge lags, each of its reads goes over the same many changes. */
const identityOf = memoized<RowChange, string>(rowIdentity)

/** Undoes the later periods in an answer. Like any answer, it may then hold more rows than were asked for. */
export function rewound(
  table: Table,
  latest: readonly Row[],
  since: readonly Period[],
  read?: KeyedRead,
): Rows {
  const unlisted = since.some(
    ({ gaps, overflow, structure }) =>
      structure.some(({ name }) => name === table.name) ||
      [...gaps, ...overflow].some((one) => one.table === '*' || one.table === table.name),
  )
  if (unlisted) return { gap: 'it changed in unknown ways while it was being judged' }
  const changes = since.flatMap((period) => period.changes).filter((change) => change.table === table.name)
  if (changes.length === 0) return { rows: latest }
  // Equal rows of a keyless table share an identity, and leave one at a time.
  const rows = new Map<string, Row[]>()
  const put = (identity: string, row: Row): unknown =>
    rows.get(identity)?.push(row) ?? rows.set(identity, [row])
  for (const row of latest) put(rowIdentity({ table: table.name, key: keyOf(table, row) }), row)
  for (const change of changes.toReversed()) {
    const identity = identityOf(change)
    const wasAnswered = change.after && rows.get(identity)?.pop()
    // A row that does not fit the read now fitted it before only if it went, or changed where the read looks.
    const mayHaveFitted =
      !read ||
      !change.after ||
      change.uncompared ||
      change.columns.some((one) => Object.hasOwn(read.where, one))
    if (change.before && (wasAnswered || mayHaveFitted)) put(identity, change.before)
  }
  return { rows: [...rows.values()].flat() }
}

function keyOf({ key }: Table, row: Row): Row {
  return key.length > 0 && key.every((column) => (cell(row, column) ?? null) !== null) ? pick(row, key) : row
}
