// Older rows may keep a shape among themselves: no two share a name, stays do not overlap, a tree has no cycle, a list has
// no gap, a parent is done just when its children are. The check covers no write that puts such a shape to a test which
// no recorded save did.
import { isGreater } from '../../judge/values/order.js'
import { parseTime } from '../../judge/values/time.js'
import { groupBy } from '../../model/collections.js'
import { cell, isNumber, type Row, sameValue } from '../../model/value.js'
import type { DraftRule } from '../scaffold/draft.js'
import { familiesOf } from './counted-states.js'
import type { Condition } from './condition.js'
import { isMoved } from './earlier-states.js'
import type { KindEvidence } from './evidence.js'
import { isSpellable, spellLiteral } from './explanation.js'
import { isUnique, isUniqueAmong } from './identify.js'
import { distinctCount, isBlank, plain } from './indexed-save.js'
import { alike, soundsLikeIdentifier, soundsLikeState } from './names.js'
import { BY_CHANCE, decides, LEAST_OLDER_ROWS, statesOf } from './regularities.js'
import { references, sameAs } from './relatives.js'
import { anyOf, type Cell } from './sent-choices.js'
import {
  hasPlainKey,
  otherThan,
  type Parent,
  parentsOf,
  plainColumns,
  SOME,
  stillColumns,
} from './surroundings.js'
import type { Named } from './value-origin.js'
import { forEach, requestedRows, taken, type Written } from './written-rows.js'

const ENOUGH_FAMILIES = 3
/** Where a name singles the column out, few are tried, and weaker evidence will do. */
const BY_CHANCE_IF_NAMED = 10 * BY_CHANCE
/** A parent that lies deeper than this is not searched for a cycle, and the write is undecided. */
const DEEPEST = 8

interface Subject extends Written {
  readonly record: Named
  /** A term that leaves the record itself out. */
  readonly others: Readonly<Record<string, unknown>>
}

export function keptShapes(evidence: KindEvidence, rules: readonly DraftRule[]): Condition[] {
  return requestedRows(evidence, rules)
    .filter(
      ({ named, replaces }) =>
        hasPlainKey(named.table) && (!replaces || (named === evidence.named[0] && named.single)),
    )
    .flatMap(shapesOf)
}

function shapesOf(rows: Written): Condition[] {
  const { evidence, named: record, older } = rows
  const key = record.table.key.join()
  const others = record.change === 'added' ? {} : { [key]: otherThan(key, sameAs(record, key)) }
  const subject = { ...rows, record, others }
  const inFamily = {
    added: [noOverlap],
    changed: [noOverlap, notTakenUnder, notLastOpen],
    removed: [noGap, notTheOnly],
    none: [],
  }
  const inFamilies = parentsOf(evidence, record).flatMap((parent) =>
    inFamily[record.change].flatMap((find) => find(subject, parent)),
  )
  return [
    ...(record.listed ? [] : noCycle(subject)),
    ...(older.length < LEAST_OLDER_ROWS ? [] : forEach(record, [...notTaken(subject), ...inFamilies])),
  ]
}

/** The columns that take a sent value, and do not merely find the record. */
function written({ record, sent }: Subject): string[] {
  return [...sent].filter(
    (column) => !column.includes('.') && (record.change === 'added' || isMoved(record, column)),
  )
}

/** The rows that shared the record's parent before each save, without the record. */
function siblingsOf({ record: { table }, saved, savedBy }: Subject, { reference }: Parent): Row[][] {
  const shares = (row: Row, at: number, column: string): boolean =>
    sameValue(cell(row, column), cell(saved[at], column))
  return savedBy.map((save, at) =>
    save.before(table.name).filter((row) => shares(row, at, reference) && !shares(row, at, table.key.join())),
  )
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
  const pairsIn = (column: string): number =>
    [...groupBy(older, (row) => plain(cell(row, column))).values()].reduce(
      (sum, { length }) => sum + length * (length - 1),
      0,
    )
  const expected = (column: string): number =>
    (pairsIn(column) * pairsIn(reference)) / (2 * older.length * (older.length - 1))
  return plainColumns(evidence, table)
    .filter((column) => [column, reference].some((one) => written(subject).includes(one)))
    .filter((column) =>
      older.every((row) => typeof cell(row, column) === 'string' && !parseTime(plain(cell(row, column)))),
    )
    .filter(
      (column) => Math.exp(-expected(column)) < BY_CHANCE && isUnique(evidence, table, [reference, column]),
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

/** Spans of time under one parent never overlap, though those under different parents often do. */
function noOverlap(subject: Subject, parent: Parent): Condition[] {
  const { evidence, record, saved, older, others } = subject
  const { reference } = parent
  const rows = [...older, ...saved]
  const times = written(subject).filter((column) => rows.every((row) => parseTime(plain(cell(row, column)))))
  const families = familiesOf(evidence, record.table, reference, parent.table)
  return times
    .flatMap((start) => times.map((end) => [start, end] as const))
    .filter(([start, end]) => rows.every((row) => isGreater(cell(row, end), cell(row, start))))
    .filter(([start, end]) => {
      const overlap = (a: Row | undefined, b: Row): boolean =>
        isGreater(cell(a, end), cell(b, start)) && isGreater(cell(b, end), cell(a, start))
      const pairsIn = (some: readonly Row[]): boolean[] =>
        some.slice(0, 100).flatMap((a, at) => some.slice(0, at).map((b) => overlap(a, b)))
      const [all, own] = [pairsIn(older), families.flatMap(({ children }) => pairsIn(children))]
      return (
        !own.includes(true) &&
        (1 - all.filter(Boolean).length / all.length) ** own.length < BY_CHANCE_IF_NAMED &&
        siblingsOf(subject, parent).every((some, at) => !some.some((row) => overlap(saved[at], row)))
      )
    })
    .map(([start, end]) => ({
      table: record.table,
      // One span may begin just where another ends.
      link: {
        [reference]: sameAs(record, reference),
        [start]: otherThan(start, sameAs(record, end)),
        [end]: otherThan(end, sameAs(record, start)),
      },
      columns: {
        ...others,
        [start]: { at_most: sameAs(record, end) },
        [end]: { at_least: sameAs(record, start) },
      },
      count: 0,
      title: `overlapping_${record.table.name}`,
      comment: `No two rows with one ${reference} overlap between ${start} and ${end}.`,
    }))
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

/** Each parent's children are numbered without a gap, and every recorded deletion took the last. */
function noGap(subject: Subject, parent: Parent): Condition[] {
  const { evidence, record, saved, older, others } = subject
  const { table } = record
  const families = familiesOf(evidence, table, parent.reference, parent.table).filter(
    ({ children }) => children.length > 1,
  )
  if (families.length < ENOUGH_FAMILIES) return []
  return plainColumns(evidence, table)
    .filter((column) => older.every((row) => isNumber(cell(row, column))))
    .filter((column) =>
      families.every(({ children }) => {
        const numbers = children.map((row) => Number(plain(cell(row, column)))).sort((a, b) => a - b)
        return numbers[0]! <= 1 && numbers.every((number, at) => number === numbers[0]! + at)
      }),
    )
    .filter((column) =>
      siblingsOf(subject, parent).every((rows, at) =>
        rows.every((row) => isGreater(cell(saved[at], column), cell(row, column))),
      ),
    )
    .map((column) => ({
      table,
      link: { [parent.reference]: sameAs(record, parent.reference) },
      columns: { ...others, [column]: { at_least: sameAs(record, column) } },
      count: 0,
      title: `${table.name}_with_later_${column}`,
      comment: `The ${column} has no gaps, and every recorded save removed the last.`,
    }))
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
