import type { Table } from '../../model/schema.js'
import { cell } from '../../model/value.js'
import {
  agreeing,
  type Explanation,
  fitsAll,
  fromSource,
  fromValues,
  isNamedFor,
  isTelling,
  neverVaried,
  type Question,
  spellLiteral,
  unexplained,
  valuesIn,
} from './explanation.js'
import { identifyingParams, lookupOf } from './identify.js'
import { alike, likeness } from './names.js'
import { explains, type ValueOrigin } from './value-origin.js'
import { bySave, distinctCount, isBlank, plain, storedIn } from './indexed-save.js'

/** A column that refers to another row. Undefined where nothing that was sent or moved accounts for it. */
export function explainReference(question: Question): Explanation | undefined {
  const { evidence, table, column, samples } = question
  const values = valuesIn(question)
  const varies = distinctCount(values) > 1
  const sent = [...(question.items ?? []), ...evidence.params].filter(
    (source) => !source.transformed && !evidence.isRouteWord(source) && fitsAll(source, question),
  )
  const named = sent.find((source) => isNamedFor(source, question) && !evidence.isSegment(source))
  if (values.every(isBlank)) return named && fromSource(named, column, 'sent')
  const copies = evidence.rows.filter((source) => isCopy(source, question))
  const sure = copies.find((source) => source.kind === 'same_as' && varies && source.space)
  const actor = evidence.actorIn(table, column, samples)
  // A list's rows are counted by the earlier rule that holds them, so that rule's column comes first.
  const partner = copies.find(
    (source) =>
      source.kind === 'same_as' && samples.some((sample) => sample.partner?.rule === source.named?.name),
  )
  const copy = sure ?? copies[0]
  const isConvincing = (source: ValueOrigin): boolean =>
    varies ||
    isNamedFor(source, question) ||
    (!neverVaried(source, question) && (isTelling(question) || isLoneId(source, question)))
  return (
    (partner && fromSource(partner, column, 'copy')) ??
    (named && fromSource(named, column, 'sent')) ??
    (question.isEffect ? fromPath(question) : undefined) ??
    lookedUp(question, true) ??
    (actor && fromSource(actor, column, 'actor')) ??
    (copy && agreeing(fromSource(copy, column, 'copy'), replacedIds(question, copy))) ??
    lookedUp(question, false) ??
    (sent[0] && isConvincing(sent[0]) ? fromSource(sent[0], column, 'sent') : undefined) ??
    (pointsAtNewRow(question) && evidence.schema.targetOf(table, column.name) !== table
      ? undefined
      : ownKey(question)) ??
    blankOrCopy(question) ??
    (pointsAtNewRow(question) ? unexplained(question) : undefined)
  )
}

/** A record's id may equal that of its first version, so an id that the save replaced is a reading too. */
function replacedIds(question: Question, copy: ValueOrigin): Explanation[] {
  const { evidence, table, column } = question
  const isDeclared = table.foreignKeys.some(({ columns }) => columns.includes(column.name))
  if (isDeclared || likeness(column.name, copy.space?.name ?? '') > 0) return []
  return evidence.rows
    .filter(({ kind, space, named }) => kind === 'before' && named?.single && space && space !== copy.space)
    .filter((source) => fitsAll(source, question))
    .map((source) => fromSource(source, column, 'copy'))
}

/** The row that the path names, which a form's fields only describe. */
function fromPath(question: Question): Explanation | undefined {
  const { evidence, table, column, samples } = question
  const target = evidence.schema.targetOf(table, column.name)
  const segments = identifyingParams(evidence).filter((source) => evidence.isSegment(source))
  const term = target && lookupOf(evidence, target, column, samples, segments)
  return term?.inputs.some((input) => !evidence.isRouteWord(input))
    ? fromSource(term.source, column, 'sent')
    : undefined
}

/** An id in the path that the record holds in one column only is that column's, whatever their names. */
function isLoneId(source: ValueOrigin, { evidence, table, samples, isEffect }: Question): boolean {
  const holding = table.columns.filter(
    (column) =>
      evidence.schema.refers(table, column) && samples.every((sample) => explains(source, column, sample)),
  )
  return isEffect === true && holding.length === 1
}

function isCopy(source: ValueOrigin, question: Question): boolean {
  const { evidence, table, column, samples } = question
  const { place, named, space } = source
  const target = evidence.schema.targetOf(table, column.name)
  if (!place || !named || (space && target && space !== target)) return false
  if (!space && !evidence.schema.refers(place.table, place.column)) return false
  const sameSpace = space !== undefined && space === target
  if (!named.single && !(sameSpace && samples.every((sample) => sample.partner?.rule === named.name)))
    return sameSpace && sameSets(source, question)
  const convincing = sameSpace || alike(source.name, column.name) || distinctCount(valuesIn(question)) > 1
  return convincing && fitsAll(source, question)
}

/** Against several rows, `same_as` means equal sets. */
function sameSets(source: ValueOrigin, question: Question): boolean {
  const { evidence, column, samples } = question
  return bySave(evidence.saves, samples).every((own) => {
    const [first] = own
    const stored = new Set(own.map((sample) => plain(storedIn(sample, column.name))))
    const theirs = new Set(first ? source.at(first).map(plain) : [])
    return stored.size === theirs.size && [...stored].every((value) => theirs.has(value))
  })
}

/** A name, a number or a path that the app turned into an id. */
function lookedUp(question: Question, likeNamed: boolean): Explanation | undefined {
  const { evidence, table, column, samples, isEffect } = question
  const target = evidence.schema.targetOf(table, column.name)
  const all = [
    ...(question.items ?? []),
    ...identifyingParams(evidence).filter((source) => isEffect || !evidence.isRouteWord(source)),
  ]
  const inputs = likeNamed
    ? all.filter((source) => !evidence.isSegment(source) && alike(source.name, column.name))
    : all
  if (inputs.length === 0 || (!target && !likeNamed && distinctCount(valuesIn(question)) < 2))
    return undefined
  const names = inputs.filter(
    (input) =>
      target || samples.every((sample) => input.at(sample).some((value) => !/^\d*$/.test(plain(value)))),
  )
  for (const candidate of target ? [target] : likeliestFirst(question)) {
    const term = lookupOf(evidence, candidate, column, samples, names, target ? 1 : 3)
    if (term) return fromSource(term.source, column, 'sent')
  }
  return undefined
}

function likeliestFirst({ evidence }: Question): Table[] {
  const users = evidence.actors[0]?.space
  return [...evidence.schema.tables.values()].sort((a, b) => Number(b === users) - Number(a === users))
}

/** The root of a tree refers to itself. */
function ownKey({ table, column, samples }: Question): Explanation | undefined {
  const [key] = table.key
  if (key === undefined || key === column.name) return undefined
  const holds: Explanation['holds'] = (sample) =>
    plain(storedIn(sample, key)) === plain(storedIn(sample, column.name))
  return samples.every(holds) ? { spelled: { same_as: `self.${key}` }, kind: 'copy', holds } : undefined
}

/** A reference that is set in some rows and empty in others. */
function blankOrCopy(question: Question): Explanation | undefined {
  const { evidence, table, column, samples } = question
  const blank = valuesIn(question).find(isBlank)
  const set = samples.filter((sample) => !isBlank(storedIn(sample, column.name)))
  const target = evidence.schema.targetOf(table, column.name)
  if (blank === undefined || !target) return undefined
  const source = evidence.rows.find(
    (one) => one.space === target && fitsAll(one, { ...question, samples: set }),
  )
  const empty = fromValues([blank], column)
  if (!source) return undefined
  return {
    spelled: { one_of: [spellLiteral(blank), source.spelled] },
    kind: 'copy',
    // Among the rows of one save it may be either, as it is for the recipients of a notice.
    isConditional: bySave(evidence.saves, samples).every((own) => own.length < 2),
    holds: (sample) => empty.holds(sample) || explains(source, column, sample),
  }
}

/** The rule for that new row will link back to this column, and then explains it. */
function pointsAtNewRow({ evidence, table, column, samples }: Question): boolean {
  const target = evidence.schema.targetOf(table, column.name)
  const key = target?.key[0]
  if (!target || key === undefined) return false
  return samples.every((sample) =>
    sample.save
      .added(target.name)
      .some((row) => plain(cell(row, key)) === plain(storedIn(sample, column.name))),
  )
}
