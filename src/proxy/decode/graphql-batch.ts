// Some clients send every operation in a JSON array, alone or with whatever else is due at that moment.
import { isJsonObject, sortedJson } from '../../model/json.js'
import { orNothing } from '../../model/or-nothing.js'
import { type Decoded, type Decoder, type Fields, isBelow, leavesAt } from './decoding.js'
import { operationIn } from './graphql.js'

type Envelope = Record<string, unknown> & { readonly query: string }

/** The items of a body that is a batch, if each of them has a document. */
export function batchOf(body: unknown): Envelope[] | undefined {
  const isEnvelope = (item: unknown): item is Envelope =>
    isJsonObject(item) && typeof item.query === 'string' && item.query.includes('{')
  return Array.isArray(body) && body.length > 0 && body.every(isEnvelope) ? body : undefined
}

/**
 * A batch has the fields of one request that calls all its mutations in their order. Its queries are no writes, and are
 * passed over. With one item that cannot be read, nothing is known of what the batch does, and it is not decoded.
 */
export const graphqlBatches: Decoder = (fields) => {
  const batch = batchOf(fields.trees.get(''))
  if (!batch) return []
  const read = (): Decoded | undefined => orNothing(() => decoded(fields, batch))
  return [{ kind: 'graphql', name: 'query', gives: (other) => isBelow(other, 'query'), read }]
}

function decoded(fields: Fields, batch: readonly Envelope[]): Decoded | undefined {
  const counts = new Map<string, number>()
  const asked: (readonly string[])[] = []
  const [data, others] = [new Map<string, unknown>(), new Map<string, unknown>()]
  for (const envelope of batch) {
    const operation = operationIn(envelope.query, envelope, counts)
    if (operation?.type === 'query') continue
    if (operation?.type !== 'mutation') return undefined
    const { query: _query, operationName: _name, variables: _variables, ...rest } = envelope
    const sent = { ...rest, ...(Object.keys(operation.unused).length > 0 && { variables: operation.unused }) }
    if (!addTo(data, operation.data) || !addTo(others, sent)) return undefined
    asked.push(operation.calls)
  }
  const query = Object.fromEntries(data)
  const params = leavesAt('', { ...Object.fromEntries(others), ...(data.size > 0 && { query }) })
  if (!params || Object.hasOwn(params, 'query.operation')) return undefined
  const operation = asked.length > 0 ? ['mutation', ...asked.flat()].join(' ') : 'query'
  return {
    replaces: Object.keys(fields.params),
    params: { ...params, 'query.operation': operation },
    tree: ['query', query],
  }
}

/** False if that would give one name two values. */
function addTo(all: Map<string, unknown>, members: Record<string, unknown>): boolean {
  return Object.entries(members).every(([key, value]) => {
    if (!all.has(key)) all.set(key, value)
    return sortedJson(all.get(key)) === sortedJson(value)
  })
}
