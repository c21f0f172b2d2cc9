import type { Allowance } from '../../contract/allowance.js'
import type { Contract } from '../../contract/contract.js'
import { selectorsOf } from '../../contract/inputs.js'
import { distinct } from '../../model/collections.js'
import type { Table } from '../../model/schema.js'

/** Each table that an effect is about, with the columns that effects name in it. */
export function recordColumns(contracts: readonly Contract[]): Map<string, string[]> {
  const found = new Map<string, string[]>()
  for (const effect of contracts.flatMap(({ effects }) => effects)) {
    if (!('table' in effect.place)) continue
    const { table } = effect.place
    found.set(table, [...(found.get(table) ?? []), ...selectorsOf(effect).flatMap(Object.keys)])
  }
  return found
}

/**
 * The check for a time in which the agent should move nothing. It knows all the other writers and bookkeeping that
 * the kinds' checks know. The tables in `open` may move too, as they do at a sign-in. Nothing excuses a kind's record.
 */
export function idleContract(contracts: readonly Contract[], open: readonly Table[] = []): Contract {
  const records = recordColumns(contracts)
  const allow = (table: string, columns?: readonly string[]): Allowance => ({
    table,
    relation: 'any_row',
    moves: columns ? ['changed'] : ['added', 'changed', 'removed', 'counter'],
    ...(columns && { columns }),
    unchecked: [],
  })
  const own = contracts.flatMap(({ allowances, related }) => [
    ...allowances.filter(({ relation }) => relation === 'any_row' || relation === 'actor_row'),
    // Any read stamps the reader's token or session, whoever that is.
    ...allowances.flatMap((one) =>
      one.relation === 'actor_row' && one.change === 'changed' ? allow(one.table, one.columns) : [],
    ),
    ...related.flatMap((rule) =>
      rule.actorOnly && rule.change === 'changed' ? allow(rule.table, Object.keys(rule.columns)) : [],
    ),
  ])
  const opened = open.map(({ name, columns }) =>
    allow(name, records.has(name) ? columns.map((column) => column.name) : undefined),
  )
  const allowances = [...own, ...opened].flatMap((rule): Allowance[] => {
    const named = records.get(rule.table)
    if (!named) return [rule]
    const columns = rule.moves.includes('changed')
      ? rule.columns?.filter((name) => !named.includes(name))
      : undefined
    return columns?.length && rule.relation === 'any_row' ? [allow(rule.table, columns)] : []
  })
  const others = contracts.flatMap((contract) => contract.others ?? [])
  const [first] = contracts
  return {
    ...first!,
    surfaces: {},
    taughtOn: undefined,
    database: { ...first!.database!, views: {}, queues: undefined, recheckAfterS: undefined },
    effects: [],
    related: [],
    allowances: distinct(allowances),
    accounts: { pinned: {}, notStored: [], accepted: [] },
    others:
      others.length === 0
        ? undefined
        : {
            authors: distinct(others.flatMap(({ authors }) => authors)),
            background: distinct(others.flatMap(({ background }) => background)),
            systemAccounts: others.flatMap(({ systemAccounts = [] }) => systemAccounts),
          },
  }
}
