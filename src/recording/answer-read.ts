import type { KeyedRead, RowChange, Rows } from '../model/observation.js'
import type { Table } from '../model/schema.js'
import { cell, type Row } from '../model/value.js'
import { applyChanges } from './apply-changes.js'
import { cellKey, textKey } from '../masking/cell-key.js'
import type { RecordedDatabase, RecordedTable } from './recording.js'

/** Answers a read of the snapshot that `changes` lead to. What the recording cannot vouch for is a gap. */
export function answerRead(
  database: RecordedDatabase,
  { table: name, where }: KeyedRead,
  changes: readonly RowChange[] = database.period.changes,
): Rows {
  const table = database.period.tables.find((table) => table.name === name)
  if (!table) return { gap: `there is no table ${name}` }
  const recorded = cell(database.before, name)
  if (!recorded) return { gap: `the recording holds no rows of ${name}` }
  const unknown = Object.keys(where).find((wanted) => !table.columns.some(({ name }) => name === wanted))
  if (unknown !== undefined) return { gap: `${name} has no column ${unknown}` }
  const tests = Object.entries(where).map(([column, texts]) => holds(column, texts))
  const rows = applyChanges(recorded.rows, table, changes).filter((row) => tests.every((test) => test(row)))
  if (recorded.whole || isCovered(where, table, recorded, rows)) return { rows }
  return { gap: `the recording holds only part of ${name}` }
}

/** When in doubt it matches, because an answer may hold extra rows but must never miss one. */
function holds(column: string, texts: readonly (string | null)[]): (row: Row) => boolean {
  const wanted = new Set(texts.map((text) => (text === null ? null : textKey(text))))
  return (row) => {
    const value = cell(row, column) ?? null
    const key = value === null ? null : cellKey(value)
    return key === undefined || wanted.has(key) || /^[[{]/.test(key ?? '')
  }
}

function isCovered(
  where: KeyedRead['where'],
  table: Table,
  { complete }: RecordedTable,
  found: readonly Row[],
): boolean {
  return Object.entries(where).some(([column, texts]) => {
    const isKey = table.key.length === 1 && table.key[0] === column
    const known = new Set(cell(complete, column))
    const values = isKey ? found.map((row) => cell(row, column)) : []
    const exact = new Set(values.filter((value) => typeof value === 'string'))
    const others = new Set(values.filter((value) => typeof value !== 'string').map(cellKey))
    const isFound = (text: string): boolean => exact.has(text) || others.has(textKey(text))
    return texts.every((text) => text !== null && (known.has(textKey(text)) || isFound(text)))
  })
}
