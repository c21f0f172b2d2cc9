import type { Effect } from '../../contract/contract.js'
import type { EffectJudgment, Verdict } from '../../model/judgment.js'
import { rowIdentity } from '../../model/merge-periods.js'
import type { ReasonCode } from '../../model/reason.js'
import { cell, isList } from '../../model/value.js'
import { valuesOf } from '../values-of.js'
import { declares, type RowPair, type Share } from '../ledger.js'
import type { Store } from '../store.js'
import type { WriteContext } from '../write-context.js'
import { attempt, cannotEvaluate, Indeterminate } from '../indeterminate.js'
import { isIntended } from '../values/compare.js'
import type { Span } from '../write.js'
import { exactNewSet } from './exact-new-set.js'
import { existingRows } from './existing-rows.js'
import { fieldEquals } from './field-equals.js'
import { type EffectFinding, failed, type EffectInput } from './finding.js'
import { linkOf } from './list-rows.js'
import { knownValues } from '../known-values.js'
import { recordWritten } from './record-written.js'
import { address } from '../../contract/surface.js'
import { requireOwnEvidence } from './shared-reads.js'
import { harmToOthers, requireVisibleFields } from './surface-guards.js'
import { rowsBehind } from './views.js'

/** A row that an effect is about. With no `columns`, it is about all of it. */
export interface Concern {
  readonly identity: string
  readonly columns: readonly string[] | undefined
}

export interface EffectResult {
  readonly effect: Effect
  readonly judgment: EffectJudgment
  /** Set where the effect does not hold. */
  readonly code?: ReasonCode
  readonly shares: readonly Share[]
  readonly concerns: readonly Concern[]
  /** Where it fails for a wrong value: the moves that it would have accounted for. */
  readonly nearest?: { readonly store: Store; readonly shares: readonly Share[] }
}

/** Judges a write's effects in order, and names the rows of those that hold. It claims nothing yet. */
export function judgeEffects(context: WriteContext): EffectResult[] {
  const results: EffectResult[] = []
  for (const effect of context.contract.effects) {
    const concerns: Concern[] = []
    const finding = attempt(() => withOwnRows(context, effect, find(context, effect, concerns), results))
    if (finding instanceof Indeterminate) {
      // An effect that refers to a refuted one is refuted too. As INDETERMINATE, it would hide that refutation.
      const fell = results.find(
        ({ judgment }) => judgment.verdict === 'REFUTED' && finding.awaits === judgment.name,
      )
      const judgment = fell
        ? judged(effect, 'REFUTED', failed('absent', finding.message, 0, 1))
        : indeterminate(effect, finding.message)
      results.push({ effect, judgment, code: finding.code, shares: [], concerns })
    } else {
      const judgment = judged(effect, finding.holds ? 'CONFIRMED' : 'REFUTED', finding)
      const nearest = finding.nearest && { store: storeOf(context, effect), shares: finding.nearest }
      results.push({ effect, judgment, code: codeOf(finding), shares: finding.shares, concerns, nearest })
    }
  }
  return results
}

function codeOf({ holds, observed, nearest, isMiscounted }: EffectFinding): ReasonCode | undefined {
  if (holds) return undefined
  if (nearest) return isMiscounted ? 'record-conflict' : 'value-differs'
  return observed === 'absent' ? 'record-missing' : 'record-conflict'
}

export function indeterminate(effect: Effect, reason: string): EffectJudgment {
  const expectedCount = 'count' in effect && effect.count.kind === 'range' ? effect.count.min : 1
  return judged(effect, 'INDETERMINATE', { observed: 'unknown', observedCount: 0, expectedCount, reason })
}

function judged(
  { name, kind, place }: Effect,
  verdict: Verdict,
  { observed, observedCount, expectedCount, reason }: Omit<EffectFinding, 'holds' | 'rows' | 'shares'>,
): EffectJudgment {
  const where = 'table' in place ? place.table : (place.surface ?? '')
  return { name, kind, place: where, verdict, observed, observedCount, expectedCount, reason }
}

function find(context: WriteContext, effect: Effect, concerns: Concern[]): EffectFinding {
  requirePinnedParams(context, effect)
  const store = storeOf(context, effect)
  const inputOver = (span: Span): EffectInput => ({
    context,
    store,
    scope: { ...context.scope, span, self: effect.name },
    entries: store.moved(span).filter(({ claims }) => !claims.some(declares)),
    concerns: (identity, columns) => concerns.push({ identity, columns }),
  })
  // The write's own period comes first: what a later write does to the row is that write's to explain.
  const { first, last } = context.span
  let input = inputOver({ first, last: first })
  requireVisibleFields(effect, input)
  let finding = byKind(effect, input)
  if (finding.observed === 'absent' && last > first && store.table) {
    input = inputOver(context.span)
    const late = byKind(effect, input)
    if (!late.holds || !restsOnOthers(input, late, concerns)) finding = late
  }
  requireOwnEvidence(context, store, finding)
  // The row exists, with a wrong value. Calling it absent would invite a retry, which would add a second.
  if (!finding.holds)
    return finding.nearest && context.alone ? { ...finding, observed: 'conflicting' } : finding
  const harm = harmToOthers(effect, input, finding.shares)
  if (harm) return failed('conflicting', harm, finding.observedCount, finding.expectedCount)
  const behind = rowsBehind(context, store, finding.shares, effect.match, input.scope)
  if (store.surface) concerns.push(...underOtherNames(store, finding.shares, behind, concerns))
  const rows = finding.rows.map((row) => withTableColumns(row, behind))
  const isEmptied = effect.kind === 'record_written' && effect.replaces && rows.length === 0
  // A list that was emptied still names its parent.
  context.named.set(effect.name, {
    store,
    rows,
    ...(isEmptied && { link: knownValues(linkOf(effect), input.scope) }),
  })
  return { ...finding, shares: [...finding.shares, ...[...behind.values()].flat()] }
}

/** Another contract may give the same read another name, or name the table behind it. */
function underOtherNames(
  { surface }: Store,
  shares: readonly Share[],
  behind: ReadonlyMap<Share, readonly Share[]>,
  concerns: readonly Concern[],
): Concern[] {
  const columnsOf = new Map(concerns.map(({ identity, columns }) => [identity, columns]))
  return shares.flatMap((share) => {
    const record = rowIdentity({ table: address(surface), key: share.entry.change.key })
    const rows = (behind.get(share) ?? []).map(({ entry }) => entry.identity)
    return [record, ...rows].map((identity) => ({ identity, columns: columnsOf.get(share.entry.identity) }))
  })
}

/** Two effects that each ask for a new record are not both met by one. Over REST, they often describe one record twice. */
function withOwnRows(
  { contract }: WriteContext,
  effect: Effect,
  finding: EffectFinding,
  earlier: readonly EffectResult[],
): EffectFinding {
  const addsRows = (one: Effect): boolean =>
    one.kind === 'record_written' &&
    one.newOnly &&
    ('table' in one.place || cell(contract.surfaces, one.place.surface ?? '')?.kind === 'fhir')
  const own = new Set(finding.shares.map(({ entry }) => entry))
  const rival = earlier.find(
    ({ effect: other, shares }) => addsRows(other) && shares.some(({ entry }) => own.has(entry)),
  )
  if (addsRows(effect) && rival) throw cannotEvaluate(`the same row fits ${rival.effect.name} too`)
  return finding
}

/** Whether one of the effect's rows is as intended only because a later write moved it. */
function restsOnOthers(
  { store, scope }: EffectInput,
  { shares }: EffectFinding,
  concerns: readonly Concern[],
): boolean {
  const own = new Set(shares.map(({ entry }) => entry.identity))
  const others = store
    .moved(scope.span)
    .filter(({ identity, claims }) => !own.has(identity) && claims.some(declares))
  const concerned = new Set(concerns.map(({ identity }) => identity))
  return others.some(({ identity }) => concerned.has(identity))
}

function byKind(effect: Effect, input: EffectInput): EffectFinding {
  switch (effect.kind) {
    case 'record_written':
      return recordWritten(effect, input)
    case 'record_updated':
    case 'record_deleted':
      return existingRows(effect, input)
    case 'field_equals':
      return fieldEquals(effect, input)
    case 'exact_new_set':
      return exactNewSet(effect, input)
  }
}

function storeOf(context: WriteContext, { place }: Effect): Store {
  if ('table' in place) return context.tables.store(place.table)
  if (place.surface === null) throw cannotEvaluate('it names no surface; add probe: surface=NAME')
  return context.surface(place.surface)
}

function requirePinnedParams({ scope }: WriteContext, { requires }: Effect): void {
  for (const [name, expression] of Object.entries(requires)) {
    const given = cell(scope.params, name)
    const pinned =
      !isList(given) &&
      valuesOf(expression, scope).some((value) => isIntended(given, value, 'other', expression))
    if (!pinned)
      throw new Indeterminate(
        'pin-differs',
        `the contract covers only writes whose ${name} is the value that it requires`,
      )
  }
}

/** Lets related rules link through columns that the surface does not show. */
function withTableColumns(row: RowPair, behind: ReadonlyMap<Share, readonly Share[]>): RowPair {
  const [, shares] =
    [...behind].find(
      ([{ entry }]) => entry.change === row || (row.after && entry.change.after === row.after),
    ) ?? []
  const table = shares?.[0]?.entry.change
  if (!table) return row
  return {
    before: row.before && { ...row.before, ...table.before },
    after: row.after && { ...row.after, ...table.after },
  }
}
