import { allTermsOf, groupOf, rulesOf, runsOf } from '../../contract/inputs.js'
import type { RelatedRule } from '../../contract/contract.js'
import type { Expression } from '../../contract/expression.js'
import { because } from '../../model/reason.js'
import { cell, sameValue } from '../../model/value.js'
import { fits } from '../fits.js'
import { type LedgerEntry, type RowPair, unmoved } from '../ledger.js'
import { quotasOfNewRows, repeatsValue, quotasOf, scopeFor, unmetSets } from '../quotas.js'
import type { Store } from '../store.js'
import { valuesOf } from '../values-of.js'
import type { WriteContext } from '../write-context.js'
import { attempt, cannotEvaluate, Indeterminate } from '../indeterminate.js'
import { counted, differ, wanted } from '../words.js'
import { compareLaterColumns } from './later-columns.js'
import { isLinked, linkedMoves, linkedRows, selectedRows } from './links.js'
import { isPrecondition } from './preconditions.js'
import type { RelatedResult, Shortfall } from './related-result.js'
import type { RuleCache } from './rule-cache.js'
import { withSummedSteps } from './summed-steps.js'
import { fillShortfall, type QuotaTally, takeRows } from './take-rows.js'
import { CounterOrder } from './counter-order.js'

/** Applies the rules in order. Where an effect failed, only those that need no effect's row apply. */
export function applyRules(context: WriteContext, cache?: RuleCache): RelatedResult {
  const retry = (choice: number): RelatedResult => {
    takeBack(context)
    return applyInOrder(context, new CounterOrder(context, choice))
  }
  const order = new CounterOrder(context, 0)
  let result = applyInOrder(context, order, cache)
  const misses = [result.shortfalls.length]
  while (result.shortfalls.length > 0 && misses.length < order.choices) {
    result = retry(misses.length)
    misses.push(result.shortfalls.length)
  }
  const best = misses.indexOf(Math.min(...misses))
  return best === misses.length - 1 ? result : retry(best)
}

/** Undoes `applyInOrder`, so that another order can be tried. Every doubt so far came from it. */
function takeBack(context: WriteContext): void {
  const stores = context.contract.related.map((rule) => attempt(() => context.storeOf(rule)))
  const records = stores.flatMap((store) =>
    store instanceof Indeterminate || store.table ? [] : store.moved(context.span),
  )
  for (const { claims } of [...context.tables.entries, ...records]) {
    const kept = claims.filter(({ write, by }) => write !== context.index || by === 'effect')
    claims.splice(0, claims.length, ...kept)
  }
  for (const { name } of context.contract.related) context.named.delete(name)
  context.doubts.length = 0
}

function applyInOrder(context: WriteContext, order: CounterOrder, cache?: RuleCache): RelatedResult {
  const result: RelatedResult = { shortfalls: [], indeterminate: new Set() }
  const { related } = context.contract
  const rules = context.effectsHeld ? related : related.filter(({ actorOnly }) => actorOnly)
  const tallies = new Map<string, QuotaTally[]>()
  const holds = (rule: RelatedRule, run: readonly RelatedRule[]): boolean => {
    const applied = attempt(() => apply(context, rule, groupOf(rule, run), tallies))
    if (applied instanceof Indeterminate) {
      const failure =
        rule.count.kind === 'each_new_row'
          ? `the side records in ${rule.table} could not be checked`
          : `the related rule ${rule.name} could not be applied`
      context.doubt(applied.code, `${failure}: ${applied.message}`, rule.name)
      result.indeterminate.add(rule.table)
    } else if (applied) result.shortfalls.push(applied)
    order.rename(rule)
    return applied === undefined
  }
  for (const run of runsOf(rules)) {
    const applyRun = (): boolean => run.filter((rule) => !holds(rule, run)).length === 0
    if (cache && context.alone) cache.applyOnce(context, run, applyRun)
    else applyRun()
  }
  if (context.effectsHeld && result.shortfalls.length === 0) compareLaterColumns(context, result)
  return result
}

function apply(
  context: WriteContext,
  rule: RelatedRule,
  group: readonly RelatedRule[],
  byRule: Map<string, QuotaTally[]>,
): Shortfall | undefined {
  const store = context.storeOf(rule)
  if (rule.change === 'none') {
    nameUnmovedRows(context, store, rule)
    return undefined
  }
  requireDistinctItems(context, rule)
  requireOldLink(context, rule)
  const tallies = rule.count.kind === 'with' ? byRule.get(rule.count.rule) : openTallies(context, store, rule)
  if (!tallies)
    throw new Indeterminate('rule-not-applied', 'the rule whose count it shares could not be applied')
  byRule.set(rule.name, tallies)
  takeRows(context, store, rule, tallies)
  const complete = group.at(-1) === rule
  // A count is optional only if every rule that shares it is.
  const due = complete && group.some(({ actorOnly }) => !actorOnly)
  if (due) {
    for (const tally of tallies) for (const member of group) fillShortfall(context, store, member, tally)
  }
  for (const { name } of complete ? group : [rule]) {
    const rows = tallies.flatMap((tally) => tally.rows.filter((counted) => counted.rule === name))
    context.named.set(name, { store, rows: rows.map(({ row }) => row) })
  }
  const shortfall = due ? shortfallOf(context, store, group[0] ?? rule, tallies) : undefined
  if (shortfall) {
    requireOwnRows(context, store, rule, tallies)
    if (store.moved(context.span).length === 0) requireParent(context, rule)
  } else if (due) for (const tally of tallies) requireNoOlderRow(store, group, tally)
  return shortfall
}

/** A record whose reference is rightly empty has no parent whose counter could step. */
function requireParent({ scope }: WriteContext, { change, link, count, table }: RelatedRule): void {
  const isEmpty = (term: Expression): boolean =>
    term.is === 'same_as' && attempt(() => valuesOf(term, scope)[0]) === null
  if (change === 'changed' && count.kind === 'range' && Object.values(link).every(isEmpty))
    throw cannotEvaluate(
      `its link to ${table} is NULL. If the record need have no such row, write count: all`,
    )
}

/** Where several of the write's rows lead to one, and no sum says what that is owed, a mismatch is INDETERMINATE. */
function requireOwnRows(
  context: WriteContext,
  store: Store,
  rule: RelatedRule,
  tallies: readonly QuotaTally[],
): void {
  if (rule.change === 'added') return
  const linked = linkedMoves(store, rule, store.moved(context.span))
  const seen = new Set<LedgerEntry>()
  const isShared = (entry: LedgerEntry): boolean => seen.has(entry) || !seen.add(entry)
  if (tallies.some(({ quota }) => linked(scopeFor(quota, rule)).some(isShared))) throw sharedRow(rule.table)
}

/** Under an upsert, a row is added only where there is none to change. */
function requireNoOlderRow(store: Store, group: readonly RelatedRule[], { quota, rows }: QuotaTally): void {
  const changing = group.find(({ change, actorOnly }) => change === 'changed' && !actorOnly)
  if (!changing) return
  // Only added rows that fit the changing rule's link can be duplicates of its rows.
  const added = rows.filter(
    ({ row }) => !row.before && isLinked(store, changing, row, { ...quota.scope, self: changing.name }),
  )
  if (added.length === 0 || (quota.oncePer === undefined && quota.max > 1)) return
  const older = linkedRows(store, 'before', changing, { ...quota.scope, self: changing.name }).map(unmoved)
  const isDoubled = (old: RowPair): boolean =>
    quota.oncePer === undefined || added.some(({ row }) => repeatsValue([old, row], quota.oncePer))
  if (older.some(isDoubled))
    throw cannotEvaluate(`a row was added to ${store.name} beside the one that ${changing.name} would change`)
}

/** A link selects rows as they were, and none of them can have held a value that the write has only now made. */
function requireOldLink({ named }: WriteContext, { change, link, columns }: RelatedRule): void {
  for (const [column, term] of change === 'changed' ? Object.entries(link) : []) {
    if (term.is !== 'same_as' || term.before || cell(columns, column)?.is !== 'same_as') continue
    const isNew = ({ before, after }: RowPair): boolean =>
      after !== undefined && !sameValue(cell(before, term.column), cell(after, term.column))
    if (named.get(term.rule)?.rows.some(isNew))
      throw cannotEvaluate(
        `its link asks for the new ${term.rule}.${term.column}, which no row held before. Link by what the rows held, as with "before: true"`,
      )
  }
}

/** Two lines for one article step its stock twice, which one step for each linked row would not notice. */
function requireDistinctItems(
  { contract, named }: WriteContext,
  { link, columns, count, table }: RelatedRule,
): void {
  if (count.kind !== 'all' || !Object.values(columns).some(({ is }) => is === 'step')) return
  const lists = rulesOf(contract).filter((rule) => 'count' in rule && rule.count.kind === 'each_item')
  const isRepeated = (term: Expression): boolean =>
    term.is === 'same_as' &&
    lists.some(({ name }) => name === term.rule) &&
    repeatsValue(named.get(term.rule)?.rows ?? [], term.column)
  if (Object.values(link).every(isRepeated)) throw sharedRow(table)
}

function sharedRow(table: string): Indeterminate {
  return cannotEvaluate(`several of the write's rows lead to the same row of ${table}`)
}

function openTallies(context: WriteContext, store: Store, rule: RelatedRule): QuotaTally[] {
  const scope = { ...context.scope, self: rule.name }
  const quotas =
    rule.count.kind === 'each_new_row'
      ? quotasOfNewRows(context, rule.count, scope)
      : quotasOf(rule.count, scope, () => linkedRows(store, 'before', rule, scope).length)
  return withSummedSteps(context.contract, rule, quotas).map((quota) => ({
    quota,
    rows: [],
    misses: [],
    rivals: new Set(),
  }))
}

function nameUnmovedRows(context: WriteContext, store: Store, rule: RelatedRule): void {
  const scope = { ...context.scope, self: rule.name }
  const quotas =
    rule.count.kind === 'all' ? [{ scope, min: 0, max: Infinity }] : quotasOf(rule.count, scope, () => 0)
  // `brokenPreconditions` counts the rows of a precondition.
  const isCounted = !rule.actorOnly && !isPrecondition(context.contract, rule)
  const rows: RowPair[] = []
  for (const quota of quotas) {
    const linked = selectedRows(store, rule, quota.scope)
    const fitting = linked.filter((row) => fits(store, rule.columns, row, quota.scope))
    // These rows are older than the write, so a wrong number of them is no evidence against it.
    if (isCounted && (fitting.length < quota.min || fitting.length > quota.max)) {
      throw new Indeterminate(
        'lookup-failed',
        `${counted(fitting.length, 'row')} of ${rule.table} fit its link, not ${wanted(quota)}`,
      )
    }
    for (const row of fitting) rows.push(row)
    // Each of many equal items would select all the others, and one is enough to leave the write undecided.
    if (rule.among && fitting.length > quota.max) break
  }
  context.named.set(rule.name, { store, rows })
}

function shortfallOf(
  context: WriteContext,
  store: Store,
  rule: RelatedRule,
  tallies: readonly QuotaTally[],
): Shortfall | undefined {
  const { table, count } = rule
  const rivals = tallies.flatMap((tally) => [...tally.rivals])
  const rows = tallies.flatMap((tally) => tally.rows.map(({ row }) => row))
  const short = tallies.find((tally) => tally.rows.length < tally.quota.min)
  if (short && count.kind === 'each_new_row') {
    const text = `the new record is owed ${counted(count.times, store.noun)} in ${store.label}, and has ${short.rows.length}`
    return { table, reason: because('related-missing', text, rule.name), rivals }
  }
  if (short) {
    const total = (bound: 'min' | 'max'): number => tallies.reduce((sum, { quota }) => sum + quota[bound], 0)
    const owed = { min: total('min'), max: total('max') }
    const [nearest] = short.misses.toSorted((a, b) => a.length - b.length)
    const miss = nearest ? `; in one, ${differ(nearest)}` : ''
    const text = `the related rule ${rule.name} needs ${wanted(owed)} ${rule.change} ${owed.max === 1 ? 'row' : 'rows'} in ${table}, and found ${rows.length}${miss}`
    return { table, reason: because(nearest ? 'value-differs' : 'related-missing', text, rule.name), rivals }
  }
  // With `all` or a range, the link only selects: not every row that it names need have a child.
  const selects = count.kind === 'all' || (count.kind === 'range' && count.min < count.max)
  const terms = selects ? rule.columns : allTermsOf(rule)
  const unmet = unmetSets(store, terms, rows, { ...context.scope, self: rule.name }, count)
  if (unmet.length === 0) return undefined
  const text = `the related rule ${rule.name} lacks a row of ${table} for one value of ${unmet.join(', ')}`
  return { table, reason: because('related-missing', text, rule.name), rivals }
}
