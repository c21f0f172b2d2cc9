import type { EngineFindings } from '../../model/diagnosis.js'
import { type PostgresCatalog, BUILT_INS_ONLY, holdsLargeObjects, readCatalog, SERVER } from './catalog.js'
import { PostgresConnection } from './connection.js'
import { readRequirements } from './requirements.js'
import { tagTrigger } from './tag-trigger.js'
import { assumption } from '../server/catalog-parts.js'
import { HOLD_MS, RENEW_MS } from '../server/limits.js'

const HELD = [
  `A snapshot is held for about ${RENEW_MS / 1000} s, and at most ${HOLD_MS / 1000} s`,
  'A table that is truncated, rewritten or dropped in a window is a gap',
]

export async function diagnose(url: string): Promise<EngineFindings> {
  const connection = await PostgresConnection.open(url)
  try {
    const [facts] = await connection.run([SERVER, BUILT_INS_ONLY])
    const catalog = await readCatalog(connection, {}, facts)
    const tags = await tagTrigger(connection)
    await connection.run(['ROLLBACK'])
    const { server, account, xmin, logical, isPooled } = await readRequirements(connection)
    const methods = [
      {
        name: 'logical',
        summary: 'reads each transaction from a temporary replication slot',
        chosenBy: isPooled ? (['log'] as const) : (['auto', 'log'] as const),
        missing: [...xmin, ...logical],
        assumes: [...HELD, 'No connection pooler stands between', ...slowTables(catalog)],
      },
      {
        name: 'xmin',
        summary: 'has the server pass over each table for new and ended row versions',
        chosenBy: ['auto' as const],
        missing: xmin,
        assumes: HELD,
      },
    ]
    return { server, account, methods, grants: grantsFor(catalog, account), tags }
  } finally {
    await connection.close()
  }
}

function slowTables(catalog: PostgresCatalog): string[] {
  const relations = catalog.relations.filter((one) => !holdsLargeObjects(one))
  const unlogged = relations.filter(({ stores }) => stores.some(({ logged }) => !logged))
  const keyless = relations.filter(
    ({ table, stores }) => table.key.length === 0 || stores.some(({ logsKey }) => !logsKey),
  )
  return [
    ...assumption(
      'Unlogged tables are compared by xmin in every window',
      unlogged.map(({ table }) => table.name),
    ),
    ...assumption(
      'Tables whose key is not logged are compared by xmin when written',
      keyless.map(({ table }) => table.name),
    ),
  ]
}

function grantsFor({ gaps, hasClosedParts }: PostgresCatalog, account: string): string[] {
  const codes = new Set(gaps.map(({ code }) => code))
  return [
    ...(codes.has('no-right') || hasClosedParts ? [`GRANT pg_read_all_data TO ${account};`] : []),
    ...(codes.has('row-security') ? [`ALTER ROLE ${account} BYPASSRLS;`] : []),
  ]
}
