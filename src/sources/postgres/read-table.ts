import { UnreadableError } from '../../model/errors.js'
import type { Row } from '../../model/value.js'
import { BATCH_BYTES, BATCH_ROWS } from '../server/limits.js'
import type { Relation } from './catalog.js'
import { type Connection, quoteName, type Result, SAVEPOINT } from './connection.js'
import { rowsOf } from './values.js'

/** Small, because the width of the rows is not known yet. */
const SAMPLE_ROWS = 50

/** Streams a table. Its lock is released at the end, however that comes. */
export async function* readTable(connection: Connection, relation: Relation): AsyncGenerator<Row[]> {
  if (relation.hidden) throw new UnreadableError(relation.hidden)
  if (!relation.populated) return
  const columns = relation.table.columns.map((column) => quoteName(column.name)).join(', ')
  // A table that inherits is read under its own name, and a partition under its root's.
  const source = `${relation.kind === 'p' ? '' : 'ONLY '}${relation.sqlName}`
  const select = `SELECT ${columns} FROM ${source}`
  // Most tables are small, and are done in this one round trip.
  const [sample, storage] = await connection.isolated([
    `${select} LIMIT ${SAMPLE_ROWS}`,
    currentStorage(relation),
  ])
  const first = checked(relation, storage, sample)
  if (first.rows.length === SAMPLE_ROWS) yield* readCursor(connection, relation, select, nextSize(first))
  else if (first.rows.length > 0) yield rowsOf(first)
}

async function* readCursor(
  connection: Connection,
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
    for (let batch: Result | undefined = checked(relation, storage, first); batch; ) {
      if (batch.rows.length > 0) yield rowsOf(batch)
      if (batch.rows.length < wanted) return
      wanted = nextSize(batch)
      batch = (await connection.run([`FETCH ${wanted} FROM scan`]))[0]
    }
  } finally {
    await connection.undo()
  }
}

function checked(relation: Relation, storage: Result | undefined, batch: Result | undefined): Result {
  if (storage && batch && isUnchanged(relation, storage, batch)) return batch
  throw new UnreadableError('it was truncated, rewritten or replaced after the snapshot was taken')
}

/** These functions see past the snapshot, and the read's lock keeps their answer true. */
function currentStorage({ kind, oid }: Relation): string {
  return kind === 'p'
    ? `SELECT relid::oid, pg_relation_filenode(relid) FROM pg_partition_tree(${oid}) WHERE isleaf`
    : `SELECT ${oid}::oid, pg_relation_filenode(${oid})`
}

/** After TRUNCATE or a rewrite, an older snapshot sees an empty table, and no error. */
function isUnchanged({ oid, stores, columnNumbers }: Relation, storage: Result, { fields }: Result): boolean {
  const files = new Map(storage.rows.map(([store, filenode]) => [store, filenode]))
  return (
    files.size === stores.length &&
    stores.every((store) => files.get(store.oid) === store.filenode) &&
    fields.every(
      (field, index) => field.tableID >>> 0 === Number(oid) && field.columnID === columnNumbers[index],
    )
  )
}

function nextSize({ rows }: Result): number {
  let bytes = 1
  for (const row of rows) for (const text of row) bytes += text?.length ?? 0
  return Math.min(BATCH_ROWS, Math.ceil((BATCH_BYTES * rows.length) / bytes))
}
