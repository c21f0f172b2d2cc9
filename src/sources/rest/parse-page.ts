import type { RestSurface } from '../../contract/surface.js'
import { UnreadableError } from '../../model/errors.js'
import { isJsonObject } from '../../model/json.js'
import type { Reply } from '../http/client.js'
import { jsonOfReply } from '../http/json-of-reply.js'
import { atPath, countOf, member, textAt } from '../http/json-parts.js'
import { itemsOf, type Page } from '../http/read-pages.js'
import { isLink, type PagingSigns, pagingSigns, pointerOf } from './paging-signs.js'

const ERROR_KEYS = ['error', 'errors', 'internalErrors', 'validationErrors']
const NO_ERROR = ['', 'false', '0', '[]', '{}']

export function parsePage(surface: RestSurface, reply: Reply, number: number): Page {
  const data = jsonOfReply(reply)
  const items = itemsOf(recordsIn(data, surface.recordsKey))
  const envelope = envelopeOf(data, surface.recordsKey)
  refuseErrors(envelope)
  const signs = pagingSigns(reply, envelope)
  const total = declaredTotal(surface, data)
  const next = nextLink(surface, data, signs)

  if (number === 1 && signs.hasEarlier) throw partial('it starts after the first page')
  if (next === undefined) {
    if (signs.hasMore || signs.pageCounts.some((pages) => pages > number)) {
      throw partial('the server has more records, and gives no link to them; ask for a larger page')
    }
    const endIsKnown =
      number > 1 || surface.complete || total !== undefined || marksTheEnd(surface, data, signs)
    if (!endIsKnown && items.length > 0 && signs.limits.includes(items.length)) {
      throw partial(
        'the page is as long as its limit, with no total or next link; raise the limit, or set records_complete',
      )
    }
  }
  return { items, next, total, atLeast: total ?? Math.max(0, ...signs.totals, ...signs.counts) }
}

function partial(sign: string): UnreadableError {
  return new UnreadableError(`the read is partial: ${sign}`)
}

function recordsIn(data: unknown, key: string | null): readonly unknown[] {
  const records = key === null ? data : atPath(data, key)
  if (Array.isArray(records)) return records
  if (key === null) throw new UnreadableError('the reply is not a list; name its list with records_key')
  if (Array.isArray(data)) throw new UnreadableError('the reply is a bare list; set records_key to null')
  throw new UnreadableError(`the reply has no list under the key "${key}" (records_key)`)
}

/** All that surrounds the records, in each object on the way to them. */
function envelopeOf(data: unknown, key: string | null): Record<string, unknown> {
  if (key === null || !isJsonObject(data)) return {}
  const [first = '', ...rest] = Object.hasOwn(data, key) ? [key] : key.split('.')
  const { [first]: inner, ...around } = data
  return { ...around, ...envelopeOf(inner, rest.length > 0 ? rest.join('.') : null) }
}

/** Some APIs report a failure with status 200 and an empty list. */
function refuseErrors(envelope: unknown): void {
  const key =
    ERROR_KEYS.find((name) => !NO_ERROR.includes(textAt(member(envelope, name)) ?? '')) ??
    ['ok', 'success'].find((name) => member(envelope, name) === false)
  if (key) throw new UnreadableError(`the reply reports a failure under the key "${key}"`)
}

function declaredTotal({ totalPath }: RestSurface, data: unknown): number | undefined {
  if (totalPath === undefined) return undefined
  const total = countOf(atPath(data, totalPath))
  if (total !== undefined) return total
  throw new UnreadableError(`the reply has no total at "${totalPath}" (records_total_path)`)
}

function nextLink({ nextPath }: RestSurface, data: unknown, signs: PagingSigns): string | undefined {
  const declared = nextPath === undefined ? undefined : pointerOf(atPath(data, nextPath))
  const pointers = declared === undefined ? signs.next : [declared, ...signs.next]
  const link = pointers.find(isLink)
  // Some APIs hand out a cursor on the last page too, for polling.
  if (link !== undefined || pointers.length === 0 || signs.hasMore === false) return link
  throw partial('its next page is named by a cursor or a number, not a link; ask for a larger page')
}

function marksTheEnd({ nextPath }: RestSurface, data: unknown, signs: PagingSigns): boolean {
  if (nextPath !== undefined && atPath(data, nextPath) !== undefined) return true
  return signs.speaksOfNext || signs.hasMore === false || signs.totals.length + signs.pageCounts.length > 0
}
