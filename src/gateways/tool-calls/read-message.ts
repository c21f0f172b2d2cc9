import { isJsonObject, parseExactJson, sortedJson } from '../../model/json.js'
import { orNothing } from '../../model/or-nothing.js'
import { decodeText } from '../../proxy/content-type.js'

/** A message from the client. An `id` is its JSON text. */
export type ClientMessage =
  | {
      readonly is: 'call'
      readonly id: string
      readonly tool: string
      readonly args: unknown
      readonly meta: unknown
    }
  | { readonly is: 'list'; readonly id: string }
  | { readonly is: 'cancel'; readonly id: string }
  | { readonly is: 'other' }
  /** The server might take it for a tool call which the gateway has not seen. */
  | { readonly is: 'unclear'; readonly why: string }

const MEMBERS = ['jsonrpc', 'id', 'method', 'params', 'result', 'error']

export function readMessage(bytes: Buffer): ClientMessage {
  const data = orNothing(() => parseExactJson(decodeText(bytes) ?? ''))
  if (!isJsonObject(data))
    return { is: 'unclear', why: 'it is not one JSON object, or gives a key two values' }
  if (Object.keys(data).some((key) => !MEMBERS.includes(key)) || data.jsonrpc !== '2.0')
    return { is: 'unclear', why: 'it is no plain JSON-RPC 2.0 message' }
  const params = isJsonObject(data.params) ? data.params : {}
  const id = sortedJson(data.id)
  if (data.method === 'tools/list' && id !== 'null') return { is: 'list', id }
  if (data.method === 'notifications/cancelled') return { is: 'cancel', id: sortedJson(params.requestId) }
  if (data.method !== 'tools/call') return { is: 'other' }
  const { name: tool, arguments: args, ...rest } = params
  // Go and .NET match names whatever their case.
  const hasTwin = Object.keys(rest).some((key) => /^(name|arguments)$/iu.test(key))
  if (id === 'null' || typeof tool !== 'string' || !isJsonObject(args ?? {}) || hasTwin)
    return { is: 'unclear', why: 'a tool call needs an id, one name and one object of arguments' }
  return { is: 'call', id, tool, args: args ?? {}, meta: rest._meta }
}

/** A response from the server: its id as JSON text, and its `result` or `error`. */
export function readResponse(text: string): { id: string; outcome: Record<string, unknown> } | undefined {
  const data = orNothing(() => parseExactJson(text))
  if (!isJsonObject(data) || 'method' in data) return undefined
  return { id: sortedJson(data.id), outcome: { result: data.result, error: data.error } }
}
