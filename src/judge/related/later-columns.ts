import type { Contract } from '../../contract/contract.js'
import type { Expression } from '../../contract/expression.js'
import { memoized } from '../../model/collections.js'
import { because } from '../../model/reason.js'
import { rulesOf, selectorsOf } from '../../contract/inputs.js'
import { misfits, termsWhere } from '../fits.js'
import type { WriteContext } from '../write-context.js'
import { attempt, Indeterminate } from '../indeterminate.js'
import { differ } from '../words.js'
import type { RelatedResult } from './related-result.js'

function isLater(term: Expression): boolean {
  return term.is === 'agree' ? term.parts.some(isLater) : term.is === 'same_as' && term.isLater === true
}

function asDue(term: Expression): Expression {
  if (term.is === 'agree') return { ...term, parts: term.parts.map(asDue) }
  return term.is === 'same_as' ? { ...term, isLater: false } : term
}

const laterTermsOf = memoized((contract: Contract) =>
  rulesOf(contract).flatMap((rule) => {
    const all = Object.assign({}, ...('link' in rule ? [rule.columns] : selectorsOf(rule)))
    const later = Object.entries(termsWhere(all, isLater))
    const terms = Object.fromEntries(later.map(([column, term]) => [column, asDue(term)]))
    return later.length > 0 ? [{ rule, terms }] : []
  }),
)

/**
 * An issue's number is its project's counter, whose row a later rule finds through the issue. Such a column is
 * passed over at first, and compared here, once every rule has its rows.
 */
export function compareLaterColumns(context: WriteContext, result: RelatedResult): void {
  for (const { rule, terms } of laterTermsOf(context.contract)) {
    const taken = context.named.get(rule.name)
    if (!taken) continue
    const scope = { ...context.scope, self: rule.name }
    const wrong = attempt(() => [
      ...new Set(taken.rows.flatMap((row) => misfits(taken.store, terms, row, scope))),
    ])
    if (wrong instanceof Indeterminate) context.doubt(wrong.code, `${rule.name}: ${wrong.message}`, rule.name)
    else if (wrong.length > 0) {
      const reason = because('value-differs', `in the row of ${rule.name}, ${differ(wrong)}`, rule.name)
      result.shortfalls.push({ table: taken.store.name, reason, rivals: [] })
    }
  }
}
