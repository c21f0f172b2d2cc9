// Some servers give no next link, and count only the page in `total`. The same search with another `_count` shows
// whether an only page is all that there is.
import { UnreadableError } from '../../model/errors.js'
import type { Client } from '../http/client.js'
import {
  isWorthAsking,
  LARGE_PAGE,
  type Page,
  type PageItem,
  partial,
  readPages,
  withParams,
} from '../http/read-pages.js'
import { parseBundle, type Search } from './parse-bundle.js'

export interface Matches {
  readonly resources: readonly PageItem[]
  readonly listsParameters: boolean
}

/** Every resource that the search matches. Throws `UnreadableError`. */
export async function readSearch(client: Client, search: Search): Promise<Matches> {
  const { items, first } = await readPages(client, search.url, (reply, earlier) =>
    parseBundle(search, reply, earlier),
  )
  const matches = { resources: items, listsParameters: first.listsParameters }
  if (!isWorthAsking(first)) return matches
  const { doubt } = first.openEnd

  const small = await pageOf(client, search, withParams(search.url, { _count: 1, _total: 'accurate' }).url)
  if (small && small.items.length < items.length && small.atLeast === items.length) return matches
  const { url } = withParams(search.url, { _count: LARGE_PAGE })
  const large = url.href === search.url.href ? undefined : await pageOf(client, search, url)
  if (large && (large.items.length > items.length || large.next))
    return readSearch(client, { ...search, url })
  if ((small?.atLeast ?? 0) > items.length)
    throw partial(
      'the server counts more resources than it lists, and gives no link to them; narrow the search',
    )
  if (doubt === undefined) return matches
  throw partial(doubt)
}

/** Undefined where the server refuses. */
async function pageOf(client: Client, search: Search, url: URL): Promise<Page | undefined> {
  const reply = await client.get({ url })
  try {
    return parseBundle({ ...search, url }, reply, [])
  } catch (error) {
    if (error instanceof UnreadableError) return undefined
    throw error
  }
}
