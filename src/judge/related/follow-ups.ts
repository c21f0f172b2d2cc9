import { rulesOf } from '../../contract/inputs.js'
import type { Selector } from '../../contract/expression.js'
import { misfits, termsWhere } from '../fits.js'
import type { LedgerEntry } from '../ledger.js'
import type { WriteContext } from '../write-context.js'
import { attempt, Indeterminate } from '../indeterminate.js'
import { covers } from '../write.js'

/**
 * A row that this write has claimed may move again after the next write's window has opened. The
 * second move is explained as far as the same rule's columns still hold.
 */
export function claimFollowUps(context: WriteContext): void {
  if (context.span.first === context.span.last) return
  const claimed = new Map<string, LedgerEntry>()
  for (const entry of context.tables.entries) {
    if (!covers(context.span, entry.period)) continue
    const earlier = claimed.get(entry.identity)
    if (entry.claims.some(({ write }) => write === context.index))
      claimed.set(entry.identity, earlier ?? entry)
    else if (earlier && entry.change.change === 'changed') follow(context, earlier, entry)
  }
}

function follow(context: WriteContext, earlier: LedgerEntry, entry: LedgerEntry): void {
  for (const claim of earlier.claims.filter(({ write }) => write === context.index)) {
    for (const column of claim.columns) entry.reserved.add(column)
    const moved = termsWhere(repeatable(context, claim.name), (_, column) =>
      entry.change.columns.includes(column),
    )
    const row = { before: earlier.change.before, after: entry.change.after }
    const scope = { ...context.scope, self: claim.name }
    const wrong = attempt(() => misfits(context.tables.store(entry.change.table), moved, row, scope))
    const columns =
      wrong instanceof Indeterminate ? [] : Object.keys(moved).filter((column) => !wrong.includes(column))
    if (columns.length > 0) context.claim(claim.by, claim.name, [{ entry, columns }])
  }
}

/** The columns that may move again: not a step, nor one that was judged across all the rule's rows. */
function repeatable({ contract, named }: WriteContext, name: string): Selector {
  const rule = rulesOf(contract).find((one) => one.name === name)
  if (!rule || !('columns' in rule)) return {}
  const oncePer = rule.count.kind === 'range' ? rule.count.oncePer : undefined
  return termsWhere(rule.columns, (expression, column) => {
    if (expression.is === 'step' || column === oncePer || (expression.is === 'same_as' && expression.isLater))
      return false
    return (
      expression.is !== 'same_as' ||
      (named.get(expression.rule)?.rows.length ?? 0) < 2 ||
      expression.rule === name
    )
  })
}
