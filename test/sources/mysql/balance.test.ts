import { expect, test } from 'vitest'
import { nextBalance, openingBalance } from '../../../src/sources/mysql/binlog/balance.js'
import { Tally } from '../../../src/sources/mysql/binlog/tally.js'

/** Whether each poll, at these seconds, suspects an unlogged edit, after the log missed one in the first second. */
function suspicions(seconds, open = undefined) {
  const activity = (at, update) => ({
    at,
    rows: { insert: 0, update, delete: 0 },
    statements: 0,
    transactionIds: Number.NaN,
    open: open?.(at),
  })
  let balance = openingBalance(activity(0, 0), undefined, true)
  return seconds.map((at) => {
    balance = nextBalance(balance, activity(at, 1), undefined, { tally: new Tally(), statementCount: 0 })
    return balance.excess.rewrites
  })
}

test('where open writers cannot be seen, a debt is written off after a minute', () => {
  expect(suspicions([1, 30, 61, 62, 63])).toEqual([true, true, true, true, false])
})

test('where they can be seen, it lasts until its writer ends', () => {
  const open = (at) => (at >= 1 && at < 500 ? [{ writerId: '7', ageS: at }] : [])
  expect(suspicions([1, 100, 200, 500, 501], open)).toEqual([true, false, false, true, false])
})
