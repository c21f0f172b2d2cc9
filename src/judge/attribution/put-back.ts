import type { Contract } from '../../contract/contract.js'
import { netChanges, rowIdentity } from '../../model/merge-periods.js'
import type { RowChange, Transaction } from '../../model/observation.js'
import { because, type Reason } from '../../model/reason.js'
import { cell, sameValue } from '../../model/value.js'
import { isLeftOut } from '../left-out.js'

/**
 * A lost update: one transaction moves a row, and a later one takes that back while it does the write's work.
 * Added up, the two show nothing. An app that marks its row while it works looks the same, so it is only a doubt.
 * A lock that is released by itself, and a job that is queued with the record, raise none.
 */
export function putBack(contract: Contract, transactions: readonly Transaction[]): Reason | undefined {
  if (transactions.length < 2) return undefined
  const all = transactions.flatMap(({ changes }) => changes)
  const net = netChanges([], all).filter((change) => !isLeftOut(contract, change))
  const lasting = new Map(net.map((change) => [rowIdentity(change), change]))
  const lasts = (change: RowChange): boolean =>
    lasting.get(rowIdentity(change))?.columns.some((name) => change.columns.includes(name)) ?? false
  // Locks and jobs come and go in tables of their own.
  const written = new Set(net.map(({ table }) => table))
  const queues = new Set(contract.database?.queues?.map(({ table }) => table))
  const firsts = new Map<string, { readonly first: RowChange; readonly isOwn: boolean }>()
  for (const { changes } of transactions) {
    const isOwn = changes.some(lasts)
    for (const change of changes) {
      const identity = rowIdentity(change)
      const earlier = firsts.get(identity)
      if (!earlier) firsts.set(identity, { first: change, isOwn })
      if (!earlier) continue
      const { table } = change
      const mayBeTheirs = isOwn && !earlier.isOwn && !queues.has(table)
      const doubt =
        change.change === 'changed'
          ? restoredValue(contract, earlier.first, change, mayBeTheirs)
          : mayBeTheirs && written.has(table) && undoneRow(contract, earlier.first, change)
      if (doubt) return because('overlap', doubt, table)
    }
  }
  return undefined
}

function restoredValue(
  contract: Contract,
  { before }: RowChange,
  change: RowChange,
  mayBeTheirs: boolean,
): string | undefined {
  const restored = change.columns.filter(
    (name) => before && sameValue(cell(before, name), cell(change.after, name)),
  )
  const lost = restored.find((name) => !isLeftOut(contract, { ...change, columns: [name] }))
  if (!lost || (restored.length === change.columns.length && !mayBeTheirs)) return undefined
  return (
    `${change.table}.${lost} was changed, and the write then put its old value back, which may have undone someone's edit: ` +
    'if the app does both, list the column in frame.database.ignore_columns'
  )
}

function undoneRow(contract: Contract, first: RowChange, change: RowChange): string | undefined {
  if (first.change === 'changed' || first.change === change.change || isLeftOut(contract, change))
    return undefined
  return (
    `a row of ${change.table} was ${first.change}, and the write then ${change.change} it again, which may have undone someone's edit: ` +
    'if the app does both, list the table in frame.database.allow_tables, or under queues if its rows are jobs'
  )
}
