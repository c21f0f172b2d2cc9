// Older rows may keep a shape among themselves: no two share a name, stays do not overlap, a tree has no cycle, a list has
// no gap, a parent is done just when its children are. The check covers no write that puts such a shape to a test which
// no recorded save did.
import { parseTime } from '../../judge/values/time.js'
import { cell, type Row, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { familiesOf } from './counted-states.js'
import type { Condition } from './condition.js'
import { isMoved } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { isSpellable, spellLiteral } from './explanation.js'
import { isUnique, isUniqueAmong } from './identify.js'
import { distinctCount, isBlank, plain } from './indexed-save.js'
import { alike, soundsLikeIdentifier, soundsLikeState } from './names.js'
import {
  BY_CHANCE,
  BY_CHANCE_IF_NAMED,
  decides,
  LEAST_OLDER_ROWS,
  seldomApart,
  statesOf,
} from './regularities.js'
import { references, sameAs } from './relatives.js'
import { noOverlap } from './kept-apart.js'
import { keptPlaces } from './kept-places.js'
import { siblingsOf, type Subject, written } from './shaped-rows.js'
import { anyOf, type Cell } from './sent-choices.js'
import {
  hasPlainKey,
  notReplaced,
  otherThan,
  type Parent,
  parentsOf,
  plainColumns,
  SOME,
  stillColumns,
} from './surroundings.js'
import { forEach, requestedRows, taken, type Written } from './written-rows.js'

const ENOUGH_FAMILIES = 3
/** A parent that lies deeper than this is not searched for a cycle, and the write is undecided. */
const DEEPEST = 8

export function keptShapes(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return requestedRows(evidence, rules)
    .filter(
      ({ named, replaces, replacedUnder }) =>
        hasPlainKey(named.table) &&
        (!replaces || replacedUnder || (named === evidence.named[0] && named.single)),
    )
    .flatMap(shapesOf)
}

function shapesOf(rows: Written): Condition[] {
  const { evidence, named: record, older } = rows
  const key = record.table.key.join()
  const others =
    record.change === 'added' ? notReplaced(rows) : { [key]: otherThan(key, sameAs(record, key)) }
  const subject = { ...rows, record, others }
  const inFamily = {
    added: [noOverlap],
    changed: [noOverlap, notTakenUnder, notLastOpen],
    removed: [notTheOnly],
    none: [],
  }
  const parents = parentsOf(evidence, record)
  const inFamilies = parents.flatMap((parent) =>
    inFamily[record.change].flatMap((find) => find(subject, parent)),
  )
  const cycles = record.listed ? [] : noCycle(subject)
  if (older.length < LEAST_OLDER_ROWS) return cycles
  return [
    ...cycles,
    ...forEach(record, [...notTaken(subject), ...inFamilies]),
    ...parents.flatMap((parent) => keptPlaces(subject, parent)),
  ]
}

function notTaken(subject: Subject): Condition[] {
  const { evidence, record, saved, others } = subject
  const { table } = record
  return plainColumns(evidence, table)
    .filter((column) => written(subject).includes(column) && soundsLikeIdentifier(column))
    .filter(
      (column) => isUnique(evidence, table, [column]) && !saved.some((row) => isBlank(cell(row, column))),
    )
    .flatMap((column) =>
      taken(record, {
        table,
        link: { [column]: sameAs(record, column) },
        columns: { ...others },
        count: 0,
        title: `${table.name}_with_same_${column}`,
        comment: `No two rows share a ${column}.`,
      }),
    )
}

/** A name recurs under different parents, and never under one. A new record has this as its natural key. */
function notTakenUnder(subject: Subject, parent: Parent): Condition[] {
  const { evidence, record, older, saved, others } = subject
  const [{ reference }, siblings] = [parent, siblingsOf(subject, parent)]
  const { table } = record
  const textsIn = (column: string): string[] => older.map((row) => plain(cell(row, column)))
  return plainColumns(evidence, table)
    .filter((column) => [column, reference].some((one) => written(subject).includes(one)))
    .filter((column) =>
      older.every((row) => typeof cell(row, column) === 'string' && !parseTime(plain(cell(row, column)))),
    )
    .filter(
      (column) =>
        seldomApart(textsIn(column), textsIn(reference)) && isUnique(evidence, table, [reference, column]),
    )
    .filter((column) => saved.every((row, at) => isUniqueAmong([row, ...siblings[at]!], [column])))
    .flatMap((column) =>
      taken(record, {
        table,
        link: { [reference]: sameAs(record, reference), [column]: sameAs(record, column) },
        columns: { ...others },
        count: 0,
        title: `${table.name}_with_same_${column}`,
        comment: `No two rows share ${reference} and ${column}.`,
      }),
    )
}

/** Each parent has just one child of some kind, such as its owner, and no recorded deletion took that one. */
function notTheOnly({ evidence, record, saved }: Subject, parent: Parent): Condition[] {
  const { table } = record
  const families = familiesOf(evidence, table, parent.reference, parent.table).map(({ children }) => children)
  if (families.filter(({ length }) => length > 1).length < ENOUGH_FAMILIES) return []
  return plainColumns(evidence, table).flatMap((column): Condition[] => {
    const holding = (rows: readonly Row[], value: Cell): number =>
      rows.filter((row) => sameValue(cell(row, column), value)).length
    const isKind = families.some((rows) => distinctCount(rows.map((row) => cell(row, column))) < rows.length)
    const only = (isKind ? (families[0] ?? []) : [])
      .map((row) => cell(row, column))
      .filter(
        (value) =>
          isSpellable(value) &&
          holding(saved, value) === 0 &&
          families.every((rows) => holding(rows, value) === 1),
      )
    const link = { [table.key.join()]: sameAs(record, table.key.join()), [column]: anyOf(only) }
    const comment = `Each ${parent.reference} has just one row with this ${column}, and no recorded save removed it.`
    return only.length > 0
      ? [{ table, link, count: 0, title: `${table.name}_with_unrecorded_${column}`, comment }]
      : []
  })
}

/** A row that is moved in its tree must not come under itself. */
function noCycle(subject: Subject): Condition[] {
  const { evidence, record, saved } = subject
  const { table } = record
  const key = table.key.join()
  const [save] = evidence.saves
  const moved = record.change === 'changed' ? references(evidence, table, table) : []
  return moved
    .filter((column) => written(subject).includes(column))
    .flatMap((column): Condition[] => {
      const depthOf = (row: Row | undefined, depth = 0): number =>
        row && depth <= DEEPEST ? depthOf(save?.find(table, cell(row, column)), depth + 1) : depth
      // Rows that name each other, as partners do, are no tree.
      if ([...subject.older, ...saved].some((row) => depthOf(row) > DEEPEST)) return []
      const names = Array.from({ length: DEEPEST }, () => evidence.newName(`above_${table.name}`))
      const steps = [record.name, ...names].map((name) => ({ same_as: `${name}.${column}` }))
      const comment = `No row lies below itself by ${column}.`
      const own = { [key]: sameAs(record, key) }
      return [
        ...names.map(
          (name, at): Condition => ({ name, table, link: { [key]: steps[at] }, count: 'all', comment }),
        ),
        { table, link: own, columns: { [key]: { one_of: steps } }, count: 0, title: 'cycle', comment },
        { table, link: { [key]: steps.at(-1) }, count: 0, title: 'deeper_than_searched', comment },
      ]
    })
}

/** A parent has a state of its own once all its children are as the save leaves one, and no recorded save got it there. */
function notLastOpen(subject: Subject, parent: Parent): Condition[] {
  const { evidence, record, saved, others } = subject
  const { table } = record
  const families = familiesOf(evidence, table, parent.reference, parent.table)
  const still = stillColumns(evidence, parent)
  return plainColumns(evidence, table).flatMap((column): Condition[] => {
    const [value] = saved.map((row) => cell(row, column))
    const isSet = isMoved(record, column) && distinctCount(saved.map((row) => cell(row, column))) === 1
    const isDone = (row: Row): boolean => sameValue(cell(row, column), value)
    if (!isSet || !isSpellable(value) || siblingsOf(subject, parent).some((rows) => rows.every(isDone)))
      return []
    const done = families.map(({ children }) => String(children.every(isDone)))
    const follower = still.find((name) =>
      decides(
        statesOf(families.map((family) => cell(family.parent, name))),
        done,
        soundsLikeState(name) || alike(name, column) ? BY_CHANCE_IF_NAMED : BY_CHANCE,
      ),
    )
    if (!follower) return []
    return [
      {
        table,
        link: { [parent.reference]: sameAs(record, parent.reference) },
        columns: { ...others, [column]: otherThan(column, spellLiteral(value)) },
        count: SOME,
        title: `${table.name}_still_open`,
        comment: `${parent.table.name}.${follower} goes with whether all such rows have this ${column}, and every recorded save left one without.`,
      },
    ]
  })
}
