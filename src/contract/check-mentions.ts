import { InputError } from '../model/errors.js'
import type { Table } from '../model/schema.js'
import type { Contract } from './contract.js'
import { within } from './expression.js'
import { expressionsOf } from './inputs.js'
import { suggest } from './nearest-name.js'

/** Refuses a contract that names a table or column which the database lacks: such a rule checks nothing. */
export function checkMentions(contract: Contract, tables: readonly Table[]): void {
  const columnsByTable = new Map(
    tables.map(({ name, columns }) => [name, columns.map((column) => column.name)]),
  )
  for (const { table, column, line } of contract.mentions.toSorted((a, b) => a.line - b.line)) {
    const place = { file: contract.file, line }
    const anyTable = table === '*' && column !== undefined
    const columns = anyTable ? [...new Set([...columnsByTable.values()].flat())] : columnsByTable.get(table)
    if (columns === undefined) {
      const nearest =
        tables.length > 0 ? suggest(table, [...columnsByTable.keys()]) : 'It shows no tables at all.'
      const hint = `${nearest} If the name is right, check the URL and the account's SELECT rights.`
      throw new InputError('unknown-table', `the database has no table "${table}"`, hint, place)
    }
    if (column === undefined || columns.includes(column)) continue
    const problem = anyTable
      ? `no table has a column "${column}"`
      : `the table "${table}" has no column "${column}"`
    throw new InputError('unknown-column', problem, suggest(column, columns), place)
  }
}

/** The tables whose values the judge may need, sorted. */
export function namedTables(contract: Contract): string[] {
  if (!contract.database) return []
  const tables = [
    ...contract.effects.flatMap(({ place }) => ('table' in place ? [place.table] : [])),
    ...[...expressionsOf(contract), ...Object.values(contract.accounts.pinned).flatMap(within)].flatMap(
      (expression) => (expression.is === 'lookup' ? [expression.table] : []),
    ),
    ...contract.related.flatMap(({ table, count }) =>
      count.kind === 'each_new_row'
        ? [table, count.of].filter((name) => !Object.hasOwn(contract.surfaces, name))
        : table,
    ),
    ...Object.keys(contract.database.views),
  ]
  return [...new Set(tables)].sort()
}
