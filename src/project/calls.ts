import type { SentField } from '../infer/scaffold/sent-values.js'
import type { SentRequest } from '../model/request.js'
import { cell, type Param } from '../model/value.js'
import { decodedFor } from '../proxy/decode/decode-request.js'

const GRAPHQL = ['query.operation', 'raw_body.operation']
const NAMES_A_CALL = /^(action|op|operation|cmd|command)$/
const NAMES_A_PROCEDURE = ['method', 'params.model', 'params.method']

/** A field's name as a route's `when` has it. */
export function fieldName({ from, name }: Pick<SentField, 'from' | 'name'>): string {
  return from === 'query' ? `?${name}` : name
}

export function isWord(value: Param | undefined): value is string {
  return typeof value === 'string' && /^[A-Za-z_][\w.:/-]{0,79}$/.test(value)
}

/**
 * The fields that say which call a request is, where GraphQL, an RPC or an `action` gives many the same path. A field
 * such as `action` is data if it is among the `stored` texts.
 */
export function callOf(
  request: SentRequest,
  stored: ReadonlySet<string> = new Set(),
): Record<string, string> {
  const { body, query, path } = request
  const graphql = decodedFor(request, { body: GRAPHQL, query: [] }).body
  const isRpc =
    Object.hasOwn(body, 'jsonrpc') ||
    /rpc/i.test(path) ||
    Object.keys(body).some((name) => /^params(\.|$)/.test(name))
  const isCall = (name: string, value: Param): boolean =>
    NAMES_A_CALL.test(name) && isWord(value) && !stored.has(value)
  const fields = [
    ...GRAPHQL.map((name) => [name, cell(graphql, name)] as const),
    ...['_method', 'operationName', ...(isRpc ? NAMES_A_PROCEDURE : [])].map(
      (name) => [name, cell(body, name)] as const,
    ),
    ...Object.entries(body).filter(([name, value]) => isCall(name, value)),
    ...Object.entries(query).flatMap(([name, value]) =>
      isCall(name, value) ? [[`?${name}`, value] as const] : [],
    ),
  ]
  return Object.fromEntries(
    fields.flatMap(([name, value]) => (typeof value === 'string' ? [[name, value]] : [])),
  )
}

/** `mutation addTask` or `query`, if the call is GraphQL. */
export function graphqlOf(call: Readonly<Record<string, string>>): string | undefined {
  return GRAPHQL.map((name) => cell(call, name)).find(Boolean)
}
