import { UnreadableError } from '../../model/errors.js'
import type { Row } from '../../model/value.js'
import { groupBy } from '../../model/collections.js'
import { BATCH_ROWS } from '../server/limits.js'
import type { Relation } from './catalog.js'
import { type PostgresConnection, type QueryResult, SAVEPOINT } from './connection.js'
import type { HeldSnapshot } from './held-snapshots.js'
import { readMany } from './read-many.js'
import { checked, currentStorage, readTable, sourceOf } from './read-table.js'

// Finds the rows that moved from the ids of the transactions that made and ended each row version.

/** Rows of `tableoid, ctid`. While a snapshot that sees a version is held, no other takes its address. */
type Addresses = QueryResult['rows']

/** One snapshot, and the condition that each version that only it sees must meet. */
export interface VersionSearch {
  readonly own: PostgresConnection
  readonly other: PostgresConnection
  readonly suspect: string
}

/** A table with more candidate rows than this is streamed. */
const MANY = 2000

export function versionSearches(
  before: HeldSnapshot,
  after: HeldSnapshot,
): [before: VersionSearch, after: VersionSearch] {
  const born = `age(xmin) <= (SELECT age('${before.visibility.xmin}'::xid))`
  return [
    // The age of xmax says nothing, as it may be a multixact's id.
    { own: before.connection, other: after.connection, suspect: 'xmax <> 0' },
    { own: after.connection, other: before.connection, suspect: born },
  ]
}

/** The condition that picks out some rows, and at most how many they are. */
export interface Selection {
  readonly where: string
  readonly count: number
}

/** `many` must be streamed. */
export type VersionFinding<T> = T | 'many' | UnreadableError

/** Passes over each table once, for the addresses of its suspects. */
export async function survey(
  { own, suspect }: VersionSearch,
  relations: readonly Relation[],
): Promise<Map<Relation, VersionFinding<Addresses>>> {
  const passes = relations.map((one) => [one, `${addressQuery(one, suspect)} LIMIT ${MANY}`] as const)
  const found = new Map<Relation, VersionFinding<Addresses>>()
  for (const [relation, result] of await readMany(own, passes)) {
    if (result instanceof UnreadableError) found.set(relation, result)
    else found.set(relation, result.rows.length < MANY ? result.rows : 'many')
  }
  return found
}

/** Keeps the suspects that the other snapshot does not see. */
export async function sift(
  { other }: VersionSearch,
  suspects: ReadonlyMap<Relation, VersionFinding<Addresses>>,
): Promise<Map<Relation, VersionFinding<Selection>>> {
  const checks = [...suspects].flatMap(([one, found]) =>
    Array.isArray(found) && found.length > 0 ? [[one, addressQuery(one, at(found).where)] as const] : [],
  )
  const answers = await readMany(other, checks)
  const sifted = new Map<Relation, VersionFinding<Selection>>()
  for (const [relation, found] of suspects) {
    const seen = answers.get(relation)
    if (!Array.isArray(found)) sifted.set(relation, found)
    else sifted.set(relation, seen instanceof UnreadableError ? seen : unshared(found, seen?.rows ?? []))
  }
  return sifted
}

/** Streams the rows that only this snapshot sees. */
export async function* ownRows(search: VersionSearch, relation: Relation): AsyncGenerator<Row[]> {
  for await (const suspects of allSuspects(search, relation)) {
    const query = addressQuery(relation, at(suspects).where)
    const [seen, storage] = await search.other.isolated([query, currentStorage(relation)])
    const { where, count } = unshared(suspects, checked(relation, storage, seen).rows)
    if (count > 0) yield* readTable(search.own, relation, where)
  }
}

/** A lock, such as a foreign key's check takes, leaves xmax set on a row that did not move. */
function unshared(suspects: Addresses, seen: Addresses): Selection {
  const shared = new Set(seen.map(String))
  return at(suspects.filter((address) => !shared.has(String(address))))
}

async function* allSuspects({ own, suspect }: VersionSearch, relation: Relation): AsyncGenerator<Addresses> {
  const fetch = `FETCH ${BATCH_ROWS} FROM suspects`
  try {
    const [, , storage, first] = await own.run([
      SAVEPOINT,
      `DECLARE suspects NO SCROLL CURSOR FOR ${addressQuery(relation, suspect)}`,
      currentStorage(relation),
      fetch,
    ])
    for (let batch = checked(relation, storage, first).rows; batch.length > 0; ) {
      yield batch
      batch = (await own.run([fetch]))[0]?.rows ?? []
    }
  } finally {
    await own.undo()
  }
}

function addressQuery(relation: Relation, where: string): string {
  return `SELECT tableoid, ctid FROM ${sourceOf(relation)} WHERE ${where}`
}

function at(addresses: Addresses): Selection {
  const terms = [...groupBy(addresses, ([store]) => store ?? '')].map(([store, own]) => {
    const list = own.map(([, ctid]) => `"${ctid}"`).join()
    return `tableoid = '${store}' AND ctid = ANY ('{${list}}'::tid[])`
  })
  return { where: terms.join(' OR ') || 'false', count: addresses.length }
}
