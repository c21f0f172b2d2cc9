import { formatDecimal, parseDecimal } from '../../model/decimal.js'
import { UnreadableError } from '../../model/errors.js'
import type { KeyedRead, Rows } from '../../model/observation.js'
import type { ColumnType } from '../../model/schema.js'
import { UUID } from '../../model/uuid.js'
import { collectRows } from '../scan/keyed-read.js'
import type { Relation } from './catalog.js'
import { quoteName, quoteText } from './connection.js'
import type { HeldSnapshot } from './held-snapshots.js'
import { readTable } from './read-table.js'
import { OID_TYPE } from './values.js'

const asText = (text: string): string[] => (text.includes('\0') ? [] : [quoteText(text)])

/** The literals that a text may stand for: none, if no value of the type is spelled so. */
const LITERALS: Partial<Record<ColumnType, (text: string) => string[]>> = {
  text: asText,
  char: asText,
  uuid: (text) => (UUID.test(text) ? [`'${text}'`] : []),
  boolean: (text) => (/^(true|false|1|0)$/i.test(text) ? [`'${text}'`] : []),
  integer(text) {
    const number = parseDecimal(text.trimEnd())
    const whole = number && number.exponent >= 0 ? BigInt(formatDecimal(number)) : undefined
    return whole !== undefined && whole === BigInt.asIntN(64, whole) ? [`'${whole}'::int8`] : []
  },
  decimal(text) {
    if (/^(NaN|-?Infinity)$/i.test(text)) return [`'${text}'`]
    const number = parseDecimal(text.trimEnd())
    return number ? [`'${formatDecimal(number)}'`] : []
  },
  bytes(text) {
    const spelled = /^(?:\\x)?((?:[\da-f]{2})*)$/i.exec(text)?.slice(1) ?? []
    return [Buffer.from(text).toString('hex'), ...spelled].map((hex) => `'\\x${hex}'`)
  },
}

export async function keyedRead({ table, where }: KeyedRead, snapshot: HeldSnapshot): Promise<Rows> {
  const relation = snapshot.schema.byName.get(table)
  if (!relation) return { gap: `there is no table ${table}` }
  if (relation.hidden) return { gap: relation.hidden.reason }
  const unknown = Object.keys(where).find((name) => !relation.columns.some((column) => column.name === name))
  if (unknown !== undefined) return { gap: `${table} has no column ${unknown}` }
  const conditions = Object.entries(where)
    .map(([column, texts]) => condition(relation, column, texts))
    // Another encoding may lack a character, and the server would then end the snapshot.
    .filter((text) => snapshot.schema.isUtf8 || !/\P{ASCII}/u.test(text))
  try {
    const batches = readTable(snapshot.connection, relation, conditions.join(' AND ') || 'true')
    return await collectRows(table, batches, (rows) => rows)
  } catch (error) {
    if (error instanceof UnreadableError) return { gap: snapshot.whyLost() ?? error.message }
    throw error
  }
}

/** A column of any other type is not filtered in SQL, because one of its values can have many spellings. */
function condition({ table, columns }: Relation, name: string, texts: readonly (string | null)[]): string {
  const place = columns.findIndex((column) => column.name === name)
  const literalsOf = LITERALS[table.columns[place]?.type ?? 'other']
  const present = texts.filter((text) => text !== null)
  if (!literalsOf && present.length > 0) return 'true'
  const literals = present.flatMap((text) => literalsOf?.(text) ?? [])
  const column = `${quoteName(name)}${columns[place]?.base === OID_TYPE ? '::int8' : ''}`
  const tests = [
    ...(literals.length > 0 ? [`${column} IN (${literals.join()})`] : []),
    ...(texts.includes(null) ? [`${column} IS NOT DISTINCT FROM NULL`] : []),
  ]
  return `(${tests.join(' OR ') || 'false'})`
}
