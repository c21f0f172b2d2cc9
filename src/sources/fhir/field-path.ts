import { UnreadableError } from '../../model/errors.js'
import { member, textAt } from '../http/json-parts.js'

/** An item of an element, with its place among the others. */
type Placed = readonly [at: number, item: unknown]
type Filter = (items: readonly Placed[]) => readonly Placed[]

export interface Step {
  readonly name: string
  readonly filters: readonly Filter[]
  readonly keepsAll: boolean
  /** Its tests of an item's values, as they are written: `[system=fax]`. Empty if it picks by place. */
  readonly search: string
  /** The paths whose whole value those tests give. */
  readonly keys: readonly (readonly Step[])[]
}

const STEP = /([^.[\]]+)((?:\[[^\]]+\])*)/g
const PATH = new RegExp(`^${STEP.source}(\\.${STEP.source})*$`)
const SEARCH = /^([\w.]+)(\^?=)(.*)$/

/** One value, or a list of them where a step keeps all its items. */
export function follow(start: unknown, steps: readonly Step[]): unknown {
  const found = steps.reduce(
    (holders, step) => holders.flatMap((holder) => picked(holder, step).map(([, item]) => item)),
    [start] as readonly unknown[],
  )
  return found.length > 0 && steps.some(({ keepsAll }) => keepsAll) ? found : found[0]
}

export function picked(holder: unknown, { name, filters, keepsAll }: Step): readonly Placed[] {
  const items: readonly Placed[] = [...[member(holder, name)].flat().entries()].filter(
    ([, item]) => item !== undefined,
  )
  return filters.reduce((kept, filter) => filter(kept), items).slice(0, keepsAll ? undefined : 1)
}

export function parsePath(path: string): Step[] {
  if (!PATH.test(path)) throw malformed(path)
  return [...path.matchAll(STEP)].map(([, name = '', brackets = '']) => {
    const tests = [...brackets.matchAll(/\[([^\]]+)\]/g)].map(([, test = '']) => test)
    const searches = tests.map((test) => SEARCH.exec(test)).filter((match) => match !== null)
    return {
      name,
      filters: tests.map((test) => parseFilter(test, path)),
      keepsAll: brackets.endsWith('[*]'),
      search: searches.map(([test]) => `[${test}]`).join(''),
      keys: searches.flatMap(([, key = '', operator]) => (operator === '=' ? [parsePath(key)] : [])),
    }
  })
}

function parseFilter(test: string, path: string): Filter {
  if (test === '*') return (items) => items
  if (/^\d+$/.test(test)) return (items) => items.slice(Number(test), Number(test) + 1)
  const [, key, operator, wanted = ''] = SEARCH.exec(test) ?? []
  if (key === undefined) throw malformed(path)
  const steps = parsePath(key)
  return (items) =>
    items.filter(([, item]) => {
      const text = textAt(follow(item, steps))
      return operator === '=' ? text === wanted : text?.startsWith(wanted)
    })
}

function malformed(path: string): UnreadableError {
  return new UnreadableError(`the field path "${path}" is malformed; write it like telecom[system=fax].value`)
}
