import { PLACE } from '../../contract/expression.js'
import { keysRise } from '../../judge/list-order.js'
import { isGreater } from '../../judge/values/order.js'
import { groupBy } from '../../model/collections.js'
import { isJsonObject } from '../../model/json.js'
import type { RowChange } from '../../model/observation.js'
import { isNumber } from '../../model/value.js'
import { type Explanation, readingsOf } from './explanation.js'
import { plain, type Sample, storedIn } from './indexed-save.js'
import type { Spelled } from './value-origin.js'

/** An app that adds the rows in no fixed order may keep that of a few short lists by chance. */
const BY_CHANCE = 0.05

/** The rows of a list, and the column that holds their items. */
interface Listed {
  readonly column: string
  readonly samples: readonly Sample[]
}

/** Whether the rows' keys always rose with their items' places, in lists that were not sorted anyway. */
export function keptOrder({ column, samples }: Listed): boolean {
  const added = samples.filter(({ row, item }) => !row.before && item !== undefined)
  const [key, other] = Object.entries((added[0]?.row as RowChange | undefined)?.key ?? {})
  if (!key || other || key[0] === column || !isNumber(key[1])) return false
  let chance = 1
  for (const own of groupBy(added, ({ save }) => String(save.index)).values()) {
    const list = own.toSorted((a, b) => a.item! - b.item!)
    if (
      !keysRise(
        list.map(({ row }) => row.after),
        key[0],
      )
    )
      return false
    if (!isSorted(list, column)) for (const at of list.keys()) chance /= at + 1
  }
  return chance < BY_CHANCE
}

function isSorted(list: readonly Sample[], column: string): boolean {
  const values = list.map((sample) => storedIn(sample, column))
  const rises = (at: number): boolean =>
    isNumber(values[at]) ? isGreater(values[at], values[at - 1]) : plain(values[at]) > plain(values[at - 1])
  return values.every((_, at) => at === 0 || rises(at))
}

/** Explains the open columns that held each item's place, in a list that is all of its parent's rows. */
export function withPlaces(
  { column, samples }: Listed,
  explained: ReadonlyMap<string, Explanation>,
): ReadonlyMap<string, Explanation> {
  const lists = [...groupBy(samples, ({ save }) => String(save.index)).values()]
  // In a sorted list, an item's place is also its rank.
  if (
    lists.every((own) =>
      isSorted(
        own.toSorted((a, b) => a.item! - b.item!),
        column,
      ),
    )
  )
    return explained
  const placed = (name: string): Explanation | undefined =>
    [0, 1]
      .map(
        (first): Explanation => ({
          spelled: { item: PLACE },
          kind: 'copy',
          holds: (sample) => plain(storedIn(sample, name)) === String(first + sample.item!),
        }),
      )
      .find(({ holds }) => samples.every(holds))
  return new Map([...explained].map(([name, one]) => [name, (one.kind === 'any' && placed(name)) || one]))
}

/** The number of the first item, if a column reads places. */
export function firstPlace(
  { samples: [sample] }: Listed,
  columns: Readonly<Record<string, Spelled>>,
): number | undefined {
  const name = Object.keys(columns).find((one) => readsPlace(columns[one]))
  return sample && name !== undefined ? Number(plain(storedIn(sample, name))) - sample.item! : undefined
}

export function readsPlace(term: unknown): boolean {
  return readingsOf(term).some((one) => isJsonObject(one) && one.item === PLACE)
}
