import type { Period, RowChange, Transaction } from '../../model/observation.js'
import type { Table } from '../../model/schema.js'
import { addsUp } from './adds-up.js'
import { append, identifier, netSteps } from './net-steps.js'

/** A transaction as a log tells it, before it is checked. */
export interface LoggedTransaction extends Omit<Transaction, 'changes'> {
  /** By table. `unknown` where the log shows a write to the table, but not its exact rows. */
  readonly tables: ReadonlyMap<string, readonly RowChange[] | 'unknown'>
  /** Tables that it may have changed through a foreign key, which the log would not show. */
  readonly cascades?: ReadonlySet<string>
}

/** Changes that the log does not tell, and the first and last of the transactions that may have made them. */
interface Span {
  readonly changes: readonly RowChange[]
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
    const [told, moved] = [changesOf(logged, name), net.get(name) ?? []]
    const mayCascade = ({ cascades }: LoggedTransaction): boolean => cascades?.has(name) ?? false
    const cascaded = told && logged.some(mayCascade) ? unlisted(table, moved, told) : undefined
    if (told && addsUp(table, [...told, ...(cascaded ?? [])], moved)) {
      exact.push(table)
      if (cascaded?.length) spans.push(spanOf(logged, cascaded, mayCascade))
    } else if (told && !cascaded) return undefined
    else spans.push(spanOf(logged, moved, (one) => one.tables.has(name) || mayCascade(one)))
  }
  return merged(logged, exact, spans)
}

/** The net changes of rows that no transaction lists. */
function unlisted(table: Table, net: readonly RowChange[], told: readonly RowChange[]): RowChange[] {
  const identityOf = identifier(table)
  const listed = new Set(told.map(({ key }) => identityOf(key)))
  return net.filter(({ key }) => !listed.has(identityOf(key)))
}

function spanOf(
  logged: readonly LoggedTransaction[],
  changes: readonly RowChange[],
  isSuspect: (transaction: LoggedTransaction) => boolean,
): Span {
  return { changes, first: logged.findIndex(isSuspect), last: logged.findLastIndex(isSuspect) }
}

/** Makes one transaction of each span, with all that lie within it, so that the commit order still holds. */
function merged(
  logged: readonly LoggedTransaction[],
  exact: readonly Table[],
  spans: readonly Span[],
): Transaction[] {
  const transactions: Transaction[] = []
  let from = 0
  for (const [index, { id }] of logged.entries()) {
    if (spans.some(({ first, last }) => first <= index && index < last)) continue
    const group = logged.slice(from, index + 1)
    const untold = spans.filter(({ last }) => from <= last && last <= index)
    const changes = [...toldChanges(group, exact), ...untold.flatMap((span) => span.changes)]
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
