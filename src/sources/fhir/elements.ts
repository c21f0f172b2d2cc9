import { isJsonObject, toValue } from '../../model/json.js'
import type { Row, Value } from '../../model/value.js'
import type { PageItem } from '../http/read-pages.js'

/** A server writes `meta` and the narrative as it likes. A security label is the exception: it says who may see the resource. */
export const SERVERS_OWN = /^(resourceType$|text\.|meta\.(?!security\b))/

/** Each value of a resource under its field path. A list of plain values is there whole too, as `given[*]`. */
export function flatResource(resource: PageItem): Row {
  return Object.fromEntries(leaves(resource, ''))
}

/** Whether a flattened read adds this field of `flatResource` to the paths that it lists. */
export function isFurtherElement(field: string, paths: readonly string[]): boolean {
  const whole = `${field.replace(/\[\d+\]$/, '')}[*]`
  return (
    !SERVERS_OWN.test(field) && !field.endsWith('[*]') && !paths.includes(field) && !paths.includes(whole)
  )
}

/** A field path takes the first item of an array unless it says otherwise. */
function leaves(data: unknown, path: string): [string, Value][] {
  if (Array.isArray(data)) {
    const items = data.flatMap((item, at) => leaves(item, at === 0 ? path : `${path}[${at}]`))
    return data.some(isJsonObject) ? items : [[`${path}[*]`, toValue(data)], ...items]
  }
  if (!isJsonObject(data)) return [[path, toValue(data)]]
  return Object.entries(data).flatMap(([key, member]) => leaves(member, path === '' ? key : `${path}.${key}`))
}
