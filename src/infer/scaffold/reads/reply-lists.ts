import { UnreadableError } from '../../../model/errors.js'
import { isJsonObject, parseExactJson, toRow } from '../../../model/json.js'
import type { Row } from '../../../model/value.js'
import type { RecordedExchange } from '../../../recording/recording.js'
import { flatResource } from '../../../sources/fhir/elements.js'
import { parseBundle } from '../../../sources/fhir/parse-bundle.js'
import type { Page } from '../../../sources/http/read-pages.js'
import { flatRow } from '../../../sources/rest/flat-row.js'
import { parsePage } from '../../../sources/rest/parse-page.js'

/** A list in a recorded reply, as the check's own reader would take it. */
export interface ReplyList {
  /** Where it is in the JSON; null for a bare array. Absent for a FHIR Bundle. */
  readonly key?: string | null
  /** The other lists of the reply. */
  readonly otherKeys?: readonly string[]
  readonly resourceType?: string
  /** A REST record holds objects, so that the read must flatten it. */
  readonly isNested?: boolean
  /** With a field for each nested value. */
  readonly rows: readonly Row[]
  /** It is one page of several. */
  readonly paged: boolean
  readonly problem?: string
}

const MAX_DEPTH = 3
const ENVELOPE = /error|warning|^_?links?$|^meta$|^pag(es|ing|ination)$/i

function jsonOfExchange({ response_text: text, response_truncated: cut }: RecordedExchange): unknown {
  try {
    return text === undefined || cut ? undefined : parseExactJson(text)
  } catch {
    return undefined
  }
}

export function listsIn(exchange: RecordedExchange): ReplyList[] {
  const data = jsonOfExchange(exchange)
  const url = new URL(exchange.url)
  const reply = { url, status: exchange.status ?? 0, headers: {}, text: exchange.response_text ?? '' }
  if (isJsonObject(data) && data.resourceType === 'Bundle') {
    const search = {
      url,
      resourceType: url.pathname.split('/').findLast(Boolean) ?? '',
      parameters: [...url.searchParams.keys()],
      complete: false,
    }
    const resources = (Array.isArray(data.entry) ? data.entry : []).map((entry) => entry?.resource)
    const list = listOf(resources.filter(isJsonObject), flatResource, () => parseBundle(search, reply, []))
    return [{ ...list, resourceType: search.resourceType }]
  }
  const arrays = arraysIn(data, [])
  return arrays.map(({ path, items }) => {
    const key = path.length > 0 ? path.join('.') : null
    const otherKeys = arrays.flatMap((other) => (other.path === path ? [] : other.path.join('.')))
    const surface = { recordsKey: key, otherKeys, complete: false }
    const list = listOf(items, flatRow, () => parsePage(surface, reply, []), toRow)
    const isNested = list.rows.some((row, at) =>
      Object.keys(row).some((field) => !Object.hasOwn(items[at] ?? {}, field)),
    )
    return { key, otherKeys, isNested, ...list }
  })
}

type Item = Readonly<Record<string, unknown>>

/** `roughRowOf` is for a list that is refused, and cannot itself fail. */
function listOf(
  items: readonly Item[],
  rowOf: (item: Item) => Row,
  parse: () => Page,
  roughRowOf = rowOf,
): ReplyList {
  try {
    const page = parse()
    const owed = page.total ?? page.atLeast ?? 0
    if (page.next === undefined && owed > page.items.length)
      throw new UnreadableError('the read is partial: the reply counts more records than it lists')
    return { rows: page.items.map(rowOf), paged: page.next !== undefined }
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error
    return { rows: items.map(roughRowOf), paged: true, problem: error.message }
  }
}

function arraysIn(data: unknown, path: readonly string[]): { path: readonly string[]; items: Item[] }[] {
  if (Array.isArray(data)) return data.every(isJsonObject) ? [{ path, items: data }] : []
  // The arrays of a FHIR resource are its parts, and no list of records.
  if (!isJsonObject(data) || path.length === MAX_DEPTH || Object.hasOwn(data, 'resourceType')) return []
  return Object.entries(data).flatMap(([key, member]) =>
    ENVELOPE.test(key) ? [] : arraysIn(member, [...path, key]),
  )
}
