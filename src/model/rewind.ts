import { rowIdentity } from './merge-periods.js'
import type { Period, Rows } from './observation.js'
import type { Table } from './schema.js'
import { pick, type Row } from './value.js'

/** Undoes the later periods in an answer. Like any answer, it may then hold more rows than were asked for. */
export function rewound(table: Table, latest: readonly Row[], since: readonly Period[]): Rows {
  const unlisted = since.some(
    ({ gaps, overflow, structure }) =>
      structure.some(({ name }) => name === table.name) ||
      [...gaps, ...overflow].some((one) => one.table === '*' || one.table === table.name),
  )
  if (unlisted) return { gap: 'it changed in unknown ways while it was being judged' }
  const changes = since.flatMap((period) => period.changes).filter((change) => change.table === table.name)
  const rows = [...latest]
  for (const change of changes.toReversed()) {
    const [identity, key] = [rowIdentity(change), Object.keys(change.key)]
    const isIt = (row: Row): boolean => rowIdentity({ table: table.name, key: pick(row, key) }) === identity
    const at = change.after ? rows.findIndex(isIt) : -1
    if (at >= 0) rows.splice(at, 1)
    if (change.before) rows.push(change.before)
  }
  return { rows }
}
