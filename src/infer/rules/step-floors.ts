// Seats, stock and balances seldom go below zero: the app should refuse such a write, and no recorded save can show that.
import { isJsonObject } from '../../model/json.js'
import { cell } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'
import { plain } from './indexed-save.js'

/** Gives `min: 0` to each step that can go down, in a column where no row was seen with a negative number. */
export function withStepFloors(evidence: KindEvidence, rules: readonly DraftRule[]): DraftRule[] {
  return rules.map((rule) => {
    const { table, columns } = rule.keys
    if (!isJsonObject(columns) || !JSON.stringify(columns).includes('"step"')) return rule
    const rows = evidence.saves.flatMap((save) => [
      ...save.before(String(table)),
      ...save.changes.flatMap((change) => (change.table === table ? [change.before, change.after] : [])),
    ])
    const terms = Object.entries(columns).map(([column, term]) => [
      column,
      rows.some((row) => Number(plain(cell(row, column))) < 0) ? term : floored(term),
    ])
    return { ...rule, keys: { ...rule.keys, columns: Object.fromEntries(terms) } }
  })
}

function floored(term: unknown): unknown {
  if (!isJsonObject(term)) return term
  if (Array.isArray(term.agree)) return { ...term, agree: term.agree.map(floored) }
  // A sent amount may be negative. The length of a list, and a choice of fixed sizes, give no such surprise.
  const isSigned =
    term.times !== undefined && !/"count"|"one_of":\["\d"(,"\d")*\]/.test(JSON.stringify(term.times))
  return Number(term.step) < 0 || isSigned ? { ...term, min: 0 } : term
}
