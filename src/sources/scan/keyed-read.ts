import { formatDecimal, parseDecimal } from '../../model/decimal.js'
import { UnreadableError } from '../../model/errors.js'
import { canonicalJson } from '../../model/json.js'
import type { KeyedRead, Rows } from '../../model/observation.js'
import { fingerprint, isBytes, type Row, textOf, type Value } from '../../model/value.js'
import type { ScannedSnapshot } from './scanned-snapshot.js'
import { columnNames, rowMaker } from './row-line.js'
import { sievesFor } from './sieves.js'
import type { Spill } from './spill.js'
import { linesIn, valuesReader } from './stored-table.js'

export const MAX_READ_ROWS = 50_000
const MAX_READ_CHARS = 64 * 1024 * 1024

type StoredTables = Pick<ScannedSnapshot, 'stored' | 'gaps' | 'tables'>

export async function keyedRead(
  { table, where }: KeyedRead,
  snapshot: StoredTables,
  spill: Spill,
): Promise<Rows> {
  const stored = snapshot.stored.get(table)
  if (!stored) return { gap: whyUnread(table, snapshot) }
  if (stored.form !== 'values') return { gap: `the baseline kept only hashes of ${table}` }
  const columns = columnNames(stored.table)
  const unknown = Object.keys(where).find((column) => !columns.includes(column))
  if (unknown !== undefined) return { gap: `${table} has no column ${unknown}` }
  const tests = Object.entries(where).map(([column, texts]) => ({
    place: columns.indexOf(column),
    holds: matcher(texts),
  }))
  const toRow = rowMaker(columns)
  const sieves = sievesFor(where, stored)
  const mayMatch = (text: string): boolean => sieves.every((sieve) => sieve.test(text))
  return collectRows(table, spill.chunks(stored.part), (chunk) =>
    (!chunk.pack || mayMatch(chunk.pack.toString('latin1')) ? linesIn(chunk, 'values') : [])
      .filter(mayMatch)
      .map(valuesReader(stored))
      .filter((values) => tests.every(({ place, holds }) => holds(values[place] ?? null)))
      .map(toRow),
  )
}

/** Gathers the matching rows of each batch, and gives a gap as soon as they are too many or too large. */
export async function collectRows<Batch>(
  table: string,
  batches: AsyncIterable<Batch>,
  matches: (batch: Batch) => readonly Row[],
): Promise<Rows> {
  const rows: Row[] = []
  let chars = 0
  for await (const batch of batches) {
    for (const row of matches(batch)) {
      rows.push(row)
      for (const value of Object.values(row)) chars += fingerprint(value).length
    }
    if (rows.length > MAX_READ_ROWS) return { gap: `more than ${MAX_READ_ROWS} rows of ${table} match` }
    if (chars > MAX_READ_CHARS) return { gap: `the rows of ${table} that match are too large to hold` }
  }
  return { rows }
}

/** A `RowReader` answers with a gap where the database cannot be read. */
export function asGap(error: unknown): Rows {
  if (error instanceof UnreadableError) return { gap: error.message }
  throw error
}

function whyUnread(table: string, { gaps, tables }: StoredTables): string {
  const gap = gaps.find((gap) => gap.table === table)
  if (gap) return gap.reason
  return tables.some(({ name }) => name === table) ? `${table} is skipped` : `there is no table ${table}`
}

/** When in doubt it matches, because the judge discards extra rows but would be misled by a missing one. */
export function matcher(texts: readonly (string | null)[]): (value: Value) => boolean {
  const wanted = new Set(texts.map((text) => (text === null ? null : loose(text))))
  return (value) => {
    if (value === null) return wanted.has(null)
    if (typeof value === 'boolean') return wanted.has(String(value)) || wanted.has(value ? '1' : '0')
    if (isBytes(value) && (wanted.has(loose(value.hex)) || wanted.has(`\\x${value.hex}`))) return true
    return wanted.has(loose(textOf(value)))
  }
}

function loose(text: string): string {
  if (/^[1-9]\d*$/.test(text)) return text
  const trimmed = text.trimEnd()
  const decimal = parseDecimal(trimmed)
  if (decimal) return formatDecimal(decimal)
  return ((/^[[{]/.test(trimmed) ? canonicalJson(trimmed) : undefined) ?? trimmed).toLowerCase()
}
