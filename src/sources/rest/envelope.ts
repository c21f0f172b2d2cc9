import { isJsonObject } from '../../model/json.js'
import type { HttpReply } from '../http/client.js'
import { member, textAt } from '../http/json-parts.js'

/** One thing that a reply says beside its records: a key, a link or a header. */
export interface EnvelopeEntry {
  /** In lower case and with letters only, so that `next_url` and `nextUrl` are one. */
  readonly name: string
  /** Its dotted path, or its header's name. */
  readonly path: string
  readonly value: unknown
}

/** Keys whose members speak of the list. Those of any other key may speak of something else. */
const HOLDERS =
  /^(meta|metadata|responsemetadata|additionaldata|info|links?|pagination|paging|pager|page|pages|pageinfo|cursor|cursors|view)$/
const PAGING_HEADER =
  /^(x-)?(wp-)?(total|has|per-page|limit)|(^|-)(next|prev|page|pages|paging|pagination|cursor|continuation\w*|marker|locator|more|truncated)(-|$)/

export function folded(name: string): string {
  return name.toLowerCase().replace(/[^a-z]/g, '')
}

/** All that surrounds the records, in each object on the way to them. */
export function bodyEntries(data: unknown, key: string | null, path = ''): EnvelopeEntry[] {
  if (key === null || !isJsonObject(data)) return []
  const [first = '', ...rest] = Object.hasOwn(data, key) ? [key] : key.split('.')
  const { [first]: inner, ...around } = data
  return [...membersOf(around, path), ...bodyEntries(inner, rest.join('.') || null, `${path}${first}.`)]
}

function membersOf(holder: Readonly<Record<string, unknown>>, prefix: string): EnvelopeEntry[] {
  return Object.entries(holder).flatMap(([key, value]): EnvelopeEntry[] => {
    // Spring's `page.size` and `page.number` mean nothing without their holder.
    const whole = prefix === 'page.' && /^(size|number)$/.test(key) ? prefix + key : key
    const entry = { name: folded(whole.replace(/^hydra:/, '')), path: prefix + key, value }
    if (!HOLDERS.test(entry.name)) return [entry]
    if (isJsonObject(value)) return membersOf(value, `${entry.path}.`)
    if (!Array.isArray(value)) return [entry]
    return value.map((link: unknown) => {
      const relation = textAt(member(link, 'rel') ?? member(link, 'relation'))
      return relation === undefined ? entry : { ...entry, name: folded(relation), value: link }
    })
  })
}

export function headerEntries({ headers }: HttpReply): EnvelopeEntry[] {
  const named = Object.entries(headers)
    .filter(([name]) => PAGING_HEADER.test(name))
    .map(([path, value]) => ({ name: folded(path.replace(/^(x-)?(pagination-)?/, '')), path, value }))
  return [...linkHeader(headers.link ?? ''), ...named]
}

/** The links of a `Link` header that are about paging, by relation. */
function linkHeader(header: string): EnvelopeEntry[] {
  const links = [...header.matchAll(/<([^>]*)>((?:"[^"]*"|[^<"])*)/g)].flatMap(([, url, parameters = '']) => {
    const [, quoted, bare] = /;\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))/i.exec(parameters) ?? []
    // Sentry links to a next page even where it is empty, and says so.
    const value = /;\s*results="false"/.test(parameters) ? null : { href: url }
    return (quoted ?? bare ?? '')
      .split(/\s+/)
      .map((relation) => ({ name: folded(relation), path: 'link', value }))
  })
  const known = links.filter(({ name }) => /next|prev|^first$|^last$/.test(name))
  const isMisspelt = /rel\W+next\b/i.test(header) && !known.some(({ name }) => name.includes('next'))
  return isMisspelt ? [{ name: 'next', path: 'link', value: true }] : known
}
