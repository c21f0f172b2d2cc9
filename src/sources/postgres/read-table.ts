import { UnreadableError } from '../../model/errors.js'
import type { Row } from '../../model/value.js'
import { REPLACED } from '../server/failure.js'
import { BATCH_BYTES, BATCH_ROWS } from '../server/limits.js'
import type { Relation } from './catalog.js'
import { type PostgresConnection, quoteName, type QueryResult, SAVEPOINT } from './connection.js'
import { rowsOf } from './values.js'

/** Small, because the width of the rows is not known yet. */
const SAMPLE_ROWS = 50

/** A table that inherits is read under its own name, and a partition under its root's. */
export function sourceOf({ kind, sqlName }: Relation): string {
  return kind === 'p' ? sqlName : `ONLY ${sqlName}`
}

export function rowQuery(relation: Relation, where: string): string {
  const columns = relation.table.columns.map((column) => quoteName(column.name)).join(', ')
  return `SELECT ${columns} FROM ${sourceOf(relation)} WHERE ${where}`
}

/** Streams the rows of a table that meet a condition. Its lock is released at the end, however that comes. */
export async function* readTable(
  connection: PostgresConnection,
  relation: Relation | undefined,
  where = 'true',
): AsyncGenerator<Row[]> {
  if (!relation) throw new UnreadableError('it is not in this snapshot')
  if (relation.hidden) throw new UnreadableError(relation.hidden)
  if (!relation.populated) return
  // Most tables are small, and are done in this one round trip.
  const first = await firstRows(connection, relation, where, SAMPLE_ROWS)
  if (first.rows.length === SAMPLE_ROWS)
    yield* readCursor(connection, relation, rowQuery(relation, where), nextSize(first))
  else if (first.rows.length > 0) yield rowsOf(first)
}

export async function firstRows(
  connection: PostgresConnection,
  relation: Relation,
  where: string,
  count: number,
): Promise<QueryResult> {
  const query = `${rowQuery(relation, where)} LIMIT ${count}`
  const [rows, storage] = await connection.isolated([query, currentStorage(relation)])
  return checked(relation, storage, rows)
}

async function* readCursor(
  connection: PostgresConnection,
  relation: Relation,
  select: string,
  firstSize: number,
): AsyncGenerator<Row[]> {
  let wanted = firstSize
  try {
    const [, , storage, first] = await connection.run([
      SAVEPOINT,
      `DECLARE scan NO SCROLL CURSOR FOR ${select}`,
      currentStorage(relation),
      `FETCH ${wanted} FROM scan`,
    ])
    for (let batch: QueryResult | undefined = checked(relation, storage, first); batch; ) {
      if (batch.rows.length > 0) yield rowsOf(batch)
      if (batch.rows.length < wanted) return
      wanted = nextSize(batch)
      batch = (await connection.run([`FETCH ${wanted} FROM scan`]))[0]
    }
  } finally {
    await connection.undo()
  }
}

/** Throws unless `batch` came from the snapshot's own table, as `currentStorage` then found it. */
export function checked(
  relation: Relation,
  storage: QueryResult | undefined,
  batch: QueryResult | undefined,
): QueryResult {
  if (storage && batch && isUnchanged(relation, storage, batch)) return batch
  throw new UnreadableError(REPLACED)
}

/** These functions see past the snapshot, and the read's lock keeps their answer true. */
export function currentStorage({ kind, oid }: Relation): string {
  return kind === 'p'
    ? `SELECT relid::oid, pg_relation_filenode(relid) FROM pg_partition_tree(${oid}) WHERE isleaf`
    : `SELECT ${oid}::oid, pg_relation_filenode(${oid})`
}

/** After TRUNCATE or a rewrite, an older snapshot sees an empty table, and no error. */
function isUnchanged(
  { oid, stores, columns }: Relation,
  storage: QueryResult,
  { fields }: QueryResult,
): boolean {
  const files = new Map(storage.rows.map(([store, filenode]) => [store, filenode]))
  return (
    files.size === stores.length &&
    stores.every((store) => files.get(store.oid) === store.filenode) &&
    fields.every(
      (field, index) =>
        field.tableID >>> 0 === Number(oid) &&
        // System columns have negative numbers.
        (field.columnID < 0 || field.columnID === columns[index]?.number),
    )
  )
}

function nextSize({ rows }: QueryResult): number {
  let bytes = 1
  for (const row of rows) for (const text of row) bytes += text?.length ?? 0
  return Math.min(BATCH_ROWS, Math.ceil((BATCH_BYTES * rows.length) / bytes))
}
