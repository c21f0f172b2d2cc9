import type { KeyedRead, Rows } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import type { Value } from '../../model/value.js'
import { type ScannedSnapshot, dropSnapshot, scanSnapshot } from '../scan/scanned-snapshot.js'
import { keyedRead } from '../scan/keyed-read.js'
import type { Spill } from '../scan/spill.js'
import type { Snapshot } from '../source.js'
import type { SqliteCatalog } from './catalog.js'
import { keyedFilter } from './keyed-filter.js'
import type { Candidates, Layout } from './layout.js'
import { inBatches, selectByRowid, selectRows } from './rows.js'

// Reads parts of the mirror as scanned snapshots, so that the scan's code can pair, count and match their rows.

export function wholeSnapshot(
  layout: Layout,
  spill: Spill,
  skip: ReadonlySet<string>,
): Promise<ScannedSnapshot> {
  return snapshotOf(layout, layout.catalog, (table) => selectRows(layout, table), spill, skip)
}

/** It has only the tables that may have moved, and no definitions, since those did not. */
export function candidateSnapshot(
  layout: Layout,
  catalog: SqliteCatalog,
  candidates: Candidates,
  side: 'before' | 'after',
  spill: Spill,
  skip: ReadonlySet<string>,
): Promise<ScannedSnapshot> {
  const tables = catalog.tables.filter(({ name }) => candidates.has(name))
  const rows = (table: Table): Iterable<Value[]> => candidateRows(layout, table, candidates, side)
  return snapshotOf(layout, { ...catalog, tables, definitions: [] }, rows, spill, skip)
}

export function candidateRows(
  layout: Layout,
  table: Table,
  candidates: Candidates,
  side: 'before' | 'after',
): Iterable<Value[]> {
  const moved = candidates.get(table.name) ?? 'whole'
  return moved === 'whole'
    ? selectRows(layout, table)
    : selectByRowid(layout, table, moved.rowidName, moved[side])
}

export async function readByKey(
  layout: Layout,
  read: KeyedRead,
  spill: Spill,
  skip: ReadonlySet<string>,
): Promise<Rows> {
  const { catalog } = layout
  const tables = catalog.tables.filter(({ name }) => name === read.table)
  const rows = (table: Table): Iterable<Value[]> =>
    selectRows(layout, table, keyedFilter(layout, table, read.where))
  const snapshot = await snapshotOf(layout, { ...catalog, tables, definitions: [] }, rows, spill, skip)
  const answer = await keyedRead(read, snapshot, spill)
  await dropSnapshot(snapshot, spill)
  return answer
}

async function snapshotOf(
  { db }: Layout,
  catalog: SqliteCatalog,
  rows: (table: Table) => Iterable<Value[]>,
  spill: Spill,
  skip: ReadonlySet<string>,
): Promise<ScannedSnapshot> {
  const open = async (): Promise<Snapshot> => {
    // The transaction saves taking a lock on the mirror for each row.
    if (catalog.tables.length > 0) db.exec('BEGIN')
    return {
      ...catalog,
      assumes: [],
      rows: (table) => inBatches(table, rows(table)),
      close: async () => void (db.inTransaction && db.exec('ROLLBACK')),
    }
  }
  const snapshot = await scanSnapshot({ snapshot: open }, spill, skip)
  // SQLite checks a page only as it enters the cache, and would read a damaged one the next time.
  if (snapshot.gaps.length > catalog.gaps.length) db.pragma('shrink_memory')
  return snapshot
}
