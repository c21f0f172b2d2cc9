// A few recordings can fit several sources of one value, as when a task's author happened to own its project.
// This gathers every source that fits them all, and drops those that older rows contradict or never tell apart.
import { isIntended } from '../../judge/values/compare.js'
import { transformed } from '../../judge/values/transform.js'
import { memoized } from '../../model/collections.js'
import { cell, isNumber, type Row, sameValue, type Value } from '../../model/value.js'
import {
  type Explanation,
  fitsAll,
  isNamedFor,
  isNamesake,
  isTelling,
  type Question,
  valuesIn,
} from './explanation.js'
import { distinctCount, type IndexedSave, isBlank, plain } from './indexed-save.js'
import { alike } from './names.js'
import { paramOf, paramSource } from './param-sources.js'
import { chainOf, fromFork, type Path, pathFromOwnRow, pathOf, pathText, valueAlong } from './paths.js'
import { actorRelatives, ancestorColumns, extensionColumns, profileColumns } from './row-sources.js'
import type { ValueOrigin } from './value-origin.js'

/** Fewer older rows than this may have been edited since, or agree by chance. */
const ENOUGH_ROWS = 3
const MAX_OLD_ROWS = 500

/** The other cells that the value may be a copy of. `found` is a constant, the actor, a copy or a sent value. */
export function rivalCells(question: Question, found: Explanation): ValueOrigin[] {
  const { evidence } = question
  // The key of a row that a rule names was chosen, with its rivals, when that row was linked.
  const { kind, named, name = '' } = found.source ?? {}
  if (kind === 'same_as' && named && evidence.schema.isOwnKey(named.table, name)) return []
  const candidates = [
    ...evidence.rows.filter((source) => isIndependent(question, source, found)),
    ...evidence.actors,
    ...ancestorColumns(question.evidence.schema, question),
    ...extensionColumns(evidence.schema, question).filter((source) => isNamesake(source, question)),
    ...profileColumns(evidence.schema, question),
    ...actorRelatives(evidence.schema, evidence.actors),
  ]
  const identityOf = (source: ValueOrigin): string => {
    const path = pathFromOwnRow(question, source)
    if (source.kind === 'actor' || source.named?.actorColumns.has(source.name)) return 'actor'
    return path ? pathText(path) : JSON.stringify(source.spelled)
  }
  const seen = new Set(found.source ? [identityOf(found.source)] : [])
  return candidates.filter((rival) => {
    if (!isSameSort(question, rival) || !fitsAll(rival, question)) return false
    const identity = identityOf(rival)
    if (seen.has(identity)) return false
    seen.add(identity)
    const { forFound, forRival } = oldRowVotes(question, found, rival)
    if (forFound >= ENOUGH_ROWS && forFound > forRival * (found.kind === 'actor' ? 0.5 : 10)) return false
    const isBorneOut = forRival >= (isLike(question, rival) ? 1 : ENOUGH_ROWS) && forRival > forFound
    return (isBorneOut || isPlausible(question, found, rival)) && canDiffer(question, found, rival)
  })
}

/** A cell that this write itself filled is not an independent source, and nor is a row that it refers to. */
function isIndependent({ evidence, samples }: Question, source: ValueOrigin, found: Explanation): boolean {
  const [{ named, name, kind } = source] = chainOf(source)
  if (!named || !(named.single || samples.every(({ partner }) => partner?.rule === named.name))) return false
  // The rows of other rules were reached from the record, so their cells are gathered from there.
  if (named !== evidence.named[0] && named !== found.source?.named) return false
  if (kind === 'before') return true
  if (named.sentColumns.has(name) && !named.table.key.includes(name))
    return source.via !== undefined || found.kind === 'copy' || found.kind === 'actor'
  return named.rows
    .flat()
    .every(({ before, after = before }) => before && sameValue(cell(before, name), cell(after, name)))
}

/** Whether both are ids of the same table. A user's id and a project's may both be 3 by chance. */
function isSameSort({ evidence, table, column }: Question, { space, kind }: ValueOrigin): boolean {
  const own = evidence.schema.spaceOf(table, column.name)
  return own ? space === own : kind !== 'actor' && (!space || evidence.schema.refers(table, column))
}

function isLike(question: Question, source: ValueOrigin): boolean {
  const { evidence, table, column } = question
  return (
    isNamesake(source, question) || (evidence.schema.refers(table, column) && alike(source.name, column.name))
  )
}

/** Whether the fit is more than the chance agreement of blanks, flags and small numbers. */
function isPlausible(question: Question, found: Explanation, rival: ValueOrigin): boolean {
  const { evidence, table, column } = question
  const values = valuesIn(question)
  // Many columns are blank, so a blank counts as copied only from a like-named column that holds amounts elsewhere.
  if (values.every(isBlank))
    return (
      isLike(question, rival) &&
      !rival.space &&
      evidence.schema
        .rowsOf(rival.place?.table ?? table)
        .some((row) => isNumber(cell(row, rival.name)) && Number(plain(cell(row, rival.name))) > 1)
    )
  // A column that has only ever named the recorded actor would equal the actor whatever the app does,
  // unless the request sets it.
  const { place } = rival
  const isSent = rival.kind === 'same_as' && rival.named?.sentColumns.has(rival.name)
  if (found.kind === 'actor' && place && !isSent) {
    const held = evidence.schema.valuesOf(place.table, place.column.name)
    if (distinctCount(held) === 1) return false
  }
  // A column such as `lower_name` is another column's search key, and is copied only to its like.
  if (alike(rival.name, 'lower') && !alike(column.name, 'lower')) return false
  const isReference = evidence.schema.spaceOf(table, column.name) !== undefined
  const isCopied = found.kind !== 'literal' && (isReference || distinctCount(values) > 1)
  return isLike(question, rival) || isTelling(question) || isCopied
}

function oldRows({ evidence }: Question, [first]: Path): readonly Row[] {
  return first ? (evidence.saves[0]?.before(first.table.name).slice(-MAX_OLD_ROWS) ?? []) : []
}

const followed = memoized((_save: IndexedSave) => new Map<string, readonly (Value | undefined)[]>())

/** Where the path leads from each older row. Each way to split a table's new rows asks for the same paths again. */
function oldValues(question: Question, save: IndexedSave, path: Path): readonly (Value | undefined)[] {
  const [known, text] = [followed(save), pathText(path)]
  const values = known.get(text) ?? oldRows(question, path).map((row) => valueAlong(save, row, path))
  known.set(text, values)
  return values
}

/** Of the table's older rows in which the two readings part, how many hold each. */
function oldRowVotes(question: Question, found: Explanation, rival: ValueOrigin) {
  const { evidence, column } = question
  const [save] = evidence.saves
  const path = pathFromOwnRow(question, rival)
  const own = found.source && pathFromOwnRow(question, found.source)
  const votes = { forFound: 0, forRival: 0 }
  // Older rows cannot test a source that is an earlier value, since the database no longer holds theirs.
  if (!save || !path || found.source?.kind === 'before' || rival.kind === 'before') return votes
  const [constant] = valuesIn(question)
  // Where the write raises a flag, a row in which it is still blank has not had the write, and shows nothing of it.
  const isRaised = question.samples.every(({ row }) => row.before && isBlank(cell(row.before, column.name)))
  const skipsBlanks = isRaised && found.kind === 'literal' && !isLike(question, rival)
  const [ofRival, ofFound] = [oldValues(question, save, path), own && oldValues(question, save, own)]
  oldRows(question, path).forEach((row, at) => {
    const stored = cell(row, column.name)
    if (skipsBlanks && isBlank(stored)) return
    const holds = (value: Value | undefined): boolean =>
      value !== undefined && isIntended(stored, value, column.type)
    const fitsRival = holds(ofRival[at])
    // Who wrote an older row, and when, is not known, so there the found reading gets the rows that the rival misses.
    const fitsFound =
      found.source || found.kind === 'clock' ? (ofFound ? holds(ofFound[at]) : !fitsRival) : holds(constant)
    if (fitsFound !== fitsRival) votes[fitsFound ? 'forFound' : 'forRival']++
  })
  return votes
}

/** False where the app evidently keeps two cells equal, as it does a column that repeats its parent's. */
function canDiffer(question: Question, { source }: Explanation, rival: ValueOrigin): boolean {
  const save = question.evidence.saves[0]
  if (!source || !save || source.kind === 'before' || rival.kind === 'before') return true
  const isSameStart = source.named !== undefined && source.named === rival.named
  const [a, b] = [source, rival].map((one) => (isSameStart ? pathOf(one) : pathFromOwnRow(question, one)))
  if (!a || !b) return true
  const [left, right] = fromFork(a, b)
  const pairs = oldRows(question, left).map((row) => [
    valueAlong(save, row, left),
    valueAlong(save, row, right),
  ])
  // The app cannot take the value through a reference that many rows leave empty.
  if (pairs.filter(([x, y]) => !isBlank(x) && y === undefined).length >= ENOUGH_ROWS) return false
  const known = pairs.filter((pair) => !pair.includes(undefined))
  return (
    known.length < question.evidence.saves.length + ENOUGH_ROWS || known.some(([x, y]) => !sameValue(x, y))
  )
}

/** The other params that the value may be, unless the column's name tells which it holds. */
export function rivalParams(question: Question, source: ValueOrigin): ValueOrigin[] {
  const { evidence, table, column } = question
  const target = evidence.schema.targetOf(table, column.name)
  // A constant fits many small numbers, so it needs a sign that the param is an id of the same sort.
  const isIdOfTarget = ({ name }: ValueOrigin): boolean =>
    target !== undefined &&
    table.columns.some(
      (other) => alike(other.name, name) && evidence.schema.targetOf(table, other.name) === target,
    )
  return evidence.params.filter(
    (other) =>
      source.name !== column.name &&
      paramOf(other) !== paramOf(source) &&
      JSON.stringify(other.spelled.transform) === JSON.stringify(source.spelled.transform) &&
      (distinctCount(valuesIn(question)) > 1 || isIdOfTarget(other)) &&
      (isNamedFor(other, question) || !isNamedFor(source, question)) &&
      fitsAll(other, question),
  )
}

/** Single words in lower case are their own slugs, so the app may make either of the param. */
export function rivalSlug(question: Question, source: ValueOrigin): ValueOrigin[] {
  const { evidence, table, column } = question
  if (source.spelled.transform !== 'lower' || alike(column.name, 'lower')) return []
  const slug = { name: 'slug' } as const
  const rival = paramSource(evidence.saves, paramOf(source), [slug])
  const holdsSlugs = evidence.schema
    .valuesOf(table, column.name)
    .every((value) => typeof value !== 'string' || transformed(value, slug) === value)
  return rival && holdsSlugs && fitsAll(rival, question) ? [rival] : []
}
