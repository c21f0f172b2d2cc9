// Chooses how far the saves' requests are decoded. A field that the app stores as it came is left so, and one whose
// parts it stores is taken apart.
import { latest } from '../../judge/ledger.js'
import { mergedDocument } from '../../judge/values/documents.js'
import { arrayText } from '../../judge/values/spellings.js'
import { groupBy } from '../../model/collections.js'
import { canonicalJson, jsonOf } from '../../model/json.js'
import { cell, isJson, isList, itemsOf, type Param, textOf, type Value } from '../../model/value.js'
import { DECODERS, fieldsAt, type Place, withDecoded } from '../../proxy/decode/decode-request.js'
import type { Decoded, Decoding, Fields } from '../../proxy/decode/decoding.js'
import type { RowChange } from '../../model/observation.js'
import { isDistinctive, plain } from '../rules/indexed-save.js'
import type { Demonstration } from './find-save.js'

/** One save's fields under one decoding, with what that save stored. */
interface Sighting {
  readonly name: string
  readonly fields: Fields
  readonly decoded: Decoded
  /** All the decodings of its kind. */
  readonly offered: readonly Decoding[]
  readonly changes: readonly RowChange[]
  /** Whether a moved row holds the value in a cell of its own. */
  holds(param: Param | undefined): boolean
}

const IS_MEANT: Readonly<Record<Decoding['kind'], (sightings: readonly Sighting[]) => boolean>> = {
  graphql: (all) => !all.every(keepsWhole),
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
  items: (all) => all.every(keepsItems) && all.some((one) => hasSeveral(one.decoded) && !keepsWhole(one)),
}

/** The saves with their requests decoded. It is the same list if nothing needs that. */
export function decodeSaves(demonstrations: readonly Demonstration[]): readonly Demonstration[] {
  const requests = demonstrations.flatMap(({ save }) =>
    save && !save.request.isGarbled ? [save.request] : [],
  )
  if (requests.length < demonstrations.length) return demonstrations
  const stores = demonstrations.map(({ recording }) => storeOf(recording.database?.period.changes ?? []))
  const decode = (place: Place): Fields[] =>
    DECODERS.reduce(
      (saves, decoder) => decodeAll(saves, saves.map(decoder), stores),
      requests.map((request) => fieldsAt(request, place)),
    )
  const [bodies, queries] = [decode('body'), decode('query')]
  if (requests.every(({ body, query }, at) => bodies[at]?.params === body && queries[at]?.params === query))
    return demonstrations
  return demonstrations.map((one, at) => ({
    ...one,
    save: {
      ...one.save!,
      request: { ...requests[at]!, body: bodies[at]!.params, query: queries[at]!.params },
    },
  }))
}

function decodeAll(
  start: Fields[],
  offered: readonly Decoding[][],
  stores: readonly Pick<Sighting, 'changes' | 'holds'>[],
): Fields[] {
  const byName = offered.map((own) => new Map(own.map((one) => [one.name, one])))
  const kinds = new Map(offered.flat().map(({ name, kind }) => [name, kind]))
  return [...kinds].reduce((saves, [name, kind]) => {
    const found = byName.map((own) => own.get(name)?.read())
    const sightings = found.flatMap((decoded, at) =>
      decoded ? [{ name, decoded, fields: saves[at]!, offered: offered[at]!, ...stores[at]! }] : [],
    )
    // A save may leave the field out or empty. One that sends something else there shows that it is no such field.
    const isSteady = saves.every(
      ({ params }, at) => found[at] || itemsOf(cell(params, name) ?? []).every((item) => !item),
    )
    const isLeft = sightings.every(({ decoded, fields }) =>
      decoded.replaces.some((one) => Object.hasOwn(fields.params, one)),
    )
    if (sightings.length === 0 || !isSteady || !isLeft || !IS_MEANT[kind](sightings)) return saves
    return saves.map((fields, at) => (found[at] ? withDecoded(fields, found[at]) : fields))
  }, start)
}

/** Text that is equal for a sent value and the cell that holds it. */
function keyOf(param: Param): string {
  const text = isList(param) ? jsonOf(param) : plain(param)
  return (/^\s*[{[]/.test(text) ? canonicalJson(text) : undefined) ?? text.trim()
}

function storeOf(changes: readonly RowChange[]): Pick<Sighting, 'changes' | 'holds'> {
  const cells = new Set(changes.flatMap((change) => Object.values(latest(change)).map(keyOf)))
  return { changes, holds: (param) => param !== undefined && cells.has(keyOf(param)) }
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

function keepsItems({ decoded, holds }: Sighting): boolean {
  const items = partsOf(decoded)
  return items.every(holds) || holds(items) || holds(arrayText(items))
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
