import type { RowChange } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import { pick, type Row, sameValue } from '../../model/value.js'
import type { UnpairedRow, Pair } from './pair-rows.js'
import { columnNames, hasUsableKey, sameNames, textOfColumns } from './row-line.js'
import type { Spill } from './spill.js'
import { type LineFormat, rowReader } from './stored-table.js'

/** How the lines of one table in two snapshots are matched, and how a mismatch becomes a change. */
export interface Comparison {
  before(line: string): UnpairedRow
  after(line: string): UnpairedRow
  /** It works after the spill is closed too. */
  describe(pair: Pair): RowChange
}

export function commonColumns(before: Table, after: Table): string[] {
  const old = new Set(columnNames(before))
  return columnNames(after).filter((column) => old.has(column))
}

/** Compares the columns that both snapshots have. If the key changed, rows are only added or removed. */
export function compareValues(was: LineFormat, is: LineFormat, spill: Spill): Comparison {
  const [old, now] = [was.table, is.table]
  const common = commonColumns(old, now)
  const key = sameNames(old.key, now.key) ? now.key : []
  const [readOld, readNow] = [rowReader(was), rowReader(is)]
  const candidate = (row: Row, line: string): UnpairedRow => {
    const content = spill.hash(textOfColumns(row, common))
    return { identity: hasUsableKey(row, key) ? textOfColumns(row, key) : content, content, line }
  }
  return {
    before: (line) => candidate(readOld(line), line),
    after: (line) => candidate(readNow(line), line),
    describe(pair) {
      if (pair.before === undefined) return wholeRow(now.name, key, 'added', readNow(pair.after ?? ''))
      const before = readOld(pair.before)
      if (pair.after === undefined) return wholeRow(now.name, key, 'removed', before)
      const after = readNow(pair.after)
      const columns = common.filter((column) => !sameValue(before[column], after[column]))
      return { table: now.name, change: 'changed', key: pick(after, key), columns, before, after }
    },
  }
}

export function wholeRow(
  table: string,
  key: readonly string[],
  change: 'added' | 'removed',
  row: Row,
): RowChange {
  const side = change === 'added' ? { after: row } : { before: row }
  return {
    table,
    change,
    key: hasUsableKey(row, key) ? pick(row, key) : row,
    columns: Object.keys(row),
    ...side,
  }
}
