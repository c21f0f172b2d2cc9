import { isBound } from '../../contract/allowance.js'
import type { Rule } from '../../contract/contract.js'
import { type Expression, within } from '../../contract/expression.js'
import { cell } from '../../model/value.js'
import { groupOf, rulesOf, selectorsOf } from '../../contract/inputs.js'
import { freeColumns, isLeftOut } from '../../judge/left-out.js'
import type { Looseness, OwnedMove, FaultContext } from './fault.js'

/** What the contract declares that lets this row's column take another value. */
export function columnLooseness(
  context: FaultContext,
  move: OwnedMove,
  column: string,
): Looseness | undefined {
  const { contract } = context.write
  const { place, change, rule, terms } = move
  const term = cell(terms, column)
  if (term?.is === 'any') return 'any'
  if (
    term &&
    within(term).some(({ is }) => ['contains', 'like', 'fresh', 'random', 'user_agent'].includes(is))
  )
    return 'form'
  if (!place.table) {
    if (contract.frame.ignoreFields.includes(column)) return 'left-out'
    return !term && !change.before ? 'unnamed' : undefined
  }
  if (isLeftOut(contract, change) || freeColumns(contract, place.name, change.change).includes(column))
    return 'left-out'
  if (freeColumns(contract, place.name, change.change, true).includes(column)) return 'new-row-field'
  const excuses = contract.allowances.filter(isBound).filter(({ table }) => table === place.name)
  if (!term && excuses.some(({ columns }) => columns.includes(column))) return 'excuse'
  const oncePer = countersOf(context, rule).some(
    ({ count }) => count.kind === 'range' && count.oncePer === column,
  )
  return !term && oncePer ? 'once' : undefined
}

/** What the contract declares that lets this row be missing, repeated, or another row move in its place. */
export function rowLooseness(context: FaultContext, { rule }: OwnedMove): Looseness | undefined {
  return rule ? ruleLooseness(context, rule) : 'no-rule'
}

function ruleLooseness(context: FaultContext, rule: Rule): Looseness | undefined {
  if ('actorOnly' in rule && rule.actorOnly) return 'actor'
  const counters = countersOf(context, rule)
  if (counters.some((one) => 'present' in one && one.present)) return 'present'
  const ranged = counters.some(({ count }) => count.kind === 'range' && count.min < count.max)
  return ranged ? 'range' : undefined
}

/** The rule, and those that share its count. */
function countersOf({ write }: FaultContext, rule: Rule | undefined): Extract<Rule, { count: unknown }>[] {
  if (!rule || !('count' in rule)) return []
  return 'link' in rule ? groupOf(rule, write.contract.related) : [rule]
}

/** Why the contract need not notice another value of an input, which `isInput` picks out. */
export function inputLooseness(
  context: FaultContext,
  isInput: (part: Expression) => boolean,
): Looseness | undefined {
  const uses = rulesOf(context.write.contract).flatMap((rule) => {
    const list = 'count' in rule && rule.count.kind === 'each_item' ? [rule.count.list] : []
    return [...selectorsOf(rule).flatMap((selector) => Object.values(selector)), ...list]
      .filter((term) => within(term).some(isInput))
      .map((term): Looseness | undefined => (term.optional ? 'optional' : ruleLooseness(context, rule)))
  })
  if (uses.length === 0) return 'unused'
  return uses.every((use) => use !== undefined) ? uses[0] : undefined
}
