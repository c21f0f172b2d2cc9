// A parent's cell that follows from its children stood still in every recording, so the check requires that it stays.
// That is right only for a write which leaves the derived value as it is, and any other is INDETERMINATE.
import { latest, type RowPair } from '../../judge/ledger.js'
import { distinct } from '../../model/collections.js'
import { cell, type Row, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import {
  type ChosenCell,
  chosenCells,
  type DerivedCell,
  derivedCells,
  isAhead,
  isRanked,
  type Ranking,
} from './derived-cells.js'
import type { Condition } from './condition.js'
import { isMoved } from './earlier-states.js'
import { editedColumns, forEachThat, isEdited, valueBefore } from './edited-rows.js'
import type { KindEvidence } from './evidence.js'
import { type IndexedSave, isBlank, plain } from './indexed-save.js'
import { references, sameAs } from './relatives.js'
import { anyOf } from './sent-choices.js'
import { hasPlainKey, otherThan, SOME } from './surroundings.js'
import { type Written, writtenRows } from './written-rows.js'

/** A rule's rows, as the children of one parent table. */
interface Children extends Written {
  readonly reference: string
  /** The recorded rows that had a parent, each with its save. */
  readonly moves: readonly { readonly row: RowPair; readonly save: IndexedSave }[]
}

/** A row leaves its place among its siblings as it was before, and takes one as it is after. */
type Side = 'before' | 'after'
/** Conditions on one row of the rule with that name. */
type Guard = (name: string) => Condition[]

export function followingParents(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return writtenRows(evidence, rules)
    .filter(({ named }) => named.change !== 'none')
    .flatMap((written) =>
      references(evidence, written.named.table).flatMap((reference) => {
        const moves = written.named.rows
          .flat()
          .map((row, at) => ({ row, save: written.savedBy[at]! }))
          .filter(({ row }) => !isBlank(cell(latest(row), reference)))
        return guardsOf({ ...written, reference, moves })
      }),
    )
}

function guardsOf(children: Children): Condition[] {
  const { evidence, named, reference } = children
  const cells = derivedCells(evidence, named.table, reference)
  const still = cells.filter((one) => parentMoves(children, one) === 'none')
  const chosen = (named.change === 'added' ? [] : chosenCells(evidence, named.table, reference)).filter(
    (one) => cells.every(({ column }) => column !== one.column) && parentMoves(children, one) === 'none',
  )
  const blanks = evidence.schema.valuesOf(named.table, reference).filter(isBlank)
  const hasParent = blanks.length > 0 ? { [reference]: otherThan(reference, anyOf(blanks)) } : {}
  const joined =
    (guards: readonly Guard[]): Guard =>
    (name) =>
      distinct(
        guards.flatMap((guard) => guard(name)),
        ({ link, columns }) => JSON.stringify([link, columns]),
      )
  if (named.change === 'changed')
    return editedColumns(children).flatMap((column) =>
      forEachThat(
        children,
        { ...hasParent, ...isEdited(column) },
        joined([
          ...still.flatMap((one) => onEdit(children, one, column)),
          ...chosen.flatMap((one) =>
            [reference, one.source].includes(column) ? notChosen(children, one, column) : [],
          ),
        ]),
      ),
    )
  const moved = cells.filter((one) => named.change === 'added' && parentMoves(children, one) === 'cell')
  const guards = [
    ...still.flatMap((one) => onAddOrDelete(children, one)),
    ...moved.flatMap((one) => leads(children, one)),
    // `noOtherChildren` already keeps a row that its parent refers to.
    ...chosen
      .filter(({ parent, column }) => evidence.schema.targetOf(parent, column) !== named.table)
      .flatMap((one) => notChosen(children, one, reference)),
  ]
  return forEachThat(children, hasParent, joined(guards))
}

/** What the recorded saves did to the cell. A parent that comes or goes with its children has nothing to keep. */
function parentMoves(
  { moves, reference }: Children,
  { parent, column }: DerivedCell,
): 'none' | 'cell' | 'row' {
  const changes = [...new Set(moves.map(({ save }) => save))].flatMap((save) => {
    const own = moves.filter((move) => move.save === save)
    const keys = new Set(
      own.flatMap(({ row }) => [row.before, row.after].map((side) => plain(cell(side, reference)))),
    )
    return save.changesOf(parent.name).filter((one) => keys.has(plain(cell(latest(one), parent.key.join()))))
  })
  if (changes.some(({ change }) => change !== 'changed')) return 'row'
  return changes.some(({ columns }) => columns.includes(column)) ? 'cell' : 'none'
}

function onEdit(children: Children, derived: DerivedCell, column: string): Guard[] {
  const { named, reference, moves } = children
  const { source, ranking } = derived
  if (![reference, source, ranking?.order].includes(column)) return []
  if (!ranking) {
    const comment = `${told(derived)}, and no recorded save changed this ${column}.`
    const stays: Guard = (name) => [
      { table: named.table, among: name, link: {}, count: 0, title: titleOf(derived), comment },
    ]
    return isMoved(named, column) ? [] : [stays]
  }
  const edits = moves.filter(({ row }) => !sameValue(cell(row.before, column), cell(row.after, column)))
  const sides: Side[] = column === reference || column === ranking.order ? ['before', 'after'] : ['before']
  return sides.flatMap((side) => trails({ ...children, moves: edits }, derived, ranking, side))
}

function onAddOrDelete(children: Children, derived: DerivedCell): Guard[] {
  const { evidence, named, reference, moves } = children
  const { parent, column, source, ranking } = derived
  if (!source || moves.length === 0) return []
  const [title, values] = [titleOf(derived), moves.map(({ row }) => cell(latest(row), source))]
  if (!ranking) {
    const link = { [source]: otherThan(source, anyOf(values)) }
    const comment = `${told(derived)}, and no recorded row added to it.`
    return values.every(isBlank)
      ? [(name) => [{ table: named.table, among: name, link, count: 0, title, comment }]]
      : []
  }
  // `noOtherChildren` already keeps a row that its parent refers to.
  if (named.change === 'removed')
    return evidence.schema.targetOf(parent, column) === named.table
      ? []
      : trails(children, derived, ranking, 'before')
  const behind = trails(children, derived, ranking, 'after')
  const wasHeld = moves.every(({ row, save }, at) =>
    sameValue(cell(save.find(parent, cell(row.after, reference)), column), values[at]),
  )
  const comment = `${told(derived)}, and it always held the new row's value already.`
  const isHeld: Guard = (name) => {
    const own = { ...named, name }
    const link = { [parent.key.join()]: sameAs(own, reference), [column]: sameAs(own, source) }
    return [{ table: parent, link, count: 1, title, comment }]
  }
  return behind.length === 0 && wasHeld ? [isHeld] : behind
}

/** The parent does not hold the row's value, as it did not where a recorded save changed or removed that column. */
function notChosen({ named, reference, moves }: Children, chosen: ChosenCell, edited: string): Guard[] {
  const { parent, column, source } = chosen
  const wasMet = moves.some(
    ({ row: { before, after }, save }) =>
      !sameValue(cell(before, edited), cell(after, edited)) &&
      plain(cell(save.find(parent, cell(before, reference)), column)) === plain(cell(before, source)),
  )
  const comment = `In older rows, ${parent.name}.${column} is the ${source} of one child, and no recorded save met that one.`
  const guard: Guard = (name) => {
    const own = { ...named, name }
    const link = { [parent.key.join()]: valueBefore(own, reference), [column]: valueBefore(own, source) }
    return [{ table: parent, link, count: 0, title: titleOf(chosen), comment }]
  }
  return wasMet ? [] : [guard]
}

/** Another child is ahead of the row, as one was in every recording. */
function trails(children: Children, derived: DerivedCell, ranking: Ranking, side: Side): Guard[] {
  const { named, isMany, moves } = children
  // An equal value keeps the least or the greatest as it is, unless the write may take that row away too.
  const allowsTie =
    derived.source === ranking.order && hasPlainKey(named.table) && (side === 'after' || !isMany)
  const rivals = rivalsOf(children, ranking, side, allowsTie)
  const comment = `${told(derived)}, and no recorded save had to change it.`
  return moves.every(rivals.wereThere)
    ? [(name) => [{ ...rivals.selected(name), count: SOME, title: titleOf(derived), comment }]]
    : []
}

/** The parent took each new child's value, and each was the leader. For the greatest value itself, `was_less` says that. */
function leads(children: Children, derived: DerivedCell): Guard[] {
  const { source, ranking } = derived
  if (!ranking || !children.sent.has(ranking.order)) return []
  if (ranking.end === 'greatest' && source === ranking.order) return []
  const rivals = rivalsOf(children, ranking, 'after', source !== ranking.order)
  const comment = `${told(derived)}, and each recorded row became that one.`
  return children.moves.some(rivals.wereThere)
    ? []
    : [(name) => [{ ...rivals.selected(name), count: 0, title: titleOf(derived), comment }]]
}

interface Rivals {
  selected(name: string): Pick<Condition, 'table' | 'link' | 'columns'>
  wereThere(move: Children['moves'][number]): boolean
}

/** The row's older siblings that are ahead of it, or with `withTies`, level with it too. */
function rivalsOf({ named, reference }: Children, ranking: Ranking, side: Side, withTies: boolean): Rivals {
  const { table, change } = named
  const { order, end } = ranking
  const key = withTies && change !== 'added' ? table.key.join() : undefined
  return {
    selected(name) {
      const own = (column: string): unknown =>
        (side === 'before' ? valueBefore : sameAs)({ ...named, name }, column)
      const link = {
        [reference]: own(reference),
        // NULL would pass any limit.
        [order]: otherThan(order, { one_of: withTies ? [null] : [null, own(order)] }),
        ...(key && { [key]: otherThan(key, own(key)) }),
      }
      return { table, link, columns: { [order]: { [end === 'least' ? 'at_most' : 'at_least']: own(order) } } }
    },
    wereThere({ row, save }) {
      const own = row[side] ?? {}
      const shares = (other: Row, column: string): boolean =>
        sameValue(cell(other, column), cell(own, column))
      return save
        .before(table.name)
        .some(
          (other) =>
            shares(other, reference) &&
            isRanked(ranking, other) &&
            !(key && shares(other, key)) &&
            (withTies
              ? !isAhead(ranking, own, other)
              : !isRanked(ranking, own) || isAhead(ranking, other, own)),
        )
    },
  }
}

function titleOf({ parent, column }: DerivedCell): string {
  return `${parent.name}_with_covered_${column}`
}

function told({ parent, column, source, ranking }: DerivedCell): string {
  const total = source ? `the sum of its children's ${source}` : 'the number of its children'
  const what = ranking ? `the ${source} of the child with the ${ranking.end} ${ranking.order}` : total
  return `In older rows, ${parent.name}.${column} is ${what}`
}
