import type { Paging } from '../../contract/verifier-schema.js'
import { UnreadableError } from '../../model/errors.js'
import { cell } from '../../model/value.js'
import type { Get, HttpReply } from '../http/client.js'
import { atPath, countOf, textAt } from '../http/json-parts.js'
import type { PageItem } from '../http/read-pages.js'
import { pointerOf } from './paging-signs.js'

export interface PageRead {
  readonly reply: HttpReply
  readonly data: unknown
  readonly items: readonly PageItem[]
  /** The records of this page and all before it. */
  readonly seen: number
}

/** The request for the next page, in the way that the contract declares. A counted list ends at an empty page. */
export function nextPage(paging: Paging, { reply, data, items, seen }: PageRead): Get | undefined {
  const { url } = reply
  if (paging.by === 'cursor' || paging.by === 'header') {
    const cursor = pointerOf(cursorOf(paging, reply, data))
    // Some APIs end a list by handing the same cursor back.
    const isSpent = items.length === 0 && cursor === url.searchParams.get(paging.param)
    return cursor === undefined || isSpent ? undefined : withParam(url, paging.param, cursor)
  }
  if (items.length === 0) return undefined
  if (paging.by === 'range')
    return { url, headers: { range: `${paging.unit ? `${paging.unit}=` : ''}${seen}-` } }
  if (paging.by === 'last_record') {
    const last = textAt(atPath(items.at(-1), paging.field))
    if (last !== undefined) return withParam(url, paging.param, last)
    throw new UnreadableError(`a record has no field "${paging.field}" (records_paging)`)
  }
  const current = countOf(url.searchParams.get(paging.param)) ?? 0
  return withParam(url, paging.param, String(current + (paging.by === 'page' ? 1 : items.length)))
}

/** Undefined where the reply has no place for it, which a mistyped name would cause too. */
export function cursorOf(paging: Paging | undefined, { headers }: HttpReply, data: unknown): unknown {
  if (paging?.by === 'header') return cell(headers, paging.header.toLowerCase())
  return paging?.by === 'cursor' ? atPath(data, paging.path) : undefined
}

/** The rest of the query keeps its spelling. */
function withParam(current: URL, name: string, value: string): Get {
  const url = new URL(current)
  const others = url.search
    .slice(1)
    .split('&')
    .filter((term) => term !== '' && !new URLSearchParams(term).has(name))
  url.search = [...others, `${encodeURIComponent(name)}=${encodeURIComponent(value)}`].join('&')
  return { url }
}
