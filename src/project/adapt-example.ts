import { mapValues } from '../model/collections.js'
import type { RowChange } from '../model/observation.js'
import type { Table } from '../model/schema.js'
import { cell, type Row } from '../model/value.js'
import type { RecordedDatabase } from '../recording/recording.js'
import type { Move } from './findings.js'
import { letsPass } from './shared-rules.js'

/** The save with only `changes`, its own. The rest pass for every kind, so no rule of its own need explain them. */
export function withoutShared(
  database: RecordedDatabase,
  changes: readonly RowChange[],
  passing: readonly Move[],
): RecordedDatabase {
  const { period } = database
  if (changes.length === period.changes.length) return database
  const counters = period.counters.filter(
    ({ table }) => !letsPass(passing, { table, change: 'added', columns: [] }),
  )
  const lateTables = database.lateTables.filter((table) => changes.some((change) => change.table === table))
  const lateS = lateTables.length > 0 ? database.lateS : 0
  return { ...database, period: { ...period, changes, counters }, lateS, lateTables }
}

/**
 * The save as it would have been on today's tables: a new column holds its default, and one that is gone is left out.
 * Undefined where that cannot be told for a row that it moved.
 */
export function onTables(database: RecordedDatabase, tables: readonly Table[]): RecordedDatabase | undefined {
  const { period } = database
  const byName = (all: readonly Table[]) => new Map(all.map((table) => [table.name, table]))
  const [then, now] = [byName(period.tables), byName(tables)]
  const isSame = (name: string): boolean => JSON.stringify(then.get(name)) === JSON.stringify(now.get(name))
  if (then.size === now.size && [...now.keys()].every(isSame)) return database
  const canAdapt = (name: string): boolean => {
    const [old, table] = [then.get(name), now.get(name)]
    if (!old || !table || old.key.join() !== table.key.join()) return false
    return table.columns.every((column) => {
      const was = old.columns.find((one) => one.name === column.name)
      return was ? was.type === column.type : column.default.kind === 'value'
    })
  }
  if (!period.changes.every(({ table }) => canAdapt(table))) return undefined

  const rowIn = (name: string, row: Row): Row =>
    Object.fromEntries(
      now.get(name)!.columns.map(({ name: column, default: fallback }) => {
        const value = cell(row, column)
        return [column, value !== undefined ? value : fallback.kind === 'value' ? fallback.value : null]
      }),
    )
  const changes = period.changes.flatMap((change): RowChange[] => {
    const [before, after] = [change.before, change.after].map((row) => row && rowIn(change.table, row))
    const all = Object.keys(after ?? before ?? {})
    const columns =
      change.change === 'changed' ? change.columns.filter((column) => all.includes(column)) : all
    const key = now.get(change.table)!.key.length > 0 ? change.key : (after ?? before)!
    return columns.length > 0
      ? [{ ...change, key, columns, ...(before && { before }), ...(after && { after }) }]
      : []
  })
  const before = mapValues(Object.fromEntries(now), (_, name) => {
    const old = cell(database.before, name)
    if (!old) return { rows: [], whole: !then.has(name) }
    return { ...old, rows: old.rows.map((row) => rowIn(name, row)) }
  })
  return { ...database, period: { ...period, tables, changes }, before }
}
