import type { Table } from '../model/schema.js'
import { cell } from '../model/value.js'

/** By table, the type of each column. */
export type TaughtSchema = Readonly<Record<string, Readonly<Record<string, string>>>>

/** Checks from earlier releases name these types `other`. */
const ONCE_OTHER: readonly string[] = ['interval', 'money']

export function taughtSchemaOf(tables: readonly Table[]): TaughtSchema {
  const typesOf = ({ columns }: Table) => Object.fromEntries(columns.map(({ name, type }) => [name, type]))
  return Object.fromEntries(tables.map((table) => [table.name, typesOf(table)]))
}

/** How the tables differ from those that a check was taught on, each difference in a few words. */
export function driftOf(taught: TaughtSchema, tables: readonly Table[]): string[] {
  return Object.entries(taught).flatMap(([name, types]) => {
    const columns = tables.find((table) => table.name === name)?.columns
    if (!columns) return `the table ${name} is gone`
    const gone = Object.keys(types).filter((column) => columns.every((one) => one.name !== column))
    return [
      ...columns.flatMap(({ name: column, type }) => {
        const was = cell(types, column)
        if (was === type || (was === 'other' && ONCE_OTHER.includes(type))) return []
        return was === undefined ? `${name}.${column} is new` : `${name}.${column} is now of type ${type}`
      }),
      ...gone.map((column) => `${name}.${column} is gone`),
    ]
  })
}
