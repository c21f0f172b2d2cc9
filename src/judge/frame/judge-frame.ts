import { type FrameJudgment, type FrameStatus, MAX_MOVES } from '../../model/judgment.js'
import { because, type Reason } from '../../model/reason.js'
import type { EffectResult } from '../effects/judge-effects.js'
import { viewedTables } from '../effects/views.js'
import type { RelatedResult } from '../related/related-result.js'
import type { WriteContext } from '../write-context.js'
import { covers } from '../write.js'
import { type Collateral, finding } from './collateral.js'
import { databaseCollateral } from './database-frame.js'
import { surfaceCollateral } from './surface-frame.js'

/** All that was found for a write before its frame is judged. */
export interface Account {
  readonly effects: readonly EffectResult[]
  readonly related: RelatedResult
  readonly excusesUsed: readonly number[]
  readonly listsMoves: boolean
}

const MAX_REASONS = 12

export function judgeFrame(
  context: WriteContext,
  account: Account,
): { frame: FrameJudgment; reasons: Reason[] } {
  const { contract, span, tables } = context
  const indeterminate = indeterminateStores(context, account)
  const surfaces = surfaceCollateral(context, indeterminate)
  const all = [
    ...account.related.shortfalls.map(({ table, reason }) =>
      finding(table, 'missing', reason, context.alone),
    ),
    ...surfaces.collateral,
    ...databaseCollateral(context, indeterminate),
  ]
  const own = context.unknowns.length > 0 ? [] : all.filter(({ lone }) => lone)
  const shared = summarised(all.filter(({ lone }) => !lone))
  const doubts = [
    ...context.doubts,
    ...shared.map(({ text, about }) =>
      because('overlap', `${text}, while other writes were open too`, about),
    ),
  ]
  let status: FrameStatus = 'held'
  if (own.length > 0) status = 'refuted'
  else if (doubts.length > 0 || indeterminate.size > 0 || context.unknowns.length > 0) status = 'not_checked'
  const moved = contract.database ? tables.entries.filter((entry) => covers(span, entry.period)) : []
  const frame: FrameJudgment = {
    status,
    moves: account.listsMoves ? own.slice(0, MAX_MOVES).map(({ move }) => move()) : [],
    truncated: own.length > MAX_MOVES,
    collateralCount: own.reduce((sum, { count }) => sum + count, 0),
    recordsCompared: moved.length + surfaces.compared,
    related: contract.related
      .filter(({ change, count }) => change !== 'none' && count.kind !== 'each_new_row')
      .map(({ name, table }) => ({ name, table, rows: context.named.get(name)?.rows.length ?? 0 })),
    excusesUsed: account.excusesUsed,
  }
  return { frame, reasons: [...summarised(own), ...doubts] }
}

/** While an effect is indeterminate, the rows that it or its rules might explain are no evidence either way. */
function indeterminateStores(context: WriteContext, { effects, related }: Account): Set<string> {
  if (!effects.some(({ judgment }) => judgment.verdict === 'INDETERMINATE')) return related.indeterminate
  const { contract } = context
  const places = effects.flatMap(({ effect: { place }, judgment }) => {
    if (judgment.verdict === 'CONFIRMED' && context.alone) return []
    if ('table' in place) return [place.table]
    const known = place.surface !== null && Object.hasOwn(contract.surfaces, place.surface)
    const surfaces = known ? [place.surface] : Object.keys(contract.surfaces)
    return surfaces.flatMap((surface) => [surface, ...viewedTables(context, surface)])
  })
  const owed = contract.related.map(({ table }) => table)
  return new Set([...places, ...owed.flatMap((name) => [name, ...viewedTables(context, name)])])
}

function summarised(collateral: readonly Collateral[]): Reason[] {
  const seen = new Map<string, { reason: Reason; times: number }>()
  for (const { reason } of collateral)
    seen.set(reason.text, { reason, times: (seen.get(reason.text)?.times ?? 0) + 1 })
  const reasons = [...seen.values()].map(({ reason, times }) =>
    times > 1 ? { ...reason, text: `${reason.text} (${times} times)` } : reason,
  )
  const [next, ...rest] = reasons.slice(MAX_REASONS)
  return next
    ? [...reasons.slice(0, MAX_REASONS), because(next.code, `and ${rest.length + 1} more`)]
    : reasons
}
