import type { Table } from '../../model/schema.js'
import { pick, type Row } from '../../model/value.js'
import { type Comparison, commonColumns, wholeRow } from './compare-values.js'
import { fieldsOf, KEY_HASH_BYTES, recordHashes } from './packed-rows.js'
import type { UnpairedRow } from './pair-rows.js'
import { columnNames, hasUsableKey, sameNames, textOfColumns } from './row-line.js'
import type { Spill } from './spill.js'
import { type LineFormat, type RowStorage, rowReader, rowSaltOf } from './stored-table.js'

type HashForm = Exclude<RowStorage, 'values'>

/** The hash of the key, or `''` without one; then that of each column, or of the whole row. */
type Hashes = readonly [key: string, ...cells: string[]]

/** Table, key and column go into each hash, so that equal values in two cells do not look alike. */
export function hashRow(
  row: Row,
  table: Table,
  columns: readonly string[],
  form: Exclude<HashForm, 'record-hashes'>,
  spill: Spill,
): Hashes {
  const name = JSON.stringify(table.name)
  const key = hasUsableKey(row, table.key) ? spill.hash(name + textOfColumns(row, table.key)) : ''
  if (form === 'row-hashes') return [key, spill.hash(name + key + textOfColumns(row, columns))]
  return [key, ...columns.map((column) => spill.hash(name + key + JSON.stringify([column, row[column]])))]
}

/** Compares saved hashes with present values. Undefined if the table was altered so that they cannot be. */
export function compareHashes(
  old: Table,
  is: LineFormat,
  form: HashForm,
  spill: Spill,
): Comparison | undefined {
  const now = is.table
  const oldColumns = columnNames(old)
  const isWhole = form !== 'column-hashes'
  const common = isWhole ? commonColumns(now, old) : commonColumns(old, now)
  if (!sameNames(old.key, now.key) || (isWhole && !sameNames(oldColumns, common))) return undefined
  if (form === 'record-hashes' && !is.cells) return undefined
  const places = isWhole ? [0] : common.map((column) => oldColumns.indexOf(column))
  const readNow = rowReader(is)
  const hashesOf =
    form === 'record-hashes'
      ? recordHasher(now, common, spill)
      : (line: string): Hashes => hashRow(readNow(line), now, common, form, spill)
  const saved = (line: string): Hashes => {
    if (form === 'record-hashes')
      return [old.key.length > 0 ? line.slice(0, 2 * KEY_HASH_BYTES) : '', line.slice(2 * KEY_HASH_BYTES)]
    const [key, ...cells] = JSON.parse(line) as Hashes
    return [key, ...places.map((place) => cells[place] ?? '')]
  }
  const candidate = ([key, ...cells]: Hashes, line: string): UnpairedRow => {
    const content = isWhole ? cells.join() : spill.hash(cells.join())
    return { identity: key || content, content, line }
  }
  const table = now.name
  return {
    before: (line) => candidate(saved(line), line),
    after: (line) => candidate(hashesOf(line), line),
    describe(pair) {
      if (pair.before === undefined) return wholeRow(table, now.key, 'added', readNow(pair.after ?? ''))
      const was = saved(pair.before)
      if (pair.after === undefined) {
        const key = { '(hash)': candidate(was, pair.before).identity }
        return { table, change: 'removed', key, columns: oldColumns, before: {} }
      }
      const after = readNow(pair.after)
      const key = pick(after, now.key)
      if (isWhole) {
        return { table, change: 'changed', key, columns: [], before: key, after, uncompared: true }
      }
      const present = hashesOf(pair.after)
      const columns = common.filter((_, index) => was[index + 1] !== present[index + 1])
      const unmoved = common.filter((column) => !columns.includes(column))
      return { table, change: 'changed', key, columns, before: pick(after, unmoved), after }
    },
  }
}

/** The hashes that the server would give for these columns of a record. */
function recordHasher(table: Table, columns: readonly string[], spill: Spill): (record: string) => Hashes {
  const places = columns.map((column) => columnNames(table).indexOf(column))
  const [key, salt] = [table.key.map((column) => columns.indexOf(column)), rowSaltOf(table, spill)]
  return (record) => {
    const fields = fieldsOf(record)
    const [ofKey, ofRecord] = recordHashes(
      places.map((place) => fields[place] ?? ''),
      key,
      salt,
    )
    return [key.length > 0 ? ofKey : '', ofRecord]
  }
}
