import type { Expression } from '../../contract/expression.js'
import { rulesOf, selectorsOf } from '../../contract/inputs.js'
import { add, formatDecimal, parseDecimal } from '../../model/decimal.js'
import type { Judgment } from '../../model/judgment.js'
import {
  type CounterMove,
  type KeyedRead,
  type Observation,
  type Period,
  type RowChange,
  type Rows,
  readId,
} from '../../model/observation.js'
import type { Reason } from '../../model/reason.js'
import { cell, differingColumns, isNumber, type Row, sameValue, type Value } from '../../model/value.js'
import { judgeInContext } from '../judge.js'
import { movedBy } from '../ledger.js'
import { Tables } from '../tables.js'
import { undecided } from '../undecided.js'
import type { Write } from '../write.js'
import { WriteContext } from '../write-context.js'
import type { Commit, CommitHistory, Reading } from './history.js'

/** A write, judged as if its own transactions were all that had happened. */
export interface OwnJudgment {
  readonly judgment: Judgment
  /** It still lists the faults that `judgment` may only doubt, so it shows whether a transaction fits the write. */
  readonly byRules: Judgment
  readonly context: WriteContext
  readonly observation: Observation
  /** What the judge asked the database for. */
  readonly reads: readonly KeyedRead[]
}

/**
 * Judges the writes on `commits` alone, which are in commit order. The answers are in the order of the writes.
 * The judge starts over whenever it lacks a read, so `likelyReads` are answered first.
 */
export function* judgeOn(
  history: CommitHistory,
  writes: readonly Write[],
  window: Period,
  commits: readonly Commit[],
  likelyReads: readonly KeyedRead[] = [],
): Reading<OwnJudgment[]> {
  const { changes, vanished } = netChanges(commits, steppedColumns(writes))
  const counters = [...window.counters, ...vanished.flatMap((row) => spentId(window, row))]
  // What is left over in these may be anybody's.
  const isShared = commits.some(({ isMerged }) => isMerged) || hasEvents(window)
  const periods = [{ ...window, changes, counters, ...(isShared && { unjudgedWrites: true as const }) }]
  const { period = history.last + 1, seq = Infinity } = commits.at(-1) ?? {}
  const reads: Record<string, Rows> = {}
  const asked: KeyedRead[] = []
  for (let wanted = likelyReads; ; ) {
    asked.push(...wanted)
    for (const read of wanted) reads[readId(read)] ??= yield* history.readAfter(read, period, seq)
    const observation = { periods, reads, surfaces: [] }
    const result = judgeInContext(writes, observation)
    if ('judgments' in result)
      return result.judgments.map((judgment, at) => ({
        judgment,
        byRules: result.byRules[at]!,
        context: result.contexts[at]!,
        observation,
        reads: asked,
      }))
    wanted = result.reads
  }
}

/** What is said of a write without judging its rows. */
export function unjudged(write: Write, window: Period, doubt: Reason): OwnJudgment {
  const observation = { periods: [window], reads: {}, surfaces: [] }
  const [context] = WriteContext.forAll([write], observation, new Tables(observation))
  const judgment = undecided(write.contract, doubt)
  return { judgment, byRules: judgment, context: context!, observation, reads: [] }
}

function steppedColumns(writes: readonly Write[]): string[] {
  const terms = writes.flatMap(({ contract }) =>
    rulesOf(contract).flatMap(selectorsOf).flatMap(Object.entries),
  )
  return terms.flatMap(([column, term]: [string, Expression]) => (term.is === 'step' ? column : []))
}

function hasEvents({ structure, overflow, counters }: Period): boolean {
  return structure.length + overflow.length + counters.length > 0
}

/** What the commits did together, and the rows that they added and removed again. */
function netChanges(
  commits: readonly Commit[],
  counters: readonly string[],
): { changes: RowChange[]; vanished: RowChange[] } {
  const byRow = new Map<string, RowChange[]>()
  const vanished: RowChange[] = []
  for (const { changes, identities } of commits) {
    for (const [at, change] of changes.entries()) {
      const moves = byRow.get(identities[at]!) ?? []
      byRow.set(identities[at]!, moves)
      const last = moves.at(-1)
      // Two additions, or two removals, under one identity are equal rows of a keyless table.
      if (!last || (last.change === change.change && change.change !== 'changed')) moves.push(change)
      else if (!last.before && !change.after) vanished.push(moves.pop()!)
      else moves.splice(-1, 1, ...followedBy(last, change, counters))
    }
  }
  return { changes: [...byRow.values()].flat(), vanished }
}

/** Two moves of one row as one. What others did to the row between the two is left out. */
function followedBy(first: RowChange, second: RowChange, counters: readonly string[]): RowChange[] {
  const { table, key, before } = first
  if (!second.after) return [{ table, key, change: 'removed', columns: second.columns, before }]
  const cells = second.columns.map((column) => [
    column,
    carriedOver(counters.includes(column) ? first.after : undefined, second, column),
  ])
  const after: Row = { ...(second.before && first.after), ...Object.fromEntries(cells) }
  if (!before) return [{ table, key, change: 'added', columns: Object.keys(after), after }]
  const columns = differingColumns(before, after)
  return columns.length > 0 ? [{ table, key, change: 'changed', columns, before, after }] : []
}

/** Where both moves step a counter, and somebody else did in between, only these two steps are added up. */
function carriedOver(left: Row | undefined, second: RowChange, column: string): Value {
  const [ours, stored] = [cell(left, column), cell(second.after, column) ?? null]
  if (!isNumber(ours) || sameValue(ours, cell(second.before, column))) return stored
  const [from, step] = [parseDecimal(ours.num), movedBy(second, column)]
  return from && step ? { num: formatDecimal(add(from, step)) } : stored
}

/** The judge knows a row that came and went by the id that it used up. */
function spentId({ tables }: Period, { table, after }: RowChange): CounterMove[] {
  const columns = tables.find(({ name }) => name === table)?.columns ?? []
  return columns.flatMap(({ name: column, default: { kind } }) => {
    const id = cell(after, column)
    if (kind !== 'counter' || !isNumber(id) || !/^\d+$/.test(id.num)) return []
    return { table, column, before: String(BigInt(id.num) - 1n), after: id.num, increment: 1 }
  })
}
