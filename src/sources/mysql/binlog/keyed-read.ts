import { formatDecimal, parseDecimal } from '../../../model/decimal.js'
import type { KeyedRead, Rows } from '../../../model/observation.js'
import { cell, fingerprint, type Row } from '../../../model/value.js'
import { MAX_READ_CHARS, MAX_READ_ROWS, matcher } from '../../scan/keyed-read.js'
import { quoteName, quoteText } from '../connection.js'
import type { SchemaColumnRow } from '../defaults.js'
import type { BinlogSnapshot } from './image.js'

const MAX_CONDITION_CHARS = 2_000_000
const SPELLINGS: Partial<Record<SchemaColumnRow['type'], RegExp>> = {
  uuid: /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i,
  date: /^\d{4}-\d\d-\d\d$/,
  timestamp: /^[1-9]\d{3}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d{1,6})?$/,
}

/** The server narrows the rows down by its indexes, and the same test as in a scan then picks the matches. */
export async function keyedRead({ table, where }: KeyedRead, image: BinlogSnapshot): Promise<Rows> {
  const relation = image.catalog.relations.find((one) => one.table.name === table)
  if (!relation) return { gap: `there is no table ${table}` }
  const gap = (relation.hidden ?? image.lost.get(table))?.reason
  if (gap) return { gap }
  const conditions: (string | undefined)[] = []
  for (const [name, texts] of Object.entries(where)) {
    const column = relation.described.find((one) => one.name === name)
    if (!column) return { gap: `${table} has no column ${name}` }
    conditions.push(condition(column, texts))
  }
  const tests = Object.entries(where).map(([name, texts]) => ({ name, holds: matcher(texts) }))
  // The protocol cannot abandon a result, so the server must apply the limit when every row matches.
  const isLimited = !conditions.includes(undefined) && typeof image.moved.get(table) !== 'string'
  const sql = conditions.filter((text) => text !== undefined).join(' AND ') || 'TRUE'
  const rows: Row[] = []
  let [chars, fetched] = [0, 0]
  const limit = 4 * MAX_READ_ROWS
  for await (const batch of image.rows(relation, sql, isLimited ? limit : undefined)) {
    for (const row of batch) {
      if (!tests.every(({ name, holds }) => holds(cell(row, name) ?? null))) continue
      rows.push(row)
      for (const value of Object.values(row)) chars += fingerprint(value).length
    }
    if (rows.length > MAX_READ_ROWS) return { gap: `more than ${MAX_READ_ROWS} rows of ${table} match` }
    if (chars > MAX_READ_CHARS) return { gap: `the rows of ${table} that match are too large to hold` }
    fetched += batch.length
  }
  return isLimited && fetched >= limit
    ? { gap: `too many rows of ${table} come close to matching` }
    : { rows }
}

/** Undefined where the server cannot be trusted to find every match. */
function condition(column: SchemaColumnRow, texts: readonly (string | null)[]): string | undefined {
  const found = texts.filter((text) => text !== null).map((text) => literalsFor(column, text))
  if (found.includes(undefined)) return undefined
  const [name, literals] = [quoteName(column.name), found.flat().join()]
  const tests = [
    ...(literals ? [`${name} IN (${literals})`] : []),
    ...(texts.includes(null) ? [`${name} <=> NULL`] : []),
  ]
  return literals.length > MAX_CONDITION_CHARS ? undefined : `(${tests.join(' OR ') || 'FALSE'})`
}

/** Literals of the column's own type, since the server would otherwise compare as floats, or refuse. */
function literalsFor(
  { type, declared, charset, collation }: SchemaColumnRow,
  text: string,
): string[] | undefined {
  if (/^(enum|set|bit|year)\b/.test(declared)) return undefined
  switch (type) {
    case 'integer':
    case 'decimal': {
      const number = parseDecimal(text.trim())
      const plain = number && formatDecimal(number)
      if (plain === undefined) return []
      return /^-?\d{1,35}(\.\d{1,30})?$/.test(plain) ? [plain] : undefined
    }
    case 'text':
    case 'char':
      return [...new Set([text, text.trimEnd()])].map(
        (one) => `CONVERT(${quoteText(one)} USING ${charset}) COLLATE ${collation}`,
      )
    case 'bytes': {
      if (!/binary|blob/.test(declared) || text.includes('\ufffd')) return undefined
      const spelled = /^(?:\\x)?((?:[\da-f]{2})+)$/i.exec(text)?.slice(1) ?? []
      return [Buffer.from(text).toString('hex'), ...spelled].map((hex) => `x'${hex}'`)
    }
    default:
      return SPELLINGS[type]?.test(text) ? [`'${text}'`] : undefined
  }
}
