// Children may have to follow an edit of their parent: orders repeat a customer's name, a redirect's path holds a
// page's slug, a task's state goes with its project's. If no recorded edit met such a child, a write that does is
// INDETERMINATE.
import type { Column, Table } from '../../model/schema.js'
import { cell, type Row, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { isChoice } from '../scaffold/sent-values.js'
import { chosenCells } from './derived-cells.js'
import type { Condition } from './condition.js'
import { isMoved } from './earlier-states.js'
import { editedColumns, forEachThat, isEdited, metNone } from './edited-rows.js'
import type { KindEvidence } from './evidence.js'
import { distinctCount, isBlank, isDistinctive, plain, timeIn } from './indexed-save.js'
import { decides, seldomMatch, statesOf } from './regularities.js'
import { references } from './relatives.js'
import { otherThan, SOME } from './surroundings.js'
import { type Written, writtenRows } from './written-rows.js'

const ENOUGH_ROWS = 3

interface Pair {
  readonly child: Row
  readonly parent: Row
}

export function followingChildren(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return writtenRows(evidence, rules)
    .filter(({ named }) => named.change === 'changed' && named.isEffect)
    .flatMap((written) =>
      [...evidence.schema.tables.values()].flatMap((table) =>
        references(evidence, table, written.named.table).flatMap((reference) => [
          ...noFollowers(written, table, reference),
          ...ofOwnChild(written, table, reference),
        ]),
      ),
    )
}

function noFollowers(written: Written, table: Table, reference: string): Condition[] {
  const { evidence, named } = written
  const [first] = evidence.saves
  const [key = ''] = named.table.key
  const pairs = (first?.before(table.name) ?? []).flatMap((child) => {
    const parent = first?.find(named.table, cell(child, reference))
    return parent ? [{ child, parent }] : []
  })
  const rules = evidence.named.filter((other) => other !== named && other.table === table)
  if (pairs.length < ENOUGH_ROWS || rules.some(({ change }) => change !== 'added')) return []
  const hadNone = (own?: string): boolean =>
    metNone(written, own, table, ({ after }) => ({ [reference]: cell(after, key) ?? null }))
  const comment = 'Such rows follow a value that the save edits, and no recorded edit of it met any.'
  const none = (name: string): Condition[] => [
    { table, link: { [reference]: { same_as: `${name}.${key}` } }, count: 0, comment },
  ]
  // A row that the save adds, such as a history's, goes with the record for that reason alone.
  const followed = (rules.length === 0 ? named.table.columns : [])
    .map(({ name }) => name)
    .filter(
      (own) =>
        isMoved(named, own) && table.columns.some((copy) => goesWith(written, pairs, own, table, copy)),
    )
  // A record shares much with its subtasks, so they count only where the write changes what they share.
  const isTree = table === named.table
  if (!isTree && followed.length > 0 && hadNone()) return forEachThat(written, {}, none)
  const isHeld = (own: string): boolean =>
    written.sent.has(own) &&
    (rules.length === 0 || (isMoved(named, own) && hadNone())) &&
    table.columns.some(
      ({ name }) => isBuiltAround(pairs, own, name) || isSameReference(written, pairs, own, table, name),
    )
  return editedColumns(written)
    .filter((own) => ((isTree && followed.includes(own)) || isHeld(own)) && hadNone(own))
    .flatMap((own) => forEachThat(written, isEdited(own), none))
}

/** A cell that always repeats one of the children, such as a cover, is set to the value of one, or cleared. */
function ofOwnChild(written: Written, table: Table, reference: string): Condition[] {
  const { evidence, named, sent, saved, savedBy } = written
  const edited = editedColumns(written).filter((own) => sent.has(own))
  if (edited.length === 0 || evidence.named.some((other) => other.table === table)) return []
  const key = named.table.key.join()
  return chosenCells(evidence, table, reference).flatMap(({ column, source }) => {
    const wasOwn = (row: Row, at: number): boolean =>
      isBlank(cell(row, column)) ||
      savedBy[at]!.before(table.name).some(
        (child) =>
          sameValue(cell(child, reference), cell(row, key)) &&
          sameValue(cell(child, source), cell(row, column)),
      )
    if (!edited.includes(column) || !saved.every(wasOwn)) return []
    const isNew = otherThan(column, { one_of: [null, '', '0', { same_as: `self.${column}`, before: true }] })
    const comment = `In older rows, ${named.table.name}.${column} is the ${source} of one of its own ${table.name}.`
    return forEachThat(written, { [column]: isNew }, (name) => {
      const link = { [reference]: { same_as: `${name}.${key}` }, [source]: { same_as: `${name}.${column}` } }
      return [{ table, link, count: SOME, title: `own_${table.name}`, comment }]
    })
  })
}

/** The children's column repeats a sent one, or its state goes with the parent's. */
function goesWith(
  { evidence, named, saved }: Written,
  pairs: readonly Pair[],
  own: string,
  table: Table,
  copy: Column,
): boolean {
  const isSent = named.sentColumns.has(own)
  const values = pairs.map(({ parent }) => cell(parent, own))
  const repeats =
    isSent &&
    pairs.every(({ child }, at) => sameValue(cell(child, copy.name), values[at])) &&
    distinctCount(values) > 1 &&
    (copy.name === own || values.every(isDistinctive))
  // A reminder lies as far before its appointment as all the others do.
  const [gap, otherGap] = new Set(
    pairs.map(({ child, parent }) => timeIn(child, copy.name) - timeIn(parent, own)),
  )
  const keepsGap =
    isSent && otherGap === undefined && !Number.isNaN(gap) && distinctCount(values) >= ENOUGH_ROWS
  return (
    repeats ||
    keepsGap ||
    ((!isSent || saved.every((row) => isChoice(cell(row, own) ?? ''))) &&
      !evidence.schema.refers(table, copy) &&
      decides(
        statesOf(values, new Set(pairs.map(({ parent }) => parent)).size),
        statesOf(pairs.map(({ child }) => cell(child, copy.name))),
      ))
  )
}

/** Every child refers to the row that its parent does, as an issue is in the project of its milestone. */
function isSameReference(
  { evidence: { schema, actors }, named }: Written,
  pairs: readonly Pair[],
  own: string,
  table: Table,
  copy: string,
): boolean {
  const target = schema.targetOf(named.table, own)
  // The same person often stands in two roles, with no rule behind it.
  if (!target || target === actors[0]?.space || schema.targetOf(table, copy) !== target) return false
  return (
    pairs.every(({ child, parent }) => sameValue(cell(child, copy), cell(parent, own))) &&
    seldomMatch(pairs.map(({ parent }) => plain(cell(parent, own))))
  )
}

/** Every child's text holds its parent's value, and those differ too much for that to be chance. */
function isBuiltAround(pairs: readonly Pair[], own: string, copy: string): boolean {
  const isHeld = ({ child, parent }: Pair): boolean =>
    isBlank(cell(parent, own)) || plain(cell(child, copy)).includes(plain(cell(parent, own)))
  if (!pairs.every(isHeld)) return false
  const values = [...new Set(pairs.map(({ parent }) => parent))].map((row) => cell(row, own))
  return seldomMatch(values.filter(isDistinctive).map(plain))
}
