import { randomBytes } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import type { Upstream } from './upstream.js'

// Raw headers are Node's flat list of names and values, which keeps their order, case and repeats.

/** The headers about one hop's connection and framing. Whoever reads a message whole sets its own. */
export const FRAMING = [
  'connection',
  'keep-alive',
  'transfer-encoding',
  'content-length',
  'trailer',
  'te',
  'expect',
]

export function pairsOf(raw: readonly string[]): [string, string][] {
  return raw.flatMap((name, at): [string, string][] => (at % 2 === 0 ? [[name, raw[at + 1] ?? '']] : []))
}

export function without(raw: readonly string[], ...names: string[]): string[] {
  return raw.filter((_, at) => !names.includes(raw[at - (at % 2)]?.toLowerCase() ?? ''))
}

/** A start line and its headers, as they go on the wire. */
export function headBytes(startLine: string, raw: readonly string[]): Buffer {
  const lines = pairsOf(raw).map(([name, value]) => `${name}: ${value}\r\n`)
  return Buffer.from(`${startLine}\r\n${lines.join('')}\r\n`, 'latin1')
}

export function hasBody({ headers }: IncomingMessage): boolean {
  return headers['transfer-encoding'] !== undefined || Number(headers['content-length'] ?? 0) > 0
}

/** Starts a trace for a request that is part of none. It is marked as sampled, or some tracers would write no comment. */
export function addTraceparent({ headers, rawHeaders }: IncomingMessage): void {
  if (headers.traceparent !== undefined) return
  const ids = randomBytes(24).toString('hex')
  headers.traceparent = `00-${ids.slice(0, 32)}-${ids.slice(32)}-01`
  rawHeaders.push('traceparent', headers.traceparent)
}

const SENT_WITHOUT_BODY = new Set(['GET', 'HEAD', 'DELETE', 'OPTIONS', 'TRACE'])

export function headersForApp(request: IncomingMessage, upstream: Upstream): string[] {
  const { headers, method = '' } = request
  const raw = writable(request, headers['transfer-encoding'] !== undefined)
  const host = raw.findIndex((name, at) => at % 2 === 0 && name.toLowerCase() === 'host')
  if (host < 0) raw.unshift('Host', upstream.host)
  else if (!upstream.keepsClientHost) raw[host + 1] = upstream.host
  // Node would send such a request in chunks, which WSGI servers do not read.
  const unframed = headers['content-length'] === undefined && headers['transfer-encoding'] === undefined
  if (unframed && !SENT_WITHOUT_BODY.has(method)) raw.push('Content-Length', '0')
  return raw
}

export function headersForClient(reply: IncomingMessage, request: IncomingMessage): string[] {
  if (request.httpVersion !== '1.0') return writable(reply, reply.headers['transfer-encoding'] !== undefined)
  return without(writable(reply, false), 'transfer-encoding', 'connection', 'keep-alive')
}

/** Works around two kinds of header list that Node accepts when reading, but changes when writing. */
function writable({ headers, rawHeaders }: IncomingMessage, chunked: boolean): string[] {
  const raw = headers.trailer !== undefined && !chunked ? without(rawHeaders, 'trailer') : [...rawHeaders]
  const length = headers['content-length']
  // Once it knows the length, Node re-encodes a file name that is not ASCII.
  if (length === undefined || !/[\x80-\xff]/.test(headers['content-disposition'] ?? '')) return raw
  return [...without(raw, 'content-length'), 'Content-Length', length]
}
