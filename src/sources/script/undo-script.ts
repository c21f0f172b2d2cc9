import { groupBy } from '../../model/collections.js'
import { rowIdentity } from '../../model/merge-periods.js'
import type { RowChange } from '../../model/observation.js'
import type { Column } from '../../model/schema.js'
import { cell, fingerprint, type Row } from '../../model/value.js'
import type { Dialect, Step } from './dialect.js'
import type { Referrer, ScriptTable } from './target.js'
import { inOrder, movesAny } from './undo-order.js'

/** SQL that takes these changes back, all or none. A column that a row lacks is neither compared nor set. */
export function undoScript(
  dialect: Dialect,
  tables: readonly ScriptTable[],
  changes: readonly RowChange[],
): string {
  const byName = new Map(tables.map((table) => [table.name, table]))
  const sql = (change: RowChange): RowSql => new RowSql(dialect, byName.get(change.table)!, change)
  const all = (conditions: Iterable<string>): Step[] => [...conditions].map((requires) => ({ requires }))
  // Equal rows of a table with no key can only be counted.
  const rows = [...groupBy(changes, rowIdentity).values()]
  const stands = (side: 'before' | 'after'): Step[] =>
    all(rows.map((same) => sql(same[0]!).stands(same[0]![side], same.length)))
  // To take a value away would cascade to the rows that others have pointed at it since, or leave them dangling.
  const withValues = changes.filter(({ after }) => after)
  const knowsReferrers = new Set(
    withValues.flatMap(({ table, columns }) => byName.get(table)!.hasNoOtherReferrer?.(columns) ?? []),
  )
  // The write's own rows may follow an update back, so they are counted before any has moved.
  const onlyOwnRefer = withValues.flatMap((change) =>
    change.before ? sql(change).referredOnlyBy(withValues) : [],
  )
  const steps = inOrder(changes, byName).flatMap((change): Step[] => [
    ...all(change.before ? [] : sql(change).referredOnlyBy([])),
    { runs: sql(change).undo() },
  ])
  return dialect.script([
    ...stands('after'),
    ...all([...knowsReferrers, ...onlyOwnRefer]),
    ...steps,
    ...stands('before'),
  ])
}

function refersTo(parent: RowChange, { table, columns, references }: Referrer, child: RowChange): boolean {
  return (
    child.table === table &&
    columns.every((column, at) => {
      const value = cell(child.after, column) ?? null
      return value !== null && fingerprint(value) === fingerprint(cell(parent.after, references[at]!))
    })
  )
}

class RowSql {
  readonly #dialect: Dialect
  readonly #table: ScriptTable
  readonly #change: RowChange

  constructor(dialect: Dialect, table: ScriptTable, change: RowChange) {
    this.#dialect = dialect
    this.#table = table
    this.#change = change
  }

  /** The table holds the row as given, or, with none, does not hold it. */
  stands(row: Row | undefined, times: number): string {
    return `(SELECT count(*) FROM ${this.#table.source} WHERE ${this.#where(row)}) = ${row ? times : 0}`
  }

  /** No rows but those among `own` refer to a value that the row would lose. The stored value is compared, as it may not be kept. */
  referredOnlyBy(own: readonly RowChange[]): string[] {
    const { column } = this.#dialect
    return this.#table.referrers
      .filter(({ references }) => movesAny(this.#change, references))
      .map((referrer) => {
        const { source, columns, references } = referrer
        const row = `SELECT ${references.map(column).join(', ')} FROM ${this.#table.source} WHERE ${this.#where()}`
        const tests = columns.map((name, at) => `parent.${column(references[at]!)} = child.${column(name)}`)
        const count = own.filter((change) => refersTo(this.#change, referrer, change)).length
        return `(SELECT count(*) FROM (${row}) AS parent JOIN ${source} AS child ON ${tests.join(' AND ')}) = ${count}`
      })
  }

  undo(): string {
    const { before, after, columns: moved } = this.#change
    const { stillSound, overriding } = this.#dialect
    const where = [after && this.#where(), stillSound].filter(Boolean).join(' AND ')
    if (!before) return `DELETE FROM ${this.#table.source} WHERE ${where}`
    const columns = this.#columnsOf(before).filter(
      (one) => one.default.kind !== 'computed' && (!after || moved.includes(one.name) || one.stampsUpdates),
    )
    const names = columns.map(({ name }) => this.#dialect.column(name))
    const values = columns.map((column) => this.#literal(column, cell(before, column.name)!))
    if (after)
      return `UPDATE ${this.#table.source} SET ${names.map((name, at) => `${name} = ${values[at]}`).join(', ')} WHERE ${where}`
    const source = where
      ? `SELECT ${values.join(', ')} FROM (SELECT 1) AS one WHERE ${where}`
      : `VALUES (${values.join(', ')})`
    return `INSERT INTO ${this.#table.sqlName} (${names.join(', ')})${overriding} ${source}`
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
