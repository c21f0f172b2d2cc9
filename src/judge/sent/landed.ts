import type { Contract, Rule } from '../../contract/contract.js'
import { type Expression, paramsIn, PLACE, within } from '../../contract/expression.js'
import { groupOf, rulesOf, selectorsOf, termsIn } from '../../contract/inputs.js'
import { inputsOf } from '../../contract/surface.js'
import { memoized } from '../../model/collections.js'
import { fits } from '../fits.js'
import type { WriteContext } from '../write-context.js'
import { attempt } from '../indeterminate.js'
import { unreadMembers } from './unread-members.js'

/**
 * The sent params that no stored value bears out. A rule can hold without its param: an optional column that did
 * not move, another option of a `one_of`, or a count that no row need meet.
 */
export function unlandedParams(context: WriteContext): string[] {
  const { contract, write } = context
  const isSettled = (param: string): boolean =>
    settledBy(contract).has(param) || !!write.unsent?.includes(param)
  return Object.keys(write.params)
    .filter((param) => !isSettled(param) && !rulesOf(contract).some((rule) => bearsOut(context, rule, param)))
    .concat(unreadMembers(contract, write.params))
}

const settledBy = memoized(
  (contract: Contract): ReadonlySet<string> =>
    new Set([
      ...contract.accounts.notStored,
      ...Object.keys(contract.accounts.pinned),
      ...contract.effects.flatMap(({ requires }) => Object.keys(requires)),
      ...Object.values(contract.surfaces).flatMap((surface) =>
        Object.values(inputsOf(surface)).flatMap(paramsIn),
      ),
      ...rulesOf(contract).flatMap((rule) =>
        'count' in rule && rule.count.kind === 'each_item'
          ? (readsItem(contract, rule) ? paramsIn(rule.count.list) : []).concat(
              rule.count.under?.lengths ?? [],
            )
          : [],
      ),
    ]),
)

const termsOf = memoized((rule: Rule) =>
  selectorsOf(rule)
    .flatMap(termsIn)
    .map(([column, term]) => ({ column, term, params: paramsIn(term) })),
)

/** A count alone shows how long a list was, and nothing of what it held. */
function readsItem(contract: Contract, rule: Rule): boolean {
  return ('link' in rule ? groupOf(rule, contract.related) : [rule]).some((one) =>
    termsOf(one).some(({ term }) => within(term).some((part) => part.is === 'item' && part.column !== PLACE)),
  )
}

function bearsOut({ named, scope }: WriteContext, rule: Rule, param: string): boolean {
  const terms = termsOf(rule)
  if ('count' in rule && rule.count.kind === 'each_item' && rule.count.beside?.includes(param))
    return terms.some(({ term }) => within(term).some((part) => part.is === 'item' && part.column === param))
  const taken = named.get(rule.name)
  return terms.some(({ column, term, params }) => {
    // An index keeps too little of a text to show that it was stored.
    if (!taken || term.is === 'words' || !params.includes(param)) return false
    const strict = insisting(term, param)
    // An effect tests its params even if it has no row, as one that asserts absence does.
    if (strict === term) return 'kind' in rule || taken.rows.length > 0
    const own = { ...scope, self: rule.name }
    return taken.rows.some((row) => attempt(() => fits(taken.store, { [column]: strict }, row, own)) === true)
  })
}

/** The term made strict, so that it cannot hold without the param. A strict term is returned as it is. */
function insisting(term: Expression, param: string): Expression {
  if (term.is === 'one_of') {
    const options = term.options.filter((option) => paramsIn(option).includes(param))
    if (options.length > 0 && options.length < term.options.length)
      return { ...term, options, optional: false }
  }
  return term.optional ? { ...term, optional: false } : term
}
