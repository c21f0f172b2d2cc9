import { UnreadableError } from '../../model/errors.js'
import type { Table } from '../../model/schema.js'
import type { Row, Value } from '../../model/value.js'
import type { Snapshot } from '../source.js'
import { type CellForm, HASH_BYTES, type Packer, recordsIn, valuesIn } from './packed-rows.js'
import { columnNames, parseLine, rowMaker, textOfColumns } from './row-line.js'
import type { Chunk, Spill } from './spill.js'
import { yieldToEventLoop } from './yield-to-event-loop.js'

/** How a table's rows are kept: as they are, or for a baseline as hashes. `record-hashes` come from the server. */
export type RowStorage = 'values' | 'column-hashes' | 'row-hashes' | 'record-hashes'

export interface StoredTable {
  readonly table: Table
  readonly part: number
  readonly form: RowStorage
  readonly rows: number
  /** Equal for two parts that hold the same rows in the same order. */
  readonly digest: string
  /** Present if it was read in packs. A row's line is then its record, and otherwise the JSON of its values. */
  readonly cells?: readonly CellForm[] | undefined
}

const CHUNK_ROWS = 256
const CHUNK_CHARS = 512 * 1024

export async function storeTable(
  snapshot: Pick<Snapshot, 'rows'>,
  table: Table,
  spill: Spill,
  part: number,
): Promise<StoredTable> {
  const columns = columnNames(table)
  let lines: string[] = []
  let [chars, rows, digest] = [0, 0, '']
  const flush = (): void => {
    digest = spill.hash(digest + spill.add(part, lines))
    rows += lines.length
    lines = []
    chars = 0
  }
  for await (const batch of snapshot.rows(table)) {
    for (const row of batch) {
      const line = textOfColumns(row, columns)
      lines.push(line)
      chars += line.length
      if (chars > CHUNK_CHARS || endsChunk(line)) flush()
    }
    await yieldToEventLoop()
  }
  if (lines.length > 0) flush()
  return { table, part, form: 'values', rows, digest }
}

/** A chunk ends at a row chosen by its content, so that adding or removing a row changes only one chunk. */
function endsChunk(line: string): boolean {
  let mix = line.length
  const end = Math.min(line.length, 96)
  for (let index = 0; index < end; index++) mix = Math.imul(mix ^ line.charCodeAt(index), 0x01000193)
  return (mix >>> 12) % CHUNK_ROWS === 0
}

/** The packs that `earlier` holds are shared with it, and not fetched again. */
export async function storePacks(
  { cells, packs }: Packer,
  table: Table,
  form: 'values' | 'record-hashes',
  spill: Spill,
  part: number,
  earlier?: StoredTable,
): Promise<StoredTable> {
  // The same text is another value in a column of another type.
  const salt = spill.hash(JSON.stringify([table.name, columnNames(table), cells]))
  const known = new Set(earlier?.form === form ? spill.digests(earlier.part) : [])
  const rowSalt = form === 'values' ? undefined : rowSaltOf(table, spill)
  let [rows, digests] = [0, '']
  for await (const batch of packs({ salt, known, rowSalt })) {
    for (const { digest, rows: count, body } of batch) {
      const isWhole = body ? !rowSalt || body.length === count * HASH_BYTES : known.has(digest)
      if (!isWhole) throw new UnreadableError('the server did not pack all of its rows')
      spill.addPack(part, form, digest, body)
      rows += count
      digests += digest
    }
  }
  return { table, part, form, rows, digest: spill.hash(digests), cells }
}

/** The table goes into each hash, so that equal rows of two tables do not look alike. */
export function rowSaltOf({ name }: Table, spill: Spill): string {
  return spill.hash(JSON.stringify(name))
}

/** One line for each row of a chunk. */
export function linesIn({ lines, pack }: Chunk, form: RowStorage): readonly string[] {
  if (!pack) return lines
  if (form === 'values') return recordsIn(pack.toString('latin1'))
  return Array.from({ length: pack.length / HASH_BYTES }, (_, at) =>
    pack.toString('hex', at * HASH_BYTES, (at + 1) * HASH_BYTES),
  )
}

/** All that it takes to read a table's lines. */
export type LineFormat = Pick<StoredTable, 'table' | 'cells'>

export function valuesReader({ cells }: LineFormat): (line: string) => Value[] {
  return cells ? (line) => valuesIn(line, cells) : parseLine
}

export function rowReader(format: LineFormat): (line: string) => Row {
  const [toRow, valuesOf] = [rowMaker(columnNames(format.table)), valuesReader(format)]
  return (line) => toRow(valuesOf(line))
}
