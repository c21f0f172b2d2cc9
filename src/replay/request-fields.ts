import { stringify } from 'lossless-json'
import { jsonOrNothing } from '../files/json-text.js'
import { isJsonObject, jsonOf, parseExactJson, toParam } from '../model/json.js'
import { mapValues } from '../model/collections.js'
import { itemsOf, type Param, textOf } from '../model/value.js'
import { type FormField as Pair, urlencoded } from '../proxy/forms.js'
import { formFields } from '../proxy/read-request.js'
import { decoded } from '../contract/route-params.js'
import type { BundleRequest, Placeholder } from './bundle.js'

export type RequestParts = Pick<BundleRequest, 'url' | 'form' | 'body'>

export interface Field extends Pick<Placeholder, 'in' | 'field'> {
  readonly value: Param
}

/** Gives a field's new value, or nothing to keep it. */
type Change = (field: Field) => Param | undefined

export function fieldsOf(request: RequestParts): Field[] {
  const fields: Field[] = []
  mapFields(request, (field) => void fields.push(field))
  return fields
}

/** The request with some fields changed. A part in which none changes keeps its bytes. */
export function mapFields({ url, form, body }: RequestParts, change: Change): RequestParts {
  return {
    url: mapUrl(url, change),
    ...(form && { form: mapPairs(form, 'body', change) ?? form }),
    ...(body !== undefined && { body: mapJson(body, change) ?? body }),
  }
}

/** `subject` for `issue[subject]` and for `issue.subject`. */
export function lastPart(field: string): string {
  return field.split(/[.[\]]/).findLast((part) => !/^\d*$/.test(part)) ?? field
}

export function textsOf(param: Param): string[] {
  return itemsOf(param).map((value) => (value === null ? '' : textOf(value)))
}

export function formText(pairs: readonly Pair[]): string {
  return new URLSearchParams(pairs.map(([name, value]): [string, string] => [name, value])).toString()
}

function mapUrl(url: string, change: Change): string {
  const [, origin = '', path = '', query] = /^(https?:\/\/[^/?#]*)?([^?#]*)(?:\?([^#]*))?/i.exec(url) ?? []
  const segments = path.split('/').map((segment, at) => {
    const value = segment ? change({ in: 'path', field: String(at), value: decoded(segment) }) : undefined
    return value === undefined ? segment : encodeURIComponent(textsOf(value).join(','))
  })
  const pairs = query && mapPairs(urlencoded(Buffer.from(query)).fields, 'query', change)
  return origin + segments.join('/') + (query === undefined ? '' : `?${pairs ? formText(pairs) : query}`)
}

function mapPairs(pairs: readonly Pair[], place: Field['in'], change: Change): Pair[] | undefined {
  const fields = Object.entries(formFields(pairs))
  const changed = new Map(fields.map(([field, value]) => [field, change({ in: place, field, value })]))
  if ([...changed.values()].every((value) => value === undefined)) return undefined
  return pairs.flatMap((pair, at): Pair[] => {
    const [name] = pair
    const value = changed.get(name)
    if (value === undefined) return [pair]
    const isFirst = pairs.findIndex(([other]) => other === name) === at
    return isFirst ? textsOf(value).map((text) => [name, text]) : []
  })
}

function mapJson(body: string, change: Change): string | undefined {
  let changed = false
  const isBranch = (data: unknown): boolean => isJsonObject(data) || Array.isArray(data)
  const walk = (data: unknown, path: readonly string[]): unknown => {
    if (isJsonObject(data)) return mapValues(data, (member, key) => walk(member, [...path, key]))
    if (Array.isArray(data) && data.some(isBranch))
      return data.map((item, at) => walk(item, [...path, String(at)]))
    const value = change({ in: 'body', field: path.join('.') || '*', value: toParam(data) })
    if (value === undefined) return data
    changed = true
    return parseExactJson(jsonOf(value))
  }
  const data = jsonOrNothing(body)
  const result = walk(isBranch(data) ? data : {}, [])
  return changed ? stringify(result) : undefined
}
