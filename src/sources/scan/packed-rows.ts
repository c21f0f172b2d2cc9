import { hash } from 'node:crypto'
import { shortestFloat32 } from '../../model/decimal.js'
import type { Value } from '../../model/value.js'

/*
 * A server can join about a thousand rows into one text, a pack, and give its digest. A scan then fetches only the packs
 * that it does not have, and parses only those that differ. Each row is a record as PostgreSQL prints it:
 * `(7,,"a ""b""")` holds 7, NULL and `a "b"`. A field may also give its length, as `\5:a "b"` does, since MySQL takes
 * quadratic time to double quotes. A record's text has one character for each byte of its UTF-8.
 */

export interface Pack {
  /** The first `DIGEST_DIGITS` of the SHA-256 of the salt and the records. */
  readonly digest: string
  readonly rows: number
  /** The records, or their hashes. Absent if the digest is known. */
  readonly body?: Buffer
}

export interface PackRequest {
  /** Like `rowSalt`, it needs no escaping in SQL. */
  readonly salt: string
  readonly known: ReadonlySet<string>
  /** If given, a body holds `recordHashes` in place of each record. */
  readonly rowSalt?: string | undefined
}

/** How an engine packs one table. */
export interface Packer {
  /** For each column, how its field is read. */
  readonly cells: readonly CellForm[]
  /** Each row is in exactly one pack. Throws `UnreadableError`; the table may then still be read row by row. */
  packs(request: PackRequest): AsyncIterable<readonly Pack[]>
}

export const DIGEST_DIGITS = 32
/** The key's hash only pairs rows. The record's hash, of 96 bits, says whether one moved. */
export const KEY_HASH_BYTES = 8
export const RECORD_HASH_BYTES = 12
export const HASH_BYTES = KEY_HASH_BYTES + RECORD_HASH_BYTES

// Baselines store these names.
const CELLS = {
  text: (text) => text,
  number: (text) => ({ num: text.replace(/^0+(?=\d)/, '') }),
  double: (text) => ({ num: String(Number(text)) }),
  float: (text) => ({ num: shortestFloat32(Math.fround(Number(text))) }),
  flag: (text) => text === 't',
  hex: (text) => ({ hex: text.slice(2).toLowerCase() }),
  json: (json) => ({ json }),
} satisfies Record<string, (text: string) => Value>

export type CellForm = keyof typeof CELLS

const [QUOTE, CLOSE, COMMA, BACKSLASH] = [0x22, 0x29, 0x2c, 0x5c]

/** Where `mark` next stands outside any field's own text. A doubled quote ends that only for a moment. */
function nextMark(text: string, mark: number, from: number): number {
  for (let at = from; at < text.length; at++) {
    const code = text.charCodeAt(at)
    if (code === mark) return at
    let next = at
    if (code === QUOTE) next = text.indexOf('"', at + 1)
    if (code === BACKSLASH) {
      const colon = text.indexOf(':', at)
      next = colon + Number(text.slice(at + 1, colon))
    }
    // A damaged record must not lead back.
    if (!(next >= at)) break
    at = next
  }
  return text.length
}

function bytesOf(field: string): string {
  if (field.startsWith('"')) return field.slice(1, -1).replace(/(["\\])\1/g, '$1')
  return field.startsWith('\\') ? field.slice(field.indexOf(':') + 1) : field
}

export function recordsIn(pack: string): string[] {
  const records: string[] = []
  for (let start = 0; start < pack.length; ) {
    const end = nextMark(pack, CLOSE, start) + 1
    records.push(pack.slice(start, end))
    start = end
  }
  return records
}

/** The fields as they stand, with their quotes. */
export function fieldsOf(record: string): string[] {
  const fields: string[] = []
  for (let start = 1; start < record.length; ) {
    const end = Math.min(nextMark(record, COMMA, start), record.length - 1)
    fields.push(record.slice(start, end))
    start = end + 1
  }
  return fields
}

export function valuesIn(record: string, cells: readonly CellForm[]): Value[] {
  return fieldsOf(record).map((field, at) => {
    if (field === '') return null
    const bytes = bytesOf(field)
    const text = /[\x80-\xff]/.test(bytes) ? Buffer.from(bytes, 'latin1').toString() : bytes
    return CELLS[cells[at] ?? 'text'](text)
  })
}

/** The hashes of a row's key and of the row, in hex, as a server computes them. Each is hashed as a record. */
export function recordHashes(
  fields: readonly string[],
  key: readonly number[],
  salt: string,
): [key: string, record: string] {
  const hashOf = (some: readonly (string | undefined)[], bytes: number): string =>
    hash('sha256', Buffer.from(`${salt}(${some.join()})`, 'latin1')).slice(0, 2 * bytes)
  const keyFields = key.map((at) => fields[at])
  return [hashOf(keyFields, KEY_HASH_BYTES), hashOf(fields, RECORD_HASH_BYTES)]
}
