import { setTimeout as sleep } from 'node:timers/promises'
import { UnreadableError } from '../../model/errors.js'
import { isJsonObject } from '../../model/json.js'
import { cell } from '../../model/value.js'
import type { Client, Get, HttpReply } from './client.js'
import { textAt } from './json-parts.js'
import { MAX_BYTES, tooLarge } from './read-body.js'

const MAX_PAGES = 50
const ATTEMPTS = 3
const PAUSE_MS = 50

export type PageItem = Readonly<Record<string, unknown>>

export interface Page {
  readonly items: readonly PageItem[]
  /** The request for the next page. */
  readonly next: Get | undefined
  /** How many records the whole list holds. */
  readonly total: number | undefined
  /** A number that may be the total, or only the size of this page. */
  readonly atLeast?: number
}

/** Throws `UnreadableError`. */
export type ParsePage = (reply: HttpReply, earlier: readonly Page[]) => Page

export function partial(sign: string): UnreadableError {
  return new UnreadableError(`the read is partial: ${sign}`)
}

const SMALL_PAGE_SIZES = [10, 15, 20, 25, 30, 40, 50, 60, 75, 128, 150, 250, 256, 512, 1024]

/** A server that cuts a list with no sign of it mostly does so at a round number. */
export function isUsualPageSize(length: number): boolean {
  return SMALL_PAGE_SIZES.includes(length) || (length > 0 && length % 100 === 0)
}

/** Parts of one read contradict each other, as they do when a write lands between two requests. */
export class InconsistentError extends UnreadableError {}

/** Starts a read again while its parts contradict each other, a few times at most. */
export async function untilConsistent<T>(read: () => Promise<T>): Promise<T> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await read()
    } catch (error) {
      if (!(error instanceof InconsistentError) || attempt === ATTEMPTS) throw error
      await sleep(PAUSE_MS)
    }
  }
}

/** The items of every page. Throws `UnreadableError` at any sign that they are not the whole list. */
export async function readPages(client: Client, first: URL, parse: ParsePage): Promise<PageItem[]> {
  const pages: Page[] = []
  let size = 0
  for (let get: Get | undefined = { url: first }; get; ) {
    if (pages.length === MAX_PAGES) {
      throw partial(`the list goes on after ${MAX_PAGES} pages; ask for larger pages, or filter it`)
    }
    const reply = await client.get(get)
    size += Buffer.byteLength(reply.text)
    if (size > MAX_BYTES) throw tooLarge()
    const page = parse(reply, pages)
    pages.push(page)
    get = page.next
  }
  const items = pages.flatMap((page) => page.items)
  const problem = contradiction(pages, items)
  if (problem) throw pages.length > 1 ? new InconsistentError(problem) : new UnreadableError(problem)
  return items
}

/** The request that follows a link, as the server wrote it. */
export function linkedPage(link: string, current: URL): Get {
  if (!URL.canParse(link, current.href)) throw new UnreadableError('the next-page link is not a URL')
  const url = new URL(link, current)
  if (url.href === current.href) throw new UnreadableError('the next-page link leads back to the same page')
  return { url }
}

function contradiction(pages: readonly Page[], items: readonly PageItem[]): string | undefined {
  const ids = items.flatMap((item) => idOf(item) ?? [])
  if (new Set(ids).size < ids.length) return 'the read has a repeated id, so it may have skipped a record'
  const unmet = pages.some(
    ({ total = items.length, atLeast = 0 }) => total !== items.length || atLeast > items.length,
  )
  // The total stays out of the text: under a guessed key it may be a sum of money.
  if (unmet) return `the read is partial: its ${items.length} records are not the total that the server gives`
  return undefined
}

export function idOf(item: PageItem): string | undefined {
  return textAt(cell(item, 'id'))
}

/** The list as items. Dropping what is no object would hide a record. */
export function itemsOf(list: readonly unknown[]): PageItem[] {
  const items = list.filter(isJsonObject)
  if (items.length < list.length) throw new UnreadableError('the list holds an item that is not an object')
  return items
}
