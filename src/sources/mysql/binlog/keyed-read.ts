import { formatDecimal, parseDecimal } from '../../../model/decimal.js'
import type { KeyedRead, Rows } from '../../../model/observation.js'
import { UUID } from '../../../model/uuid.js'
import { cell } from '../../../model/value.js'
import { collectRows, MAX_READ_ROWS, matcher } from '../../scan/keyed-read.js'
import { quoteName, quoteText } from '../connection.js'
import type { SchemaColumnRow } from '../defaults.js'
import type { BinlogSnapshot } from './binlog-snapshot.js'

const MAX_CONDITION_CHARS = 2_000_000
const SPELLINGS: Partial<Record<SchemaColumnRow['type'], RegExp>> = {
  uuid: UUID,
  date: /^\d{4}-\d\d-\d\d$/,
  timestamp: /^[1-9]\d{3}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d{1,6})?$/,
}

/** The server narrows the rows down by its indexes, and the same test as in a scan then picks the matches. */
export async function keyedRead({ table, where }: KeyedRead, snapshot: BinlogSnapshot): Promise<Rows> {
  const relation = snapshot.catalog.relations.find((one) => one.table.name === table)
  if (!relation) return { gap: `there is no table ${table}` }
  const gap = (relation.hidden ?? snapshot.lost.get(table))?.reason
  if (gap) return { gap }
  const conditions: (string | undefined)[] = []
  for (const [name, texts] of Object.entries(where)) {
    const column = relation.described.find((one) => one.name === name)
    if (!column) return { gap: `${table} has no column ${name}` }
    conditions.push(condition(column, texts))
  }
  const tests = Object.entries(where).map(([name, texts]) => ({ name, holds: matcher(texts) }))
  // The protocol cannot abandon a result, so the server must apply the limit when every row matches.
  const isLimited = !conditions.includes(undefined) && typeof snapshot.moved.get(table) !== 'string'
  const sql = conditions.filter((text) => text !== undefined).join(' AND ') || 'TRUE'
  const limit = isLimited ? 4 * MAX_READ_ROWS : undefined
  let fetched = 0
  const answer = await collectRows(table, snapshot.rows(relation, sql, limit), (batch) => {
    fetched += batch.length
    return batch.filter((row) => tests.every(({ name, holds }) => holds(cell(row, name) ?? null)))
  })
  const isCut = 'rows' in answer && limit !== undefined && fetched >= limit
  return isCut ? { gap: `too many rows of ${table} come close to matching` } : answer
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
