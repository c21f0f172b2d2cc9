import type { FhirSurface } from '../../contract/surface.js'
import { isJsonObject, toValue } from '../../model/json.js'
import type { Row, Value } from '../../model/value.js'
import type { PageItem } from '../http/read-pages.js'
import { SERVERS_OWN } from './elements.js'
import { follow, parsePath, picked, type Step } from './field-path.js'

type Path = readonly Step[]

/**
 * Turns resources into rows: the listed fields, and each value that none of them holds, under its own path.
 * A path that finds nothing leaves its field absent, which is not null.
 */
export function rowReader({
  fieldPaths,
  flatten = true,
  resourceType,
}: FhirSurface): (resource: PageItem) => Row {
  const listed = new Map(
    Object.entries({ id: 'id', ...fieldPaths }).map(([field, path]) => [field, parsePath(path)]),
  )
  return (resource) => {
    const further = (flatten ? unlisted(resource, '', [...listed.values()]) : [])
      .filter(([path]) => !SERVERS_OWN.test(path))
      // A listed field may have the name of another element.
      .map(([path, value]) => [listed.has(path) ? `${resourceType}.${path}` : path, value])
    const found = [...listed].flatMap(([field, steps]) => {
      const data = follow(resource, steps)
      return data === undefined ? [] : [[field, toValue(data)]]
    })
    return Object.fromEntries([...further, ...found])
  }
}

/** The values in `data` that none of these paths leads to. `at` is the path of `data` itself. */
function unlisted(data: unknown, at: string, paths: readonly Path[]): [string, Value][] {
  if (paths.some((path) => path.length === 0)) return []
  if (!isJsonObject(data)) return [[at, toValue(data)]]
  return Object.entries(data).flatMap(([name, element]) => {
    const ways = paths.flatMap(([step, ...rest]) =>
      step?.name === name ? { step, rest, items: new Map(picked(data, step)) } : [],
    )
    const counts = new Map<string, number>()
    return [element].flat().flatMap((item, place) => {
      const own = ways.filter(({ items }) => items.has(place))
      // An item that is picked by value is named by that value, so that the others keep their names as it comes or goes.
      const label = name + (own.find(({ step }) => step.search !== '')?.step.search ?? '')
      const index = counts.get(label) ?? 0
      counts.set(label, index + 1)
      // A field that has a value also shows that the item has the value by which it was picked.
      const inner = own.flatMap(({ step, rest }) =>
        follow(item, rest) === undefined ? [] : [rest, ...step.keys],
      )
      return unlisted(item, `${at}${at && '.'}${label}${index > 0 ? `[${index}]` : ''}`, inner)
    })
  })
}
