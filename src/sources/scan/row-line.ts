import type { Table } from '../../model/schema.js'
import type { Row, Value } from '../../model/value.js'

export function columnNames(table: Table): string[] {
  return table.columns.map((column) => column.name)
}

export function sameNames(a: readonly string[], b: readonly string[]): boolean {
  return a.length === b.length && a.every((name, index) => name === b[index])
}

/** A row is spilled as a line: the JSON array of its values, in the order of the table's columns. */
export function parseLine(line: string): Value[] {
  return JSON.parse(line) as Value[]
}

/** Builds rows faster than `Object.fromEntries`. The template has each name as its own, so `__proto__` is safe. */
export function rowMaker(columns: readonly string[]): (values: readonly Value[]) => Row {
  const blank: Row = Object.fromEntries(columns.map((column) => [column, null]))
  return (values) => {
    const row = { ...blank }
    let index = 0
    for (const column of columns) row[column] = values[index++] ?? null
    return row
  }
}

export function lineReader(table: Table): (line: string) => Row {
  const toRow = rowMaker(columnNames(table))
  return (line) => toRow(parseLine(line))
}

/** Whether the key picks out this row. SQLite lets a key hold NULL, and then repeat. */
export function hasUsableKey(row: Row, key: readonly string[]): boolean {
  return key.length > 0 && key.every((column) => row[column] !== null)
}

/** Text that is equal for two rows exactly when these columns hold the same values. */
export function textOfColumns(row: Row, columns: readonly string[]): string {
  return JSON.stringify(columns.map((column) => row[column]))
}
