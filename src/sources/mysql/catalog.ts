import { UnreadableError } from '../../model/errors.js'
import type { Gap } from '../../model/observation.js'
import { assumption, mergeNamesakes } from '../server/catalog-parts.js'
import type { DatabaseOptions, Snapshot } from '../source.js'
import { type MysqlConnection, quoteText } from './connection.js'
import { readPrograms, readSchemaSettings, sequenceStatements } from './definitions.js'
import { readAccess, readGrants, selectsAll } from './rights.js'
import { readSequences, type MariaDbSequence } from './sequences.js'
import { whyStale } from './server-state.js'
import { type MysqlTable, readTables, type MysqlServer } from './tables.js'

export interface MysqlCatalog extends Pick<Snapshot, 'gaps' | 'definitions' | 'counters' | 'assumes'> {
  readonly isMariaDb: boolean
  readonly schemas: readonly string[]
  readonly relations: readonly MysqlTable[]
  readonly sequences: readonly MariaDbSequence[]
  readonly hasClosedViews: boolean
  /** The account is shown the rights of others. */
  readonly seesRights: boolean
  /** The account is shown the transactions of others. */
  readonly seesWriters: boolean
}

/** The catalog of the URL's database and of `options.schemas`. It leaves no table locked. */
export async function readCatalog(
  connection: MysqlConnection,
  url: string,
  options: DatabaseOptions,
): Promise<MysqlCatalog> {
  const [[home, version, increment] = []] = await connection.text(
    'SELECT database(), version(), @@global.auto_increment_increment',
  )
  if (!home) throw new UnreadableError('the URL names no database')
  const server: MysqlServer = {
    url,
    isMariaDb: version?.includes('MariaDB') ?? false,
    increment: Number(increment),
    evaluated: new Map(),
    nameOf: (schema, name) => (schema === home ? name : `${schema}.${name}`),
  }
  const holds = await readGrants(connection)
  const schemas = [...new Set([home, ...(options.schemas ?? [])])]
  const [seesRights, seesWriters] = [await selectsAll(connection, 'mysql'), holds('PROCESS', home)]
  const stale = await whyStale(connection)
  const parts: Omit<MysqlCatalog, 'isMariaDb' | 'schemas' | 'seesRights' | 'seesWriters'>[] = []
  for (const schema of schemas) {
    const tables = await readTables(connection, server, schema)
    const programs = await readPrograms(connection, schema, holds, (name) => server.nameOf(schema, name))
    const unreadable = tables.relations.flatMap(({ table, hidden }) =>
      hidden ? { table: table.name, ...hidden } : [],
    )
    parts.push({
      ...tables,
      hasClosedViews: programs.hasClosedViews,
      gaps: [...(await schemaGaps(connection, schema)), ...unreadable],
      definitions: [
        ...tables.definitions,
        ...programs.definitions,
        await readSchemaSettings(connection, schema),
        ...(seesRights ? await readAccess(url, schema) : []),
        ...(tables.sequences.length > 0 ? [await sequenceStatements(connection, schema)] : []),
      ],
      counters: [...tables.counters, ...(await readSequences(url, tables.sequences))],
    })
  }
  const relations = parts.flatMap((part) => part.relations)
  const names = relations.map(({ table }) => table.name)
  if (new Set(names).size < names.length)
    throw new UnreadableError('a table is named like a table of another schema, dot included')
  return {
    isMariaDb: server.isMariaDb,
    schemas,
    relations,
    hasClosedViews: parts.some((part) => part.hasClosedViews),
    sequences: parts.flatMap((part) => part.sequences),
    seesRights,
    seesWriters,
    gaps: [...(stale ? [{ table: '*', ...stale }] : []), ...parts.flatMap((part) => part.gaps)],
    definitions: mergeNamesakes(parts.flatMap((part) => part.definitions)),
    counters: parts.flatMap((part) => part.counters),
    assumes: [
      ...parts.flatMap((part) => part.assumes),
      ...assumption('The server hides these from the account', [
        ...(seesRights ? [] : ['the rights of others (grant SELECT on mysql.*)']),
        ...(seesWriters ? [] : ['transactions that are still open (grant PROCESS)']),
      ]),
    ],
  }
}

async function schemaGaps(connection: MysqlConnection, schema: string): Promise<Gap[]> {
  if (!(await selectsAll(connection, schema))) {
    return [
      {
        table: '*',
        code: 'no-right',
        reason: `the account lacks SELECT on ${schema}.*, so tables or columns may be hidden from it`,
      },
    ]
  }
  const visible = await connection.text(
    `SELECT 1 FROM information_schema.schemata WHERE schema_name = ${quoteText(schema)}`,
  )
  return visible.length > 0
    ? []
    : [{ table: '*', code: 'missing-schema', reason: `schema ${schema} does not exist` }]
}
