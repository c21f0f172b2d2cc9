import { UnreadableError } from '../../model/errors.js'
import { toValue } from '../../model/json.js'
import type { Row } from '../../model/value.js'
import { member, textAt } from '../http/json-parts.js'
import type { PageItem } from '../http/read-pages.js'
import { flatResource, isFurtherElement } from './elements.js'

type Filter = (items: readonly unknown[]) => readonly unknown[]

interface Step {
  readonly name: string
  readonly filters: readonly Filter[]
  readonly keepsAll: boolean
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
  return (resource) =>
    Object.fromEntries([
      ...Object.entries(flatten ? flatResource(resource) : {}).filter(([path]) =>
        isFurtherElement(path, paths),
      ),
      ...fields.flatMap(({ field, steps }) => {
        const found = follow(resource, steps)
        return found === undefined ? [] : [[field, toValue(found)]]
      }),
    ])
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
