import { keysRise } from '../../judge/list-order.js'
import { isGreater } from '../../judge/values/order.js'
import { groupBy } from '../../model/collections.js'
import type { RowChange } from '../../model/observation.js'
import { isNumber } from '../../model/value.js'
import { plain, type Sample, storedIn } from './indexed-save.js'

/** An app that adds the rows in no fixed order may keep that of a few short lists by chance. */
const BY_CHANCE = 0.05

/** Whether the rows' keys always rose with their items' places, in lists that were not sorted anyway. */
export function keptOrder({
  column,
  samples,
}: {
  readonly column: string
  readonly samples: readonly Sample[]
}): boolean {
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
    const values = list.map((sample) => storedIn(sample, column))
    const rises = (at: number): boolean =>
      isNumber(values[at]) ? isGreater(values[at], values[at - 1]) : plain(values[at]) > plain(values[at - 1])
    if (values.some((_, at) => at > 0 && !rises(at))) for (const at of list.keys()) chance /= at + 1
  }
  return chance < BY_CHANCE
}
