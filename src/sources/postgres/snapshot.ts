import type { ScannableSnapshot } from '../scan/scanned-snapshot.js'
import type { DatabaseOptions } from '../source.js'
import { BUILT_INS_ONLY, listedTables, readCatalog, SERVER } from './catalog.js'
import { PostgresConnection } from './connection.js'
import { packer } from './packer.js'
import { firstRows, readTable } from './read-table.js'
import { texts, ZONES } from './sessions.js'
import { rowsOf } from './values.js'

/** A crash makes sequences skip, and resets the statistics. The server's start time outlasts a backend's crash. */
const LAST_CRASH = 'SELECT pg_catalog.pg_stat_get_bgwriter_stat_reset_time()'
const STARTED = 'SELECT pg_catalog.pg_postmaster_start_time()'

export async function snapshot(url: string, options: DatabaseOptions): Promise<ScannableSnapshot> {
  const connection = await PostgresConnection.open(url)
  try {
    const [server] = await connection.run([SERVER, BUILT_INS_ONLY])
    // A managed server may refuse it.
    const [crash] = await connection.isolated([LAST_CRASH]).catch(() => connection.run([STARTED]))
    const catalog = await readCatalog(connection, options, server)
    const { relations, gaps, definitions, counters, assumes } = catalog
    const [zones] = await connection.isolated([ZONES])
    const byName = new Map(relations.map((relation) => [relation.table.name, relation]))
    return {
      gaps,
      definitions,
      counters,
      counterEpoch: crash?.rows[0]?.[0] ?? '',
      zones: texts(zones),
      assumes,
      tables: listedTables(catalog),
      rows: (table) => readTable(connection, byName.get(table.name)),
      async *firstRows(table, count) {
        yield rowsOf(await firstRows(connection, byName.get(table.name)!, 'true', count))
      },
      packer: (table) => packer(connection, byName.get(table.name)),
      close: () => connection.close(),
    }
  } catch (error) {
    await connection.close()
    throw error
  }
}
