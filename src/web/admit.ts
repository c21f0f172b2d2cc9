import { createHash, timingSafeEqual } from 'node:crypto'
import type { IncomingMessage } from 'node:http'

export interface Admitted {
  /** What follows the token. It is empty for the page itself. */
  readonly path: string
  readonly query: URLSearchParams
}

export interface Refused {
  readonly status: 401 | 403
  readonly problem: string
}

/**
 * Lets in only the person who has the printed link. That link has the token in its query, and all that the page then
 * asks for has it as the first segment. It is never a cookie, which a browser would send to the app's port too.
 */
export function admit(
  { url = '', method, headers, socket }: IncomingMessage,
  token: string,
): Admitted | Refused {
  // A site that points its own name at 127.0.0.1 still sends that name.
  const hosts = ['127.0.0.1', 'localhost'].map((name) => `${name}:${socket.localPort}`)
  if (!hosts.includes(headers.host ?? '') || !url.startsWith('/'))
    return { status: 403, problem: 'This page answers only at the address that readback printed.' }
  const origin = `http://${headers.host}`
  const site = headers['sec-fetch-site'] ?? 'none'
  const isLink = method === 'GET' && headers['sec-fetch-dest'] === 'document'
  const isForeign =
    (headers.origin ?? origin) !== origin || !(isLink || site === 'none' || site === 'same-origin')
  if (isForeign) return { status: 403, problem: 'This page cannot be used from another site.' }
  const { pathname, searchParams: query } = new URL(origin + url)
  const [, first = '', ...rest] = pathname.split('/')
  if (isSame(pathname === '/' ? (query.get('token') ?? '') : first, token))
    return { path: rest.join('/'), query }
  return { status: 401, problem: 'Open the whole link that readback printed. Each run has a new one.' }
}

function isSame(given: string, token: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest()
  return timingSafeEqual(digest(given), digest(token))
}
