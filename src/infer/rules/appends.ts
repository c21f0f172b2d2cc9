// A save that only ever filled an empty cell may be one that adds to it. An app that lost the old part would pass.
import { parseTime } from '../../judge/values/time.js'
import { keysOfDocument } from '../../judge/values/documents.js'
import { isJsonObject, parseExactJson } from '../../model/json.js'
import { orNothing } from '../../model/or-nothing.js'
import { cell, type Row, sameValue, type Value } from '../../model/value.js'
import { latest, type RowPair } from '../../judge/ledger.js'
import type { DraftRule } from '../scaffold/draft.js'
import type { KindEvidence } from './evidence.js'
import { plain } from './indexed-save.js'
import { alike, soundsLikeId, soundsLikeLatest, soundsLikeSingleValue, wordsOf } from './names.js'
import type { Named } from './value-origin.js'

const EMPTY = [plain(null), '', '[]']
const SEPARATOR = /\S\s*[\n;|]\s*\S|\p{L},\p{L}/u

const parsed = (value: Value | undefined): unknown => orNothing(() => parseExactJson(plain(value)))
const readsSent = (term: unknown): boolean => /"(param|item)"/.test(JSON.stringify(term))

/** Marks each term that put a sent value into a cell, or a document's key, which was empty before every save. */
export function withEmptyCells(evidence: KindEvidence, rules: readonly DraftRule[]): DraftRule[] {
  return rules.map((rule) => {
    const named = evidence.named.find(({ name }) => name === rule.keys.name)
    const { columns } = rule.keys
    if (named?.change !== 'changed' || !isJsonObject(columns)) return rule
    const references = named.table.columns.filter((column) => evidence.schema.refers(named.table, column))
    const place = {
      evidence,
      label: named.table.name,
      references: references.map(({ name }) => name),
      older: evidence.schema.rowsOf(named.table),
      isLogged: (column: string) => isLogged(evidence, named, column),
    }
    return { ...rule, keys: { ...rule.keys, columns: marked(place, columns, named.rows.flat()) } }
  })
}

interface Place {
  readonly evidence: KindEvidence
  readonly label: string
  readonly references: readonly string[]
  readonly older: readonly Row[]
  isLogged(column: string): boolean
}

/** Whether each save also put the value into a new row. The app then keeps its entries there, and not in the cell. */
function isLogged({ saves }: KindEvidence, { rows }: Named, column: string): boolean {
  return saves.every(({ index, changes }) =>
    rows[index]?.every(({ after }) =>
      changes.some(
        (change) =>
          change.change === 'added' &&
          Object.values(latest(change)).some((value) => sameValue(value, cell(after, column))),
      ),
    ),
  )
}

function marked(place: Place, terms: Readonly<Record<string, unknown>>, rows: readonly RowPair[]): unknown {
  const entries = Object.entries(terms).map(([column, term]) => {
    if (!isJsonObject(term)) return [column, term]
    if (place.references.includes(column))
      return [column, isTaken(place, column, terms, rows) ? { ...term, was_empty: true } : term]
    if (!readsSent(term)) return [column, term]
    noteFilledLists(place, column, term, rows)
    const keys = rows.map(({ before, after }) => ({
      before: keysOfDocument(cell(before, column)),
      after: keysOfDocument(cell(after, column)),
    }))
    const inside = {
      ...place,
      label: `${place.label}.${column}`,
      references: [],
      older: [],
      isLogged: () => false,
    }
    const withKeys = (one: unknown): unknown =>
      isJsonObject(one) && isJsonObject(one.document)
        ? { ...one, document: marked(inside, one.document, keys) }
        : one
    if (JSON.stringify(term).includes('"document":'))
      return [
        column,
        Array.isArray(term.agree) ? { ...term, agree: term.agree.map(withKeys) } : withKeys(term),
      ]
    const isMarked = mayGrow(column, term, rows) && !isReplaced(place, column, terms, rows)
    return [column, isMarked ? { ...term, was_empty: true } : term]
  })
  return Object.fromEntries(entries)
}

/** A time, an id or a flag cannot be added to, and a step or a merge says how the old value is kept. */
function mayGrow(column: string, term: unknown, rows: readonly RowPair[]): boolean {
  const stored = rows.map(({ after }) => plain(cell(after, column))).filter((text) => !EMPTY.includes(text))
  return (
    !soundsLikeId(column) &&
    !/"(step|merge)":/.test(JSON.stringify(term)) &&
    rows.every(({ before }) => EMPTY.includes(plain(cell(before, column)))) &&
    stored.some((text) => !parseTime(text) && !/^(0|1|true|false)$/.test(text))
  )
}

/**
 * A field with its column's name gives that column's whole value in a PUT, in a PATCH or beside another such field, if
 * it is one that cannot be added to, such as a name, or if a history keeps its values. Older rows outweigh that,
 * if they hold several entries and no sent value did.
 */
function isReplaced(
  { evidence, older, isLogged }: Place,
  column: string,
  terms: Readonly<Record<string, unknown>>,
  rows: readonly RowPair[],
): boolean {
  const hasEntries = (row: Row | undefined): boolean => SEPARATOR.test(plain(cell(row, column)))
  const hasGrown = older.some(hasEntries) && !rows.some(({ after }) => hasEntries(after))
  return (
    isField(terms, column) &&
    !rows.some(({ after }) => Array.isArray(parsed(cell(after, column)))) &&
    !saysAppend(evidence) &&
    !hasGrown &&
    isEdit(evidence, column, terms) &&
    (soundsLikeSingleValue(column) || isLogged(column))
  )
}

function isField(terms: Readonly<Record<string, unknown>>, column: string): boolean {
  const term = terms[column]
  return isJsonObject(term) && typeof term.param === 'string' && alike(term.param, column)
}

function isEdit({ saves }: KindEvidence, column: string, terms: Readonly<Record<string, unknown>>): boolean {
  return (
    ['PUT', 'PATCH'].some((name) => saves.every(({ method }) => method === name)) ||
    Object.keys(terms).some((name) => name !== column && isField(terms, name))
  )
}

/** An action that only ever filled an empty reference, as a loan does an asset's holder, may have to refuse a filled one. */
function isTaken(
  { evidence, older }: Place,
  column: string,
  terms: Readonly<Record<string, unknown>>,
  rows: readonly RowPair[],
): boolean {
  const isEmpty = (row: Row | undefined): boolean => EMPTY.includes(plain(cell(row, column)))
  return (
    /"(param|item)"|"is":"actor"/.test(JSON.stringify(terms[column])) &&
    rows.every(({ before, after }) => isEmpty(before) && !isEmpty(after)) &&
    older.filter((row) => !isEmpty(row)).length > rows.length &&
    !(soundsLikeLatest(column) || /last|latest/i.test(column)) &&
    !isEdit(evidence, column, terms)
  )
}

/** A part of a document that a template gives whole has no term of its own to mark. */
function noteFilledLists(
  { evidence, label }: Place,
  column: string,
  term: unknown,
  rows: readonly RowPair[],
): void {
  if (!JSON.stringify(term).includes('"template"')) return
  const [first = [], ...others] = rows.map(({ before, after }) =>
    filledLists(parsed(cell(before, column)), parsed(cell(after, column))),
  )
  for (const key of first.filter((one) => others.every((keys) => keys.includes(one))))
    evidence.misses.add(
      `${key} in ${label}.${column} was always empty before, so the save may add to it or replace it. Record a save of a record in which it holds something`,
    )
}

/** The paths, at any depth of a document, of the lists and texts that were empty and are no longer. */
function filledLists(before: unknown, after: unknown): string[] {
  if (!isJsonObject(before) || !isJsonObject(after)) return []
  return Object.entries(after).flatMap(([key, value]) =>
    ['[]', '""'].includes(JSON.stringify(before[key])) && JSON.stringify(value).length > 2
      ? [key]
      : filledLists(before[key], value).map((path) => `${key}.${path}`),
  )
}

function saysAppend({ saves }: KindEvidence): boolean {
  return saves.every(({ params, segments, constants }) =>
    [
      ...Object.keys(params),
      ...Object.keys(segments).map((name) => String(cell(params, name))),
      ...constants.map(plain),
    ]
      .filter((text) => text.length < 40)
      .flatMap((text) => wordsOf(text))
      .some((word) => ['append', 'prepend', 'concat', 'add'].includes(word)),
  )
}
