import type { RelatedRule } from '../../contract/contract.js'
import type { Expression } from '../../contract/expression.js'
import { because } from '../../model/reason.js'
import { fits } from '../evaluate.js'
import { type LedgerEntry, type RowPair, unmoved } from '../ledger.js'
import { quotasOfNewRows, repeatsValue, slotsOf, unmetSets } from '../quotas.js'
import type { Store } from '../store.js'
import type { WriteContext } from '../write-context.js'
import { attempt, Undecided } from '../undecided.js'
import { counted, differ, wanted } from '../words.js'
import { compareLaterColumns } from './later-columns.js'
import { isLinked, linkedRows } from './links.js'
import type { RelatedResult, Shortfall } from './related-result.js'
import { fillShortfall, type QuotaTally, takeRows } from './take-rows.js'
import { CounterOrder } from './counter-order.js'

/** Applies the rules in order. Where an effect failed, only those that need no effect's row apply. */
export function applyRules(trial: WriteContext): RelatedResult {
  const retry = (choice: number): RelatedResult => {
    takeBack(trial)
    return applyInTurn(trial, new CounterOrder(trial, choice))
  }
  const turn = new CounterOrder(trial, 0)
  let result = applyInTurn(trial, turn)
  const misses = [result.shortfalls.length]
  while (result.shortfalls.length > 0 && misses.length < turn.choices) {
    result = retry(misses.length)
    misses.push(result.shortfalls.length)
  }
  const best = misses.indexOf(Math.min(...misses))
  return best === misses.length - 1 ? result : retry(best)
}

/** Leaves the trial as it was before its rules were applied. They are the first to raise doubts. */
function takeBack(trial: WriteContext): void {
  const stores = trial.contract.related.map((rule) => attempt(() => trial.storeOf(rule)))
  const records = stores.flatMap((store) =>
    store instanceof Undecided || store.table ? [] : store.moved(trial.span),
  )
  for (const { claims } of [...trial.tables.entries, ...records]) {
    const kept = claims.filter(({ write, by }) => write !== trial.index || by === 'effect')
    claims.splice(0, claims.length, ...kept)
  }
  for (const { name } of trial.contract.related) trial.named.delete(name)
  trial.doubts.length = 0
}

function applyInTurn(trial: WriteContext, turn: CounterOrder): RelatedResult {
  const result: RelatedResult = { shortfalls: [], undecided: new Set() }
  const rules = trial.contract.related.filter((rule) => trial.effectsHeld || rule.actorOnly)
  const tallies = new Map<string, QuotaTally[]>()
  for (const rule of rules) {
    const applied = attempt(() => apply(trial, rule, groupOf(rule, rules), tallies))
    if (applied instanceof Undecided) {
      const failure =
        rule.count.kind === 'each_new_row'
          ? `the side records in ${rule.table} could not be checked`
          : `the related rule ${rule.name} could not be applied`
      trial.doubts.push(because(applied.code, `${failure}: ${applied.message}`, rule.name))
      result.undecided.add(rule.table)
    } else if (applied) result.shortfalls.push(applied)
    turn.rename(rule)
  }
  if (trial.effectsHeld && result.shortfalls.length === 0) compareLaterColumns(trial, result)
  return result
}

/** The rule that holds the count, then those that share it. */
function groupOf(rule: RelatedRule, rules: readonly RelatedRule[]): RelatedRule[] {
  const holder = (one: RelatedRule): string => (one.count.kind === 'with' ? one.count.rule : one.name)
  return rules.filter((other) => holder(other) === holder(rule))
}

function apply(
  trial: WriteContext,
  rule: RelatedRule,
  group: readonly RelatedRule[],
  byRule: Map<string, QuotaTally[]>,
): Shortfall | undefined {
  const store = trial.storeOf(rule)
  if (rule.change === 'none') {
    nameUnmovedRows(trial, store, rule)
    return undefined
  }
  requireDistinctItems(trial, rule)
  const tallies = rule.count.kind === 'with' ? byRule.get(rule.count.rule) : openTallies(trial, store, rule)
  if (!tallies) throw new Undecided('rule-not-applied', 'the rule whose count it shares could not be applied')
  byRule.set(rule.name, tallies)
  for (const tally of tallies) takeRows(trial, store, rule, tally)
  const complete = group.at(-1) === rule
  // A count is optional only if every rule that shares it is.
  const due = complete && group.some(({ actorOnly }) => !actorOnly)
  if (due) {
    for (const tally of tallies) for (const member of group) fillShortfall(trial, store, member, tally)
  }
  for (const { name } of complete ? group : [rule]) {
    const rows = tallies.flatMap((tally) => tally.rows.filter((counted) => counted.rule === name))
    trial.named.set(name, { store, rows: rows.map(({ row }) => row) })
  }
  const shortfall = due ? shortfallOf(trial, store, group[0] ?? rule, tallies) : undefined
  if (shortfall) requireOwnSteps(trial, store, rule, tallies)
  else if (due) for (const tally of tallies) requireNoOlderRow(store, group, tally)
  return shortfall
}

/** A write's steps on one row are not added up, so that a miss there is no evidence against it. */
function requireOwnSteps(
  trial: WriteContext,
  store: Store,
  rule: RelatedRule,
  tallies: readonly QuotaTally[],
): void {
  if (!Object.values(rule.columns).some(({ is }) => is === 'step')) return
  const isShared = ({ change }: LedgerEntry): boolean =>
    tallies.filter(({ slot }) => isLinked(store, rule, change, { ...slot.scope, self: rule.name })).length > 1
  if (store.moved(trial.span).some(isShared))
    throw new Undecided('cannot-evaluate', `several of the write's rows step the same row of ${rule.table}`)
}

/** Under an upsert, a row is added only where there is none to change. */
function requireNoOlderRow(store: Store, group: readonly RelatedRule[], { slot, rows }: QuotaTally): void {
  const changing = group.find(({ change, actorOnly }) => change === 'changed' && !actorOnly)
  if (!changing) return
  // A row that its link would not select is of another sort.
  const added = rows.filter(
    ({ row }) => !row.before && isLinked(store, changing, row, { ...slot.scope, self: changing.name }),
  )
  if (added.length === 0 || (slot.oncePer === undefined && slot.max > 1)) return
  const older = linkedRows(store, 'before', changing, { ...slot.scope, self: changing.name }).map(unmoved)
  const isDoubled = (old: RowPair): boolean =>
    slot.oncePer === undefined || added.some(({ row }) => repeatsValue([old, row], slot.oncePer))
  if (older.some(isDoubled))
    throw new Undecided(
      'cannot-evaluate',
      `a row was added to ${store.name} beside the one that ${changing.name} would change`,
    )
}

/** Two lines for one article step its stock twice, which one step for each linked row would not notice. */
function requireDistinctItems(
  { contract, named }: WriteContext,
  { link, columns, count, table }: RelatedRule,
): void {
  if (count.kind !== 'all' || !Object.values(columns).some(({ is }) => is === 'step')) return
  const lists = [...contract.effects, ...contract.related].filter(
    (rule) => 'count' in rule && rule.count.kind === 'each_item',
  )
  const isRepeated = (term: Expression): boolean =>
    term.is === 'same_as' &&
    lists.some(({ name }) => name === term.rule) &&
    repeatsValue(named.get(term.rule)?.rows ?? [], term.column)
  if (Object.values(link).every(isRepeated))
    throw new Undecided('cannot-evaluate', `several of the write's rows step the same row of ${table}`)
}

function openTallies(trial: WriteContext, store: Store, rule: RelatedRule): QuotaTally[] {
  const scope = { ...trial.scope, self: rule.name }
  const slots =
    rule.count.kind === 'each_new_row'
      ? quotasOfNewRows(trial, rule.count, scope)
      : slotsOf(rule.count, scope, () => linkedRows(store, 'before', rule, scope).length)
  return slots.map((slot) => ({ slot, rows: [], misses: [], rivals: new Set() }))
}

function nameUnmovedRows(trial: WriteContext, store: Store, rule: RelatedRule): void {
  const scope = { ...trial.scope, self: rule.name }
  const slots =
    rule.count.kind === 'all' ? [{ scope, min: 0, max: Infinity }] : slotsOf(rule.count, scope, () => 0)
  const rows = slots.flatMap((slot) => {
    const linked = linkedRows(store, 'before', rule, slot.scope).map(unmoved)
    const fitting = linked.filter((row) => fits(store, rule.columns, row, slot.scope))
    // These rows are older than the write, so a wrong number of them is no evidence against it.
    if (!rule.actorOnly && (fitting.length < slot.min || fitting.length > slot.max)) {
      throw new Undecided(
        'lookup-failed',
        `${counted(fitting.length, 'row')} of ${rule.table} fit its link, not ${wanted(slot)}`,
      )
    }
    return fitting
  })
  trial.named.set(rule.name, { store, rows })
}

function shortfallOf(
  trial: WriteContext,
  store: Store,
  rule: RelatedRule,
  tallies: readonly QuotaTally[],
): Shortfall | undefined {
  const { table, count } = rule
  const rivals = tallies.flatMap((tally) => [...tally.rivals])
  const rows = tallies.flatMap((tally) => tally.rows.map(({ row }) => row))
  const short = tallies.find((tally) => tally.rows.length < tally.slot.min)
  if (short && count.kind === 'each_new_row') {
    const text = `the new record is owed ${counted(count.times, store.noun)} in ${store.label}, and has ${short.rows.length}`
    return { table, reason: because('related-missing', text, rule.name), rivals }
  }
  if (short) {
    const owed = tallies.reduce((sum, { slot }) => ({ min: sum.min + slot.min, max: sum.max + slot.max }), {
      min: 0,
      max: 0,
    })
    const [nearest] = short.misses.toSorted((a, b) => a.length - b.length)
    const miss = nearest ? `; in one, ${differ(nearest)}` : ''
    const text = `the related rule ${rule.name} needs ${wanted(owed)} ${rule.change} ${owed.max === 1 ? 'row' : 'rows'} in ${table}, and found ${rows.length}${miss}`
    return { table, reason: because(nearest ? 'value-differs' : 'related-missing', text, rule.name), rivals }
  }
  if (count.kind === 'each_row') return undefined
  // With `all` or a range, the link only selects: not every row that it names need have a child.
  const selects = count.kind === 'all' || (count.kind === 'range' && count.min < count.max)
  const terms = selects ? rule.columns : { ...rule.link, ...rule.columns }
  const unmet = unmetSets(store, terms, rows, { ...trial.scope, self: rule.name })
  if (unmet.length === 0) return undefined
  const text = `the related rule ${rule.name} lacks a row of ${table} for one value of ${unmet.join(', ')}`
  return { table, reason: because('related-missing', text, rule.name), rivals }
}
