import type { Table } from '../../model/schema.js'
import { pick, type Row } from '../../model/value.js'
import { type Comparison, commonColumns, wholeRow } from './compare-values.js'
import type { RowStorage } from './scanned-snapshot.js'
import type { UnpairedRow } from './pair-rows.js'
import { columnNames, hasUsableKey, lineReader, sameNames, textOfColumns } from './row-line.js'
import type { Spill } from './spill.js'

type HashForm = Exclude<RowStorage, 'values'>

/** The hash of the key, or `''` without one; then that of each column, or of the whole row. */
type Hashes = readonly [key: string, ...cells: string[]]

/** Table, key and column go into each hash, so that equal values in two cells do not look alike. */
export function hashRow(
  row: Row,
  table: Table,
  columns: readonly string[],
  form: HashForm,
  spill: Spill,
): Hashes {
  const name = JSON.stringify(table.name)
  const key = hasUsableKey(row, table.key) ? spill.hash(name + textOfColumns(row, table.key)) : ''
  if (form === 'row-hashes') return [key, spill.hash(name + key + textOfColumns(row, columns))]
  return [key, ...columns.map((column) => spill.hash(name + key + JSON.stringify([column, row[column]])))]
}

/** Compares saved hashes with present values. Undefined if the table was altered so that they cannot be. */
export function compareHashes(old: Table, now: Table, form: HashForm, spill: Spill): Comparison | undefined {
  const oldColumns = columnNames(old)
  const common = form === 'row-hashes' ? commonColumns(now, old) : commonColumns(old, now)
  if (!sameNames(old.key, now.key) || (form === 'row-hashes' && !sameNames(oldColumns, common)))
    return undefined
  const places = form === 'row-hashes' ? [0] : common.map((column) => oldColumns.indexOf(column))
  const readNow = lineReader(now)
  const hashesOf = (row: Row): Hashes => hashRow(row, now, common, form, spill)
  const saved = (line: string): Hashes => {
    const [key, ...cells] = JSON.parse(line) as Hashes
    return [key, ...places.map((place) => cells[place] ?? '')]
  }
  const candidate = ([key, ...cells]: Hashes, line: string): UnpairedRow => {
    const content = spill.hash(cells.join())
    return { identity: key || content, content, line }
  }
  const table = now.name
  return {
    before: (line) => candidate(saved(line), line),
    after: (line) => candidate(hashesOf(readNow(line)), line),
    describe(pair) {
      if (pair.before === undefined) return wholeRow(table, now.key, 'added', readNow(pair.after ?? ''))
      const was = saved(pair.before)
      if (pair.after === undefined) {
        const key = { '(hash)': candidate(was, pair.before).identity }
        return { table, change: 'removed', key, columns: oldColumns, before: {} }
      }
      const after = readNow(pair.after)
      const key = pick(after, now.key)
      if (form === 'row-hashes') {
        return { table, change: 'changed', key, columns: [], before: key, after, uncompared: true }
      }
      const is = hashesOf(after)
      const columns = common.filter((_, index) => was[index + 1] !== is[index + 1])
      const unmoved = common.filter((column) => !columns.includes(column))
      return { table, change: 'changed', key, columns, before: pick(after, unmoved), after }
    },
  }
}
