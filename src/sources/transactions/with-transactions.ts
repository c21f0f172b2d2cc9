import type { Period, RowChange, Transaction } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import { addsUp } from './adds-up.js'
import { append, netSteps } from './net-steps.js'

/** A transaction as a log tells it, before it is checked. */
export interface LoggedTransaction extends Omit<Transaction, 'changes'> {
  /** By table. `unknown` where the log shows a write to the table, but not its exact rows. */
  readonly tables: ReadonlyMap<string, readonly RowChange[] | 'unknown'>
  /** Tables that it may have changed through a foreign key, which the log would not show. */
  readonly cascades?: ReadonlySet<string>
}

/** The first and last of the transactions that may have written a table whose rows the log does not tell. */
interface Span {
  readonly table: string
  readonly first: number
  readonly last: number
}

/** Whether the period's changes are all that moved, under one schema. */
export function canHaveTransactions({ overflow, structure, gaps }: Period): boolean {
  return overflow.length === 0 && structure.length === 0 && gaps.every(({ table }) => table !== '*')
}

/**
 * Adds the log's transactions to a period, if they add up to its changes. `logged` is undefined where the log does
 * not tell them. Tables that are skipped, or are a gap, are left out.
 */
export function withTransactions(
  period: Period,
  logged: readonly LoggedTransaction[] | undefined,
  skip: ReadonlySet<string>,
): Period {
  if (!canHaveTransactions(period)) return period
  const unread = new Set([...skip, ...period.gaps.map(({ table }) => table)])
  const transactions = checked(period, logged ?? [], unread)
  return transactions ? { ...period, transactions } : period
}

function checked(
  period: Period,
  logged: readonly LoggedTransaction[],
  unread: ReadonlySet<string>,
): Transaction[] | undefined {
  const net = new Map<string, RowChange[]>()
  for (const change of period.changes) append(net, change.table, change)
  const names = new Set([...net.keys(), ...logged.flatMap(({ tables }) => [...tables.keys()])])
  const exact: Table[] = []
  const spans: Span[] = []
  for (const name of names) {
    if (unread.has(name)) continue
    const table = period.tables.find((one) => one.name === name)
    if (!table) return undefined
    const told = changesOf(logged, name)
    if (told && addsUp(table, told, net.get(name) ?? [])) exact.push(table)
    else if (told && !logged.some(({ cascades }) => cascades?.has(name))) return undefined
    else {
      const mayWrite = ({ tables, cascades }: LoggedTransaction): unknown =>
        tables.has(name) || cascades?.has(name)
      spans.push({ table: name, first: logged.findIndex(mayWrite), last: logged.findLastIndex(mayWrite) })
    }
  }
  const transactions: Transaction[] = []
  let from = 0
  for (const [index, { id }] of logged.entries()) {
    if (spans.some(({ first, last }) => first <= index && index < last)) continue
    const group = logged.slice(from, index + 1)
    const untold = spans.filter(({ last }) => from <= last && last <= index)
    const changes = [...toldChanges(group, exact), ...untold.flatMap(({ table }) => net.get(table) ?? [])]
    const tags = [...new Set(group.flatMap((one) => one.tags ?? []))]
    const isMerged = group.length > 1 || group.some((one) => one.isMerged)
    if (changes.length > 0)
      transactions.push({ id, changes, ...(tags.length > 0 && { tags }), ...(isMerged && { isMerged }) })
    from = index + 1
  }
  return transactions
}

function toldChanges(group: readonly LoggedTransaction[], tables: readonly Table[]): RowChange[] {
  return tables.flatMap((table) => {
    const changes = changesOf(group, table.name) ?? []
    return group.length > 1 ? netSteps(table, changes) : changes
  })
}

function changesOf(logged: readonly LoggedTransaction[], table: string): RowChange[] | undefined {
  const parts = logged.map(({ tables }) => tables.get(table) ?? [])
  return parts.every((part) => part !== 'unknown') ? parts.flat() : undefined
}
