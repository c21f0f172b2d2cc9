import { UnreadableError } from '../../model/errors.js'
import { inGroups } from '../server/catalog-parts.js'
import type { Relation } from './catalog.js'
import { type PostgresConnection, type QueryResult, UNLOCK } from './connection.js'
import { checked, currentStorage } from './read-table.js'

const TABLES_PER_TRIP = 16

/** Runs a query with a small result on each table, in few round trips. One table is locked at a time. */
export async function readMany(
  connection: PostgresConnection,
  queries: readonly (readonly [Relation, string])[],
  perTrip = TABLES_PER_TRIP,
): Promise<Map<Relation, QueryResult | UnreadableError>> {
  const found = new Map<Relation, QueryResult | UnreadableError>()
  for (const group of inGroups(queries, perTrip)) {
    const statements = group.flatMap(([relation, query]) => [query, currentStorage(relation), UNLOCK])
    try {
      const results = await connection.isolated(statements.slice(0, -1))
      for (const [index, [relation]] of group.entries()) {
        found.set(relation, checked(relation, results[3 * index + 1], results[3 * index]))
      }
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error
      const left = group.filter(([relation]) => !found.has(relation))
      const singly =
        group.length > 1 ? await readMany(connection, left, 1) : left.map(([one]) => [one, error] as const)
      for (const [relation, answer] of singly) found.set(relation, answer)
    }
  }
  return found
}
