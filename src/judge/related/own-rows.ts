import { allTermsOf, rulesBehind } from '../../contract/inputs.js'
import type { RelatedRule } from '../../contract/contract.js'
import type { EffectResult } from '../effects/judge-effects.js'
import { declares } from '../ledger.js'
import { quotasOf } from '../quotas.js'
import { usesItem } from '../row-index.js'
import type { WriteContext } from '../write-context.js'
import { attempt } from '../indeterminate.js'
import type { RelatedResult } from './related-result.js'
import { linkedMoves } from './links.js'

/**
 * A row with one wrong column is still the write's own, and so are the rows that link to it. This claims them, so
 * that the wrong column is the one reason and they are not called strays too. The write has failed by then.
 */
export function claimOwnRows(
  context: WriteContext,
  effects: readonly EffectResult[],
  related: RelatedResult,
): RelatedResult {
  if (!context.alone) return related
  const fallen = new Set<string>()
  for (const { effect, judgment, nearest } of effects) {
    if (judgment.verdict !== 'REFUTED' || !nearest) continue
    const shares = nearest.shares.filter(({ entry }) => !entry.claims.some(declares))
    context.claim('effect', effect.name, shares)
    context.named.set(effect.name, { store: nearest.store, rows: shares.map(({ entry }) => entry.change) })
    fallen.add(effect.name)
  }
  const skipped = fallen.size > 0
  const consequences = new Set<string>()
  for (const rule of context.contract.related.filter(({ actorOnly }) => !actorOnly)) {
    if (rule.count.kind === 'each_new_row') continue
    const follows = skipped || rulesBehind(rule).some((name) => fallen.has(name))
    if (!follows && !related.shortfalls.some(({ reason }) => reason.about === rule.name)) continue
    if (follows) consequences.add(rule.name)
    if (attempt(() => claimLinkedRows(context, rule)) === true) fallen.add(rule.name)
  }
  const shortfalls = related.shortfalls.filter(({ reason }) => !consequences.has(reason.about ?? ''))
  return { ...related, shortfalls }
}

/** Takes linked rows whatever their columns hold, as far as the count has room. True if it took one. */
function claimLinkedRows(context: WriteContext, rule: RelatedRule): boolean {
  const store = context.tables.store(rule.table)
  const scope = { ...context.scope, self: rule.name }
  const rows = [...(context.named.get(rule.name)?.rows ?? [])]
  const before = rows.length
  const isOpenEnded = rule.count.kind === 'with' || rule.count.kind === 'all'
  const quotas = isOpenEnded ? [{ scope, max: Infinity }] : quotasOf(rule.count, scope, () => 0)
  const room = quotas.reduce((sum, { max }) => sum + max, 0)
  const columns = Object.keys(rule.change === 'added' ? allTermsOf(rule) : rule.columns)
  const open = store
    .moved(context.span)
    .filter(({ change, claims }) => change.change === rule.change && !claims.some(declares))
  const linkedIn = linkedMoves(store, rule, open)
  // A link that does not use the item selects the same rows for every quota.
  const differing = quotas.filter(
    (quota, at) => at === 0 || Object.values(rule.link).some((term) => usesItem(term, quota.scope)),
  )
  const linked = new Set(differing.flatMap((quota) => linkedIn(quota.scope)))
  for (const entry of open) {
    if (rows.length >= room || !linked.has(entry)) continue
    context.claim('rule', rule.name, [{ entry, columns }])
    rows.push(entry.change)
  }
  if (rule.change !== 'none') context.named.set(rule.name, { store, rows })
  return rows.length > before
}
