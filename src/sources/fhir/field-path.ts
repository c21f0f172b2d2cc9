import { UnreadableError } from '../../model/errors.js'
import { toValue } from '../../model/json.js'
import { type Row, sameValue, type Value } from '../../model/value.js'
import { member, textAt } from '../http/json-parts.js'
import type { PageItem } from '../http/read-pages.js'
import { flatResource, isFurtherElement } from './elements.js'

type Filter = (items: readonly unknown[]) => readonly unknown[]

interface Step {
  readonly name: string
  readonly filters: readonly Filter[]
  readonly keepsAll: boolean
  /** It picks an item by a value, and not by its place. */
  readonly isSearch: boolean
}

const STEP = /([^.[\]]+)((?:\[[^\]]+\])*)/g
const PATH = new RegExp(`^${STEP.source}(\\.${STEP.source})*$`)

/** Turns resources into rows. A path that finds nothing leaves its field absent, which is not null. */
export function rowReader(
  fieldPaths: Readonly<Record<string, string>>,
  flatten = false,
): (resource: PageItem) => Row {
  const fields = Object.entries({ id: 'id', ...fieldPaths }).map(([field, path]) => ({
    field,
    steps: parsePath(path),
  }))
  const paths = ['id', ...Object.values(fieldPaths)]
  return (resource) => {
    const listed = fields.flatMap(({ field, steps }) => {
      const found = follow(resource, steps)
      return found === undefined ? [] : { field, steps, value: toValue(found) }
    })
    // `telecom[system=fax].value` may be the very element that `telecom[1].value` is.
    const isListed = (path: string, value: Value): boolean =>
      listed.some(
        (one) =>
          one.steps.some(({ isSearch }) => isSearch) &&
          one.steps.map(({ name }) => name).join('.') === path.replace(/\[\d+\]/g, '') &&
          sameValue(one.value, value),
      )
    const further = Object.entries(flatten ? flatResource(resource) : {}).filter(
      ([path, value]) => isFurtherElement(path, paths) && !isListed(path, value),
    )
    return Object.fromEntries([...further, ...listed.map(({ field, value }) => [field, value])])
  }
}

/** One value, or a list of them where a step keeps all its items. */
function follow(start: unknown, steps: readonly Step[]): unknown {
  const found = steps.reduce(
    (holders, { name, filters, keepsAll }) =>
      holders.flatMap((holder) => {
        const items: readonly unknown[] = [member(holder, name)].flat().filter((item) => item !== undefined)
        return filters.reduce((kept, filter) => filter(kept), items).slice(0, keepsAll ? undefined : 1)
      }),
    [start] as readonly unknown[],
  )
  return found.length > 0 && steps.some(({ keepsAll }) => keepsAll) ? found : found[0]
}

function parsePath(path: string): Step[] {
  if (!PATH.test(path)) throw malformed(path)
  return [...path.matchAll(STEP)].map(([, name = '', brackets = '']) => ({
    name,
    keepsAll: brackets.endsWith('[*]'),
    isSearch: brackets.includes('='),
    filters: [...brackets.matchAll(/\[([^\]]+)\]/g)].map(([, test = '']) => parseFilter(test, path)),
  }))
}

function parseFilter(test: string, path: string): Filter {
  if (test === '*') return (items) => items
  if (/^\d+$/.test(test)) return (items) => items.slice(Number(test), Number(test) + 1)
  const [, key, operator, wanted = ''] = /^([\w.]+)(\^?=)(.*)$/.exec(test) ?? []
  if (key === undefined) throw malformed(path)
  const steps = parsePath(key)
  return (items) =>
    items.filter((item) => {
      const text = textAt(follow(item, steps))
      return operator === '=' ? text === wanted : text?.startsWith(wanted)
    })
}

function malformed(path: string): UnreadableError {
  return new UnreadableError(`the field path "${path}" is malformed; write it like telecom[system=fax].value`)
}
