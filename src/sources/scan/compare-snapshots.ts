import type { Cause } from '../../model/gap.js'
import type { Gap, Period } from '../../model/observation.js'
import { ChangeList } from './change-list.js'
import {
  counterMoves,
  doubtedCounters,
  hiddenChanges,
  structureChanges,
  takenIdsIn,
} from './compare-catalog.js'
import { distinct } from '../../model/collections.js'
import { compareHashes } from './compare-hashes.js'
import { type Comparison, compareValues } from './compare-values.js'
import type { ScannedSnapshot } from './scanned-snapshot.js'
import { pairRows, type UnpairedRow, withoutEqualLines } from './pair-rows.js'
import { columnNames, sameNames } from './row-line.js'
import type { Spill } from './spill.js'
import { linesIn, type StoredTable } from './stored-table.js'

export type Moves = Pick<Period, 'changes' | 'overflow' | 'structure' | 'counters' | 'takenIds' | 'gaps'>

export const FILE_REPLACED: Cause = {
  code: 'file-replaced',
  reason: 'the database file was replaced by another',
}

export async function compareSnapshots(
  before: ScannedSnapshot,
  after: ScannedSnapshot,
  spill: Spill,
  skip: ReadonlySet<string>,
): Promise<Moves> {
  if (before.incarnation !== after.incarnation) return unknownMoves(FILE_REPLACED)
  const gaps = distinct([...before.gaps, ...after.gaps])
  const unread = new Set([...skip, ...gaps.map((gap) => gap.table)])
  const [existed, exists] = [tableNames(before), tableNames(after)]
  const uncomparable: Gap[] = []
  const list = new ChangeList()
  for (const table of new Set([...exists, ...existed])) {
    if (unread.has(table)) continue
    const [old, now] = [before.stored.get(table), after.stored.get(table)]
    const doubt = (reason: string): number => uncomparable.push({ table, code: 'not-in-baseline', reason })
    if (existed.has(table) && !old) doubt('the baseline left this table out')
    else if (!(await compareTable(old, now, spill, list)))
      doubt('the table was altered, or gained a very long row, and the baseline kept only hashes of it')
  }
  // A table that could be read in one snapshot only may look altered for that reason alone.
  const obscured = (name: string): boolean =>
    existed.has(name) && exists.has(name) && hasGap(before, name) !== hasGap(after, name)
  const counters = counterMoves(before.counters, after.counters).filter(({ table }) => !unread.has(table))
  uncomparable.push(...doubtedCounters(before, after, counters, list.changes))
  return {
    changes: list.changes,
    overflow: list.overflow,
    structure: structureChanges(before.definitions, after.definitions).filter(({ name }) => !obscured(name)),
    counters,
    ...takenIdsIn(after.counters, list.changes),
    gaps: [...gaps, ...uncomparable, ...hiddenChanges(before.definitions, after.definitions)].filter(
      (gap) => !skip.has(gap.table),
    ),
  }
}

export function unknownMoves(why: Cause): Moves {
  return { changes: [], overflow: [], structure: [], counters: [], gaps: [{ table: '*', ...why }] }
}

function tableNames(snapshot: ScannedSnapshot): Set<string> {
  return new Set(snapshot.tables.map((table) => table.name))
}

function hasGap(snapshot: ScannedSnapshot, table: string): boolean {
  return snapshot.gaps.some((gap) => gap.table === table)
}

/** Lists the table's changes. False if its snapshots cannot be compared. */
export async function compareTable(
  old: StoredTable | undefined,
  now: StoredTable | undefined,
  spill: Spill,
  list: ChangeList,
): Promise<boolean> {
  const either = old ?? now
  if (!either) return false
  const [was, is] = [either, now ?? either]
  const alike = sameNames(columnNames(was.table), columnNames(is.table))
  if (alike && old?.digest === now?.digest) return true
  const comparison: Comparison | undefined =
    was.form === 'values' ? compareValues(was, is, spill) : compareHashes(was.table, is, was.form, spill)
  if (!comparison) return false
  async function* unmatched(own?: StoredTable, other?: StoredTable): AsyncGenerator<readonly string[]> {
    if (!own) return
    for await (const chunk of spill.chunks(own.part, alike ? other?.part : undefined))
      yield linesIn(chunk, own.form)
  }
  const lines = [unmatched(old, now), unmatched(now, old)] as const
  const isOneFormat = alike && was.form === 'values' && String(was.cells) === String(is.cells)
  const [before, after] = isOneFormat ? await withoutEqualLines(...lines) : lines
  const gone = candidates(before, (line) => comparison.before(line))
  const come = candidates(after, (line) => comparison.after(line))
  for await (const pair of pairRows(spill, gone, come)) list.addPair(is.table.name, pair, comparison)
  return true
}

async function* candidates(
  batches: AsyncIterable<readonly string[]>,
  toCandidate: (line: string) => UnpairedRow,
): AsyncGenerator<UnpairedRow[]> {
  for await (const lines of batches) yield lines.map(toCandidate)
}
