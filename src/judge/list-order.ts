import type { Contract } from '../contract/contract.js'
import { rulesOf } from '../contract/inputs.js'
import { memoized } from '../model/collections.js'
import { because, type Reason } from '../model/reason.js'
import { cell, type Row } from '../model/value.js'
import { quotasOf } from './quotas.js'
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
    // A rule's rows stand in the order of the list, unless an item is repeated.
    if (!key || rows.length < 2 || quotasOf(count, scope, () => 0).length !== rows.length) return []
    const added = rows.flatMap(({ before, after }) => (before ? [] : [after]))
    const text = `the rows of ${store?.name} were added in another order than the list has. If that does not matter, remove "in_order"`
    return keysRise(added, key) ? [] : because('pin-differs', text, name)
  })
}
