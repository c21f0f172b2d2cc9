// An only page with no mark of its end may be cut. Further requests, with the params that most APIs take, can show
// that its total counts all records, or how the list pages. A server may ignore such a param, refuse it or take it
// for a filter, so only an answer that none of those would give is evidence.
import { UnreadableError } from '../../model/errors.js'
import { sortedJson } from '../../model/json.js'
import type { Client } from '../http/client.js'
import {
  idOf,
  isWorthAsking,
  LARGE_PAGE,
  type OpenEnd,
  type PageItem,
  partial,
  readPages,
  withParams,
} from '../http/read-pages.js'
import { contentOf, type ListShape, parsePage } from './parse-page.js'

const USUAL_PARAMS: Params = {
  size: ['limit', 'per_page', 'page_size', 'pageSize', 'size', '$top', 'page[size]', 'page[limit]'],
  offset: ['offset', 'skip', '$skip', 'start', 'page[offset]'],
  page: ['page', 'page[number]'],
}

type Params = Readonly<Record<'size' | 'offset' | 'page', readonly string[]>>

/** The param that leads to the rest of the list. */
type WayOn =
  { readonly by: 'offset' | 'page'; readonly param: string } | { readonly by: 'size'; readonly param: string }

interface Answer {
  readonly keys: readonly string[]
  readonly totals: readonly number[]
}

/** Undefined where the server refuses. */
type Ask = (params: Readonly<Record<string, number>>) => Promise<Answer | undefined>

/** Every record of the list. Throws `UnreadableError`. */
export async function readList(client: Client, url: URL, shape: ListShape): Promise<PageItem[]> {
  const { items, first } = await readPages(client, url, (reply, earlier) => parsePage(shape, reply, earlier))
  if (shape.countsPage || !isWorthAsking(first)) return items
  const { openEnd } = first
  const ask: Ask = async (params) => {
    const reply = await client.get(withParams(url, params))
    try {
      const { sent, signs } = contentOf(shape, reply)
      return { keys: sent.map(keyOf), totals: [...signs.totals, ...signs.counts] }
    } catch (error) {
      if (error instanceof UnreadableError) return undefined
      throw error
    }
  }
  const found = await inquire(ask, paramsFor(shape, url), items.map(keyOf), openEnd)
  if (found === 'whole') return items
  if (found?.by === 'size') return readList(client, withParams(url, { [found.param]: LARGE_PAGE }).url, shape)
  if (found) return readList(client, url, { ...shape, paging: found, countsPage: true })
  if (openEnd.doubt === undefined) return items
  throw partial(openEnd.doubt)
}

/** A param that the URL gives something other than a number means something else here. */
function paramsFor({ paging }: ListShape, { searchParams }: URL): Params {
  const declared = (by: string): string[] => (paging?.by === by && 'param' in paging ? [paging.param] : [])
  const usual = (names: readonly string[]): string[] =>
    names.filter((name) => /^\d*$/.test(searchParams.get(name) ?? ''))
  const { size, offset, page } = USUAL_PARAMS
  return paging
    ? { size: [], offset: declared('offset'), page: declared('page') }
    : { size: usual(size), offset: usual(offset), page: usual(page) }
}

function keyOf(item: PageItem): string {
  return idOf(item) ?? sortedJson(item)
}

async function inquire(
  ask: Ask,
  { size, offset, page }: Params,
  keys: readonly string[],
  { doubt }: OpenEnd,
): Promise<WayOn | 'whole' | undefined> {
  const isFirstPage = (answer: Answer | undefined): boolean => sortedJson(answer?.keys) === sortedJson(keys)
  const countsAll = (answer: Answer | undefined): boolean =>
    answer !== undefined && answer.keys.length < keys.length && answer.totals.includes(keys.length)
  // One request settles most lists: the server ignores all of these, or keeps its total for another page.
  const all = await ask(
    Object.fromEntries([...size, ...offset, ...page].map((name) => [name, page.includes(name) ? 2 : 1])),
  )
  if (countsAll(all)) return 'whole'
  if (isFirstPage(all) || (!all && doubt === undefined)) return undefined
  for (const param of offset) {
    const answer = await ask({ [param]: 1 })
    if (countsAll(answer)) return 'whole'
    const isShifted = keys.slice(1).every((key, at) => key === answer?.keys[at])
    if (keys.length > 1 && isShifted && !isFirstPage(answer)) return { by: 'offset', param }
  }
  for (const param of page) {
    const answer = await ask({ [param]: 2 })
    if (countsAll(answer)) return 'whole'
    if (!answer || isFirstPage(answer)) continue
    for (const start of [1, 0]) if (isFirstPage(await ask({ [param]: start }))) return { by: 'page', param }
  }
  for (const param of size) {
    const answer = await ask({ [param]: 1 })
    if (countsAll(answer)) return 'whole'
    if (answer?.keys.length !== 1) continue
    if (((await ask({ [param]: LARGE_PAGE }))?.keys.length ?? 0) > keys.length) return { by: 'size', param }
  }
  return undefined
}
