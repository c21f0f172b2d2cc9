import { UnreadableError } from '../../model/errors.js'
import type { ColumnType } from '../../model/schema.js'
import {
  type CellForm,
  DIGEST_DIGITS,
  KEY_HASH_BYTES,
  type Pack,
  type Packer,
  type PackRequest,
  RECORD_HASH_BYTES,
} from '../scan/packed-rows.js'
import { columnNames } from '../scan/row-line.js'
import type { Relation } from './catalog.js'
import { type PostgresConnection, quoteName, SAVEPOINT } from './connection.js'
import { checked, currentStorage, rowQuery, sourceOf } from './read-table.js'

// A pack holds the rows of a few pages, so that it needs no key and no sort. A row that is updated may change packs.

const PAGES = 8
/** A longer row is a pack of its own, since a page may hold a hundred pointers to long values. */
const LONG_ROW_BYTES = 8192
const MAX_ROW_BYTES = 4_000_000
const FETCH = 'FETCH 32 FROM packs'
/** Each range of pages is looked for in every partition, which is too much work if one of many holds most rows. */
const MAX_PROBES_PER_PAGE = 10

const CELLS: Partial<Record<ColumnType, CellForm>> = {
  integer: 'number',
  decimal: 'number',
  float32: 'number',
  float: 'number',
  boolean: 'flag',
  bytes: 'hex',
  json: 'json',
}

/** Undefined for a table whose rows have no addresses that the account may read. */
export function packer(connection: PostgresConnection, relation: Relation | undefined): Packer | undefined {
  if (!relation?.granted || relation.hidden || !relation.populated || relation.columns.length === 0)
    return undefined
  return {
    cells: relation.table.columns.map(({ type }) => CELLS[type] ?? 'text'),
    packs: (request) => packs(connection, relation, request),
  }
}

async function* packs(
  connection: PostgresConnection,
  relation: Relation,
  request: PackRequest,
): AsyncGenerator<Pack[]> {
  try {
    const [, , , shape, storage, sizes] = await connection.run([
      SAVEPOINT,
      'SET LOCAL enable_tidscan = on',
      'SET LOCAL enable_seqscan = off',
      rowQuery(relation, 'true LIMIT 0'),
      currentStorage(relation),
      sizeQuery(relation),
    ])
    checked(relation, storage, shape)
    const [version = 0, longest = 0, all = 0] = sizes?.rows[0]?.map(Number) ?? []
    const probes = (longest / PAGES) * relation.stores.length
    // An older server would pass over the whole table for each range.
    if (version < 140_000 || probes > MAX_PROBES_PER_PAGE * all)
      throw new UnreadableError('the server cannot read ranges of its pages')
    const declare = `DECLARE packs NO SCROLL CURSOR FOR ${packQuery(relation, longest, request)}`
    for (let statements = [declare, FETCH]; ; statements = [FETCH]) {
      const { rows = [] } = (await connection.run(statements)).at(-1) ?? {}
      if (rows.length === 0) return
      yield rows.map(([count, digest, body]) => ({
        rows: Number(count),
        digest: digest ?? '',
        ...(body && { body: Buffer.from(body, request.rowSalt ? 'base64' : 'utf8') }),
      }))
    }
  } finally {
    await connection.undo()
  }
}

function sizeQuery({ stores }: Relation): string {
  return `SELECT current_setting('server_version_num'), max(pages), sum(pages) FROM (
    SELECT pg_relation_size(store) / current_setting('block_size')::int AS pages
    FROM unnest('{${stores.map(({ oid }) => oid).join()}}'::oid[]) AS store) AS sizes`
}

/** The last range has no end, so that no row is left out whatever the size was. A row that is too long spoils its digest. */
function packQuery(relation: Relation, pages: number, { salt, known, rowSalt }: PackRequest): string {
  const record = (columns: readonly string[]): string =>
    `ROW(${columns.map((column) => `own.${quoteName(column)}`).join()})::text`
  const sha256 = (prefix: string, text: string): string =>
    `sha256(convert_to('${prefix}' || ${text}, 'UTF8'))`
  const hashes =
    rowSalt &&
    `encode(string_agg(substr(${sha256(rowSalt, 'key')}, 1, ${KEY_HASH_BYTES})
      || substr(${sha256(rowSalt, 'line')}, 1, ${RECORD_HASH_BYTES}), ''), 'base64')`
  const lines = `string_agg(CASE WHEN octet_length(line) <= ${MAX_ROW_BYTES} THEN line END, '')`
  return `SELECT count, digest,
      CASE WHEN digest NOT IN (SELECT unnest('{${[...known].join()}}'::text[])) AND digest IS NOT NULL THEN body END
    FROM generate_series(0, ${pages}, ${PAGES}) AS first, LATERAL (
      SELECT count(*), left(encode(${sha256(salt, lines)}, 'hex'), ${DIGEST_DIGITS}) AS digest, ${hashes ?? lines} AS body
      FROM (
        SELECT own.tableoid AS store, own.ctid AS address, ${record(columnNames(relation.table))} AS line,
          ${rowSalt ? record(relation.table.key) : 'NULL'} AS key
        FROM ${sourceOf(relation)} AS own
        WHERE own.ctid >= ('(' || first.first || ',0)')::tid AND own.ctid <
          ('(' || CASE WHEN first.first + ${PAGES} > ${pages} THEN 4294967295 ELSE first.first + ${PAGES} END || ',0)')::tid
        OFFSET 0) AS lines
      GROUP BY store, CASE WHEN octet_length(line) > ${LONG_ROW_BYTES} THEN address END) AS pack`
}
