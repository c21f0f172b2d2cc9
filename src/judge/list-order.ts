import type { Contract } from '../contract/contract.js'
import { rulesOf } from '../contract/inputs.js'
import { memoized } from '../model/collections.js'
import { because, type Reason } from '../model/reason.js'
import { cell, type Row } from '../model/value.js'
import type { RowPair } from './ledger.js'
import { type Quota, quotasOf } from './quotas.js'
import { isGreater } from './values/order.js'
import type { WriteContext } from './write-context.js'

const orderedRules = memoized((contract: Contract) =>
  rulesOf(contract).flatMap((rule) =>
    'count' in rule && rule.count.kind === 'each_item' && rule.count.inOrder
      ? [{ name: rule.name, count: rule.count }]
      : [],
  ),
)

export function keysRise(rows: readonly (Row | undefined)[], key: string): boolean {
  return rows.every((row, at) => at === 0 || isGreater(cell(row, key), cell(rows[at - 1], key)))
}

/** Where no column holds an item's place, an app that sorts its rows by their key relies on the order of adding. */
export function disorderedLists({ contract, named, scope }: WriteContext): Reason[] {
  return orderedRules(contract).flatMap(({ name, count }) => {
    const { store, rows = [] } = named.get(name) ?? {}
    const [key] = store?.table?.key ?? []
    if (!key || rows.length < 2) return []
    const listed = inListOrder(
      rows,
      quotasOf(count, scope, () => 0),
      key,
    )
    if (!listed)
      return because(
        'cannot-evaluate',
        `the list repeats an item and ${name} has only some of its rows, so their order cannot be told. If that does not matter, remove "in_order"`,
        name,
      )
    const added = listed.flatMap(({ before, after }) => (before ? [] : [after]))
    const text = `the rows of ${store?.name} were added in another order than the list has. If that does not matter, remove "in_order"`
    return keysRise(added, key) ? [] : because('pin-differs', text, name)
  })
}

/** A rule has the rows of a repeated item side by side. They are alike, so the oldest takes the item's first place. */
function inListOrder(
  rows: readonly RowPair[],
  quotas: readonly Quota[],
  key: string,
): readonly RowPair[] | undefined {
  if (quotas.every(({ min }) => min === 1)) return rows
  if (quotas.reduce((sum, { min }) => sum + min, 0) !== rows.length) return undefined
  const byKey = (a: RowPair, b: RowPair): number =>
    isGreater(cell(a.after, key), cell(b.after, key)) ? 1 : -1
  const listed = [...rows]
  let start = 0
  for (const { places = [] } of quotas) {
    const own = rows.slice(start, start + places.length).sort(byKey)
    for (const [at, place] of places.entries()) listed[place] = own[at]!
    start += places.length
  }
  return listed
}
