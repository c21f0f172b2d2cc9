import { isList, textOf } from '../../../model/value.js'
import { decoded } from '../../../contract/route-params.js'
import { looksLikeId } from '../sent-values.js'
import type { KindParam } from '../write-kind.js'

/** A part of a URL: fixed text, and then perhaps a param's value. */
export interface UrlPart {
  readonly text: string
  readonly param?: string
  /** The param is a reference such as `Patient/7`, and the URL has only its id. */
  readonly isId?: boolean
}

/** A GET's URL, with the save's values taken out. */
export interface Address {
  readonly origin: string
  readonly path: readonly UrlPart[]
  readonly query: readonly (readonly [name: string, value: UrlPart])[]
}

const DEFEATS_CACHE = /^(_|_?t|_?ts|timestamp|no_?cache|cache_?bust\w*|_dc|rand\w*)$/i
const SHAPES_PAGE = /^_?(page|per_?page|page_?size|limit|count|size|offset|skip|top|sort|order|format)$/i

/** `at` is the recording's position. */
export function addressOf(url: URL, params: readonly KindParam[], at: number): Address {
  const values = params.flatMap(({ name, values: all, after }) => {
    const value = all[at] ?? null
    const text = value === null || isList(value) ? '' : textOf(value)
    const isRouteWord = after !== undefined && new Set(all).size === 1 && !looksLikeId(text)
    if (text === '' || isRouteWord) return []
    const id = /^[A-Z][A-Za-z]+\/([\w.-]+)$/.exec(text)?.[1]
    const own = { name, text, after, isId: false }
    return id === undefined ? [own] : [own, { ...own, text: id, isId: true }]
  })
  const partOf = (text: string, label: string): UrlPart => {
    const ends = values.filter((value) =>
      ['/', '|'].some((mark) => `${mark}${text}`.endsWith(mark + value.text)),
    )
    const fitting = ends.some(({ isId }) => !isId) ? ends.filter(({ isId }) => !isId) : ends
    const stem = label.toLowerCase().replace(/(s|_?id)$/, '')
    const named = fitting.filter(
      ({ name, after }) => after === label || (stem !== '' && name.toLowerCase().includes(stem)),
    )
    // A small number may match by chance, so it also needs a similar name. The entries of a Bundle may share a reference.
    const isOne = fitting.length === 1 || fitting.every(({ name }) => name.endsWith('reference'))
    const unnamed = isOne && (!/^\d{1,2}$/.test(text) || fitting[0]?.isId) ? fitting : []
    const [own] = named.length > 0 ? named : unnamed
    return own
      ? { text: text.slice(0, -own.text.length), param: own.name, ...(own.isId && { isId: true }) }
      : { text }
  }
  const segments = url.pathname.split('/').slice(1).map(decoded)
  return {
    origin: url.origin,
    path: segments.map((text, index) => (index === 0 ? { text } : partOf(text, segments[index - 1] ?? ''))),
    query: [...url.searchParams]
      .filter(([name, text]) => !(DEFEATS_CACHE.test(name) && /^[\d.]{8,}$/.test(text)))
      .map(([name, text]) => [name, SHAPES_PAGE.test(name) ? { text } : partOf(text, name)]),
  }
}

export function partsOf({ path, query }: Address): UrlPart[] {
  return [...path, ...query.flatMap(([name, part]) => (SHAPES_PAGE.test(name) ? [] : [part]))]
}

export function paramsOf(address: Address): string[] {
  return [...new Set(partsOf(address).flatMap(({ param }) => param ?? []))]
}

/** The fixed parts that look like a record's id. */
export function pinnedBy(address: Address): string[] {
  return partsOf(address).flatMap(({ text, param }) =>
    param === undefined && looksLikeId(text) ? [text] : [],
  )
}

/** The path and the query, with a `{placeholder}` for each param. */
export function pathTemplate({ path, query }: Address, placeholderOf: (part: UrlPart) => string): string {
  const spelled = (part: UrlPart): string =>
    encodeURIComponent(part.text) + (part.param === undefined ? '' : `{${placeholderOf(part)}}`)
  const terms = query.map(([name, part]) => `${encodeURIComponent(name)}=${spelled(part)}`)
  return `/${path.map(spelled).join('/')}${terms.length > 0 ? `?${terms.join('&')}` : ''}`
}

export function expressionOf({ text, param, isId }: UrlPart): unknown {
  if (param === undefined) return text
  const value = isId ? { param, transform: { split: '/', take: 2 } } : { param }
  return text === '' ? value : { template: [text, value] }
}
