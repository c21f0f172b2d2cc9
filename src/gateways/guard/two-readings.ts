// What the guard reads from a request must be what the app will read. Servers differ wherever a standard is loose,
// so the guard refuses each such form, whichever reading it would have taken itself.
import { groupBy } from '../../model/collections.js'
import { orNothing } from '../../model/or-nothing.js'
import { overridesMethod, type SentRequest } from '../../model/request.js'
import { parseContentType } from '../../proxy/content-type.js'
import { hidesCalls } from '../../proxy/decode/graphql.js'
import { batchOf } from '../../proxy/decode/graphql-batch.js'
import { documentsOf, operationOf } from '../../proxy/decode/decode-request.js'
import { pairsOf } from '../../proxy/raw-headers.js'
import { spelled } from '../../contract/route-params.js'

/** A request as it travelled. */
export interface RawParts {
  readonly url: string
  readonly rawHeaders: readonly string[]
  readonly body: Buffer
}

const MAY_REPEAT = /^(accept|via$|forwarded$|x-forwarded-|cache-control$|baggage$|tracestate$|prefer$)/
/** Older servers split a form at `;` as well as at `&`. */
const SEMICOLON_FIELD = /;[^&;=]*=/

/** Why a request with a read's method may be a write all the same. */
export function writesAsRead({ url, rawHeaders }: Omit<RawParts, 'body'>): string | undefined {
  const names = namesOf(rawHeaders)
  const query = new URLSearchParams(url.replace(/^[^?]*/, ''))
  if (names.some(reroutes) || query.has('_method'))
    return 'it asks the app to take it for another method or path'
  if (names.includes('upgrade'))
    return 'it would open a WebSocket or another channel, whose writes the guard cannot read'
  const isMutation = query.getAll('query').some((text) => /(^|[\s},])mutation\b[^{]*\{/.test(text))
  return isMutation ? 'it is a GraphQL mutation in a GET' : undefined
}

/** How the app could read this write otherwise than the guard does. */
export function secondReading(raw: RawParts, request: SentRequest): string | undefined {
  return ofHeaders(raw) ?? ofUrl(raw.url) ?? ofBody(raw, request) ?? ofFields(request)
}

function namesOf(rawHeaders: readonly string[]): string[] {
  // CGI and WSGI give `X_Clerk` and `X-Clerk` one name.
  return pairsOf(rawHeaders).map(([name]) => name.toLowerCase().replaceAll('_', '-'))
}

/** Whether the header asks the app to take the request for one with another method or path. */
function reroutes(name: string): boolean {
  return overridesMethod(name) || /^x-(original-ur[il]|rewrite-url)$/.test(name)
}

function ofHeaders({ rawHeaders }: RawParts): string | undefined {
  const names = namesOf(rawHeaders)
  const twice = names.find((name, at) => names.indexOf(name) < at && !MAY_REPEAT.test(name))
  if (twice) return `it has the header ${twice} twice`
  const rerouting = names.find(reroutes)
  if (rerouting) return `its header ${rerouting} may make it another request`
  if (names.includes('upgrade')) return 'it asks for another protocol'
  return names.includes('content-encoding') ? 'its body is compressed, which the app may not undo' : undefined
}

function ofUrl(url: string): string | undefined {
  const [, path = '', query = ''] = /^([^?]*)\??(.*)/s.exec(url)!
  const plain = orNothing(() => decodeURIComponent(path))
  if (plain === undefined || /%2f/i.test(path) || /[\\;\p{Cc}]|\/\/|\/\.\.?(\/|$)|%(2[ef]|5c)/iu.test(plain))
    return 'servers differ on where its path leads: it has a dot segment, a doubled or encoded slash, or a semicolon'
  if (url.includes('#')) return 'its address has a fragment'
  return SEMICOLON_FIELD.test(query) ? 'its query has a field behind a semicolon' : undefined
}

function ofBody({ rawHeaders, body }: RawParts, { json }: SentRequest): string | undefined {
  const header = pairsOf(rawHeaders).find(([name]) => /^content-type$/i.test(name))?.[1] ?? ''
  const { media, charset = 'utf-8', boundary } = parseContentType(header)
  if (/,/.test(media) || /(charset|boundary)\W.*\1\W/i.test(header)) return 'its Content-Type says two things'
  const isAscii = body.every((byte) => byte > 0 && byte < 0x80 && byte !== 0x1b)
  if (!/^utf-?8$/i.test(charset) && !(isAscii && /^(us-ascii|iso-8859-1|windows-1252)$/i.test(charset)))
    return 'its body is not in UTF-8, and the app may read it as if it were'
  if (json !== undefined) {
    const mayBeForm = /form/.test(media) || (!/json/.test(media) && body.includes('='))
    return mayBeForm ? 'its body is JSON, and is not labelled as application/json' : undefined
  }
  const text = body.toString('latin1')
  if (media === 'application/x-www-form-urlencoded')
    return SEMICOLON_FIELD.test(text) ? 'its form has a field behind a semicolon' : undefined
  return boundary === undefined ? undefined : ofParts(text, boundary)
}

function ofParts(text: string, boundary: string): string | undefined {
  const [before, ...parts] = `\r\n${text}`.split(`\r\n--${boundary}`)
  const last = parts.pop() ?? ''
  const isPlain = (part: string): boolean => {
    const head = part.slice(0, part.indexOf('\r\n\r\n'))
    const names = head.replace(/"[^"\\]*"/g, '""').match(/\bname\b/gi) ?? []
    return (
      /^(\r\n[\w-]+:[^\r\n\\]*)+$/.test(head) &&
      names.length === 1 &&
      !/\bname\*|content-transfer-encoding:(?!\s*(binary|[78]bit)\s*$)/im.test(head) &&
      !part.includes(`--${boundary}`)
    )
  }
  const isSound = before!.trim() === '' && last.trim() === '--' && parts.every(isPlain)
  return isSound ? undefined : 'servers differ on how its multipart body divides into fields'
}

function ofFields(request: SentRequest): string | undefined {
  const fields = [...Object.entries(request.query), ...Object.entries(request.body)]
  // Go and .NET match names whatever their case.
  for (const same of groupBy(fields, ([name]) => name.toUpperCase().toLowerCase()).values())
    if (same.some(([, value]) => spelled(value) !== spelled(same[0]![1])))
      return 'it gives one field two values, in its query and its body or under names that differ only in case'
  // A route tells a read by the decoded field `query.operation`, which a request could also send as it stands.
  const hasDocument = fields.some(
    ([name, text]) => /(^|\.)query$/.test(name) && typeof text === 'string' && text.includes('{'),
  )
  if (hasDocument && fields.some(([name]) => /(^|\.)(query|raw_body)\.operation$/.test(name)))
    return 'it names its GraphQL operation in a field of its own, which the app would pass over'
  if (
    batchOf(request.json) &&
    Object.keys(request.query).some((name) => /^(query|operationName|variables)$/i.test(name))
  )
    return 'it is a GraphQL batch, and has part of another operation in its address'
  const isMutation = operationOf(request)?.startsWith('mutation')
  return isMutation && documentsOf(request).some(hidesCalls)
    ? 'its GraphQL document gives an argument twice, or may call more than the guard can see'
    : undefined
}
