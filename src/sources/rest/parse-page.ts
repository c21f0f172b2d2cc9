import type { RestSurface } from '../../contract/surface.js'
import { UnreadableError } from '../../model/errors.js'
import { isJsonObject, sortedJson } from '../../model/json.js'
import type { Get, HttpReply } from '../http/client.js'
import { jsonOfReply } from '../http/json-of-reply.js'
import { atPath, countOf, textAt } from '../http/json-parts.js'
import { isUsualPageSize, itemsOf, linkedPage, type Page, partial } from '../http/read-pages.js'
import { bodyEntries, type EnvelopeEntry, headerEntries } from './envelope.js'
import { cursorOf, nextPage, type PageRead } from './next-page.js'
import { contentRange, linkIn, type PagingSigns, pagingSigns, pointerOf } from './paging-signs.js'

export type ListShape = Pick<
  RestSurface,
  'recordsKey' | 'nextPath' | 'totalPath' | 'paging' | 'otherKeys' | 'complete'
>

const ERROR_KEYS = /^((internal|validation)?errors?)$/
const NO_ERROR = ['', 'false', '0', '[]', '{}']
const SAY_HOW = 'say how the list pages with records_paging'
const OR_WHOLE = `${SAY_HOW}, or set records_complete if it is never cut`

/** A page, and the way on. The last one is refused unless there is evidence that it is the last. */
export function parsePage(shape: ListShape, reply: HttpReply, earlier: readonly Page[]): Page {
  const isRange = reply.status === 206 && shape.paging !== undefined && contentRange(reply) !== undefined
  if (reply.status === 416 && shape.paging?.by === 'range' && earlier.length > 0)
    return { items: [], next: undefined, total: countOf(contentRange(reply)?.total) }
  const data = jsonOfReply(isRange ? { ...reply, status: 200 } : reply)
  const entries = [...bodyEntries(data, shape.recordsKey), ...headerEntries(reply)].filter(
    ({ path }) => !shape.otherKeys?.some((key) => `${path}.`.startsWith(`${key}.`)),
  )
  const signs = pagingSigns(reply, entries)
  const sent = itemsOf(recordsIn(data, shape.recordsKey, entries, signs))
  refuseErrors(entries)
  if (earlier.length === 0 && signs.hasEarlier) throw partial('it starts after the first page')

  // Pages may count from 0 or from 1. Where they count from 1, page 1 is the first page again.
  const isRepeat =
    shape.paging?.by === 'page' &&
    earlier.length === 1 &&
    reply.url.searchParams.get(shape.paging.param) === '1' &&
    sortedJson(sent) === sortedJson(earlier[0]?.items)
  const items = isRepeat ? [] : sent
  const seen = earlier.reduce((sum, page) => sum + page.items.length, items.length)
  const total = declaredTotal(shape, data)
  const read = { reply, data, items: sent, seen }
  const next = wayOn(shape, read, signs, total)
  if (!next) {
    const hasMore = signs.hasMore || (signs.hasLater && earlier.length === 0)
    if (hasMore || signs.pageCounts.some((pages) => pages > earlier.length + 1))
      throw partial(`the server has more records, and gives no link to them; ${SAY_HOW}`)
    const isDeclaredWhole = shape.complete || total !== undefined
    if (earlier.length === 0 && !isDeclaredWhole) requireEnd(shape, read, signs)
  }
  return { items, next, total, atLeast: total ?? Math.max(0, ...signs.totals, ...signs.counts) }
}

function recordsIn(
  data: unknown,
  key: string | null,
  entries: readonly EnvelopeEntry[],
  { unknown }: PagingSigns,
): readonly unknown[] {
  const records = key === null ? data : atPath(data, key)
  if (Array.isArray(records)) return records
  if (key === null) throw new UnreadableError('the reply is not a list; name its list with records_key')
  if (Array.isArray(data)) throw new UnreadableError('the reply is a bare list; set records_key to null')
  // proto3 JSON leaves an empty list out. Anything else in its place suggests a mistyped key.
  const isBare = unknown.length === 0 && !entries.some(({ value }) => Array.isArray(value))
  if (isBare && isLeftOut(data, key.split('.'))) return []
  throw new UnreadableError(`the reply has no list under the key "${key}" (records_key)`)
}

function isLeftOut(data: unknown, [first = '', ...rest]: readonly string[]): boolean {
  return (
    isJsonObject(data) && (!Object.hasOwn(data, first) || (rest.length > 0 && isLeftOut(data[first], rest)))
  )
}

/** Some APIs report a failure with status 200 and an empty list. */
function refuseErrors(entries: readonly EnvelopeEntry[]): void {
  const failure = entries.find(({ name, value }) =>
    ERROR_KEYS.test(name)
      ? !NO_ERROR.includes(textAt(value) ?? '')
      : /^(ok|success)$/.test(name) && value === false,
  )
  if (failure) throw new UnreadableError(`the reply reports a failure under the key "${failure.path}"`)
}

function declaredTotal({ totalPath }: ListShape, data: unknown): number | undefined {
  if (totalPath === undefined) return undefined
  const total = countOf(atPath(data, totalPath))
  if (total !== undefined) return total
  throw new UnreadableError(`the reply has no total at "${totalPath}" (records_total_path)`)
}

function wayOn(
  { nextPath, paging }: ListShape,
  read: PageRead,
  signs: PagingSigns,
  total: number | undefined,
): Get | undefined {
  const declared = nextPath === undefined ? undefined : atPath(read.data, nextPath)
  const link = linkIn(declared) ?? signs.link
  if (link !== undefined && !paging) return linkedPage(link, read.reply.url)
  // Some APIs hand out a cursor on the last page too, for polling.
  if (signs.hasMore === false) return undefined
  const leadsOn = signs.hasCursor || pointerOf(declared) !== undefined
  if (paging) {
    const isCounted = paging.by !== 'cursor' && paging.by !== 'header'
    // A page past the end is an error on some servers.
    if (isCounted && !leadsOn && (total === read.seen || meetsTotal(read, signs))) return undefined
    const next = nextPage(paging, read)
    const isEnd = isCounted || cursorOf(paging, read.reply, read.data) !== undefined
    if (next || isEnd) return next
  }
  if (!leadsOn) return undefined
  throw partial(`its next page is named by a cursor or a number, not a link; ${SAY_HOW}`)
}

/** The only page may be taken for the whole list if nothing in it could mean the opposite. */
function requireEnd({ nextPath, paging }: ListShape, read: PageRead, signs: PagingSigns): void {
  const { reply, data, items } = read
  const hasTotal = signs.totals.length + signs.pageCounts.length > 0
  const isDeclaredEnd =
    cursorOf(paging, reply, data) !== undefined ||
    (nextPath !== undefined && atPath(data, nextPath) !== undefined)
  if (isDeclaredEnd || signs.hasMore === false || (signs.speaksOfNext && hasTotal)) return
  const [unknown] = signs.unknown
  if (unknown !== undefined) {
    // A key may itself be a record's value, as in a map by id.
    const named = /^[@$a-z_][a-z_@$.-]{0,60}$/i.test(unknown) ? `"${unknown}"` : 'an unknown key'
    throw partial(
      `the reply has ${named} beside its records, which may lead to more; ${SAY_HOW}, ` +
        'or list the key under records_other_keys if it has nothing to do with paging',
    )
  }
  if (signs.pageCounts.length > 0 || signs.speaksOfNext || paging || items.length === 0) return
  const isAtLimit = [...signs.limits, ...signs.askedLimits].includes(items.length)
  if (isAtLimit && signs.totals.includes(items.length))
    throw partial(
      'the page is as long as its limit, and its total may count only that page; ' +
        'raise the limit, or name the total with records_total_path if it counts all records',
    )
  if (hasTotal) return
  if (signs.hasUnknownTotal) throw partial(`the server does not say how many records there are; ${OR_WHOLE}`)
  if (isAtLimit)
    throw partial(
      `the page is as long as its limit, with no total or next link; raise the limit, ${OR_WHOLE}`,
    )
  if (mayBeFull(read, signs))
    throw partial(`${items.length} records are a usual page size, and nothing marks the end; ${OR_WHOLE}`)
}

/** A total that equals one full page may only count that page. */
function meetsTotal(read: PageRead, signs: PagingSigns): boolean {
  const countsAll = read.seen > read.items.length || signs.pageCounts.length > 0 || !mayBeFull(read, signs)
  return countsAll && signs.totals.includes(read.seen)
}

function mayBeFull({ items: { length } }: PageRead, { limits, askedLimits }: PagingSigns): boolean {
  return limits.length > 0 ? limits.includes(length) : askedLimits.includes(length) || isUsualPageSize(length)
}
