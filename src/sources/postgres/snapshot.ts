import { UnreadableError } from '../../model/errors.js'
import type { DatabaseOptions, Snapshot } from '../source.js'
import { BUILT_INS_ONLY, readCatalog, SERVER } from './catalog.js'
import { Connection } from './connection.js'
import { readTable } from './read-table.js'

export async function snapshot(url: string, options: DatabaseOptions): Promise<Snapshot> {
  const connection = await Connection.open(url)
  try {
    const [server] = await connection.run([SERVER, BUILT_INS_ONLY])
    const { relations, gaps, definitions, counters, assumes } = await readCatalog(connection, options, server)
    const byName = new Map(relations.map((relation) => [relation.table.name, relation]))
    return {
      gaps,
      definitions,
      counters,
      assumes,
      tables: relations.map((relation) => relation.table),
      async *rows(table) {
        const relation = byName.get(table.name)
        if (!relation) throw new UnreadableError('it is not in this snapshot')
        yield* readTable(connection, relation)
      },
      close: () => connection.close(),
    }
  } catch (error) {
    await connection.close()
    throw error
  }
}
