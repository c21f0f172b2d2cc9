import { cell, type Row, sameValue, textOf, type Value } from '../../model/value.js'
import { latest } from '../../judge/ledger.js'
import type { Fault, FaultClass, PlacedChange, OwnedMove, FaultContext } from './fault.js'
import {
  altered,
  bystanders,
  doneTo,
  instead,
  movesOf,
  nearestBystander,
  rekeyed,
  strangerValue,
  withValue,
} from './moves.js'
import { paramsIn } from '../../contract/expression.js'
import { columnLabel, isRecord, isReferenceName, parentColumns, scopeParams, variedColumns } from './terms.js'

type ClassFault = Fault<FaultClass>

/** The ways in which the write's own record goes wrong. Each effect gives them for its first row. */
export function recordFaults(context: FaultContext): ClassFault[] {
  const records = context.moves.filter(isRecord)
  const firsts = records.filter((move) => records.find(({ rule }) => rule === move.rule) === move)
  return [
    { fault: 'no_persist', detail: 'nothing is stored', moves: [] },
    ...[partial, duplicate, wrongRecord, stale].flatMap((make) =>
      firsts.flatMap((move) => make(context, move)),
    ),
  ]
}

function partial(context: FaultContext, move: OwnedMove): ClassFault[] {
  const { place, change } = move
  const { before, after } = change
  if (!after) {
    const detail = `the record of ${place.label} is edited, and not removed`
    const columns = Object.keys(latest(change)).filter((column) => !place.key.includes(column))
    const edit = movesOf(place, before, altered(place, latest(change), columns.slice(-1)))
    return [{ fault: 'partial', detail, moves: instead(context, move, edit) }]
  }
  const parents = parentColumns(move)
  return variedColumns(move)
    .filter((column) => change.columns.includes(column) && !place.key.includes(column))
    .filter((column) => before || (!parents.includes(column) && textOf(cell(after, column) ?? '') !== ''))
    .map((column) => {
      const value = cell(after, column) ?? null
      const lost = before ? (cell(before, column) ?? null) : typeof value === 'string' ? '' : null
      const own = movesOf(place, before, withValue(after, column, lost))
      const moves = context.moves.flatMap((one) => (one === move ? own : withoutCopies(one, value, lost)))
      const detail = `${columnLabel(place, column)} ${before ? 'keeps its old value' : 'is left empty'}`
      return { fault: 'partial', detail, moves }
    })
}

/** An app that loses a text loses its copies too. Left in place, they would make the fault too easy to catch. */
function withoutCopies(move: PlacedChange, value: Value, lost: Value): PlacedChange[] {
  const { before, after, columns } = move.change
  if (!after || typeof value !== 'string') return [move]
  const copies = columns.filter((column) => cell(after, column) === value)
  if (copies.length === 0) return [move]
  return movesOf(
    move.place,
    before,
    copies.reduce((row, column) => withValue(row, column, lost), after),
  )
}

function duplicate(context: FaultContext, move: OwnedMove): ClassFault[] {
  const { place, change } = move
  if (change.after) {
    const copy = movesOf(place, undefined, rekeyed(context, place, change.after))
    return [
      {
        fault: 'duplicate',
        detail: `${place.label} gains a second such record`,
        moves: [...context.moves, ...copy],
      },
    ]
  }
  const { row, invented } = sibling(context, move)
  const detail = `a second record of ${place.label} is removed`
  return [{ fault: 'duplicate', detail, moves: [...context.moves, ...doneTo(move, row)], invented }]
}

function wrongRecord(context: FaultContext, move: OwnedMove): ClassFault[] {
  const { place, change } = move
  if (change.before) {
    const { row, invented } = sibling(context, move)
    const detail = `another record of ${place.label} is ${change.after ? 'edited' : 'removed'} instead`
    return [{ fault: 'wrong_record', detail, moves: instead(context, move, doneTo(move, row)), invented }]
  }
  const row = latest(change)
  const varied = variedColumns(move)
  const identifiers = varied.filter((column) => /^\S{1,64}$/.test(textOf(cell(row, column) ?? '')))
  // If the check names no owner of the record, the fault changes a reference that the check does not name.
  const isUnscoped = !place.table && scopeParams(context, place).length === 0
  const unnamed = Object.keys(isUnscoped ? row : {}).filter(
    (field) => isReferenceName(field) && !place.key.includes(field) && textOf(cell(row, field) ?? '') !== '',
  )
  const columns = [parentColumns(move), unnamed, identifiers, varied].find((some) => some.length > 0) ?? []
  return columns.map((column) => {
    const stranger = strangerValue(context, place, row, column)
    // An older row's value may differ only in case or spacing, and so be no wrong value.
    const alike = folded(stranger) === folded(cell(row, column))
    const wrong = alike ? altered(place, row, [column]) : withValue(row, column, stranger)
    return {
      fault: 'wrong_record',
      detail: `the record lands with another ${columnLabel(place, column)}`,
      moves: instead(context, move, movesOf(place, undefined, wrong)),
    }
  })
}

function folded(value: Value | undefined): string {
  return textOf(value ?? '')
    .trim()
    .toLowerCase()
}

function stale(context: FaultContext, move: OwnedMove): ClassFault[] {
  const { row, invented } = sibling(context, move)
  const detail = `the save lands, and its nearest neighbour in ${move.place.label} is lost`
  const moves = [...context.moves, ...movesOf(move.place, row, undefined)]
  return [{ fault: 'stale', detail, moves, invented, blindness: blindnessOf(context, move) }]
}

function blindnessOf(context: FaultContext, move: OwnedMove): string | undefined {
  const { place, change, terms } = move
  if (change.before) return undefined
  const scope = scopeParams(context, place)
  const scopes = (column: string): boolean => {
    const term = cell(terms, column)
    return scope.length > 0 && term !== undefined && paramsIn(term).every((name) => scope.includes(name))
  }
  const linked = Object.values(terms).some(({ is }) => is === 'same_as')
  if (!linked && variedColumns(move).every(scopes))
    return 'the selector holds no value of the run that tells this record from its neighbours'
  const fitsToo = (row: Row): boolean =>
    Object.keys(terms).every((column) => sameValue(cell(row, column), cell(change.after, column)))
  if (context.demonstration && !place.table && bystanders(context, place).some(fitsToo))
    return 'the selector cannot tell the record from an older one'
  return undefined
}

/** The nearest older row, or one made up in the record's likeness. */
export function sibling(context: FaultContext, move: OwnedMove): { row: Row } & Pick<Fault, 'invented'> {
  const { place, change, rule } = move
  const own = change.before ?? latest(change)
  const real = nearestBystander(context, place, own)
  if (real) return { row: real }
  const selector = rule && change.before ? ('link' in rule ? rule.link : rule.match) : undefined
  // A copy of a name or a code would make a lookup of the real row ambiguous.
  const texts = Object.keys(own).filter((column) => typeof cell(own, column) === 'string')
  const columns = selector ? [...Object.keys(selector), ...texts] : variedColumns(move)
  const row = rekeyed(context, place, altered(place, own, columns))
  return { row, invented: { place, row } }
}
