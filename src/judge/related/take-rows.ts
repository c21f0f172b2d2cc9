import type { RelatedRule } from '../../contract/contract.js'
import { groupOf } from '../../contract/inputs.js'
import { type Expression, within } from '../../contract/expression.js'
import { cell, fingerprint } from '../../model/value.js'
import { movesOf } from '../effects/finding.js'
import { rowsBehind } from '../effects/views.js'
import { fits, termsWhere } from '../fits.js'
import { declares, type LedgerEntry, latest, type RowPair, unmoved, type Share } from '../ledger.js'
import { RowIndex, usesItem } from '../row-index.js'
import type { Scope } from '../scope.js'
import { repeatsValue, type Quota, scopeFor } from '../quotas.js'
import { type ColumnFit, fitColumns } from '../steps.js'
import { missesStamp } from '../stamps.js'
import type { Store } from '../store.js'
import type { WriteContext } from '../write-context.js'
import { linkedMoves, linkedRows } from './links.js'

interface Counted {
  readonly identity: string
  readonly row: RowPair
  readonly rule: string
}

/** A quota as it fills up. Rules that share a count fill the same ones. */
export interface QuotaTally {
  readonly quota: Quota
  readonly rows: Counted[]
  /** Where each row first stands in `rows`, and their values of `once_per`. Both are made when needed. */
  places?: Map<string, number>
  values?: Set<string> | undefined
  /** For each linked row that was passed over, the columns that did not hold. Whole only where it is reported. */
  readonly misses: (readonly string[])[]
  /** Other writes that spent a linked row. */
  readonly rivals: Set<number>
}

/** Takes the unspent rows that fit the rule's link and columns, as many as each quota has room for. */
export function takeRows(
  context: WriteContext,
  store: Store,
  rule: RelatedRule,
  tallies: readonly QuotaTally[],
): void {
  if (tallies.length === 0) return
  const moves = store
    .moved(context.span)
    .filter(({ period }) => context.mayExplain(period))
    .filter(({ change }) => change.change === rule.change && !change.uncompared)
  const linkedIn = linkedMoves(store, rule, moves)
  const mayFillLater = groupOf(rule, context.contract.related).some((one) => one.present || one !== rule)
  let shared: { linked: LedgerEntry[]; index: RowIndex<LedgerEntry> } | undefined
  let hasShortfall = false
  for (const tally of tallies) {
    const scope = scopeFor(tally.quota, rule)
    if (rule.present && rule.change === 'added') countEarlierRows(store, rule, tally, scope)
    if (shared) {
      const misses = fill(context, store, rule, tally, shared.index.candidatesForItem(rule.columns, scope))
      // Only the first quota that stays short is reported, so only it needs the misses of every row.
      const isReported = tally.rows.length < tally.quota.min && (mayFillLater || !hasShortfall)
      for (const miss of isReported ? missesOf(context, store, rule, shared.linked, scope) : misses)
        tally.misses.push(miss)
    } else {
      const linked = inOrder(context, rule, linkedIn(scope))
      for (const miss of fill(context, store, rule, tally, linked)) tally.misses.push(miss)
      // A link that does not use the item selects the same rows for every quota.
      if (!Object.values(rule.link).some((term) => usesItem(term, scope)))
        shared = { linked, index: new RowIndex(store, linked, ({ change }) => latest(change)) }
    }
    hasShortfall ||= tally.rows.length < tally.quota.min
  }
}

function inOrder(context: WriteContext, rule: RelatedRule, linked: readonly LedgerEntry[]): LedgerEntry[] {
  const columns = Object.keys(rule.columns)
  const surplus = ({ change }: LedgerEntry): number =>
    change.columns.filter((column) => !columns.includes(column)).length
  // Rows that no neighbour accounts for come first, or two writes might both count one and leave another over.
  const theirs = new Set(
    linked
      .filter(({ claims }) => claims.some(({ write }) => write !== context.index))
      .map(({ identity }) => identity),
  )
  const isTheirs = ({ identity }: LedgerEntry): number =>
    Number(rule.change === 'changed' && theirs.has(identity))
  const order = (a: LedgerEntry, b: LedgerEntry): number =>
    isTheirs(a) - isTheirs(b) || a.period - b.period || surplus(a) - surplus(b)
  return linked.toSorted(order)
}

/** Counts and claims the linked rows that fit. Returns the misses among them. */
function fill(
  context: WriteContext,
  store: Store,
  rule: RelatedRule,
  tally: QuotaTally,
  linked: readonly LedgerEntry[],
): QuotaTally['misses'] {
  const scope = scopeFor(tally.quota, rule)
  const columns = Object.keys(rule.columns)
  const misses: QuotaTally['misses'] = []
  const shares: Share[] = []
  for (const entry of linked) {
    for (const column of columns) entry.reserved.add(column)
    for (const claim of entry.claims) if (claim.write !== context.index) tally.rivals.add(claim.write)
    const fit = fitColumns(context, store, rule.columns, entry, scope)
    const counted = { identity: entry.identity, row: entry.change, rule: rule.name }
    if (isSpent(context, rule, entry, fit)) {
      if (fit.wrong.length === 0 && wasPresent(context, rule, entry)) count(tally, counted)
    } else if (fit.wrong.length > 0) misses.push(fit.wrong)
    else if (!doublesRow(context, store, rule, entry, scope) && count(tally, counted)) {
      const once = tally.quota.oncePer ?? []
      const named = rule.change === 'added' ? [...Object.keys(rule.link), ...columns].concat(once) : columns
      const share = { entry, columns: named, steps: fit.steps }
      context.claim(rule.actorOnly ? 'actor' : 'rule', rule.name, [share])
      shares.push(share)
    }
  }
  context.claim('rule', rule.name, [...rowsBehind(context, store, shares, rule.link, scope).values()].flat())
  return misses
}

function missesOf(
  context: WriteContext,
  store: Store,
  rule: RelatedRule,
  linked: readonly LedgerEntry[],
  scope: Scope,
): QuotaTally['misses'] {
  return linked.flatMap((entry) => {
    const fit = fitColumns(context, store, rule.columns, entry, scope)
    return fit.wrong.length === 0 || isSpent(context, rule, entry, fit) ? [] : [fit.wrong]
  })
}

function isSpent(context: WriteContext, rule: RelatedRule, entry: LedgerEntry, fit: ColumnFit): boolean {
  if (rule.change !== 'changed') return entry.claims.length > 0
  // The actor's bookkeeping may lie on a row that is also the record, or the parent.
  if (rule.actorOnly) return false
  const owners = entry.claims.filter(declares)
  if (owners.some(({ write }) => write === context.index)) return true
  // One move of a parent row serves several writes if they ran together, or if each has its step in it.
  return owners.length > 0 && entry.period !== context.span.first && fit.steps.size === 0
}

/** Under `present`, a row that another write added fills the count, so that a second one is a stray. */
function wasPresent(context: WriteContext, rule: RelatedRule, { claims }: LedgerEntry): boolean {
  return rule.present && rule.change === 'added' && claims.every(({ write }) => write !== context.index)
}

/**
 * Where rows are added for some and kept for others, once per value, a second row for one value is
 * surplus, even if a neighbour accounts for the first.
 */
function doublesRow(
  context: WriteContext,
  store: Store,
  rule: RelatedRule,
  entry: LedgerEntry,
  scope: Scope,
): boolean {
  const oncePer = rule.count.kind === 'range' ? rule.count.oncePer : undefined
  const keeping = context.contract.related.find(
    ({ present, count }) => present && count.kind === 'with' && count.rule === rule.name,
  )
  if (context.alone || rule.change !== 'added' || oncePer === undefined || !keeping) return false
  return store
    .moved({ first: context.span.first, last: entry.period })
    .filter(({ identity, change }) => identity !== entry.identity && change.after)
    .filter(({ change }) => repeatsValue([entry.change, change], oncePer))
    .some(({ change }) =>
      fits(store, { ...keeping.link, ...keeping.columns }, change, { ...scope, self: keeping.name }),
    )
}

/** Adds the row to the tally if there is room. A row that moves a second time is not counted twice. */
function count(tally: QuotaTally, next: Counted): boolean {
  const { quota, rows } = tally
  const again = next.row.before && next.row.after ? (tally.places?.get(next.identity) ?? -1) : -1
  const earlier = rows[again]
  if (earlier) {
    if (earlier.row.before !== earlier.row.after) return false
    rows[again] = next
    tally.values = undefined
    return true
  }
  if (rows.length >= quota.max) return false
  if (quota.oncePer !== undefined) {
    const valueOf = ({ row }: Counted): string => fingerprint(cell(latest(row), quota.oncePer ?? ''))
    const values = (tally.values ??= new Set(rows.map(valueOf)))
    if (values.size < rows.length || values.has(valueOf(next))) return false
    values.add(valueOf(next))
  }
  tally.places ??= new Map()
  if (!tally.places.has(next.identity)) tally.places.set(next.identity, rows.length)
  rows.push(next)
  return true
}

/** Under `present`, an older row that fits an `added` rule fills the count as a new one would. */
function countEarlierRows(store: Store, rule: RelatedRule, tally: QuotaTally, scope: Scope): void {
  // Times, tokens and copied old values are not tested, since an earlier write set them.
  const lasting = termsWhere(rule.columns, (expression) =>
    within(expression).every(
      (part) => !['clock', 'fresh', 'random'].includes(part.is) && !(part.is === 'same_as' && part.before),
    ),
  )
  for (const row of linkedRows(store, 'before', rule, scope)) {
    if (!fits(store, lasting, unmoved(row), scope)) continue
    count(tally, { identity: store.identityOf(row), row: unmoved(row), rule: rule.name })
  }
}

/** With `present`, linked rows that hold the rule's columns without having moved make up a shortfall. So do those that are to step by 0. */
export function fillShortfall(
  context: WriteContext,
  store: Store,
  rule: RelatedRule,
  tally: QuotaTally,
): void {
  const { quota, rows } = tally
  if (rule.change === 'removed' || rows.length >= quota.min) return
  const mayBeZero = (term: Expression): boolean => term.is === 'step' && !!term.times && !term.optional
  if (!rule.present && !Object.values(rule.columns).some(mayBeZero)) return
  const scope = scopeFor(quota, rule)
  // A row that a lone write moved was judged as a move. Among several, it may be a neighbour's.
  const moves = context.alone ? store.moved(context.span) : []
  const present = linkedRows(store, 'after', rule, scope)
    .map((row) => ({ identity: store.identityOf(row), row: unmoved(row), rule: rule.name }))
    .filter(({ identity }) => movesOf(moves, identity).length === 0 && !tally.places?.has(identity))
    .filter(
      ({ row }) => fits(store, rule.columns, row, scope) && !(context.alone && missesStamp(rule, row, scope)),
    )
  // If the write added a duplicate of such a row, counting the older one would hide that.
  const added = rows.filter(({ row }) => !row.before)
  if (present.some(({ row }) => added.some((own) => repeatsValue([own.row, row], quota.oncePer)))) return
  for (const counted of present) if (rows.length < quota.min) count(tally, counted)
}
