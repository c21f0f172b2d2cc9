// JSON's arrays are listed by position, as `lines.0.sku`, and across their items, as `lines.*.sku`. A check takes each value once.
import { groupBy } from '../../model/collections.js'
import { acrossName } from '../../model/request.js'
import { isJson, isList, itemsOf, type Param } from '../../model/value.js'

interface Field {
  readonly name: string
  /** One for each recording. */
  readonly values: readonly Param[]
}

const INDEX = /^\d+$/

/** Arguments and lists of one are taken by position, and other lists across their items. */
export function withoutTwins<F extends Field>(fields: readonly F[]): F[] {
  const tuples = tuplesIn(fields.filter((field) => !isAcross(field)))
  const meant = fields.filter((field) => !isAcross(field) || !tuples.some((tuple) => spans(field, tuple)))
  const dropped = new Set(
    [...groupBy(meant, ({ name }) => acrossName(name)).values()].flatMap((twins) => {
      const [widest] = twins.filter(isAcross).sort((a, b) => sizeOf(b) - sizeOf(a))
      if (!widest || twins.every(isAcross)) return []
      const isLone = widest.values.every((value) => itemsOf(value).length === 1)
      return twins.filter((one) => (isLone ? isAcross(one) : one !== widest))
    }),
  )
  return meant.filter((field) => !dropped.has(field))
}

function isAcross({ name }: Field): boolean {
  return name.includes('*')
}

function sizeOf({ values }: Field): number {
  return values.reduce((sum: number, value) => sum + itemsOf(value).length, 0)
}

/** The paths of the arrays whose items are of different sorts, as in `["add", [7]]`. Each position has its own meaning. */
function tuplesIn(fields: readonly Field[]): string[][] {
  const sorts = new Map<string, Set<string>>()
  for (const { name, values } of fields) {
    const parts = name.split('.')
    const leaf = values.find((value) => value !== null)
    for (const [at, part] of parts.entries()) {
      const next = parts[at + 1]
      if (!INDEX.test(part) || (next === undefined && leaf === undefined)) continue
      const sort = next === undefined ? sortOf(leaf) : INDEX.test(next) ? 'array' : 'object'
      const path = parts.slice(0, at).join('.')
      sorts.set(path, (sorts.get(path) ?? new Set()).add(sort))
    }
  }
  return [...sorts].flatMap(([path, { size }]) => (size > 1 ? [path === '' ? [] : path.split('.')] : []))
}

function sortOf(leaf: Param | undefined): string {
  return isList(leaf) ? 'array' : isJson(leaf) ? 'object' : 'scalar'
}

function spans({ name }: Field, tuple: readonly string[]): boolean {
  const parts = name.split('.')
  return parts[tuple.length] === '*' && tuple.every((part, at) => parts[at] === part || parts[at] === '*')
}
