import { createHash } from 'node:crypto'
import { UnreadableError } from '../../model/errors.js'
import type { ColumnType } from '../../model/schema.js'
import {
  type CellForm,
  DIGEST_DIGITS,
  fieldsOf,
  KEY_HASH_BYTES,
  type Pack,
  type Packer,
  type PackRequest,
  RECORD_HASH_BYTES,
  recordHashes,
} from '../scan/packed-rows.js'
import { type Key, type KeyColumn, keyColumns } from './binlog/keys.js'
import { type MysqlConnection, quoteName } from './connection.js'
import type { SchemaColumnRow } from './defaults.js'
import type { MysqlTable } from './tables.js'
import { exactly } from './values.js'

// A pack holds a range of the primary key. It ends at a key chosen by its checksum, so that a write changes only one.

const PACK_ROWS = 1024
const PACK_BYTES = 2 ** 22
const RANGES_PER_QUERY = 32
/** Counting the rows of a larger table, as a second check, might outlast the limit for one statement. */
const MAX_COUNTED_RANGES = 2000
const NO_END = 'TRUE'
const UNSOUND = 'the ranges of its key do not hold each row once'
/** The server cuts a longer text short, or makes it NULL, and only warns. */
const LIMIT = 'LEAST(@@group_concat_max_len, @@max_allowed_packet) - 4'

/** A failed statement ends the snapshot, so only types that are known to turn into text are packed. */
const PACKED_TYPES =
  /^(\w*int|bit|year|decimal|float|double|\w*char|\w*text|enum|set|uuid|inet[46]|json|\w*binary|\w*blob|date|time|datetime|timestamp)\b/

/** Their texts hold only digits and signs. */
const PLAIN: readonly ColumnType[] = [
  'boolean',
  'integer',
  'decimal',
  'float32',
  'float',
  'date',
  'time',
  'timestamp',
]

const CELLS: Partial<Record<ColumnType, CellForm>> = {
  boolean: 'number',
  integer: 'number',
  decimal: 'number',
  float32: 'float',
  float: 'double',
  bytes: 'hex',
  json: 'json',
}

/** Undefined for a table that is outside the snapshot, or has no key that can be cut into ranges. */
export function packer(connection: MysqlConnection, relation: MysqlTable | undefined): Packer | undefined {
  if (!relation || relation.hidden || relation.ignoresSnapshots) return undefined
  const key = keyColumns(relation)
  if (!key || !relation.described.every(({ declared }) => PACKED_TYPES.test(declared))) return undefined
  return {
    cells: relation.described.map(({ type }) => CELLS[type] ?? 'text'),
    packs: (request) => new TablePacker(connection, relation, key, request).packs(),
  }
}

class TablePacker {
  readonly #connection: MysqlConnection
  readonly #relation: MysqlTable
  readonly #key: readonly KeyColumn[]
  readonly #request: PackRequest
  readonly #record: string

  constructor(
    connection: MysqlConnection,
    relation: MysqlTable,
    key: readonly KeyColumn[],
    request: PackRequest,
  ) {
    this.#connection = connection
    this.#relation = relation
    this.#key = key
    this.#request = request
    this.#record = recordOf(relation.described)
  }

  async *packs(): AsyncGenerator<Pack[]> {
    await this.#connection.text(`SET group_concat_max_len = ${PACK_BYTES}`)
    const ranges = await this.#ranges()
    let rows = 0
    for (let at = 0; at < ranges.length; at += RANGES_PER_QUERY) {
      for await (const packs of this.#read(ranges.slice(at, at + RANGES_PER_QUERY))) {
        for (const pack of packs) rows += pack.rows
        yield packs
      }
    }
    if (ranges.length > MAX_COUNTED_RANGES) return
    const [[total] = []] = await this.#connection.text(`SELECT COUNT(*) FROM ${this.#relation.sqlName}`)
    if (rows !== Number(total)) throw new UnreadableError(UNSOUND)
  }

  /** The condition of each range. */
  async #ranges(): Promise<string[]> {
    const names = this.#key.map(({ name }) => quoteName(name))
    const ends: Key[] = []
    for await (const batch of this.#connection.stream(
      `SELECT ${this.#key.map(({ selection }) => selection).join()} FROM ${this.#relation.sqlName}
        WHERE CRC32(CONCAT(${names.map((name) => `CAST(${name} AS BINARY)`).join()})) % ${PACK_ROWS} = 0
        ORDER BY ${names.join()}`,
    )) {
      for (const row of batch) ends.push(this.#key.map((column, at) => column.fromSelection(row[at]!)))
    }
    // The server finds no range of an index in a comparison of tuples.
    const beyond = (end: Key, sign: '<' | '>', last: string): string =>
      names.reduceRight(
        (rest, name, at) =>
          rest
            ? `(${name} ${sign} ${end[at]} OR ${name} = ${end[at]} AND ${rest})`
            : `${name} ${last} ${end[at]}`,
        '',
      )
    return [undefined, ...ends].map((start, at) => {
      const end = ends[at]
      return `${start ? beyond(start, '>', '>') : 'TRUE'} AND ${end ? beyond(end, '<', '<=') : NO_END}`
    })
  }

  /** Where packs are known, it asks for the digests first. Reading a range again costs little. */
  async *#read(ranges: readonly string[], isWanted = this.#request.known.size === 0): AsyncGenerator<Pack[]> {
    const packs: Pack[] = []
    const [unknown, tooLong]: [string[], string[]] = [[], []]
    for await (const batch of this.#connection.stream(this.#query(ranges, isWanted))) {
      for (const [at, count, sum, body] of batch) {
        const [range, rows, digest] = [ranges[Number(at)]!, Number(count), sum?.toString()]
        // A range holds the key that it ends at. If each does, the ends are in order, and no row is in two or in none.
        if (rows === 0 && !range.endsWith(NO_END)) throw new UnreadableError(UNSOUND)
        if (rows === 0) continue
        if (!digest) tooLong.push(range)
        else if (!isWanted && !this.#request.known.has(digest)) unknown.push(range)
        else packs.push({ digest, rows, body: body ?? undefined })
      }
    }
    yield packs
    if (unknown.length > 0) yield* this.#read(unknown, true)
    for (const range of tooLong) yield* this.#packHere(range)
  }

  #query(ranges: readonly string[], withBodies: boolean): string {
    const { salt, rowSalt } = this.#request
    const sha256 = (prefix: string, text: string, digits: number): string =>
      `LEFT(SHA2(CONCAT(_binary '${prefix}', ${text}), 256), ${digits})`
    const key = recordOf(this.#key.map(({ place }) => this.#relation.described[place]!))
    const hashes = rowSalt
      ? `GROUP_CONCAT(UNHEX(CONCAT(${sha256(rowSalt, key, 2 * KEY_HASH_BYTES)},
          ${sha256(rowSalt, this.#record, 2 * RECORD_HASH_BYTES)})) SEPARATOR '')`
      : 'NULL'
    // GROUP_CONCAT passes over a NULL, so a row that is too long is made to fill the pack.
    const parts = ranges.map(
      (range, at) => `SELECT ${at} AS place, COUNT(*) AS count, ${hashes} AS hashes,
        GROUP_CONCAT(IFNULL(${this.#record}, REPEAT(x'00', ${LIMIT})) SEPARATOR '') AS records
        FROM ${this.#relation.sqlName} WHERE ${range}`,
    )
    const body = rowSalt ? 'hashes' : 'records'
    return `SELECT place, count, IF(LENGTH(records) < ${LIMIT}, ${sha256(salt, 'records', DIGEST_DIGITS)}, NULL),
      ${withBodies ? `IF(LENGTH(records) < ${LIMIT}, ${body}, NULL)` : 'NULL'} FROM (${parts.join(' UNION ALL ')}) AS packs`
  }

  /** A range of long rows comes as single records. */
  async *#packHere(range: string): AsyncGenerator<Pack[]> {
    const { salt, rowSalt } = this.#request
    const key = this.#key.map(({ place }) => place)
    for await (const batch of this.#connection.stream(
      `SELECT ${this.#record} FROM ${this.#relation.sqlName} WHERE ${range}`,
    )) {
      const records = batch.flatMap(([record]) => record ?? [])
      if (records.length < batch.length) throw new UnreadableError('a row is too long for the server to pack')
      const joined = Buffer.concat(records)
      const digest = createHash('sha256').update(salt).update(joined).digest('hex').slice(0, DIGEST_DIGITS)
      const hashes =
        rowSalt && records.flatMap((one) => recordHashes(fieldsOf(one.toString('latin1')), key, rowSalt))
      yield [{ digest, rows: records.length, body: hashes ? Buffer.from(hashes.join(''), 'hex') : joined }]
    }
  }
}

/** All of it is binary, so that no two collations meet. */
function recordOf(columns: readonly SchemaColumnRow[]): string {
  return `CONCAT(x'28', ${columns.map(fieldOf).join(", x'2c', ")}, x'29')`
}

function fieldOf({ name, type, declared }: SchemaColumnRow): string {
  const column = quoteName(name)
  if (type === 'bytes') return `IF(${column} IS NULL, x'', CAST(CONCAT('0x', HEX(${column})) AS BINARY))`
  if (PLAIN.includes(type)) return `IFNULL(CAST(${exactly(column, declared)} AS BINARY), x'')`
  const bytes = `CAST(CONVERT(${column} USING utf8mb4) AS BINARY)`
  return `IF(${column} IS NULL, x'', CONCAT(x'5c', CAST(LENGTH(${bytes}) AS BINARY), x'3a', ${bytes}))`
}
