import { formatDecimal, parseDecimal } from '../../model/decimal.js'
import type { KeyedRead } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import { cell } from '../../model/value.js'
import type { Filter, Reader } from './rows.js'
import { quote, type Stored, toStored } from './values.js'

/** Below SQLite's limit of 32,766. */
const MAX_PARAMS = 30_000
/** Such text stands for bytes that cannot be told from it. */
const INEXACT = /[\p{Cs}\uFFFD]/u

/** SQL that keeps every row that the read asks for, and lets SQLite use the app's indexes. */
export function keyedFilter({ db }: Reader, table: Table, where: KeyedRead['where']): Filter | undefined {
  const terms: ((collation: string) => string)[] = []
  let params: Stored[] = []
  for (const { name, type } of table.columns) {
    const wanted = cell(where, name)
    const texts = wanted?.filter((text) => text !== null)
    // A document has many spellings.
    if (!wanted || !texts || type === 'json' || texts.some((text) => INEXACT.test(text))) continue
    const values = texts.flatMap(storedForms)
    if (params.length + values.length > MAX_PARAMS) continue
    params = params.concat(values)
    const orNull = wanted.includes(null) ? ` OR ${quote(name)} IS NULL` : ''
    terms.push((collation) => `(${quote(name)}${collation} IN (${values.map(() => '?').join()})${orNull})`)
  }
  if (terms.length === 0) return undefined
  const clause = (collation: string): string => `WHERE ${terms.map((term) => term(collation)).join(' AND ')}`
  try {
    // Equal text is equal under any collation, and only the column's own can use its index.
    db.prepare(`SELECT 1 FROM main.${quote(table.name)} ${clause('')}`)
    return { sql: clause(''), params }
  } catch {
    // The collation is one that only the app has.
    return { sql: `NOT INDEXED ${clause(' COLLATE BINARY')}`, params }
  }
}

/** Any column can hold any storage class, and values of two classes are not equal in SQL. */
function storedForms(text: string): Stored[] {
  const forms: Stored[] = [text, Buffer.from(text)]
  const hex = /^(?:\\x)?((?:[\da-f]{2})*)$/i.exec(text)?.[1]
  if (hex !== undefined) forms.push(Buffer.from(hex, 'hex'))
  const decimal = parseDecimal(text)
  if (decimal) forms.push(toStored({ num: formatDecimal(decimal) }))
  if (decimal || /^-?Infinity$/.test(text)) forms.push(Number(text))
  return forms
}
