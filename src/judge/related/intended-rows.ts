// Where an effect or a rule fails, it has no rows, or wrong ones, for a precondition to refer to. Yet a broken precondition
// may be why the app stored something else. So the preconditions are tested on the rows that the write was meant to have.
import type { Contract, Count } from '../../contract/contract.js'
import type { Expression, Selector } from '../../contract/expression.js'
import { rulesBehind } from '../../contract/inputs.js'
import { memoized } from '../../model/collections.js'
import { add, formatDecimal, parseDecimal } from '../../model/decimal.js'
import { because, type Reason } from '../../model/reason.js'
import { cell, pick, type Row, textOf } from '../../model/value.js'
import { earlierRows, type Unmet } from '../effects/earlier-record.js'
import { attempt } from '../indeterminate.js'
import { unmoved } from '../ledger.js'
import { quotasOf } from '../quotas.js'
import type { Scope } from '../scope.js'
import { stepOf } from '../step-size.js'
import type { WriteContext } from '../write-context.js'
import { linkedRows } from './links.js'
import { knownValues } from '../known-values.js'

/** The named rows, with those that an effect or a rule failed to add, and the older rows that a rule selects by them. */
export function intendedRows(context: WriteContext, unmet: readonly Unmet[]): Scope['named'] {
  const { contract, tables } = context
  const named = new Map(context.named)
  const scopeOf = (self: string): Scope => ({ ...context.scope, named, self })
  const intend = (name: string, table: string, count: Count, link: Selector, columns: Selector): void => {
    attempt(() => {
      const owed = quotasOf(count, scopeOf(name), () => 0).flatMap(({ scope, min }) =>
        Array.from({ length: min }, () => scope),
      )
      // What the request does not give, such as a new row's id, is as the one stored row has it.
      const stored = owed.length === 1 ? named.get(name)?.rows[0]?.after : undefined
      const rows = owed.map((scope) => ({
        after: { ...stored, ...knownValues({ ...link, ...columns }, scope) },
      }))
      named.set(name, { store: tables.store(table), rows })
    })
  }
  const needed = neededRules(contract)
  for (const one of unmet) named.set(one.effect.name, earlierRows(one))
  for (const effect of contract.effects) {
    const { name, place } = effect
    if (
      effect.kind === 'record_written' &&
      (!named.has(name) || (needed.has(name) && !context.effectsHeld)) &&
      'table' in place &&
      isSpelledOut(effect.count)
    )
      intend(name, place.table, effect.count, effect.match, effect.columns)
  }
  for (const rule of contract.related) {
    const { name, table, change, count } = rule
    if (change === 'added' && needed.has(name) && !rule.actorOnly && isSpelledOut(count))
      intend(name, table, count, rule.link, rule.columns)
    // Of a row that should have changed and did not, only which one it is can be told.
    if (change === 'changed' && count.kind === 'all' && !named.get(name)?.rows.length)
      attempt(() => {
        const [store, key = []] = [tables.store(table), tables.schemaOf(table)?.key]
        const rows = linkedRows(store, 'before', rule, scopeOf(name)).map((row) => unmoved(pick(row, key)))
        named.set(name, { store, rows })
      })
    if (change !== 'none' || count.kind !== 'all' || rule.among) continue
    if (named.has(name) && rulesBehind(rule).every((one) => named.get(one) === context.named.get(one)))
      continue
    attempt(() => {
      const store = tables.store(table)
      named.set(name, { store, rows: linkedRows(store, 'before', rule, scopeOf(name)).map(unmoved) })
    })
  }
  return named
}

/** Whether the request says which rows are owed: one, or one for each item of a list. */
function isSpelledOut(count: Count): boolean {
  return count.kind === 'each_item' || (count.kind === 'range' && count.min === 1)
}

/** The rules whose rows a precondition refers to. */
const neededRules = memoized(
  ({ related }: Contract): ReadonlySet<string> =>
    new Set(related.filter(({ change }) => change === 'none').flatMap(rulesBehind)),
)

/** An app may take only what is left, where a step would end below its `min`. */
export function stepsBelowMin({ contract, scope, tables }: WriteContext, named: Scope['named']): Reason[] {
  return contract.related.flatMap((rule) =>
    Object.entries(rule.columns).flatMap(([column, term]) => {
      if (term.is !== 'step' || term.min === undefined) return []
      const own = { ...scope, named, self: rule.name }
      const isShort = attempt(() =>
        linkedRows(tables.store(rule.table), 'before', rule, own).some((row) =>
          endsBelow(row, column, term, own),
        ),
      )
      const text = `${rule.table}.${column} would go below ${term.min}, so the app may have to refuse this write or to take less. Record such a save too`
      return isShort === true ? because('pin-differs', text, rule.name) : []
    }),
  )
}

function endsBelow(
  row: Row,
  column: string,
  term: Extract<Expression, { is: 'step' }>,
  scope: Scope,
): boolean {
  const [old, step] = [
    parseDecimal(textOf(cell(row, column) ?? '')),
    stepOf(term, column, scope, unmoved(row)),
  ]
  return old !== undefined && step.digits < 0n && Number(formatDecimal(add(old, step))) < Number(term.min)
}
