import type { EngineFindings } from '../../../model/diagnosis.js'
import { assumption } from '../../server/catalog-parts.js'
import { type MysqlCatalog, readCatalog } from '../catalog.js'
import { quoteName } from '../connection.js'
import { ASSUMES, METHOD } from './compare.js'
import { keyColumns } from './keys.js'
import { readRequirements } from './requirements.js'
import { Sessions } from './sessions.js'

export async function diagnose(url: string): Promise<EngineFindings> {
  const sessions = new Sessions(url)
  try {
    const { server, account, missing, tags } = await readRequirements(sessions)
    const catalog = await sessions.start(async (session) => {
      const found = await readCatalog(session.connection, url, {})
      await sessions.release(session)
      return found
    })
    const unkeyed = catalog.relations.filter((relation) => !relation.hidden && !keyColumns(relation))
    const method = {
      name: METHOD,
      summary: 'reads the rows that the binlog names',
      chosenBy: ['auto', 'log'] as const,
      missing,
      assumes: [
        ...ASSUMES.map((text) => `With the method log: ${text}`),
        'A table that is truncated, dropped, renamed or rewritten in a window is a gap',
        ...assumption(
          'Tables with no key that the binlog can give are compared whole when written',
          unkeyed.map(({ table }) => table.name),
        ),
      ],
    }
    return { server, account, methods: [method], grants: grantsFor(catalog, account), tags }
  } finally {
    await sessions.close()
  }
}

/** Only rights that read: TRIGGER and EVENT would also let the account write, and `mysql`.* holds
 * the passwords' hashes, so those are the owner's choice. */
function grantsFor({ schemas, gaps, hasClosedViews, seesWriters }: MysqlCatalog, account: string): string[] {
  const rights = [
    ...(gaps.some(({ code }) => code === 'no-right') ? ['SELECT'] : []),
    ...(hasClosedViews ? ['SHOW VIEW'] : []),
  ]
  const server = seesWriters ? [] : [`GRANT PROCESS ON *.* TO ${account};`]
  if (rights.length === 0) return server
  // In a GRANT, `_` and `%` in a database's name are wildcards, and `\` escapes them.
  const own = schemas.map(
    (schema) =>
      `GRANT ${rights.join(', ')} ON ${quoteName(schema.replace(/[\\_%]/g, '\\$&'))}.* TO ${account};`,
  )
  return [...own, ...server]
}
