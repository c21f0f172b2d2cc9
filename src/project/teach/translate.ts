// An app names itself in redirects, links and cookies, and a browser that follows them would leave the proxy. So each
// side sees only its own address: the app's becomes the proxy's on the way out, and the reverse on the way in.
import { isLoopback } from '../../proxy/upstream.js'

export type Translate = (text: string) => string

/** `://` as it stands in plain text, in JSON, and in a query, once or twice encoded. */
const SEPARATORS = '(?::?//|:?\\\\/\\\\/|%3A%2F%2F|%253A%252F%252F)'

/** Turns each address of `from` into one of `to`, and keeps its spelling. */
export function translator(from: URL, to: URL): Translate {
  const quoted = (text: string): string => text.replace(/[.[\]]/g, '\\$&')
  const isLocal = isLoopback(from.hostname.replace(/^\[|\]$/g, ''))
  const names = [from.hostname, ...(isLocal ? ['localhost', '127.0.0.1'] : [])].map(quoted).join('|')
  const colon = '(?::|%3A|%253A)'
  const port = from.port ? colon + from.port : `(?:${colon}${from.protocol === 'https:' ? 443 : 80})?`
  const pattern = new RegExp(
    `(https?|wss?)?(${SEPARATORS})(?:${names})${port}(?![\\w@-]|\\.\\w|${colon}\\d)`,
    'gi',
  )
  return (text) =>
    text.replace(pattern, (whole, scheme: string | undefined, separator: string) => {
      // Another scheme, such as `postgres:`, names another server.
      if (!scheme && /^[:%]/.test(separator)) return whole
      const ownScheme = scheme ? scheme.replace(/s$/i, '') + (to.protocol === 'https:' ? 's' : '') : ''
      const ownColon = /^%(25)?3A/i.exec(separator)?.[0] ?? ':'
      return ownScheme + separator + to.hostname + (to.port && ownColon + to.port)
    })
}

/** A cookie for the app's domain, or for https only, would never come back to the proxy. */
export function cookieForProxy(cookie: string): string {
  const anyHost = cookie.replace(/;\s*domain=[^;]*/gi, '')
  // Browsers take these two only with `Secure`, which they honour on loopback.
  if (/^\s*__(Host|Secure)-/.test(cookie)) return anyHost
  return anyHost.replace(/;\s*(secure|partitioned)\s*(?=;|$)/gi, '').replace(/(;\s*samesite=)none/gi, '$1Lax')
}
