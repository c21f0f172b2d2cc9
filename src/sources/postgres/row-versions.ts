import type { Row } from '../../model/value.js'
import { groupBy } from '../server/catalog-parts.js'
import type { Relation } from './catalog.js'
import { type Connection, type Result, SAVEPOINT } from './connection.js'
import type { Image } from './images.js'
import { readMany } from './read-many.js'
import { checked, currentStorage, readTable, sourceOf } from './read-table.js'

// Finds the rows that moved from the ids of the transactions that made and ended each row version.

/** Rows of `tableoid, ctid`. While a snapshot that sees a version is held, no other takes its address. */
type Addresses = Result['rows']

/** One image, and the condition that each version that only it sees must meet. */
export interface Lookout {
  readonly own: Connection
  readonly other: Connection
  readonly suspect: string
}

const BATCH = 2000

export function lookouts(before: Image, after: Image): [before: Lookout, after: Lookout] {
  const born = `age(xmin) <= (SELECT age('${before.visibility.xmin}'::xid))`
  return [
    // The age of xmax says nothing, as it may be a multixact's id.
    { own: before.connection, other: after.connection, suspect: 'xmax <> 0' },
    { own: after.connection, other: before.connection, suspect: born },
  ]
}

/** Passes over each table once, and gives its first batch of suspects. */
export function survey(
  { own, suspect }: Lookout,
  relations: readonly Relation[],
): ReturnType<typeof readMany> {
  return readMany(
    own,
    relations.map((relation) => [relation, `${addressQuery(relation, suspect)} LIMIT ${BATCH}`]),
  )
}

/** The rows that one image sees and the other does not. */
export async function* ownRows(
  lookout: Lookout,
  relation: Relation,
  first: Addresses,
): AsyncGenerator<Row[]> {
  for await (const suspects of first.length < BATCH ? [first] : allSuspects(lookout, relation)) {
    for (const [store, addresses] of groupBy(suspects, ([oid]) => oid ?? '')) {
      // A lock, such as a foreign key's check takes, leaves xmax set on a row that did not move.
      const query = addressQuery(relation, at(store, addresses))
      const [seen, storage] = await lookout.other.isolated([query, currentStorage(relation)])
      const shared = new Set(checked(relation, storage, seen).rows.map(([, ctid]) => ctid))
      const moved = addresses.filter(([, ctid]) => !shared.has(ctid))
      if (moved.length > 0) yield* readTable(lookout.own, relation, at(store, moved))
    }
  }
}

async function* allSuspects({ own, suspect }: Lookout, relation: Relation): AsyncGenerator<Addresses> {
  const fetch = `FETCH ${BATCH} FROM suspects`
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

function at(store: string, addresses: Addresses): string {
  const list = addresses.map(([, ctid]) => `"${ctid}"`).join()
  return `tableoid = '${store}' AND ctid = ANY ('{${list}}'::tid[])`
}
