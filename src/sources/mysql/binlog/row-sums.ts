import { hash } from 'node:crypto'
import { cell, isBytes, type Row, type Value } from '../../../model/value.js'
import type { MysqlConnection } from '../connection.js'
import type { SchemaColumnRow } from '../defaults.js'
import type { MysqlTable } from '../tables.js'

// A table's sum adds up a hash of each row. The server and readback compute the same hash, so rows can be taken out of a
// sum, or put back, without another pass.

export interface RowSum {
  readonly rows: number
  /** An integer's text. */
  readonly sum: string
}

const HASH_DIGITS = 16
/** The server makes an overlong text NULL, which SUM would pass over. This outweighs all other rows. */
const TOO_LONG = `-1${'0'.repeat(40)}`
const NUMBERS = /^(\w*int|bit|year|decimal)\b/
const BYTES = /^(\w*binary|\w*blob)\b/
const TIMES = /^(date|time|datetime|timestamp|uuid)\b/
const TEXTS = /^(\w*char|\w*text|enum|set)\b/

/** Whether each of its values is read from the log as the very text that the server prints. */
export function isSummable({ declared, charset }: SchemaColumnRow): boolean {
  // A comment marks a compressed column or an old format, and the catalog garbles some labels.
  if (/\/\*|[\\?]/.test(declared)) return false
  if (TEXTS.test(declared)) return charset?.startsWith('utf8') ?? false
  return [NUMBERS, BYTES, TIMES].some((types) => types.test(declared))
}

/** Undefined if a row is too long. `salt` needs no escaping. Throws `UnreadableError`. */
export async function sumOnServer(
  connection: MysqlConnection,
  { described, selection, sqlName }: MysqlTable,
  salt: string,
): Promise<RowSum | undefined> {
  const fields = described.map(({ declared }, place) => {
    const column = selection[place]
    const plain = NUMBERS.test(declared) ? `${column} + 0` : column
    const text = `CAST(${BYTES.test(declared) ? column : `CONVERT(${plain} USING utf8mb4)`} AS BINARY)`
    return `IF(${column} IS NULL, _binary '-', CONCAT(CAST(LENGTH(${text}) AS BINARY), _binary ':', ${text}))`
  })
  const digits = `LEFT(SHA2(CONCAT(_binary '${salt}', ${fields.join()}), 256), ${HASH_DIGITS})`
  const [[rows, sum] = []] = await connection.text(
    `SELECT COUNT(*), IFNULL(SUM(IFNULL(CAST(CONV(${digits}, 16, 10) AS DECIMAL(20)), ${TOO_LONG})), 0) FROM ${sqlName}`,
  )
  return sum && /^\d+$/.test(sum) ? { rows: Number(rows), sum } : undefined
}

export function sumOf(rows: readonly Row[], { described }: MysqlTable, salt: string): bigint {
  let sum = 0n
  for (const row of rows) {
    const fields = described.flatMap(({ name }) => fieldOf(cell(row, name) ?? null))
    sum += BigInt(`0x${hash('sha256', Buffer.concat([Buffer.from(salt), ...fields])).slice(0, HASH_DIGITS)}`)
  }
  return sum
}

function fieldOf(value: Value): Buffer[] {
  if (value === null) return [Buffer.from('-')]
  const bytes = isBytes(value) ? Buffer.from(value.hex, 'hex') : Buffer.from(printed(value))
  return [Buffer.from(`${bytes.length}:`), bytes]
}

function printed(value: Exclude<Value, null | { hex: string }>): string {
  if (typeof value !== 'object') return String(value)
  return 'num' in value ? value.num : value.json
}
