// A request is a tree, though it travels as flat fields and texts. `readRequest` gives it as it travelled. This puts
// what a field holds in that field's place, for the scaffold and for the gateways alike: the one chooses by what the
// recordings stored, and the others by the names that a route uses.
import type { SentRequest } from '../../model/request.js'
import type { Decoded, Decoder, Decoding, Fields } from './decoding.js'
import { checkboxes, itemLists, numberedRows } from './form-values.js'
import { graphqlDocuments } from './graphql.js'
import { batchOf, graphqlBatches } from './graphql-batch.js'
import { jsonTexts } from './json-text.js'
import { documents, pairs, patches, positions } from './structures.js'
import { xmlTexts } from './xml.js'

/** One decoder, since a client may send the same mutation alone or in a batch. */
const graphql: Decoder = (fields) => [...graphqlBatches(fields), ...graphqlDocuments(fields)]

const TEXTS: readonly Decoder[] = [jsonTexts, graphql, xmlTexts]

/** Each may build on those before it, as a patch may stand in an argument of a mutation. */
export const DECODERS: readonly Decoder[] = [
  ...TEXTS,
  patches,
  pairs,
  documents,
  numberedRows,
  checkboxes,
  itemLists,
  positions,
]

export type Place = 'body' | 'query'

export function fieldsAt(request: SentRequest, place: Place): Fields {
  const { json } = request
  return {
    params: request[place],
    trees: new Map(place === 'body' && json !== undefined ? [['', json]] : []),
  }
}

/** The fields with the decoded ones in place of those that they replace, but for any that is `kept`. */
export function withDecoded(
  fields: Fields,
  { replaces, params, tree }: Decoded,
  kept?: ReadonlySet<string>,
): Fields {
  const gone = new Set(replaces.filter((name) => !kept?.has(name)))
  const others = Object.entries(fields.params).filter(([name]) => !gone.has(name))
  // Where an earlier decoding took its fields, or a name would get two values, it does not apply.
  if (replaces.length === 0 || others.some(([name]) => Object.hasOwn(params, name))) return fields
  return {
    params: Object.fromEntries([...others, ...Object.entries(params)]),
    trees: tree ? new Map([...fields.trees, tree]) : fields.trees,
  }
}

/** The request, decoded as far as it takes to give the fields of these names. */
export function decodedFor(
  request: SentRequest,
  names: Readonly<Record<Place, readonly string[]>>,
): SentRequest {
  if (request.isGarbled) return request
  const decode = (place: Place): SentRequest[Place] => {
    const kept = new Set(names[place])
    let fields = fieldsAt(request, place)
    if (fields.trees.size + Object.keys(fields.params).length === 0) return fields.params
    for (const decoder of DECODERS) {
      const { params } = fields
      const lacking = names[place].filter((name) => !Object.hasOwn(params, name))
      if (lacking.length === 0) break
      const isWanted = ({ gives }: Decoding): boolean => lacking.some(gives)
      for (const decoding of decoder(fields).filter(isWanted)) {
        const decoded = decoding.read()
        // A text may be named whole and by its parts. A list that is named by its positions is not read anew.
        const isTaken = !TEXTS.includes(decoder) && decoded?.replaces.some((name) => kept.has(name))
        if (decoded && !isTaken) fields = withDecoded(fields, decoded, kept)
      }
    }
    return fields.params
  }
  return { ...request, body: decode('body'), query: decode('query') }
}

/** The texts that may be GraphQL: the body's `query`, or that of each item of a batch. */
export function documentsOf({ body, json }: SentRequest): string[] {
  return typeof body.query === 'string' ? [body.query] : (batchOf(json) ?? []).map(({ query }) => query)
}

/** `mutation addTask` or `query`, if the request is GraphQL. */
export function operationOf(request: SentRequest): string | undefined {
  const { 'query.operation': operation } = decodedFor(request, { body: ['query.operation'], query: [] }).body
  return documentsOf(request).length > 0 && typeof operation === 'string' ? operation : undefined
}

/** The fields of each text that is JSON, GraphQL or XML. */
export function decodedParams(request: SentRequest): Decoded['params'][] {
  return (['body', 'query'] as const).flatMap((place) =>
    TEXTS.flatMap((decoder) => decoder(fieldsAt(request, place)).map((one) => one.read()?.params ?? {})),
  )
}
