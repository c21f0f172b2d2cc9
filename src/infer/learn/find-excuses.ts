import type { Contract } from '../../contract/contract.js'
import { cell } from '../../model/value.js'
import type { BelowThreshold, LearnedExcuse, Stop, WrittenExcuse } from './proposal-format.js'
import { type Episode, rowMoves } from './episode.js'
import { groupsOf, sortedSet } from './groups.js'
import { isRoutineStamp } from './routine-stamps.js'
import { type AppKnowledge, type Sighting, sortMove } from './sightings.js'
import { freeColumns, warningsOn } from './warnings.js'
import { spelled } from './written-excuse.js'

export interface Threshold {
  readonly k: number
  readonly n: number
}

export interface Findings {
  readonly required: number
  readonly excuses: readonly LearnedExcuse[]
  readonly below: readonly BelowThreshold[]
  readonly stops: readonly Stop[]
}

type Group = readonly [Sighting, ...Sighting[]]

interface Bar {
  readonly required: number
  readonly of: number
  /** Set where there are too few episodes to propose anything. */
  readonly tooFew: string | undefined
}

/** The excuses that these learnable episodes bear out, and all that moved and gets none. */
export function findExcuses(episodes: readonly Episode[], { k, n }: Threshold, app: AppKnowledge): Findings {
  const of = episodes.length
  const required = Math.ceil((k * Math.max(of, n)) / n)
  const bar = { required, of, tooFew: of < n ? `there are fewer than ${n} learnable checks` : undefined }
  const sorted = episodes.flatMap((episode) =>
    rowMoves(episode).flatMap((one) => sortMove(episode, one, app)),
  )
  const sightings = sorted.filter((one): one is Sighting => !('why' in one))
  const refusals = sorted.filter((one) => 'why' in one)
  const found = groupsOf(sightings, ({ table, change, relation, rule }) => [table, change, relation, rule])
    .flatMap((group) => byActorColumns(group, required))
    .flatMap((group) => byColumns(group, bar, app))
  const stops = groupsOf(refusals, ({ table, change, why }) => [table, change, why]).map((group) => {
    const [{ table, change, why }] = group
    return { table, change, columns: columnsOf(group), why, seen: seenIn(group), of }
  })
  return {
    required,
    excuses: found.filter((one): one is LearnedExcuse => !('why_not' in one)),
    below: found.filter((one): one is BelowThreshold => 'why_not' in one),
    stops,
  }
}

/** The excuses for routine clocks on the actor's own rows, for which one sighting is enough. */
export function findClockExcuses(
  episodes: readonly Episode[],
  app: AppKnowledge,
  contracts: readonly Contract[],
): LearnedExcuse[] {
  const sightings = episodes.flatMap((episode) =>
    rowMoves(episode).flatMap((move) =>
      isRoutineStamp(move, app.users, contracts)
        ? sortMove(episode, move, app).filter((one): one is Sighting => !('why' in one))
        : [],
    ),
  )
  const bar = { required: 1, of: episodes.length, tooFew: undefined }
  return groupsOf(sightings, ({ table, actorColumns }) => [table, actorColumns])
    .flatMap((group) => byColumns(group, bar, app))
    .filter((one): one is LearnedExcuse => 'warnings' in one && one.warnings.length === 0)
}

function seenIn(moves: readonly { readonly episode: Episode }[]): number {
  return new Set(moves.map(({ episode }) => episode)).size
}

function columnsOf(moves: readonly { readonly columns: readonly string[] }[]): string[] {
  return sortedSet(moves.flatMap(({ columns }) => columns))
}

function hasAll(names: readonly string[], wanted: readonly string[]): boolean {
  return wanted.every((name) => names.includes(name))
}

/**
 * The most user columns that held the actor together often enough come first. So one row that the actor
 * only issued, among many that the actor issued and owns, is a one-off and does not widen the excuse.
 */
function byActorColumns(sightings: readonly Sighting[], required: number): Group[] {
  const exact = groupsOf(sightings, ({ actorColumns }) => actorColumns)
  const holding = (columns: readonly string[]): Sighting[] =>
    sightings.filter(({ actorColumns }) => hasAll(actorColumns, columns))
  const [best] = exact
    .map(([{ actorColumns }]) => actorColumns)
    .filter((columns) => seenIn(holding(columns)) >= required)
    .sort((a, b) => b.length - a.length)
  if (!best) return exact
  const rest = sightings.filter(({ actorColumns }) => !hasAll(actorColumns, best))
  return [...groupsOf(holding(best), () => best), ...byActorColumns(rest, required)]
}

function byColumns(group: Group, bar: Bar, app: AppKnowledge): (LearnedExcuse | BelowThreshold)[] {
  const having = (columns: readonly string[]): Sighting[] =>
    group.filter((one) => hasAll(one.columns, columns))
  const below = (moves: Group, why_not: string, seen = seenIn(moves)): BelowThreshold => {
    const { shapes: _shapes, max_rows: _rows, ...named } = excuseFor(moves, columnsOf(moves))
    return { ...named, seen, of: bar.of, why_not }
  }
  const counts = columnsOf(group).map((column) => ({ column, seen: seenIn(having([column])) }))
  const frequent = counts.filter(({ seen }) => seen >= bar.required).map(({ column }) => column)
  if (bar.tooFew) return [below(group, bar.tooFew)]
  if (frequent.length === 0) return [below(group, `no column moved in ${bar.required} checks`)]
  const learned = (moves: Group, columns: readonly string[]): LearnedExcuse => {
    const excuse = excuseFor(moves, columns)
    return {
      ...excuse,
      seen: seenIn(moves.filter((one) => hasAll(one.columns, columns))),
      of: bar.of,
      columns_below_threshold: counts.filter(({ seen }) => seen < bar.required),
      free_columns: freeColumns(excuse, app.tables),
      warnings: warningsOn(excuse, app),
    }
  }
  const frequentIn = ({ columns }: Sighting): string[] =>
    frequent.filter((column) => columns.includes(column))
  const relevant = group.filter((one) => frequentIn(one).length > 0)
  const together = seenIn(having(frequent)) >= bar.required
  if (together) return groupsOf(relevant, () => frequent).map((moves) => learned(moves, frequent))
  return groupsOf(relevant, frequentIn).map((moves) =>
    seenIn(moves) >= bar.required
      ? learned(moves, frequentIn(moves[0]))
      : below(moves, `just these columns did not move together in ${bar.required} checks`),
  )
}

/** The narrowest excuse for those columns of the moves. */
function excuseFor(moves: Group, columns: readonly string[]): WrittenExcuse {
  const [{ table, change, relation, rule, actorColumns }] = moves
  const shapes = columns.flatMap((column) => {
    const moved = moves.filter((one) => one.columns.includes(column))
    const [shape, ...others] = new Set(moved.map((one) => cell(one.shapes, column)))
    return shape && others.length === 0 ? [[column, shape] as const] : []
  })
  const rows = new Map<Episode, number>()
  for (const { episode } of moves) rows.set(episode, (rows.get(episode) ?? 0) + 1)
  return spelled({
    table,
    columns,
    change,
    relation,
    rule,
    actor_columns: actorColumns.filter((column) => moves.every((one) => one.actorColumns.includes(column))),
    shapes: Object.fromEntries(shapes),
    max_rows: Math.max(...new Set(rows.values())),
  })
}
