import { latest, type RowPair } from '../../judge/ledger.js'
import type { Column, Table } from '../../model/schema.js'
import { cell, type Value } from '../../model/value.js'
import type { SchemaMap } from './schema-map.js'
import type { Named, ValueOrigin } from './value-origin.js'
import { isBlank, plain, type Sample, type IndexedSave } from './indexed-save.js'

const LOOKUP_DEPTH = 2

/** `same_as` and `lookup` split at the last dot. */
function addressable({ columns }: Table): Column[] {
  return columns.filter(({ name }) => !name.includes('.'))
}

function present(values: readonly (Value | undefined)[]): Value[] {
  return values.filter((value) => value !== undefined)
}

/** The columns of a named row, the old values of those that moved, and the columns of the rows that it refers to. */
export function rowSources(schema: SchemaMap, worlds: readonly IndexedSave[], named: Named): ValueOrigin[] {
  const { table } = named
  const rowsAt = ({ world, partner }: Sample): readonly RowPair[] =>
    partner?.rule === named.name ? [partner.row] : (named.rows[world.index] ?? [])
  const direct = addressable(table).map(
    (column): ValueOrigin => ({
      spelled: { same_as: `${named.name}.${column.name}` },
      kind: 'same_as',
      name: column.name,
      space: schema.spaceOf(table, column.name),
      named,
      place: { table, column },
      at: (sample) => present(rowsAt(sample).map((row) => cell(latest(row), column.name))),
    }),
  )
  const moved = ({ name }: ValueOrigin): boolean =>
    named.rows
      .flat()
      .some(({ before, after }) => before && after && plain(cell(before, name)) !== plain(cell(after, name)))
  const old = direct.filter(moved).map(
    (source): ValueOrigin => ({
      ...source,
      spelled: { ...source.spelled, before: true },
      kind: 'before',
      at: (sample) => present(rowsAt(sample).map(({ before }) => cell(before, source.name))),
    }),
  )
  const references = named.single
    ? direct.filter((source) => !schema.isOwnKey(table, source.name) && !named.actorColumns.has(source.name))
    : []
  return [...direct, ...old, ...references.flatMap((source) => lookups(schema, worlds, source))]
}

/** The columns of the row that `reference` points at, where it points at one in every recording. */
function lookups(
  schema: SchemaMap,
  worlds: readonly IndexedSave[],
  reference: ValueOrigin,
  depth = LOOKUP_DEPTH,
): ValueOrigin[] {
  const table = reference.space
  const key = table?.key[0]
  if (!table || key === undefined || depth === 0) return []
  const rows = worlds.map((world) => world.find(table, reference.at({ world, row: {} })[0]))
  if (rows.includes(undefined)) return []
  const columns = addressable(table)
    .filter(({ name }) => name !== key && rows.some((row) => !isBlank(cell(row, name))))
    .map(
      (column): ValueOrigin => ({
        spelled: { lookup: `${table.name}.${column.name}`, where: { [key]: reference.spelled } },
        kind: 'lookup',
        name: column.name,
        space: schema.targetOf(table, column.name),
        named: reference.named,
        place: { table, column },
        at: ({ world }) => present([cell(rows[world.index], column.name)]),
      }),
    )
  return [...columns, ...columns.flatMap((source) => lookups(schema, worlds, source, depth - 1))]
}

/** The actor's id, and the columns of the actor's own row. */
export function actorSources(schema: SchemaMap, worlds: readonly IndexedSave[]): ValueOrigin[] {
  if (worlds.some(({ save }) => save.actor === undefined)) return []
  const users = schema.findUsers()
  const actor: ValueOrigin = {
    spelled: { is: 'actor' },
    kind: 'actor',
    name: '',
    space: users?.table,
    at: ({ world }) => present([world.save.actor]),
  }
  if (!users) return [actor]
  const { table } = users
  const rows = worlds.map((world) =>
    world.before(table.name).find((row) => plain(cell(row, users.column)) === world.save.actor),
  )
  const columns = addressable(table)
    .filter(({ name }) => name !== users.column)
    .sort((a, b) => a.name.length - b.name.length)
  return [
    actor,
    ...columns.map(
      (column): ValueOrigin => ({
        spelled: { lookup: `${table.name}.${column.name}`, where: { [users.column]: actor.spelled } },
        kind: table.key.includes(column.name) ? 'actor' : 'actor_row',
        name: column.name,
        space: schema.spaceOf(table, column.name),
        place: { table, column },
        at: ({ world }) => present([cell(rows[world.index], column.name)]),
      }),
    ),
  ]
}
