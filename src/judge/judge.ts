import type { Effect } from '../contract/contract.js'
import { driftOf } from '../contract/drift.js'
import { within } from '../contract/expression.js'
import type { Judgment, Outcome, Verdict } from '../model/judgment.js'
import type { KeyedRead, Observation } from '../model/observation.js'
import { because, listed, type Reason } from '../model/reason.js'
import { withoutCollisions } from './effects/collisions.js'
import { unchangedRecord } from './effects/earlier-record.js'
import { type EffectResult, judgeEffects } from './effects/judge-effects.js'
import { misplacedKeys } from './fresh.js'
import { staleIndexes } from './frame/full-text.js'
import { applyExcuses } from './frame/excuses.js'
import { type Account, judgeFrame } from './frame/judge-frame.js'
import { disorderedLists } from './list-order.js'
import { misplacedItems } from './nested-lists.js'
import { applyRules } from './related/apply-rules.js'
import { claimFollowUps } from './related/follow-ups.js'
import { claimOwnRows } from './related/own-rows.js'
import { greaterBefore } from './related/greater-before.js'
import { brokenPreconditions } from './related/preconditions.js'
import type { RuleCache } from './related/rule-cache.js'
import { numbersBetweenSteps } from './related/summed-steps.js'
import { doubtingPairs, possiblePairs, withPairs } from './reused-ids.js'
import { departures } from './sent/unproved.js'
import { unknownValues, unlandedValues } from './sent/second-ledger.js'
import { unlistedValues } from './other-fields.js'
import { mistypedValues } from './stored-types.js'
import { Tables } from './tables.js'
import { WriteContext } from './write-context.js'
import { uncheckedBy } from './unchecked.js'
import { undecided } from './undecided.js'
import type { Write } from './write.js'

export type { Write } from './write.js'

export type JudgeResult = { readonly judgments: Judgment[] } | { readonly reads: KeyedRead[] }

/** For a proof, which judges one write with hundreds of faults. Neither option changes a verdict or a reason. */
export interface JudgeOptions {
  readonly cache?: RuleCache | undefined
  /** With false, `frame.moves` is left empty. */
  readonly listsMoves?: boolean
}

/**
 * Judges the writes together. It does no I/O and reads no clock: where it needs rows that did not move,
 * it returns the reads, and the caller adds their answers to the observation and calls again.
 */
export function judge(
  writes: readonly Write[],
  observation: Observation,
  options: JudgeOptions = {},
): JudgeResult {
  const result = judgeInContext(writes, observation, options)
  return 'judgments' in result ? { judgments: result.judgments } : result
}

interface JudgedInContext {
  readonly judgments: Judgment[]
  /** The judgments before a refutation is taken back because the write differs from every recording. */
  readonly byRules: Judgment[]
  readonly contexts: WriteContext[]
}

/** `judge`, which also shows what each write claimed. */
export function judgeInContext(
  writes: readonly Write[],
  observation: Observation,
  options: JudgeOptions = {},
): JudgedInContext | { readonly reads: KeyedRead[] } {
  const asSeen = judgeAsSeen(writes, observation, options)
  if ('reads' in asSeen) return asSeen
  const edits = asSeen.judgments.map(({ verdict }, at) =>
    verdict === 'CONFIRMED' ? [] : possiblePairs(asSeen.contexts[at]!),
  )
  if (edits.every(({ length }) => length === 0)) return asSeen
  const paired = new Set(edits.flat())
  const asPaired = judgeAsSeen(
    writes.map((write, at) => doubtingPairs(write, edits[at]!)),
    { ...observation, periods: observation.periods.map((period) => withPairs(period, paired)) },
    { listsMoves: options.listsMoves ?? true },
  )
  return 'reads' in asPaired || merit(asPaired) > merit(asSeen) ? asPaired : asSeen
}

function merit({ judgments }: JudgedInContext): number {
  return judgments.reduce(
    (sum, { verdict }) => sum + Number(verdict === 'CONFIRMED') - Number(verdict === 'REFUTED'),
    0,
  )
}

function judgeAsSeen(
  writes: readonly Write[],
  observation: Observation,
  { cache, listsMoves = true }: JudgeOptions,
): JudgedInContext | { readonly reads: KeyedRead[] } {
  const tables = new Tables(observation)
  const contexts = WriteContext.forAll(writes, observation, tables)
  // A write cannot have caused rows older than itself, so the latest chooses first and leaves the rest.
  const windows = [...new Set(contexts.map(({ span }) => span.first))].sort((a, b) => b - a)
  const groups = windows.map((first) => contexts.filter(({ span }) => span.first === first))
  const effects = new Map(groups.flatMap(claimEffects))
  const withRules = [...effects].map(([context, results]) => ({
    context,
    effects: results,
    related: claimOwnRows(context, results, applyRules(context, cache)),
  }))
  for (const { context } of withRules) if (context.effectsHeld) claimFollowUps(context)
  const accounts = withRules.map((write) => ({ excusesUsed: applyExcuses(write.context), ...write }))
  for (const { context, related } of accounts)
    context.unknowns.push(
      ...unknownValues(context),
      ...brokenPreconditions(context, related.shortfalls, cache),
      ...greaterBefore(context),
      ...numbersBetweenSteps(context),
      ...unchangedRecord(context, related.shortfalls),
    )
  const unlanded = contexts.map((context) =>
    context.effectsHeld
      ? [
          ...unlandedValues(context),
          ...mistypedValues(context),
          ...unlistedValues(context),
          ...misplacedKeys(context),
          ...disorderedLists(context),
          ...misplacedItems(context),
          ...staleIndexes(context),
        ]
      : [],
  )
  if (tables.unanswered.size > 0) return { reads: [...tables.unanswered.values()] }
  for (const { table, rivals } of accounts.flatMap(({ related }) => related.shortfalls)) {
    for (const rival of rivals)
      contexts[rival]?.doubt(
        'overlap',
        `an overlapping write lacks a row of ${table} that this one took`,
        table,
      )
  }
  accounts.sort((a, b) => a.context.index - b.context.index)
  const concluded = (one: (typeof accounts)[number]): Judgment =>
    conclude(one.context, { listsMoves, ...one }, unlanded[one.context.index] ?? [])
  const byRules = accounts.map(concluded)
  const judgments = byRules.map((judgment, at) => {
    const { context } = accounts[at]!
    if (judgment.verdict !== 'REFUTED' || context.unknowns.length > 0) return judgment
    context.unknowns.push(...departures(context))
    return context.unknowns.length > 0 ? concluded(accounts[at]!) : judgment
  })
  return { judgments, byRules, contexts }
}

function allHeld(effects: readonly EffectResult[]): boolean {
  return effects.length > 0 && effects.every(({ judgment }) => judgment.verdict === 'CONFIRMED')
}

function claimEffects(companions: readonly WriteContext[]): [WriteContext, EffectResult[]][] {
  const found = new Map(companions.map((context) => [context, judgeEffects(context)]))
  return companions.map((context) => {
    const results = withoutCollisions(context, found)
    context.effectsHeld = allHeld(results)
    // A write that failed explains nothing for its neighbours.
    if (context.effectsHeld || context.alone)
      for (const { effect, shares } of results) context.claim('effect', effect.name, shares)
    return [context, results]
  })
}

/** Every effect holds, but on rows that were there before: the write may never have arrived. */
function isVacuous(context: WriteContext, { effects }: Account): boolean {
  if (!context.effectsHeld || effects.some(({ shares }) => shares.length > 0)) return false
  // A log line is the app's own doing. A row that is edited to hold a sent value was asked for.
  const asking = context.contract.related
    .filter(({ columns }) =>
      Object.values(columns)
        .flatMap(within)
        .some(({ is }) => is === 'param'),
    )
    .filter(({ change }) => change === 'changed')
    .map(({ name }) => name)
  return !context.tables.entries.some(({ claims }) =>
    claims.some(({ write, name }) => write === context.index && asking.includes(name)),
  )
}

function assertsAbsence(effect: Effect): boolean {
  if (effect.kind === 'exact_new_set') return effect.newRecords.length === 0
  return 'count' in effect && effect.count.kind === 'range' && effect.count.max === 0
}

function unproved(result: EffectResult): EffectResult {
  if (assertsAbsence(result.effect)) return result
  const reason =
    'it held before the write too, and nothing that the contract asks for moved, so nothing shows that the write arrived'
  return {
    ...result,
    code: 'nothing-happened',
    judgment: { ...result.judgment, verdict: 'INDETERMINATE', reason },
  }
}

export function staleness({ contract: { taughtOn }, periods }: WriteContext): Reason | undefined {
  const tables = taughtOn && periods.findLast((period) => period.tables.length > 0)?.tables
  const drift = tables ? driftOf(taughtOn, tables) : []
  if (drift.length === 0) return undefined
  const text = `the check is stale: ${drift.join(', ')}. Show readback teach this kind of write again, and approve it`
  return because('check-stale', text)
}

function conclude(context: WriteContext, found: Account, unlanded: readonly Reason[]): Judgment {
  const stale = staleness(context)
  if (stale) return undecided(context.contract, stale)
  const { frame, reasons } = judgeFrame(context, found)
  const vacuous = isVacuous(context, found)
  const account = vacuous ? { ...found, effects: found.effects.map(unproved) } : found
  const effects = account.effects.map(({ judgment }) => judgment)
  const withVerdict = (verdict: Verdict): Reason[] =>
    account.effects.flatMap(({ judgment, code }) =>
      code && judgment.verdict === verdict
        ? { ...because(code, `${judgment.name}: ${judgment.reason}`, judgment.name), ofEffect: true }
        : [],
    )
  const doubts = [...context.unknowns, ...withVerdict('INDETERMINATE')]
  if (effects.length === 0) doubts.push(because('cannot-evaluate', 'the contract has no effects'))
  const refutations = withVerdict('REFUTED')

  let verdict: Verdict = 'INDETERMINATE'
  if (frame.status === 'refuted' || (doubts.length === 0 && refutations.length > 0)) verdict = 'REFUTED'
  else if (context.effectsHeld && doubts.length === 0 && frame.status === 'held') {
    if (unlanded.length === 0) verdict = 'CONFIRMED'
    doubts.push(...unlanded)
  }

  const nothingLanded = account.effects.every(({ judgment, shares }) =>
    judgment.verdict === 'CONFIRMED' ? shares.length === 0 : judgment.observed === 'absent',
  )
  let outcome: Outcome = 'reconciliation_required'
  if (verdict === 'CONFIRMED') outcome = 'verified'
  else if (verdict === 'REFUTED' && nothingLanded && frame.status === 'held') outcome = 'halted_before_effect'

  const assumed = context.contract.database ? context.periods.flatMap(({ method }) => method.assumes) : []
  const causes =
    verdict === 'REFUTED' ? [...refutations, ...reasons, ...doubts] : [...doubts, ...reasons, ...refutations]
  // An unreadable store is the cause of an indeterminate effect and of an unchecked frame alike.
  const repeats = ({ text }: Reason): boolean => effects.some(({ reason }) => reason === text)
  return {
    verdict,
    outcome,
    ...listed(causes.filter((cause) => !repeats(cause))),
    effects,
    frame,
    unchecked: [...uncheckedBy(context.contract), ...new Set(assumed)],
    vacuous,
  }
}
