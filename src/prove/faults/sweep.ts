import { readParams } from '../../contract/inputs.js'
import { isIndexUpkeep } from '../../judge/frame/index-upkeep.js'
import type { RowChange } from '../../model/observation.js'
import { cell, isList, type Param } from '../../model/value.js'
import type { Fault, OwnedMove, FaultContext, SweepKind } from './fault.js'
import { columnLooseness, inputLooseness, rowLooseness } from './looseness.js'
import { altered, doneTo, instead, movesOf, rekeyed, strangerValue, withValue } from './moves.js'
import { otherValue } from './other-value.js'
import { sibling } from './record-faults.js'
import { columnLabel, parentColumns, scopeParams } from './terms.js'

type SweepFault = Fault<SweepKind>

/** The most rows of one rule that are altered. Further rows would only repeat the same faults. */
const MAX_ROWS_PER_RULE = 12
/** Each fault costs a judgment of all the rows, so of a rule with more, only the first and the last are altered. */
const LONG_RULE_ROWS = 100

/** Alters every column of every moved row; repeats, drops and re-parents every row; alters every param. */
export function sweepFaults(context: FaultContext): SweepFault[] {
  const byRule = new Map<unknown, OwnedMove[]>()
  const changesOf = (table: string): RowChange[] =>
    context.moves.flatMap(({ place, change }) => (place.name === table ? [change] : []))
  // No app writes the inner tables of a full-text index. The database does.
  for (const move of context.moves.filter(
    ({ place, change }) => !isIndexUpkeep(place.table, change, changesOf),
  ))
    if (!byRule.get(move.rule ?? move.place)?.push(move)) byRule.set(move.rule ?? move.place, [move])
  const sample = (all: OwnedMove[]): OwnedMove[] =>
    all.length > LONG_RULE_ROWS ? [...all.slice(0, 1), ...all.slice(-1)] : all.slice(0, MAX_ROWS_PER_RULE)
  const chosen = new Set([...byRule.values()].flatMap(sample))
  const moves = context.moves.filter((move) => chosen.has(move))
  return [
    ...moves.flatMap((move) => [...columnFaults(context, move), ...rowFaults(context, move)]),
    ...inputFaults(context),
  ]
}

function columnFaults(context: FaultContext, move: OwnedMove): SweepFault[] {
  const { place, change } = move
  const { before, after } = change
  if (!after) return []
  return Object.keys(after)
    .filter((column) => !isGenerated(move, column))
    .map((column) => ({
      fault: 'column',
      detail: `${columnLabel(place, column)}${ruleLabel(move)} takes another value`,
      moves: instead(context, move, movesOf(place, before, altered(place, after, [column]))),
      looseness: columnLooseness(context, move, column),
    }))
}

/** No value of a generated key is wrong, and no statement can set a computed column. */
function isGenerated({ place, change, terms, rule }: OwnedMove, column: string): boolean {
  const kind = place.table?.columns.find(({ name }) => name === column)?.default.kind
  if (kind === 'computed') return true
  // A list that is replaced may as well give an item a new row.
  const keepsKey = change.before && !(rule && 'replaces' in rule && rule.replaces)
  if (keepsKey || cell(terms, column)) return false
  return kind === 'counter' || (place.key.length === 1 && place.key[0] === column)
}

function ruleLabel({ place, rule }: OwnedMove): string {
  return rule && place.table && rule.name !== place.name ? ` (${rule.name})` : ''
}

function rowFaults(context: FaultContext, move: OwnedMove): SweepFault[] {
  const { place, change } = move
  const { before, after } = change
  const row = `the ${change.change} ${place.table ? 'row' : 'record'} of ${place.label}${ruleLabel(move)}`
  const looseness = rowLooseness(context, move)
  const drop: SweepFault = {
    fault: 'drop',
    detail: `${row} does not move`,
    moves: instead(context, move, []),
    looseness,
  }
  if (before || !after) {
    const { row: other, invented } = sibling(context, move)
    const same = doneTo(move, other)
    const neighbour = (fault: SweepKind, how: string, moves: Fault['moves']): SweepFault => {
      return { fault, detail: `a neighbour moves ${how} ${row}`, moves, invented, looseness }
    }
    return [
      drop,
      neighbour('repeat', 'along with', [...context.moves, ...same]),
      neighbour('reparent', 'in place of', instead(context, move, same)),
    ]
  }
  const parents = parentColumns(move)
  const copy = movesOf(place, undefined, rekeyed(context, place, after, parents))
  const strays = parents.map((column): SweepFault => {
    const stray = withValue(after, column, strangerValue(context, place, after, column))
    return {
      fault: 'reparent',
      detail: `${row} gets another ${column}`,
      moves: instead(context, move, movesOf(place, undefined, stray)),
      looseness: columnLooseness(context, move, column),
    }
  })
  return [
    drop,
    { fault: 'repeat', detail: `${row} is added twice`, moves: [...context.moves, ...copy], looseness },
    ...strays,
  ]
}

function inputFaults(context: FaultContext): SweepFault[] {
  const { contract, params, actor } = context.write
  const read = readParams(contract)
  const faults = Object.entries(params)
    .filter(([name]) => read.includes(name) && !context.write.unsent?.includes(name))
    .map(
      ([name, param]): SweepFault => ({
        fault: 'param',
        detail: `the run asks for another ${name}`,
        asked: { params: { ...params, ...Object.fromEntries([[name, otherParam(param)]]) } },
        // A read that the param scopes would list other records, and none of these.
        moves: context.moves.filter(({ place }) => !scopeParams(context, place).includes(name)),
        looseness: inputLooseness(context, (part) => part.is === 'param' && part.name === name),
      }),
    )
  if (actor === undefined) return faults
  const looseness = inputLooseness(context, ({ is }) => is === 'actor')
  const asked = { actor: otherValue(actor) as string }
  return [
    ...faults,
    { fault: 'param', detail: 'the run names another actor', asked, moves: context.moves, looseness },
  ]
}

function otherParam(param: Param): Param {
  if (!isList(param)) return otherValue(param)
  return [...param.slice(0, -1), otherValue(param.at(-1))]
}
