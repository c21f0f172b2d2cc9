import { isJsonObject } from '../../model/json.js'
import type { HttpReply } from '../http/client.js'
import { countOf, member, textAt } from '../http/json-parts.js'
import { type EnvelopeEntry, folded } from './envelope.js'

/** What a reply says about the rest of its list, in the spellings that common APIs use. */
export interface PagingSigns {
  readonly link: string | undefined
  /** It names a next page in a way that is no link: by a cursor, a number or an unknown form. */
  readonly hasCursor: boolean
  /** It has a place for a next link, so that an empty one means the last page. */
  readonly speaksOfNext: boolean
  readonly hasEarlier: boolean
  /** It links to a last page that is not the first. */
  readonly hasLater: boolean
  readonly hasMore: boolean | undefined
  readonly totals: readonly number[]
  /** It has a place for a total, and no count in it. */
  readonly hasUnknownTotal: boolean
  /** `count` is the total in some APIs, and the size of the page in others. */
  readonly counts: readonly number[]
  readonly pageCounts: readonly number[]
  /** The size of a page, as the server gives it. */
  readonly limits: readonly number[]
  /** The size of a page, as the URL asks for it. A server may grant less. */
  readonly askedLimits: readonly number[]
  /** The paths of the entries that might say that there is more, in a spelling of their own. */
  readonly unknown: readonly string[]
}

const NEXT =
  /^((odata)?next(page|records)?(url|uri|link|href|cursor|token|offset|key|marker|start)?|continuation(token)?)$/
const PREVIOUS = /^prev(ious)?(page)?(url|uri|link)?$/
const FIRST_LINK = /^first(page)?(url|uri|link)?$/
const LAST_LINK = /^last(page)?(url|uri|link)?$/
const MORE = /^(has(more|next)(pages?|items|results|records)?|more|moreresults|moreitemsincollection)$/
const CUT = /^((is)?truncated|(is)?partial|incomplete(results)?)$/
const LAST = /^(done|last|islast(page)?|(is)?complete)$/
const TOTAL =
  /^((wp)?total(count|items|results|records|elements|entries|rows|size|hits)?|odatacount|recordcount)$/
const PAGE_COUNT = /^((wp)?totalpages|pagecount|numpages|pages|lastpage)$/
const LIMIT = /^((page)?limit|perpage|pagesize|pagelen|maxresults|maxrecords|limitpagelength)$/
// Wide, since it counts only where the value is the page's length. In an envelope, `count` or `size` may just tell that length.
const LIMIT_IN_QUERY =
  /limit|size|count|max|per(page|request)|len(gth)?$|^(top|take|first|last|rows|end|n|num\w*)$/
const OFFSET = /^(offset|skip|start|startat)$/
const POSITION = /^((current)?page(number)?|startindex|from)$/
/** Keys that describe the reply, or a page that is not the next. `rejected_writes` is OpenAdapt's. */
const NO_SIGN =
  /^(self|(first|last)(page)?(url|uri|link)?|hasprev(ious)?(page)?|(request|trace|correlation)id|took|timestamp|(api)?version|jsonapi|kind|object|etag|(odata)?context|profile|search|rejectedwrites)$/

export function pagingSigns(reply: HttpReply, entries: readonly EnvelopeEntry[]): PagingSigns {
  const query = queryOf(reply.url)
  const range = contentRange(reply)
  const flags = (names: RegExp): (boolean | undefined)[] => valuesOf(entries, names).map(flagOf)
  const more = [...flags(MORE), ...flags(CUT)].includes(true) || flags(LAST).includes(false)
  const noMore = flags(MORE).includes(false) || flags(LAST).includes(true)
  const next = valuesOf(entries, NEXT)
  const totals = [...valuesOf(entries, TOTAL), ...(range ? [range.total] : [])]
  return {
    link: next.map(linkIn).find((link) => link !== undefined),
    hasCursor: next.some((value) => pointerOf(value) !== undefined),
    speaksOfNext: next.length > 0 || entries.some(({ path, name }) => path === 'link' && name === 'first'),
    hasEarlier:
      valuesOf(entries, PREVIOUS).some((value) => linkIn(value) !== undefined) ||
      Number(range?.first) > 0 ||
      startsLate(query),
    hasLater: lastIsLater(reply, entries),
    hasMore: more || (noMore ? false : undefined),
    totals: totals.flatMap((total) => countOf(total) ?? []),
    hasUnknownTotal: totals.some((total) => countOf(total) === undefined),
    counts: countsOf(entries, /^count$/),
    pageCounts: countsOf(entries, PAGE_COUNT),
    limits: countsOf(entries, LIMIT),
    askedLimits: countsOf(query, LIMIT_IN_QUERY),
    unknown: [...new Set(entries.filter((entry) => !isUnderstood(entry)).map(({ path }) => path))],
  }
}

/** A range of records. A range of bytes is a cut body. */
export function contentRange({ headers }: HttpReply): { first?: string; total?: string } | undefined {
  const header = headers['content-range']
  if (header === undefined || header.startsWith('bytes')) return undefined
  return { first: /(\d+)-/.exec(header)?.[1], total: /\/(\d+)$/.exec(header)?.[1] }
}

/** The link, cursor or page number in a "next" value; undefined where it marks the end. */
export function pointerOf(value: unknown): string | undefined {
  const text = textAt(hrefOf(value) === undefined ? value : hrefOf(value))
  return text === undefined || ['', 'false', '0', '{}', '[]'].includes(text) ? undefined : text
}

export function linkIn(value: unknown): string | undefined {
  const pointer = pointerOf(value)
  return pointer !== undefined && /^(https?:\/\/|\.{0,2}\/|[\w./-]*\?)/i.test(pointer) ? pointer : undefined
}

function hrefOf(value: unknown): unknown {
  return ['href', 'url', 'uri', 'link'].map((key) => member(value, key)).find((at) => at !== undefined)
}

/** Whether the link to the last page leads past the first. An empty list may have "page 0" for its last. */
function lastIsLater({ url }: HttpReply, entries: readonly EnvelopeEntry[]): boolean {
  const [first, last] = [FIRST_LINK, LAST_LINK].map((names) => {
    const link = valuesOf(entries, names)
      .map(linkIn)
      .find((one) => one !== undefined)
    return link !== undefined && URL.canParse(link, url.href) ? queryOf(new URL(link, url)) : undefined
  })
  if (!last) return false
  const isPastFirst = ({ path, value }: EnvelopeEntry): boolean =>
    first?.some((own) => own.path === path && Number(value) > Number(own.value)) ?? false
  return startsLate(last) || last.some(isPastFirst)
}

function startsLate(query: readonly EnvelopeEntry[]): boolean {
  return (
    countsOf(query, /^(page)?(offset|skip)$/).some((offset) => offset > 0) ||
    countsOf(query, /^page(number)?$/).some((page) => page > 1)
  )
}

function queryOf({ searchParams }: URL): EnvelopeEntry[] {
  return [...searchParams].map(([path, value]) => ({ name: folded(path), path, value }))
}

function isUnderstood({ name, path, value }: EnvelopeEntry): boolean {
  // JSON-LD's names for the list itself.
  if (/@(id|type)$/.test(path)) return true
  if (isBlank(value) || [NEXT, PREVIOUS, TOTAL, NO_SIGN].some((names) => names.test(name))) return true
  if ([MORE, CUT, LAST].some((names) => names.test(name))) return flagOf(value) !== undefined
  if (/^(status(code)?|code|message|result|ok|success|error)$/.test(name))
    return name === 'error' || /^(ok|success|200|true)$/i.test(textAt(value) ?? '')
  // Another list of records, such as JSON:API's `included`.
  if (Array.isArray(value)) return value.every((item) => member(item, 'id') !== undefined)
  const count = countOf(value)
  if (count === undefined) return false
  // An offset that is not the start may be that of the next page.
  if (OFFSET.test(name)) return count === 0
  return POSITION.test(name) ? count <= 1 : name === 'count' || PAGE_COUNT.test(name) || LIMIT.test(name)
}

function isBlank(value: unknown): boolean {
  if (Array.isArray(value) || isJsonObject(value)) return Object.values(value).every(isBlank)
  return value === null || value === ''
}

function flagOf(value: unknown): boolean | undefined {
  const text = textAt(value) ?? ''
  return /^(true|1|false|0)$/i.test(text) ? /^[t1]/i.test(text) : undefined
}

function valuesOf(entries: readonly EnvelopeEntry[], names: RegExp): unknown[] {
  return entries.filter(({ name }) => names.test(name)).map(({ value }) => value)
}

function countsOf(entries: readonly EnvelopeEntry[], names: RegExp): number[] {
  return valuesOf(entries, names).flatMap((value) => countOf(value) ?? [])
}
