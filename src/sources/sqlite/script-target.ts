import type { Table } from '../../model/schema.js'
import type { ScriptTarget } from '../script/target.js'
import { dialect } from './dialect.js'
import { quote } from './values.js'

/** A foreign key cannot leave its file, so the tables' own keys are all that there are. */
export function targetOf(tables: readonly Table[]): ScriptTarget {
  const keys = tables.flatMap(({ name, foreignKeys }) =>
    foreignKeys.map((key) => ({ target: key.table, referrer: { ...key, table: name, source: quote(name) } })),
  )
  return {
    dialect,
    tables: tables.map((table) => ({
      ...table,
      sqlName: quote(table.name),
      source: quote(table.name),
      referrers: keys.filter(({ target }) => target === table.name).map(({ referrer }) => referrer),
    })),
  }
}
