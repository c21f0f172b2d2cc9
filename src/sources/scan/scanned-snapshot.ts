import { UnreadableError } from '../../model/errors.js'
import type { Gap } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import type { Database, Snapshot } from '../source.js'
import { yieldToEventLoop } from './yield-to-event-loop.js'
import { columnNames, textOfColumns } from './row-line.js'
import type { Spill } from './spill.js'

/** A snapshot of a store that can be swapped for another under the same name, as a file can. */
export interface IdentifiedSnapshot extends Snapshot {
  readonly incarnation?: string
}

/** How a table's rows are kept: as they are, or by a saved window as a hash per column or per row. */
export type RowStorage = 'values' | 'column-hashes' | 'row-hashes'

export interface StoredTable {
  readonly table: Table
  readonly part: number
  readonly form: RowStorage
  readonly rows: number
  /** Equal for two parts that hold the same rows in the same order. */
  readonly digest: string
}

/** What a snapshot said, with its rows in a spill. */
export interface ScannedSnapshot extends Omit<IdentifiedSnapshot, 'rows' | 'close'> {
  /** No later than the snapshot. */
  readonly takenAt: number
  /** The tables that were read whole. */
  readonly stored: ReadonlyMap<string, StoredTable>
}

const CHUNK_ROWS = 256
const CHUNK_CHARS = 512 * 1024

/** Holds the snapshot only for as long as it takes to read it. Throws `UnreadableError`. */
export async function scanSnapshot(
  database: Pick<Database, 'snapshot'>,
  spill: Spill,
  skip: ReadonlySet<string>,
): Promise<ScannedSnapshot> {
  const takenAt = Date.now()
  const snapshot: IdentifiedSnapshot = await database.snapshot()
  try {
    const stored = new Map<string, StoredTable>()
    const failures: Gap[] = []
    const hidden = new Set(snapshot.gaps.map((gap) => gap.table))
    for (const table of snapshot.tables) {
      if (skip.has(table.name) || hidden.has(table.name)) continue
      const part = spill.newPart()
      try {
        stored.set(table.name, await storeTable(snapshot, table, spill, part))
      } catch (error) {
        if (!(error instanceof UnreadableError)) throw error
        failures.push({ table: table.name, ...error.why })
        await spill.drop(part)
      }
    }
    const { tables, counters, counterEpoch, zones, assumes, incarnation } = snapshot
    // A definition can quote values, and only its equality matters.
    const definitions = snapshot.definitions.map((definition) => ({
      ...definition,
      text: spill.hash(definition.text),
    }))
    const gaps = [...snapshot.gaps, ...failures]
    return { takenAt, tables, gaps, definitions, counters, counterEpoch, zones, assumes, incarnation, stored }
  } finally {
    await snapshot.close()
  }
}

export async function dropSnapshot(snapshot: ScannedSnapshot, spill: Spill): Promise<void> {
  for (const { part } of snapshot.stored.values()) await spill.drop(part)
}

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
