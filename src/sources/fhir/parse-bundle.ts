import { UnreadableError } from '../../model/errors.js'
import { isJsonObject } from '../../model/json.js'
import type { HttpReply } from '../http/client.js'
import { jsonOfReply } from '../http/json-of-reply.js'
import { atPath, countOf, listOf, member, textAt } from '../http/json-parts.js'
import {
  type PageItem,
  idOf,
  isUsualPageSize,
  itemsOf,
  linkedPage,
  type Page,
  partial,
} from '../http/read-pages.js'

/** Parameters that shape the result and select nothing, so that a server may leave them out. */
export const RESULT_PARAMETER =
  /^_(count|maxresults|sort|total|format|pretty|summary|elements|include|revinclude)$/
/** Issue codes by which a mere warning says that the search was not carried out as asked. */
const CUT_SHORT = /^(not-supported|too-costly|incomplete|throttled|timeout|suppressed)$/

export interface Search {
  readonly url: URL
  readonly resourceType: string
  readonly parameters: readonly string[]
  /** The file declares that the reply is the whole list. */
  readonly complete: boolean
}

export interface BundlePage extends Page {
  /** Its self link shows that the server used each parameter. */
  readonly listsParameters: boolean
}

export function parseBundle(search: Search, reply: HttpReply, earlier: readonly Page[]): BundlePage {
  const bundle = jsonOfReply(reply)
  const type = member(bundle, 'type') ?? 'searchset'
  // OpenEMR answers a search with a collection, whose self link has no query and whose total counts one page.
  const isCollection = type === 'collection'
  if (member(bundle, 'resourceType') !== 'Bundle' || (type !== 'searchset' && !isCollection)) {
    const outcome = member(bundle, 'resourceType') === 'OperationOutcome'
    throw new UnreadableError(`the reply is ${outcome ? 'an OperationOutcome, ' : ''}not a searchset Bundle`)
  }
  const self = linkOf(bundle, 'self')
  const listsParameters = self !== undefined && (!isCollection || self.includes('?'))
  if (earlier.length === 0 && listsParameters) requireParameters(search, self)
  const items = objectsAt(bundle, 'entry')
    .map((entry) => matchIn(entry, search))
    .filter((item) => item !== undefined)
  const link = linkOf(bundle, 'next')
  const total = totalOf(bundle)
  if (earlier.length === 0 && link === undefined && !search.complete && items.length >= (total ?? 0)) {
    // Some servers count only the page in `total`, so it does not mark the end of one that is as long as was asked.
    refusePageAtLimit(search.url.searchParams, items.length)
    if (total === undefined || isCollection) {
      refusePageAtLimit(queryOf(self ?? ''), items.length)
      refuseUsualPage(items.length)
    }
  }
  const next = link === undefined ? undefined : linkedPage(link, reply.url)
  return { items, next, total: isCollection ? undefined : total, atLeast: total, listsParameters }
}

function refusePageAtLimit(query: URLSearchParams, length: number): void {
  const limit = ['_count', '_maxresults'].find((name) => countOf(query.get(name)) === length)
  if (limit) throw partial(`the page is as long as ${limit}, with no next link; raise ${limit}`)
}

function refuseUsualPage(length: number): void {
  if (!isUsualPageSize(length)) return
  throw partial(
    `${length} resources are a usual page size, and nothing marks the end; ` +
      'search with _total: accurate, or set records_complete if the server never cuts this search',
  )
}

function objectsAt(bundle: unknown, key: string): PageItem[] {
  const list = member(bundle, key) ?? []
  if (!Array.isArray(list)) throw new UnreadableError(`the Bundle's ${key} is not a list`)
  return itemsOf(list)
}

function linkOf(bundle: unknown, relation: string): string | undefined {
  const link = objectsAt(bundle, 'link').find((candidate) => member(candidate, 'relation') === relation)
  if (!link) return undefined
  const url = member(link, 'url')
  if (typeof url !== 'string') throw new UnreadableError(`the Bundle's ${relation} link has no URL`)
  return url
}

function queryOf(link: string): URLSearchParams {
  return new URLSearchParams(/\?.*/s.exec(link)?.[0])
}

function totalOf(bundle: unknown): number | undefined {
  const given = member(bundle, 'total') ?? undefined
  const total = countOf(given)
  if (given !== undefined && total === undefined) throw new UnreadableError("the Bundle's total is no count")
  return total
}

/** A server may ignore a parameter that it does not know. The self link lists those that it used. */
function requireParameters({ parameters }: Search, self: string): void {
  const withoutModifier = (name: string): string => name.replace(/:.*/, '')
  const used = [...queryOf(self).keys()].map(withoutModifier)
  const ignored = parameters
    .map(withoutModifier)
    .find((name) => !RESULT_PARAMETER.test(name) && !used.includes(name))
  if (ignored === undefined) return
  throw new UnreadableError(`the server ignored the search parameter "${ignored}": its self link lacks it`)
}

/** The entry's resource, unless it only accompanies the matches. */
function matchIn(entry: PageItem, { resourceType, parameters }: Search): PageItem | undefined {
  const resource = member(entry, 'resource')
  if (!isJsonObject(resource)) throw new UnreadableError('an entry of the Bundle holds no resource')
  const type = member(resource, 'resourceType') ?? resourceType
  const mode = atPath(entry, 'search.mode')
  if (type === 'OperationOutcome') {
    if (!listOf(member(resource, 'issue')).some(spoilsTheSearch)) return undefined
    throw new UnreadableError('an OperationOutcome in the Bundle says that the search failed or is partial')
  }
  if (mode === 'include') return undefined
  if (type !== resourceType) {
    if (mode === undefined && parameters.some((name) => /^_(rev)?include/.test(name))) return undefined
    throw new UnreadableError(`the Bundle holds a match that is no ${resourceType}`)
  }
  if (idOf(resource) === undefined) throw new UnreadableError('a resource in the Bundle has no id')
  return resource
}

function spoilsTheSearch(issue: unknown): boolean {
  const severity = member(issue, 'severity')
  return severity === 'error' || severity === 'fatal' || CUT_SHORT.test(textAt(member(issue, 'code')) ?? '')
}
