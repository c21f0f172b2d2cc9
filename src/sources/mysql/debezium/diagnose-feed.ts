import type { MethodFinding } from '../../../model/diagnosis.js'
import type { Connector } from '../../debezium/connector.js'
import { feedFinding } from '../../debezium/diagnose.js'
import type { FeedSettings } from '../../debezium/settings.js'
import { readRequirements } from '../binlog/requirements.js'
import { Sessions } from '../binlog/sessions.js'
import { readCatalog } from '../catalog.js'

const VARIABLES = "SHOW GLOBAL VARIABLES WHERE variable_name IN ('binlog_row_image', 'gtid_mode')"

export async function diagnoseFeed(
  url: string,
  settings: FeedSettings,
  connector: Connector | undefined,
): Promise<MethodFinding> {
  const sessions = new Sessions(url)
  try {
    const missing = [...(await readRequirements(sessions, false)).missing]
    const [rows, { relations }] = await sessions.start(async (session) => {
      const found = [
        await session.connection.text(VARIABLES),
        await readCatalog(session.connection, url, {}),
      ] as const
      await sessions.release(session)
      return found
    })
    const variables = new Map(rows.map(([name, value]) => [name, value]))
    if (variables.get('binlog_row_image') !== 'FULL')
      missing.push({
        problem: 'binlog_row_image is not FULL, so that events lack their old rows',
        fix: ['SET GLOBAL binlog_row_image = FULL;'],
      })
    // MariaDB has no such variable, and always gives GTIDs.
    if ((variables.get('gtid_mode') ?? 'ON') !== 'ON')
      missing.push({
        problem:
          'gtid_mode is not ON, so that the feed of a quiet database cannot show that it has caught up',
        fix: [
          'gtid_mode = ON  # under [mysqld] in the option file',
          'enforce_gtid_consistency = ON  # then restart the server',
        ],
      })
    const tables = relations.map(({ schema, bare, table }) => ({
      schema,
      name: bare,
      columns: table.columns.map(({ name }) => name),
    }))
    const assumes = [
      'After DDL anywhere on the server, the feed shows that it has caught up only with the next write',
    ]
    return await feedFinding(
      { missing, assumes, settings: [], container: 'database', tables, hasHeartbeat: false },
      settings,
      connector,
    )
  } finally {
    await sessions.close()
  }
}
