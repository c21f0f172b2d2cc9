import { latest, type RowPair } from '../../judge/ledger.js'
import { memoized } from '../../model/collections.js'
import type { Column, Table } from '../../model/schema.js'
import { cell, type Value } from '../../model/value.js'
import type { SchemaMap } from './schema-map.js'
import type { Named, ValueOrigin } from './value-origin.js'
import { distinctCount, isBlank, plain, type Sample, type IndexedSave, storedIn } from './indexed-save.js'

const LOOKUP_DEPTH = 2
/** With fewer, each may have just one child by chance. */
const LEAST_PARENTS = 5
const ANCESTOR_DEPTH = 3

/** `same_as` and `lookup` split at the last dot. */
const addressable = memoized(({ columns }: Table): readonly Column[] =>
  columns.filter(({ name }) => !name.includes('.')),
)

function present(values: readonly (Value | undefined)[]): Value[] {
  return values.filter((value) => value !== undefined)
}

/** The columns of a named row, the old values of those that moved, and the columns of the rows that it refers to. */
export function rowSources(schema: SchemaMap, saves: readonly IndexedSave[], named: Named): ValueOrigin[] {
  const { table } = named
  const rowsAt = ({ save, partner }: Sample): readonly RowPair[] =>
    partner?.rule === named.name ? partner.rows : (named.rows[save.index] ?? [])
  // Each sample asks for the same list, which is then indexed once.
  const valuesIn = (valueOf: (row: RowPair) => Value | undefined): ValueOrigin['at'] => {
    const all = memoized((rows: readonly RowPair[]) => present(rows.map(valueOf)))
    return (sample) => all(rowsAt(sample))
  }
  const direct = addressable(table).map(
    (column): ValueOrigin => ({
      spelled: { same_as: `${named.name}.${column.name}` },
      kind: 'same_as',
      name: column.name,
      space: schema.spaceOf(table, column.name),
      named,
      place: { table, column },
      at: valuesIn((row) => cell(latest(row), column.name)),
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
      at: valuesIn(({ before }) => cell(before, source.name)),
    }),
  )
  const references = named.single
    ? direct.filter((source) => !schema.isOwnKey(table, source.name) && !named.actorColumns.has(source.name))
    : []
  const samples = saves.map((save) => ({ save, row: {} }))
  const further = references
    .flatMap((source) => lookups(schema, samples, source, LOOKUP_DEPTH))
    .filter((source) => samples.some((sample) => !isBlank(source.at(sample)[0])))
  // A new version may take over cells of the one that it replaces.
  const replaced = old
    .filter(
      ({ space }) =>
        named.isEffect && named.single && space && saves.every((save) => save.added(space.name).length > 0),
    )
    .flatMap((source) => lookups(schema, samples, source, 1))
  return [...direct, ...old, ...further, ...replaced]
}

/** The columns of the row that `reference` points at. */
function columnsBehind(schema: SchemaMap, reference: ValueOrigin): ValueOrigin[] {
  const table = reference.space
  const key = table?.key[0]
  if (!table || key === undefined) return []
  return addressable(table)
    .filter(({ name }) => name !== key)
    .map((column) => ({
      spelled: { lookup: `${table.name}.${column.name}`, where: { [key]: reference.spelled } },
      kind: 'lookup',
      name: column.name,
      space: schema.targetOf(table, column.name),
      named: reference.named,
      place: { table, column },
      via: reference,
      at: (sample) => present([cell(sample.save.find(table, reference.at(sample)[0]), column.name)]),
    }))
}

/** The columns up to `depth` references away, through rows that every sample has. */
export function lookups(
  schema: SchemaMap,
  samples: readonly Sample[],
  reference: ValueOrigin,
  depth: number,
): ValueOrigin[] {
  const { space } = reference
  if (!space || depth === 0 || samples.some((one) => !one.save.find(space, reference.at(one)[0]))) return []
  const columns = columnsBehind(schema, reference)
  return [...columns, ...columns.flatMap((source) => lookups(schema, samples, source, depth - 1))]
}

/** The columns of the rows that the explained row refers to, and of those that they refer to. */
export function ancestorColumns(
  schema: SchemaMap,
  { table, column, samples }: { table: Table; column: Column; samples: readonly Sample[] },
  depth = ANCESTOR_DEPTH,
): ValueOrigin[] {
  return addressable(table)
    .filter(({ name }) => name !== column.name)
    .flatMap((own) => lookups(schema, samples, ownReference(schema, table, own), depth))
}

/** The columns of the rows that extend a row that the explained row refers to, by having the same key. */
export function extensionColumns(
  schema: SchemaMap,
  { table, column, samples }: { table: Table; column: Column; samples: readonly Sample[] },
): ValueOrigin[] {
  return addressable(table)
    .filter(({ name }) => name !== column.name && schema.targetOf(table, name))
    .map((own) => ownReference(schema, table, own))
    .flatMap((reference) =>
      (reference.space ? schema.extensionsOf(reference.space) : [])
        .filter((other) => other !== table)
        .flatMap((space) => lookups(schema, samples, { ...reference, space }, 1)),
    )
}

/** The like-named columns of a table that has just one row for each parent, such as its profile, under a key of its own. */
export function profileColumns(
  schema: SchemaMap,
  { table, column, samples }: { table: Table; column: Column; samples: readonly Sample[] },
): ValueOrigin[] {
  const profiles = [...schema.tables.values()].flatMap((other) => {
    const own = addressable(other).find(({ name }) => name === column.name)
    const isMoved = ({ save }: Sample): boolean => save.changesOf(other.name).length > 0
    if (!own || samples.some(isMoved) || other.key.includes(own.name) || schema.refers(other, own)) return []
    return distinctCount(schema.valuesOf(other, own.name)) > 1 ? [{ table: other, column: own }] : []
  })
  return addressable(table).flatMap((reference) => {
    const parent = reference === column ? undefined : schema.targetOf(table, reference.name)
    const parents = parent ? schema.rowsOf(parent).length : 0
    return (parents < LEAST_PARENTS ? [] : profiles).flatMap((place): ValueOrigin[] => {
      const rows = schema.rowsOf(place.table)
      const isOneEach = ({ name }: Column): boolean =>
        schema.targetOf(place.table, name) === parent &&
        place.table.key.join() !== name &&
        rows.length === parents &&
        distinctCount(rows.map((row) => cell(row, name))) === parents
      const back = addressable(place.table).find(isOneEach)?.name
      if (back === undefined) return []
      const rowOf = (sample: Sample) =>
        sample.save
          .before(place.table.name)
          .find((row) => plain(cell(row, back)) === plain(storedIn(sample, reference.name)))
      const where = Object.fromEntries([[back, { same_as: `self.${reference.name}` }]])
      const spelled = { lookup: `${place.table.name}.${column.name}`, where }
      const at = (sample: Sample): Value[] => present([cell(rowOf(sample), column.name)])
      return [{ spelled, kind: 'lookup', name: column.name, place, at }]
    })
  })
}

function ownReference(schema: SchemaMap, table: Table, column: Column): ValueOrigin {
  return {
    spelled: { same_as: `self.${column.name}` },
    kind: 'own_reference',
    name: column.name,
    space: schema.targetOf(table, column.name),
    place: { table, column },
    at: (sample) => present([storedIn(sample, column.name)]),
  }
}

/** The columns of the rows that the actor's own row refers to, such as a team or a tenant. */
export function actorRelatives(schema: SchemaMap, actors: readonly ValueOrigin[]): ValueOrigin[] {
  return actors.filter(({ kind }) => kind === 'actor_row').flatMap((source) => columnsBehind(schema, source))
}

/** The actor's ids in the tables that have one row for a user, such as one of staff or of authors. */
export function actorAliases(
  schema: SchemaMap,
  saves: readonly IndexedSave[],
  actor?: ValueOrigin,
): ValueOrigin[] {
  const users = actor?.space
  return [...schema.tables.values()].flatMap((table) => {
    const [key = ''] = table.key
    if (!users || table === users || !schema.isOwnKey(table, key)) return []
    return addressable(table).flatMap(({ name }): ValueOrigin[] => {
      if (schema.targetOf(table, name) !== users) return []
      const owners = schema.valuesOf(table, name).filter((value) => !isBlank(value))
      const rows = saves.map((save) =>
        save.before(table.name).find((row) => plain(cell(row, name)) === save.actor),
      )
      if (distinctCount(owners) < owners.length || rows.includes(undefined)) return []
      const spelled = { lookup: `${table.name}.${key}`, where: { [name]: actor.spelled } }
      const at = ({ save }: Sample): Value[] => present([cell(rows[save.index], key)])
      return [{ spelled, kind: 'actor', name: key, space: table, at }]
    })
  })
}

/** The actor's id, and the columns of the actor's own row. */
export function actorSources(schema: SchemaMap, saves: readonly IndexedSave[]): ValueOrigin[] {
  if (saves.some((save) => save.actor === undefined)) return []
  const users = schema.findUsers()
  const actor: ValueOrigin = {
    spelled: { is: 'actor' },
    kind: 'actor',
    name: '',
    space: users?.table,
    at: ({ save }) => present([save.actor]),
  }
  if (!users) return [actor]
  const { table } = users
  const rows = saves.map((save) =>
    save.before(table.name).find((row) => plain(cell(row, users.column)) === save.actor),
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
        at: ({ save }) => present([cell(rows[save.index], column.name)]),
      }),
    ),
  ]
}
