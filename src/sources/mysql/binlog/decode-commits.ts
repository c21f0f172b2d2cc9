import type { RowChange } from '../../../model/observation.js'
import type { Row, Value } from '../../../model/value.js'
import { columnNames, rowMaker, textOfColumns } from '../../scan/row-line.js'
import { append, netSteps, type RowStep } from '../../transactions/net-steps.js'
import type { LoggedTransaction } from '../../transactions/with-transactions.js'
import type { MysqlCatalog } from '../catalog.js'
import type { MysqlTable } from '../tables.js'
import { cellDecoder } from './cell-values.js'
import { type BinlogCommit, type BinlogHistory, idOf } from './commits.js'
import type { Cells, RowsEvent } from './row-image.js'

/** What one period may decode. Small rows, and compressed ones, take far more memory than they do in the log. */
const MAX_BYTES = 64 * 1024 * 1024
const CELL_BYTES = 64

const readers = new WeakMap<MysqlTable, (cells: Cells) => Row>()

/** Gives each commit its whole rows, from its row images. Undefined if the period's commits are not known. */
export function decodeCommits(
  { commits, disputed }: BinlogHistory,
  catalog: MysqlCatalog,
  unread: ReadonlySet<string>,
): LoggedTransaction[] | undefined {
  if (!commits) return undefined
  const decoder = new CommitDecoder(catalog, unread)
  const logged = commits.map((commit) => decoder.decode(commit))
  const unchecked = new Set(
    logged.flatMap(({ tables, cascades = [] }) => [
      ...cascades,
      ...[...tables].flatMap(([name, changes]) => (changes === 'unknown' ? name : [])),
    ]),
  )
  // A copy may hold a later write than the log's stretch does, which only a sum of exact rows would show.
  const isUnsure = ({ table, ignoresSnapshots }: MysqlTable): boolean =>
    ignoresSnapshots && unchecked.has(table.name)
  if (catalog.relations.some(isUnsure)) return undefined
  // A commit on the wrong side of a snapshot must make the sum fail, or its rows could pass for another's.
  const wouldShow = ({ tables }: LoggedTransaction): boolean =>
    [...tables.values()].every((changes) => changes.length === 0) ||
    [...tables].some(([name, changes]) => changes !== 'unknown' && changes.length > 0 && !unchecked.has(name))
  return disputed.every((commit) => wouldShow(decoder.decode(commit))) ? logged : undefined
}

class CommitDecoder {
  readonly #catalog: MysqlCatalog
  readonly #unread: ReadonlySet<string>
  #bytes = 0

  constructor(catalog: MysqlCatalog, unread: ReadonlySet<string>) {
    this.#catalog = catalog
    this.#unread = unread
  }

  decode({ end, events, tags, hasUndoneRows }: BinlogCommit): LoggedTransaction {
    const byTable = new Map<MysqlTable, RowsEvent[]>()
    for (const { relation, event } of events) append(byTable, relation, event)
    const tables = new Map<string, RowChange[] | 'unknown'>()
    const cascades = new Set<string>()
    for (const [relation, own] of byTable) {
      const { table } = relation
      const isRead = !this.#unread.has(table.name)
      const steps = isRead && !hasUndoneRows ? this.#steps(relation, own) : undefined
      if (isRead) tables.set(table.name, steps ? netSteps(table, steps) : 'unknown')
      if (own.some(({ kind }) => kind !== 'insert')) addCascades(this.#catalog, table.name, steps, cascades)
    }
    return { id: idOf(end), tables, cascades, tags }
  }

  /** Undefined unless every row image is whole, and every value can be decoded exactly. */
  #steps(relation: MysqlTable, events: readonly RowsEvent[]): RowStep[] | undefined {
    if (relation.isVersioned) return undefined
    const toRow = rowReader(relation)
    const steps: RowStep[] = []
    try {
      for (const event of events) {
        for (const [cells, second] of event.images()) {
          for (const cell of cells) this.#bytes += CELL_BYTES + (cell?.length ?? 0)
          if (this.#bytes > MAX_BYTES) return undefined
          const first = toRow(cells)
          if (second) steps.push({ before: first, after: toRow(second) })
          else steps.push(event.kind === 'insert' ? { after: first } : { before: first })
        }
      }
      return steps
    } catch (error) {
      if (error instanceof RangeError) return undefined
      throw error
    }
  }
}

/** Adds the tables that a foreign key may have changed after these steps, or after unknown ones, in `parent`. */
export function addCascades(
  catalog: MysqlCatalog,
  parent: string,
  steps: readonly RowStep[] | undefined,
  reached: Set<string>,
): void {
  for (const { table, links } of catalog.relations) {
    for (const { table: target, references, onDelete, followsUpdate } of links) {
      if (target !== parent || reached.has(table.name)) continue
      const fires = ({ before, after }: RowStep): boolean => {
        if (!before) return false
        if (!after) return onDelete !== 'nothing'
        return followsUpdate && textOfColumns(before, references) !== textOfColumns(after, references)
      }
      if (!(steps?.some(fires) ?? (onDelete !== 'nothing' || followsUpdate))) continue
      reached.add(table.name)
      addCascades(catalog, table.name, undefined, reached)
    }
  }
}

/** Its result throws `RangeError` for a row image that lacks a column. */
export function rowReader(relation: MysqlTable): (cells: Cells) => Row {
  const known = readers.get(relation)
  if (known) return known
  const [toRow, decoders] = [rowMaker(columnNames(relation.table)), relation.described.map(cellDecoder)]
  const read = (cells: Cells): Row =>
    toRow(
      decoders.map((decode, place): Value => {
        const cell = cells[place]
        if (cell === undefined) throw new RangeError('the row image lacks a column')
        return cell && decode(cell)
      }),
    )
  readers.set(relation, read)
  return read
}
