import { groupBy } from '../../model/collections.js'
import { rowIdentity } from '../../model/merge-periods.js'
import type { ChangeKind, RowChange } from '../../model/observation.js'
import type { Column, ForeignKey, Table } from '../../model/schema.js'
import { cell, fingerprint, type Row } from '../../model/value.js'
import type { Dialect, Step } from './dialect.js'

/** SQL that takes these changes back, all or none. A column that a row lacks is neither compared nor set. */
export function undoScript(
  dialect: Dialect,
  tables: readonly Table[],
  changes: readonly RowChange[],
): string {
  const byName = new Map(tables.map((table) => [table.name, table]))
  const sql = (change: RowChange): RowSql => new RowSql(dialect, byName.get(change.table)!, change)
  // Equal rows of a table with no key can only be counted.
  const rows = [...groupBy(changes, rowIdentity).values()]
  const stands = (side: 'before' | 'after'): Step[] =>
    rows.map((same) => ({ requires: sql(same[0]!).stands(same[0]![side], same.length) }))
  const steps = inOrder(changes, byName).flatMap((change): Step[] => [
    // A cascade would take rows with it that others have added since.
    ...(change.before
      ? []
      : sql(change)
          .unreferenced(tables)
          .map((requires) => ({ requires }))),
    { runs: sql(change).undo() },
  ])
  return dialect.script([...stands('after'), ...steps, ...stands('before')])
}

/** Removals come first, which frees unique values, and updates last. Foreign keys come before that order. */
function inOrder(changes: readonly RowChange[], tables: ReadonlyMap<string, Table>): RowChange[] {
  const idOf = (
    key: ForeignKey,
    kind: ChangeKind,
    columns: readonly string[],
    row: Row | undefined,
  ): string =>
    JSON.stringify([key.table, key.references, kind, columns.map((column) => fingerprint(cell(row, column)))])
  const parents = new Map<string, RowChange>()
  for (const key of new Set(changes.flatMap(({ table }) => tables.get(table)!.foreignKeys)))
    for (const change of changes.filter(({ table }) => table === key.table))
      parents.set(idOf(key, change.change, key.references, change.after ?? change.before), change)
  const first = new Map(changes.map((change): [RowChange, RowChange[]] => [change, []]))
  for (const change of changes)
    for (const key of tables.get(change.table)!.foreignKeys) {
      const going = parents.get(idOf(key, 'added', key.columns, change.after))
      const returning = parents.get(idOf(key, 'removed', key.columns, change.before))
      if (going) first.get(going)!.push(change)
      if (returning) first.get(change)!.push(returning)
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

class RowSql {
  readonly #dialect: Dialect
  readonly #table: Table
  readonly #change: RowChange
  readonly #name: string

  constructor(dialect: Dialect, table: Table, change: RowChange) {
    this.#dialect = dialect
    this.#table = table
    this.#change = change
    this.#name = dialect.table(table.name)
  }

  /** The table holds the row as given, or, with none, does not hold it. */
  stands(row: Row | undefined, times: number): string {
    return `(SELECT count(*) FROM ${this.#name} WHERE ${this.#where(row)}) = ${row ? times : 0}`
  }

  unreferenced(tables: readonly Table[]): string[] {
    const { after } = this.#change
    return tables.flatMap(({ name, columns: all, foreignKeys }) =>
      foreignKeys.flatMap(({ table, columns, references }) => {
        if (table !== this.#table.name) return []
        const tests = columns.map((column, at) =>
          this.#equals(all.find((one) => one.name === column)!, cell(after, references[at]!) ?? null),
        )
        return `NOT EXISTS (SELECT 1 FROM ${this.#dialect.table(name)} WHERE ${tests.join(' AND ')})`
      }),
    )
  }

  undo(): string {
    const { before, after, columns: moved } = this.#change
    const { stillSound, overriding } = this.#dialect
    const where = [after && this.#where(), stillSound].filter(Boolean).join(' AND ')
    if (!before) return `DELETE FROM ${this.#name} WHERE ${where}`
    const columns = this.#columnsOf(before).filter(
      (one) => one.default.kind !== 'computed' && (!after || moved.includes(one.name) || one.stampsUpdates),
    )
    const names = columns.map(({ name }) => this.#dialect.column(name))
    const values = columns.map((column) => this.#literal(column, cell(before, column.name)!))
    if (after)
      return `UPDATE ${this.#name} SET ${names.map((name, at) => `${name} = ${values[at]}`).join(', ')} WHERE ${where}`
    const source = where
      ? `SELECT ${values.join(', ')} FROM (SELECT 1) AS one WHERE ${where}`
      : `VALUES (${values.join(', ')})`
    return `INSERT INTO ${this.#name} (${names.join(', ')})${overriding} ${source}`
  }

  /** The key is compared as its index compares, so that the index is used. */
  #where(row?: Row): string {
    const { key } = this.#change
    const isKeyed = this.#table.key.length > 0
    const exact = row ?? (isKeyed ? {} : key)
    return [
      ...this.#columnsOf(isKeyed ? key : {}).map((column) => this.#equals(column, cell(key, column.name)!)),
      ...this.#columnsOf(exact).flatMap((column) => {
        const value = cell(exact, column.name)!
        if (column.type === 'integer' && this.#table.key.includes(column.name)) return []
        return value === null
          ? `${this.#dialect.column(column.name)} IS NULL`
          : this.#dialect.holds(column, value)
      }),
    ].join(' AND ')
  }

  #columnsOf(row: Row): Column[] {
    return this.#table.columns.filter(({ name }) => Object.hasOwn(row, name))
  }

  #equals(column: Column, value: Row[string]): string {
    return `${this.#dialect.column(column.name)} = ${this.#literal(column, value)}`
  }

  #literal(column: Column, value: Row[string]): string {
    return value === null ? 'NULL' : this.#dialect.literal(value, column)
  }
}
