import { UnreadableError } from '../../model/errors.js'
import type { Gap } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import type { Row } from '../../model/value.js'
import type { Database, Snapshot, Watch } from '../source.js'
import type { Packer } from './packed-rows.js'
import type { Spill } from './spill.js'
import { type StoredTable, storePacks, storeTable } from './stored-table.js'

/** A snapshot, with what some engines offer a scan beyond their rows. */
export interface ScannableSnapshot extends Snapshot {
  /** Tells a store from another that took its name, as a file can. */
  readonly incarnation?: string
  /** A scan of the engine's own, which takes this snapshot over as its first. */
  watch?(skip: ReadonlySet<string>, why: string | undefined): Watch
  /** Undefined for a table that the server cannot pack. */
  packer?(table: Table): Packer | undefined
  /** At most so many rows of a table that has a packer. */
  firstRows?(table: Table, count: number): AsyncIterable<readonly Row[]>
}

/** What a snapshot said, with its rows in a spill. */
export interface ScannedSnapshot
  extends Omit<ScannableSnapshot, 'rows' | 'watch' | 'packer' | 'firstRows' | 'close'> {
  /** No later than the snapshot. */
  readonly takenAt: number
  /** The tables that were read whole. */
  readonly stored: ReadonlyMap<string, StoredTable>
}

export interface ScanOptions {
  /** The snapshot in the same spill that this one will be compared with. */
  readonly earlier?: ScannedSnapshot
  /** Of a table with more rows than this gives, a hash of each row is enough. */
  readonly hashAbove?: (table: string) => number
}

/** A table with fewer rows is read in one round trip, which packs would only add to. */
const FEW_ROWS = 50

/** Holds the snapshot only for as long as it takes to read it. Throws `UnreadableError`. */
export async function scanSnapshot(
  database: Pick<Database, 'snapshot'>,
  spill: Spill,
  skip: ReadonlySet<string>,
  options: ScanOptions = {},
): Promise<ScannedSnapshot> {
  const takenAt = Date.now()
  const snapshot: ScannableSnapshot = await database.snapshot()
  try {
    const stored = new Map<string, StoredTable>()
    const failures: Gap[] = []
    const hidden = new Set(snapshot.gaps.map((gap) => gap.table))
    for (const table of snapshot.tables) {
      if (skip.has(table.name) || hidden.has(table.name)) continue
      try {
        stored.set(table.name, await scanTable(snapshot, table, spill, options))
      } catch (error) {
        if (!(error instanceof UnreadableError)) throw error
        failures.push({ table: table.name, ...error.why })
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
  await spill.drop(...Array.from(snapshot.stored.values(), ({ part }) => part))
}

/** A large table is read in the way in which it was read before, or none of its chunks would match. */
async function scanTable(
  snapshot: ScannableSnapshot,
  table: Table,
  spill: Spill,
  options: ScanOptions,
): Promise<StoredTable> {
  const earlier = options.earlier?.stored.get(table.name)
  const keep = async (store: (part: number) => Promise<StoredTable>): Promise<StoredTable> => {
    const part = spill.newPart()
    return store(part).catch(async (error: unknown) => {
      if (error instanceof UnreadableError) await spill.drop(part)
      throw error
    })
  }
  const read = (rows: Snapshot['rows']): Promise<StoredTable> =>
    keep((part) => storeTable({ rows }, table, spill, part))
  const readAll = (): Promise<StoredTable> => read(() => snapshot.rows(table))
  const packer = snapshot.packer?.(table)
  const first = snapshot.firstRows?.bind(snapshot)
  if (!packer || !first || (earlier && !earlier.cells && earlier.rows >= FEW_ROWS)) return readAll()
  if (!earlier?.cells) {
    const sample = await read(() => first(table, FEW_ROWS))
    if (sample.rows < FEW_ROWS) return sample
    await spill.drop(sample.part)
  }
  const pack = (form: 'values' | 'record-hashes'): Promise<StoredTable> =>
    keep((part) => storePacks(packer, table, form, spill, part, earlier))
  try {
    const most = options.hashAbove?.(table.name) ?? Infinity
    const hashed = most < Infinity ? await pack('record-hashes') : undefined
    if (hashed && hashed.rows > most) return hashed
    if (hashed) await spill.drop(hashed.part)
    return await pack('values')
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error
    return readAll()
  }
}
