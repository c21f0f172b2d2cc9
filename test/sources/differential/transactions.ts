import { expect } from 'vitest'
import { mergePeriods } from '../../../src/model/merge-periods.js'
import { inOrder } from '../../support/random-writes.js'
import { LEDGERS } from './workload.js'

/** The tables that a write to one may reach through foreign keys. */
const CASCADES = { parents: ['children', 'toys'], children: ['toys'] }
const TRANSFER = /^UPDATE (accounts|savings) SET balance = balance ([+-]) (\d+) WHERE id = (\d+)$/
const WRITTEN = /^(?:INSERT INTO|REPLACE INTO|UPDATE|DELETE FROM) (\w+)/

const reachOf = (table) => [table, ...(CASCADES[table] ?? [])]

/** Checks a round's transactions against its changes, and against the statements that its writers committed. */
export function expectTransactions(periods, committed, tally, place) {
  const owed = committed.map(intentOf).filter(({ transfer }) => transfer !== '')
  let isWhole = true
  for (const period of periods) {
    const { transactions, gaps } = period
    const isBlind = gaps.some(({ table }) => LEDGERS.includes(table))
    isWhole &&= transactions !== undefined && !isBlind && !transactions.some(({ isMerged }) => isMerged)
    if (!transactions) continue
    tally.listed++
    expectSum(period, place)
    for (const { changes } of transactions.filter(({ isMerged }) => !isMerged && !isBlind)) {
      tally.transactions++
      const tables = changes.map(({ table }) => table)
      const transfer = changes
        .filter(({ table }) => LEDGERS.includes(table))
        .map(
          ({ table, before, after }) => `${table} ${after.id.num} ${after.balance.num - before.balance.num}`,
        )
        .sort()
        .join()
      const holds = (reach) => tables.every((table) => reach.includes(table))
      const what = `${place}: nobody committed ${transfer} ${tables} together`
      if (transfer === '') expect(tables.map(reachOf).some(holds), what).toBe(true)
      else {
        const fits = owed.filter((one) => one.transfer === transfer && holds(one.reach))
        expect(fits.length, what).toBeGreaterThan(0)
        owed.splice(owed.indexOf(fits[0]), 1)
      }
    }
  }
  if (isWhole) expect(owed, `${place}: transactions are missing`).toEqual([])
}

function intentOf(statements) {
  const kept = statements.filter((_, index) => statements[index + 1] !== 'ROLLBACK TO s')
  const legs = kept.map((sql) => TRANSFER.exec(sql)).filter(Boolean)
  return {
    transfer: legs.map(([, table, sign, amount, id]) => `${table} ${id} ${Number(sign + amount)}`).join(),
    reach: kept.flatMap((sql) => reachOf(WRITTEN.exec(sql)?.[1])),
  }
}

function expectSum(period, place) {
  const steps = period.transactions.flatMap(({ changes }) => changes)
  const sum = steps.reduce((so, change) => mergePeriods(so, { ...period, changes: [change] }), {
    ...period,
    changes: [],
  })
  const told = ({ changes }) => inOrder(changes).map((one) => ({ ...one, columns: one.columns.toSorted() }))
  expect(told(sum), `${place}: the transactions do not add up`).toEqual(told(period))
  expect(period.transactions.filter(({ changes }) => changes.length === 0)).toEqual([])
}
