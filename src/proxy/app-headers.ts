import { languageParts, settingCookies } from '../model/client-settings.js'
import { type Headers, IF_MATCH } from '../model/request.js'
import { isIdempotencyHeader, isRequestIdHeader } from '../model/request-keys.js'
import { signsIn } from '../model/secret-names.js'
import { parameterOf } from './content-type.js'

/** What browsers, HTTP clients, proxies and tracers add on their own, whatever the write is about. */
const PLUMBING = new RegExp(
  [
    '^(:|sec-|proxy-|if-|cf-|access-control-|x-forwarded-|x-b3-|x-datadog-|x-amzn-|x-envoy-|x-stainless-)',
    '^(accept(-(?!language).*)?|content-(type|length|encoding|md5|digest|disposition)|transfer-encoding|te|trailer)$',
    '^(host|connection|keep-alive|upgrade(-insecure-requests)?|http2-settings|expect|date|via|forwarded)$',
    '^(origin|referer|cookie|cache-control|pragma|priority|dnt|baggage|b3|x-real-ip|x-requested-with)$',
    'trace|user-agent|(request|correlation)-?id$',
    '(^|-)(api|app|client|sdk|lib|library|package|runtime|protocol|os|platform|browser|build)-?version$',
  ].join('|'),
)

/** The request's headers that may say something about the write, such as its tenant, by lower-case name. */
export function appHeaders(headers: Headers): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).flatMap(([given, value]) => {
      const name = given.toLowerCase()
      if (name === 'cookie') return settingCookies([value ?? []].flat().join(';'))
      if (value === undefined || value === '*' || PLUMBING.test(name) || signsIn(name)) return []
      return [[name, typeof value === 'string' ? value : value.join(', ')]]
    }),
  )
}

/** `appHeaders`, the parts of one that rows may follow, and the write's condition. A recording keeps only the former. */
export function sentHeaders(headers: Headers, contentType = ''): Record<string, string> {
  const own = appHeaders(headers)
  // SOAP 1.2 moved the header SOAPAction into the content type.
  const action = /soap/i.test(contentType) && parameterOf(contentType, 'action')
  const parts = [...languageParts(own['accept-language'] ?? ''), ...preferences(own.prefer ?? '')]
  const condition = Object.entries(headers).find(([name]) => name.toLowerCase() === IF_MATCH)?.[1]
  if (condition) parts.push([IF_MATCH, String(condition)])
  return { ...(action && { soapaction: action }), ...own, ...Object.fromEntries(parts) }
}

/** The preferences that decide what is stored. The others only shape the reply, and to commit is the default. */
function preferences(header: string): [string, string][] {
  return ['tx', 'resolution'].flatMap((name): [string, string][] => {
    const given = header.matchAll(new RegExp(`(?:^|[,;])\\s*${name}\\s*=\\s*"?([^\\s",;]+)`, 'gi'))
    const value = Array.from(given, ([, one]) => one).join()
    return value === '' || value === 'commit' ? [] : [[`prefer.${name}`, value]]
  })
}

export function idHeaders(headers: Headers): Record<string, string> {
  return Object.fromEntries(
    Object.entries(headers).flatMap(([given, value]) => {
      const name = given.toLowerCase()
      return value && (isIdempotencyHeader(name) || isRequestIdHeader(name)) ? [[name, String(value)]] : []
    }),
  )
}
