import type { MethodFinding } from '../../model/diagnosis.js'
import { cell } from '../../model/value.js'
import type { Connector } from '../debezium/connector.js'
import { feedFinding, type Setting } from '../debezium/diagnose.js'
import type { FeedSettings } from '../debezium/settings.js'
import { assumption } from '../server/catalog-parts.js'
import {
  BUILT_INS_ONLY,
  canBePublished,
  holdsLargeObjects,
  readCatalog,
  type Relation,
  SERVER,
  sqlName,
} from './catalog.js'
import { PostgresConnection, quoteName, quoteText } from './connection.js'
import { readRequirements } from './requirements.js'

const QUIET = 'the feed of a quiet database cannot show that it has caught up'
const SETTINGS: readonly Setting[] = [
  { name: 'heartbeat.interval.ms', right: '200', allows: /^([1-9]\d{0,2}|1000)$/, why: QUIET },
  {
    name: 'heartbeat.action.query',
    right: "SELECT pg_logical_emit_message(true, 'heartbeat', '')",
    allows: /./,
    why: QUIET,
  },
]

export async function diagnoseFeed(
  url: string,
  settings: FeedSettings,
  connector: Connector | undefined,
): Promise<MethodFinding> {
  const publication =
    cell(connector, 'plugin.name') === 'pgoutput' &&
    (cell(connector, 'publication.name') ?? 'dbz_publication')
  const connection = await PostgresConnection.open(url)
  try {
    const [facts, , published] = await connection.run([
      SERVER,
      BUILT_INS_ONLY,
      `SELECT schemaname, tablename FROM pg_publication_tables JOIN pg_publication USING (pubname)
        WHERE pubname = ${quoteText(publication || '')} AND pubinsert AND pubupdate AND pubdelete`,
    ])
    const relations = (await readCatalog(connection, {}, facts)).relations.filter(
      (one) => !holdsLargeObjects(one),
    )
    await connection.run(['ROLLBACK'])
    const { xmin } = await readRequirements(connection)
    const carried = relations.filter(canBePublished)
    const listed = new Set(
      published?.rows.map(([schema, name]) => sqlName({ schema: schema ?? '', name: name ?? '' })),
    )
    const unpublished = carried.filter(
      (one) =>
        publication && !listed.has(one.sqlName) && !one.stores.every((store) => listed.has(sqlName(store))),
    )
    const keyless = carried.filter(({ stores }) => stores.some(({ logsKey }) => !logsKey))
    const lacking = (
      problem: string,
      some: readonly Relation[],
      fix: (one: Relation) => string[],
    ): MethodFinding['missing'] =>
      assumption(
        problem,
        some.map(({ table }) => table.name),
      ).map((text) => ({ problem: text, fix: some.flatMap(fix) }))
    const missing = [
      ...xmin,
      ...lacking('the log holds no old key of these tables', keyless, ({ stores }) =>
        stores.map((store) => `ALTER TABLE ${sqlName(store)} REPLICA IDENTITY FULL;`),
      ),
      ...lacking(`the publication ${publication} lacks writes to these tables`, unpublished, (one) => [
        `ALTER PUBLICATION ${quoteName(publication || '')} ADD TABLE ${one.sqlName};`,
      ]),
    ]
    const assumes = assumption(
      'No feed carries these, so that a poll in which they move lists no transactions',
      relations.filter((one) => !canBePublished(one)).map(({ table }) => table.name),
    )
    const tables = carried.flatMap(({ stores, table }) =>
      stores.map(({ schema, name }) => ({
        schema,
        name,
        columns: table.columns.map((column) => column.name),
      })),
    )
    const found = {
      missing,
      assumes,
      settings: SETTINGS,
      container: 'schema',
      tables,
      hasHeartbeat: true,
    } as const
    return await feedFinding(found, settings, connector)
  } finally {
    await connection.close()
  }
}
