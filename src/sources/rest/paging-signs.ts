import { isJsonObject } from '../../model/json.js'
import type { Reply } from '../http/client.js'
import { countOf, listOf, member, textAt } from '../http/json-parts.js'

/** What a reply says about the rest of its list, in the spellings that common APIs use. */
export interface PagingSigns {
  /** Links, cursors and page numbers that lead on. */
  readonly next: readonly string[]
  /** It has a place for a next link, so that an empty one means the last page. */
  readonly speaksOfNext: boolean
  readonly hasEarlier: boolean
  readonly hasMore: boolean | undefined
  readonly totals: readonly number[]
  /** `count` is the total in some APIs, and the size of the page in others. */
  readonly counts: readonly number[]
  readonly pageCounts: readonly number[]
  readonly limits: readonly number[]
}

const HOLDERS =
  /^(meta|metadata|responsemetadata|info|links|pagination|paging|pager|page|pages|pageinfo|cursor|cursors)$/
const NEXT =
  /^((odata)?next(page|records)?(url|uri|link|href|cursor|token|offset|key|marker)?|continuation(token)?)$/
const PREVIOUS = /^prev(ious)?(page)?(url|uri|link)?$/
const MORE = /^(has(more|next)(pages?|items|results|records)?|more|moreresults)$/
const CUT = /^((is)?truncated|(is)?partial|incomplete(results)?)$/
const LAST = /^(done|last|islast(page)?|(is)?complete)$/
const TOTAL = /^((wp)?total(count|items|results|records|elements|entries|rows|size|hits)?|odatacount)$/
const PAGE_COUNT = /^((wp)?totalpages|pagecount|numpages|pages|lastpage)$/
const LIMIT = /^((page)?limit|perpage|pagesize|pagelen|maxresults|maxrecords|limitpagelength)$/
// In an envelope, these may only tell how many records were sent.
const LIMIT_IN_QUERY = /^(count|top|take|size|max|first|rows)$/
const PAGING_HEADER = /^(x-)?(wp-|pagination-)?(total|next|prev|has|page-?count|per-page|limit)/

type Entry = readonly [name: string, value: unknown]

export function pagingSigns(reply: Reply, envelope: unknown): PagingSigns {
  const links = linkHeader(reply.headers.link ?? '')
  const entries = [...links, ...headerEntries(reply), ...envelopeEntries(envelope, 2)]
  const query = [...reply.url.searchParams].map(([name, value]): Entry => [folded(name), value])
  const range = /^(?!bytes)\D*?(?:(\d+)-\d+|\*)\/(\d+|\*)$/.exec(reply.headers['content-range'] ?? '')
  const flags = (names: RegExp): (string | undefined)[] => valuesOf(entries, names).map(textAt)
  const more = [flags(MORE), flags(CUT)].flat().some(isYes) || flags(LAST).includes('false')
  const noMore = flags(MORE).includes('false') || flags(LAST).includes('true')
  return {
    next: valuesOf(entries, NEXT).flatMap((value) => pointerOf(value) ?? []),
    speaksOfNext: valuesOf(entries, NEXT).length + valuesOf(links, /^(first|last)$/).length > 0,
    hasEarlier:
      valuesOf(entries, PREVIOUS).some((value) => isLink(pointerOf(value))) || Number(range?.[1]) > 0,
    hasMore: more || (noMore ? false : undefined),
    totals: countsOf([...entries, ['total', range?.[2]]], TOTAL),
    counts: countsOf(entries, /^count$/),
    pageCounts: countsOf(entries, PAGE_COUNT),
    limits: [...countsOf([...entries, ...query], LIMIT), ...countsOf(query, LIMIT_IN_QUERY)],
  }
}

/** The link, cursor or page number in a "next" value; undefined where it marks the end. */
export function pointerOf(value: unknown): string | undefined {
  const link = ['href', 'url', 'uri', 'link'].map((key) => member(value, key)).find((at) => at !== undefined)
  const text = textAt(link === undefined ? value : link)
  return text === undefined || ['', 'false', '0', '{}', '[]'].includes(text) ? undefined : text
}

export function isLink(pointer: string | undefined): boolean {
  return pointer !== undefined && /^(https?:\/\/|\.{0,2}\/|[\w./-]*\?)/i.test(pointer)
}

function isYes(text: string | undefined): boolean {
  return /^(true|1)$/i.test(text ?? '')
}

function folded(name: string): string {
  return name.toLowerCase().replace(/[^a-z]/g, '')
}

function valuesOf(entries: readonly Entry[], names: RegExp): unknown[] {
  return entries.filter(([name]) => names.test(name)).map(([, value]) => value)
}

function countsOf(entries: readonly Entry[], names: RegExp): number[] {
  return valuesOf(entries, names).flatMap((value) => (Array.isArray(value) ? [] : (countOf(value) ?? [])))
}

function envelopeEntries(holder: unknown, depth: number): Entry[] {
  if (!isJsonObject(holder)) {
    return listOf(holder).map((link) => [
      folded(textAt(member(link, 'rel') ?? member(link, 'relation')) ?? ''),
      member(link, 'href') ?? member(link, 'url'),
    ])
  }
  return Object.entries(holder).flatMap(([key, value]): Entry[] => {
    const name = folded(key)
    const inner = depth > 0 && HOLDERS.test(name) ? envelopeEntries(value, depth - 1) : []
    return [[name, value], ...inner]
  })
}

function headerEntries({ headers }: Reply): Entry[] {
  return Object.entries(headers)
    .filter(([name]) => PAGING_HEADER.test(name))
    .map(([name, value]) => [folded(name.replace(/^(x-)?(pagination-)?/, '')), value])
}

/** The links of an RFC 8288 header, by relation. */
function linkHeader(header: string): Entry[] {
  return [...header.matchAll(/<([^>]*)>((?:"[^"]*"|[^<"])*)/g)].flatMap(([, url, parameters = '']) => {
    const [, quoted, bare] = /;\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))/i.exec(parameters) ?? []
    return (quoted ?? bare ?? '').split(/\s+/).map((relation): Entry => [folded(relation), url])
  })
}
