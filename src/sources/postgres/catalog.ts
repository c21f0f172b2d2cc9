import type { Cause, Gap } from '../../model/gap.js'
import type { Table } from '../../model/schema.js'
import { assumption, mergeNamesakes } from '../server/catalog-parts.js'
import { groupBy } from '../../model/collections.js'
import { noRight } from '../server/failure.js'
import type { DatabaseOptions, Definition, Snapshot } from '../source.js'
import {
  asJson,
  COLUMNS,
  type ColumnRow,
  KEYS,
  type KeyRow,
  RELATIONS,
  type RelationRow,
  SCHEMAS,
  type SchemaRow,
} from './catalog-queries.js'
import { type PostgresConnection, quoteName, type QueryResult } from './connection.js'
import {
  countingSequences,
  readCounters,
  SEQUENCES,
  type Sequence,
  type SequenceRow,
  sequenceDefinitions,
} from './counters.js'
import { readDefaults } from './defaults.js'
import { DEFINITIONS, type DefinitionRow } from './definitions.js'
import { keepingOf } from './keeping.js'
import { RIGHTS } from './rights.js'
import { LOOSE_LOGIN_DOUBT, LOOSE_LOGINS, WITH_CONCERNED } from './roles.js'
import { OBJECT_SETTINGS } from './settings.js'
import { columnType, OID_TYPE } from './values.js'

/** A table, with what it takes to read it and to tell that it is still the snapshot's. */
export interface Relation extends Pick<RelationRow, 'oid' | 'kind' | 'populated' | 'granted'> {
  readonly table: Table
  /** Qualified and quoted. */
  readonly sqlName: string
  /** In the order of the table's columns. */
  readonly columns: readonly ColumnRow[]
  /** The relations that hold its rows: itself, or its partitions. */
  readonly stores: readonly RelationRow[]
  /** Why it cannot be read whole. */
  readonly hidden: Cause | undefined
}

export interface PostgresCatalog extends Pick<Snapshot, 'gaps' | 'definitions' | 'counters' | 'assumes'> {
  readonly relations: readonly Relation[]
  readonly sequences: readonly Sequence[]
  readonly standby: boolean
  /** The account may not SELECT a sequence, or the content of large objects. */
  readonly hasClosedParts: boolean
  /** There is a large object, or a column that can name one. */
  readonly usesLargeObjects: boolean
  readonly isUtf8: boolean
}

type CatalogRows = [
  RelationRow[],
  ColumnRow[],
  KeyRow[],
  SchemaRow[],
  SequenceRow[],
  DefinitionRow[],
  DefinitionRow[],
  DefinitionRow[],
  [{ readonly text: string }],
]

const LOGINS = `${WITH_CONCERNED} SELECT ${LOOSE_LOGINS} AS text`

export const STANDBY: Cause = {
  code: 'stale-replica',
  reason: 'the server is a standby, which may not have replayed every commit yet: read the primary',
}

/** A transaction's first query, which fixes its snapshot. It needs the account's own search path. */
export const SERVER = `
  SELECT pg_catalog.current_schema(), pg_catalog.pg_is_in_recovery(),
    EXISTS (SELECT FROM pg_catalog.pg_largeobject_metadata), pg_catalog.getdatabaseencoding()`

/** No function of the app's may stand in for a built-in one, and definitions spell out their schemas. */
export const BUILT_INS_ONLY = 'SET LOCAL search_path = pg_catalog'

/** `server` is the result of `SERVER`, and `BUILT_INS_ONLY` has followed it. */
export async function readCatalog(
  connection: PostgresConnection,
  options: DatabaseOptions,
  server: QueryResult | undefined,
): Promise<PostgresCatalog> {
  const [home, standby, largeObjects, encoding] = server?.rows[0] ?? []
  const results = await connection.isolated(
    [RELATIONS, COLUMNS, KEYS, SCHEMAS, SEQUENCES, DEFINITIONS, RIGHTS, OBJECT_SETTINGS, LOGINS].map(asJson),
  )
  const [all, columns, keys, schemas, sequenceRows, definitions, rights, settings, [logins]] = results.map(
    (result): unknown => JSON.parse(result.rows[0]?.[0] ?? '[]'),
  ) as CatalogRows

  const nameOf = ({ schema, name }: Pick<DefinitionRow, 'schema' | 'name'>): string =>
    schema === null || schema === (home ?? 'public') ? name : `${schema}.${name}`
  const define = (row: DefinitionRow): Definition => ({
    object: row.object,
    name: nameOf(row),
    text: row.text,
  })
  const roots = all.filter((row) => row.parent === null && row.kind !== 'f')
  const namesakes = groupBy(roots, nameOf)
  // A table called "a.b" must not be taken for table b of schema a.
  const tableName = (row: RelationRow): string =>
    namesakes.get(nameOf(row))?.length === 1 ? nameOf(row) : sqlName(row)
  const names = new Map(roots.map((row) => [row.oid, tableName(row)]))

  const { sequences, assumes } = countingSequences(sequenceRows, names)
  const counters = await readCounters(connection, sequences)
  const defaultOf = await readDefaults(connection, columns)
  const columnsOf = groupBy(columns, (column) => column.relation)
  const keysOf = groupBy(keys, (key) => key.relation)
  const partitionsOf = groupBy(all, (row) => row.parent ?? '')
  const storesOf = (row: RelationRow): RelationRow[] =>
    row.kind === 'p' ? (partitionsOf.get(row.oid) ?? []).flatMap(storesOf) : [row]
  const columnNames = (oid: string | null, numbers: readonly number[] | null = null): string[] =>
    (numbers ?? []).flatMap(
      (number) => columnsOf.get(oid ?? '')?.find((column) => column.number === number)?.name ?? [],
    )

  const relations = roots.map((row): Relation => {
    const { oid, kind, populated, granted } = row
    const own = columnsOf.get(oid) ?? []
    const ownKeys = keysOf.get(oid) ?? []
    const stores = storesOf(row)
    const table: Table = {
      name: tableName(row),
      columns: own.map((column) => {
        const [type, keeps] = [columnType(Number(column.base)), keepingOf(column)]
        return { name: column.name, type, default: defaultOf(column), ...(keeps && { keeps }) }
      }),
      key: columnNames(oid, ownKeys.find((key) => key.target === null)?.columns),
      foreignKeys: ownKeys.flatMap((key) => {
        const target = names.get(key.target ?? '')
        if (target === undefined) return []
        return {
          columns: columnNames(oid, key.columns),
          table: target,
          references: columnNames(key.target, key.references),
        }
      }),
    }
    return {
      oid,
      kind,
      populated,
      granted,
      table,
      sqlName: sqlName(row),
      columns: own,
      stores,
      hidden: whyHidden(row, own, stores),
    }
  })

  const hidesContent = largeObjects === 't' && relations.filter(holdsLargeObjects).length < 2
  return {
    relations,
    sequences,
    counters,
    standby: standby === 't',
    hasClosedParts: hidesContent || sequenceRows.some(({ readable }) => !readable),
    usesLargeObjects:
      largeObjects === 't' ||
      relations.some((one) => !holdsLargeObjects(one) && one.columns.some(({ base }) => base === OID_TYPE)),
    isUtf8: encoding === 'UTF8',
    definitions: mergeNamesakes([
      ...definitions.map(define),
      ...[...rights, ...settings, ...sequenceDefinitions(sequenceRows, names)].map((row) => ({
        ...define(row),
        isAspect: true as const,
      })),
      { object: 'list of', name: 'logins without rights', text: logins.text, doubt: LOOSE_LOGIN_DOUBT },
    ]),
    gaps: [
      ...(standby === 't' ? [{ table: '*', ...STANDBY }] : []),
      ...missingSchemas(options.schemas ?? [], schemas),
      ...relations.flatMap(({ table, hidden }) => (hidden ? { table: table.name, ...hidden } : [])),
    ],
    assumes: [
      ...assumes,
      ...assumption('Foreign tables are not read', all.filter((row) => row.kind === 'f').map(nameOf)),
      ...(hidesContent
        ? ['The account may not SELECT pg_largeobject, so the content of large objects is not compared']
        : []),
    ],
  }
}

export function holdsLargeObjects({ stores }: Relation): boolean {
  return stores[0]?.schema === 'pg_catalog'
}

/** No publication holds an unlogged table, a materialized view or a large object. */
export function canBePublished({ kind, stores }: Relation): boolean {
  return kind !== 'm' && stores.every(({ logged }) => logged)
}

export function listedTables({
  relations,
  usesLargeObjects,
}: Pick<PostgresCatalog, 'relations' | 'usesLargeObjects'>): Table[] {
  return relations.filter((one) => usesLargeObjects || !holdsLargeObjects(one)).map(({ table }) => table)
}

export function sqlName({ schema, name }: Pick<RelationRow, 'schema' | 'name'>): string {
  return `${quoteName(schema)}.${quoteName(name)}`
}

function whyHidden(
  row: RelationRow,
  columns: readonly ColumnRow[],
  stores: readonly RelationRow[],
): Cause | undefined {
  const closed = columns.filter((column) => !column.readable).map((column) => column.name)
  if (!row.reachable) return noRight(`the account lacks USAGE on schema ${row.schema}`)
  if (closed.length > 0 && closed.length === columns.length) return noRight('the account lacks SELECT on it')
  if (closed.length > 0) return noRight(`the account lacks SELECT on its columns ${closed.join(', ')}`)
  if (row.filtered)
    return {
      code: 'row-security',
      reason: 'row-level security may hide rows from the account: give it BYPASSRLS',
    }
  if (stores.some((store) => store.kind === 'f'))
    return { code: 'no-snapshot', reason: 'a partition is a foreign table, which ignores snapshots' }
  return undefined
}

function missingSchemas(wanted: readonly string[], schemas: readonly SchemaRow[]): Gap[] {
  return wanted.flatMap((name) => {
    const schema = schemas.find((candidate) => candidate.name === name)
    if (schema?.reachable) return []
    return {
      table: '*',
      ...(schema
        ? noRight(`the account lacks USAGE on schema ${name}`)
        : { code: 'missing-schema', reason: `schema ${name} does not exist` }),
    }
  })
}
