// Chooses how far the saves' requests are decoded. A field that the app stores as it came is left so, and one whose
// parts it stores is taken apart.
import { cell, itemsOf } from '../../model/value.js'
import { DECODERS, fieldsAt, type Place, withDecoded } from '../../proxy/decode/decode-request.js'
import type { Decoding, Fields } from '../../proxy/decode/decoding.js'
import { IS_MEANT, type Store, storeOf } from './decoding-signs.js'
import type { Demonstration } from './find-save.js'

/** The saves with their requests decoded. It is the same list if nothing needs that. */
export function decodeSaves(demonstrations: readonly Demonstration[]): readonly Demonstration[] {
  const requests = demonstrations.flatMap(({ save }) =>
    save && !save.request.isGarbled ? [save.request] : [],
  )
  if (requests.length < demonstrations.length) return demonstrations
  const stores = demonstrations.map(({ recording }) => storeOf(recording.database))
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

function decodeAll(start: Fields[], offered: readonly Decoding[][], stores: readonly Store[]): Fields[] {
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
