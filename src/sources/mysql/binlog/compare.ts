import { UnreadableError } from '../../../model/errors.js'
import { zonesOf } from '../../../model/merge-periods.js'
import type { Gap, Period } from '../../../model/observation.js'
import type { Table } from '../../../model/schema.js'
import { ChangeList } from '../../scan/change-list.js'
import { counterMoves, doubtedCounters, hiddenChanges, structureChanges } from '../../scan/compare-catalog.js'
import { distinct } from '../../../model/collections.js'
import { canHaveTransactions, withTransactions } from '../../transactions/with-transactions.js'
import type { BinlogSnapshot } from './binlog-snapshot.js'
import { decodeCommits } from './decode-commits.js'
import { among } from './keys.js'
import { readAhead, type Selection } from './read-ahead.js'
import type { TableCopier } from './table-copier.js'

export const METHOD = 'binlog'
/** What a verdict assumes when the log is not audited for unlogged writes. */
export const ASSUMES = [
  'No connection turns sql_log_bin off, which takes SUPER or BINLOG ADMIN, and nobody resets the binlog or rebuilds a table unlogged',
]

const WHILE_BLIND = 'While the binlog could not be read, no table or column was replaced by its like'

/** Compares the rows that `before` has set aside with the same rows of `after`. It notes failures in `before`. */
export async function compareRows(
  before: BinlogSnapshot,
  after: BinlogSnapshot,
  skip: ReadonlySet<string>,
  copier: TableCopier,
): Promise<ChangeList> {
  const list = new ChangeList()
  const existed = new Map(before.catalog.relations.map((relation) => [relation.table.name, relation]))
  const selections: (Selection & { readonly old: Table })[] = []
  for (const relation of after.catalog.relations) {
    const { table } = relation
    const old = existed.get(table.name)
    existed.delete(table.name)
    if (skip.has(table.name) || before.lost.has(table.name) || relation.hidden || old?.hidden) continue
    if (old && old.ignoresSnapshots !== relation.ignoresSnapshots) {
      before.lost.set(table.name, { code: 'table-replaced', reason: 'its storage engine was changed' })
      continue
    }
    if (relation.ignoresSnapshots) {
      const failure = await copier.compare(before.copies.get(table.name), after.copies.get(table.name), list)
      if (failure) before.lost.set(table.name, failure)
      continue
    }
    const moved = old ? before.moved.get(table.name) : 'it is new'
    if (moved === undefined) continue
    const isWhole = typeof moved === 'string'
    const clause = isWhole ? '' : `WHERE ${among(old?.table.key ?? [], moved)}`
    selections.push({ relation, clause, keyCount: isWhole ? Infinity : moved.size, old: old?.table ?? table })
  }
  const rowsIn = await readAhead(after.mark.connection, selections)
  for (const selection of selections) {
    const { table } = selection.relation
    try {
      await before.aside.compare(selection.old, { table, rows: rowsIn(selection) }, list)
    } catch (error) {
      if (!(error instanceof UnreadableError)) throw error
      before.lost.set(table.name, error.why)
    }
  }
  for (const name of existed.keys()) {
    if (!before.lost.has(name))
      before.lost.set(name, { code: 'table-replaced', reason: 'it was dropped, and its rows with it' })
  }
  return list
}

export function periodOf(
  before: BinlogSnapshot,
  after: BinlogSnapshot,
  list: ChangeList,
  skip: ReadonlySet<string>,
  assumes: readonly string[],
): Period {
  const [old, now] = [before.catalog, after.catalog]
  const structure = old === now ? [] : structureChanges(old.definitions, now.definitions)
  const lost = [...before.lost].map(([table, why]) => ({ table, ...why }))
  // An ALTER that changes a definition refutes the write whatever the rows are, and seldom rebuilds the table.
  const bent = structure.length > 0 ? [] : rebuiltTables(before)
  const unseen = before.wasBlind ? hiddenChanges(old.definitions, now.definitions) : []
  const told = [...before.unseen].map((reason): Gap => ({ table: '*', code: 'hidden-definition', reason }))
  const counters = counterMoves(before.counters, after.counters)
  const restarted = doubtedCounters(before.moment, after.moment, counters, list.changes)
  const gaps = distinct([...old.gaps, ...now.gaps, ...lost, ...bent, ...unseen, ...told, ...restarted])
  const unread = new Set([...skip, ...gaps.map(({ table }) => table)])
  const isRead = ({ table }: { table: string }): boolean => !unread.has(table)
  // A table that could be read in one snapshot only may look altered for that reason alone.
  const isObscured = (name: string): boolean => {
    const [was, is] = [old, now].map(({ relations }) => relations.find(({ table }) => table.name === name))
    return was !== undefined && is !== undefined && !was.hidden !== !is.hidden
  }
  const period = {
    openedAt: before.takenAt,
    closedAt: Date.now(),
    method: {
      name: METHOD,
      ...whyWhole(before),
      assumes: [
        ...new Set([...assumes, ...(before.wasBlind ? [WHILE_BLIND] : []), ...old.assumes, ...now.assumes]),
      ],
    },
    tables: now.relations.map(({ table }) => table),
    changes: list.changes.filter(isRead),
    overflow: list.overflow.filter(isRead),
    structure: structure.filter(({ name }) => !isObscured(name)),
    counters: counters.filter(isRead),
    ...zonesOf(before.moment, after.moment),
    gaps: gaps.filter(({ table }) => !skip.has(table)),
  }
  if (!canHaveTransactions(period)) return period
  return withTransactions(period, decodeCommits(before.history, old, unread), skip)
}

function rebuiltTables({ rebuilt, moved, lost }: BinlogSnapshot): Gap[] {
  return [...rebuilt]
    .filter((table) => moved.has(table) && !lost.has(table))
    .map((table) => ({
      table,
      code: 'table-replaced',
      reason: 'it was rebuilt, which takes its earlier rows from a snapshot',
    }))
}

function whyWhole({ moved }: BinlogSnapshot): { whyNotFaster?: string } {
  const whole = [...moved].flatMap(([table, why]) => (typeof why === 'string' ? { table, why } : []))
  const [first] = whole
  if (!first) return {}
  const others =
    whole.length > 1 ? `, as ${whole.length === 2 ? 'was 1 other' : `were ${whole.length - 1} others`}` : ''
  return { whyNotFaster: `table ${first.table} was compared whole${others}: ${first.why}` }
}
