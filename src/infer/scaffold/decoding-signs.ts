// The signs, in the rows that a save moved, that the app reads a field in one of the ways that it can be decoded.
import { latest } from '../../judge/ledger.js'
import { mergedDocument } from '../../judge/values/documents.js'
import { arrayText } from '../../judge/values/spellings.js'
import { groupBy } from '../../model/collections.js'
import { canonicalJson, jsonOf } from '../../model/json.js'
import { cell, isJson, isList, itemsOf, type Param, textOf, type Value } from '../../model/value.js'
import type { Decoded, Decoding, Fields } from '../../proxy/decode/decoding.js'
import type { RowChange } from '../../model/observation.js'
import type { RecordedDatabase } from '../../recording/recording.js'
import { isBlank, isDistinctive, plain } from '../rules/indexed-save.js'
import { wasStored } from '../rules/older-values.js'

/** One save's fields under one decoding, with what that save stored. */
export interface Sighting {
  readonly name: string
  readonly fields: Fields
  readonly decoded: Decoded
  /** All the decodings of its kind. */
  readonly offered: readonly Decoding[]
  readonly changes: readonly RowChange[]
  /** Whether a moved row holds the value in a cell of its own. */
  holds(param: Param | undefined): boolean
  /** Whether an older row has the value as a name, by which the app may look it up. */
  knows(value: Value): boolean
}

export type Store = Pick<Sighting, 'changes' | 'holds' | 'knows'>

export const IS_MEANT: Readonly<Record<Decoding['kind'], (sightings: readonly Sighting[]) => boolean>> = {
  // The first document of a batch is the field `0.query`.
  graphql: (all) => !all.every((one) => keepsWhole(one) || keepsWhole({ ...one, name: `0.${one.name}` })),
  xml: (all) => !all.every(keepsWhole) && all.some((one) => one.name === 'raw_body' || keepsPart(one)),
  json: (all) => !all.every(keepsWhole) && all.some(keepsPart),
  patch: () => true,
  // A table of names and values has a row for each item, whatever its name.
  pairs: (all) => all.some(keepsPart) && !all.some(keepsKeys),
  document: (all) => all.every(keepsDocument) && !all.some(keepsLeaf),
  rows: (all) =>
    all.every(keepsRows) && !all.every(keepsNumbers) && all.some(({ decoded }) => hasSeveral(decoded)),
  checkbox: (all) =>
    all.some(
      ({ fields, name }) => itemsOf(cell(fields.params, name) ?? []).length > 1 && !name.endsWith('[]'),
    ),
  positions: (all) =>
    (all.every(keepsSideBySide) || isSparse(all)) &&
    new Set(all.map(({ decoded }) => partsOf(decoded).length)).size === 1,
  items: (all) => all.every(keepsItems) && all.some((one) => hasSeveral(one.decoded) && !keepsWhole(one)),
}

/** Text that is equal for a sent value and the cell that holds it. */
function keyOf(param: Param): string {
  const text = isList(param) ? jsonOf(param) : plain(param)
  return (/^\s*[{[]/.test(text) ? canonicalJson(text) : undefined) ?? text.trim()
}

export function storeOf(database: RecordedDatabase | undefined): Store {
  const changes = database?.period.changes ?? []
  const cells = new Set(changes.flatMap((change) => Object.values(latest(change)).map(keyOf)))
  return {
    changes,
    holds: (param) => param !== undefined && cells.has(keyOf(param)),
    knows: (value) => database !== undefined && /\p{L}/u.test(plain(value)) && wasStored(database, value),
  }
}

function keepsWhole({ fields, name, holds }: Sighting): boolean {
  return holds(cell(fields.params, name))
}

function partsOf({ params }: Decoded): Value[] {
  return Object.values(params).flatMap(itemsOf)
}

function hasSeveral({ params }: Decoded): boolean {
  return Object.values(params).some((list) => itemsOf(list).length > 1)
}

function keepsPart({ decoded, holds }: Sighting): boolean {
  return partsOf(decoded).some((part) => /\w\w/.test(plain(part)) && holds(part))
}

function keepsItems({ decoded, holds, knows }: Sighting): boolean {
  const items = partsOf(decoded)
  return items.every((item) => holds(item) || knows(item)) || holds(items) || holds(arrayText(items))
}

/** The items of a true list go to a row each. Those of a call go to the columns of one. */
function keepsSideBySide({ decoded, changes }: Sighting): boolean {
  const items = partsOf(decoded).filter((item) => !isBlank(item))
  const keys = new Set(items.map(keyOf))
  const heldBy = (change: RowChange): number =>
    new Set(
      Object.values(latest(change))
        .map(keyOf)
        .filter((key) => keys.has(key)),
    ).size
  return (
    !items.every((item) => /^\d{1,3}$/.test(plain(item))) &&
    !fillsColumn(changes, items) &&
    changes.some((change) => heldBy(change) > 1)
  )
}

/** XML-RPC lists its arguments by their types, so that each list has the same gaps in every call. */
function isSparse(all: readonly Sighting[]): boolean {
  const gaps = all.map(({ decoded }) =>
    partsOf(decoded)
      .map((item) => item === null)
      .join(),
  )
  return new Set(gaps).size === 1 && /true/.test(gaps.join()) && all.every(keepsPart)
}

function keepsKeys({ decoded, holds }: Sighting): boolean {
  return Object.keys(decoded.tree?.[1] ?? {}).every(holds)
}

function keepsLeaf({ decoded, fields, name, holds }: Sighting): boolean {
  return decoded.replaces
    .filter((leaf) => leaf !== name)
    .flatMap((leaf) => itemsOf(cell(fields.params, leaf) ?? []))
    .some((value) => isDistinctive(value) && holds(value))
}

/** A cell holds the document, or has taken it in. */
function keepsDocument({ decoded, name, changes, holds }: Sighting): boolean {
  const sent = cell(decoded.params, name) ?? null
  const tookIn = ({ before, after, columns }: RowChange): boolean =>
    !isList(sent) &&
    isJson(sent) &&
    before !== undefined &&
    columns.some((column) =>
      [false, true].some(
        (deep) =>
          keyOf(mergedDocument(cell(before, column), sent, deep) ?? []) ===
          keyOf(cell(after, column) ?? null),
      ),
    )
  return holds(sent) || changes.some(tookIn)
}

/** The numbers of a form's rows. */
function numbersOf({ replaces }: Decoded): string[] {
  return [...new Set(replaces.map((name) => /\d+/.exec(name)?.[0] ?? ''))]
}

/** Each item of some list with these numbers went to one column, in a row of its own. */
function keepsRows({ decoded, offered, changes }: Sighting): boolean {
  const numbers = numbersOf(decoded).join()
  // `sku_1` and `price_1` are one row, though their names share nothing but the number.
  const isBare = (other: Decoded): boolean => other.replaces.every((name) => /\d$/.test(name))
  const peers = isBare(decoded) ? offered.flatMap((one) => one.read() ?? []).filter(isBare) : [decoded]
  return peers
    .filter((peer) => numbersOf(peer).join() === numbers)
    .flatMap(({ params }) => Object.values(params))
    .some((list) => fillsColumn(changes, itemsOf(list)))
}

/** A number that is stored is an id, as in `quantity[17]`, and not a place in a list. */
function keepsNumbers({ decoded, changes }: Sighting): boolean {
  const numbers = numbersOf(decoded)
  return numbers.some((number, at) => Number(number) !== at) && fillsColumn(changes, numbers)
}

function fillsColumn(changes: readonly RowChange[], items: readonly Value[]): boolean {
  const sorted = (values: readonly (Value | undefined)[]): string =>
    JSON.stringify(values.map((one) => textOf(one ?? '').trim()).sort())
  return [...groupBy(changes, ({ table }) => table).values()]
    .filter(({ length }) => length === items.length)
    .map((moved) => moved.map(latest))
    .some((rows) =>
      Object.keys(rows[0] ?? {}).some(
        (column) => sorted(rows.map((row) => cell(row, column))) === sorted(items),
      ),
    )
}
