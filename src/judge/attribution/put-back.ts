import type { Contract } from '../../contract/contract.js'
import { rowIdentity } from '../../model/merge-periods.js'
import type { RowChange, Transaction } from '../../model/observation.js'
import { because, type Reason } from '../../model/reason.js'
import { cell, sameValue } from '../../model/value.js'
import { isLeftOut } from '../left-out.js'

/**
 * A lost update: one transaction changes a column, and a later one edits the row and writes the old value back.
 * Added up, the two show nothing. An app that marks its row while it works looks the same, so it is only a doubt.
 */
export function putBack(contract: Contract, transactions: readonly Transaction[]): Reason | undefined {
  const firsts = new Map<string, RowChange>()
  for (const change of transactions.length > 1 ? transactions.flatMap(({ changes }) => changes) : []) {
    const identity = rowIdentity(change)
    const first = firsts.get(identity)
    if (!first) firsts.set(identity, change)
    if (!first?.before || change.change !== 'changed') continue
    const restored = change.columns.filter((name) =>
      sameValue(cell(first.before, name), cell(change.after, name)),
    )
    const lost = restored.filter((name) => !isLeftOut(contract, { ...change, columns: [name] }))
    if (lost.length === 0 || restored.length === change.columns.length) continue
    const text =
      `${change.table}.${lost[0]} was changed, and the write then put its old value back, which may have undone someone's edit: ` +
      'if the app does both, list the column in frame.database.ignore_columns'
    return because('overlap', text, change.table)
  }
  return undefined
}
