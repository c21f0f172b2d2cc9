import { expect, test } from 'vitest'
import { database } from '../../support/databases.js'
import { history, watchOn } from '../shared/watching.js'

const COUNTER = 'CREATE TABLE t (id INTEGER PRIMARY KEY, n); INSERT INTO t VALUES (1, 0);'
const STEP = 'UPDATE t SET n = n + 1;'
const counter = async (mode) =>
  watchOn(await database('sqlite', `PRAGMA journal_mode = ${mode}; ${COUNTER}`), { method: 'log' })

test('commits that were made just before a reset are read from the end of the log', async () => {
  const { after } = await counter('WAL')
  await after(STEP.repeat(10))
  expect(history(await after(`${STEP}${STEP} PRAGMA wal_checkpoint(RESTART); ${STEP}${STEP}`))).toEqual([
    ['t 1,10>1,11'],
    ['t 1,11>1,12'],
    ['t 1,12>1,13'],
    ['t 1,13>1,14'],
  ])
})

test('a commit that a reset took away never passes for part of the next one', async () => {
  const { after } = await counter('WAL')
  const period = await after(`${STEP} PRAGMA wal_checkpoint(TRUNCATE); ${STEP}${STEP}`)
  expect(period.changes).toHaveLength(1)
  expect(period.transactions).toBeUndefined()
  expect(history(await after(`PRAGMA wal_checkpoint(TRUNCATE); ${STEP}${STEP}`))).toEqual([
    ['t 1,3>1,4'],
    ['t 1,4>1,5'],
  ])
})

test('what follows the last commit that can be read is one merged transaction', async () => {
  const { after } = await counter('WAL')
  await after(STEP.repeat(10))
  const reset = 'PRAGMA wal_checkpoint(RESTART);'
  expect(history(await after(`${STEP}${reset}${STEP}${reset}${STEP}`))).toEqual([
    ['t 1,10>1,11'],
    ['merged', 't 1,11>1,13'],
  ])
})

test('a rollback journal gives no transactions', async () => {
  const { watch, after } = await counter('DELETE')
  expect(watch.capabilities.transactions).toBe(false)
  expect((await after(STEP)).transactions).toBeUndefined()
})
