import { beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { database } from '../../support/databases.js'
import { available } from '../../support/needs.js'
import { startServer } from '../../support/servers.js'
import { PATIENCE_MS, runAgainstScan } from '../differential/harness.js'
import { brief, history, watchOn } from '../shared/watching.js'
import { logged } from './logged.js'

const TABLE = 'CREATE TABLE t (id int PRIMARY KEY, doc json)'

// What is particular to Oracle's MySQL. `npm run test:mysql` runs all of MariaDB's tests on it.
describe.runIf(available('oracle'))("Oracle's MySQL by its binlog", () => {
  let server
  beforeAll(async () => {
    server = await startServer('oracle')
    return server.stop
  })

  test('each JSON document is read from the log as a query prints it', async () => {
    const { app, byKeys } = await logged(TABLE, { server })
    const documents = [
      'null',
      '[]',
      '{"b": [true, false, null], "aa": {"é😀": "\\"\\\\\\n\\u0001/\\u007f"}, "": {}}',
      '[1, -32769, 65535, 4294967295, -9223372036854775808, 18446744073709551615, 0.0, 1.0, -0.25, 0.0001, 123456789012345.6]',
      JSON.stringify({ long: 'x'.repeat(70_000), list: [1, 70_000, true, { deep: [2.5] }] }),
    ]
    for (const [id, text] of documents.entries()) await app.exec('INSERT INTO t VALUES (?, ?)', [id, text])
    await app.exec(`UPDATE t SET doc = json_set(doc, '$.long', 'short') WHERE id = 4`)
    const { transactions } = await byKeys()
    expect(transactions.map(({ isMerged }) => isMerged)).toEqual(Array(6).fill(undefined))
  })

  test.each([
    "UPDATE t SET doc = json_array(1.50, date '2027-01-02')",
    "UPDATE t SET doc = '[1e20]'",
    "SET binlog_row_value_options = PARTIAL_JSON; UPDATE t SET doc = json_set(doc, '$.a', 2)",
    'SET binlog_transaction_compression = ON; UPDATE t SET doc = json_array(repeat("x", 999))',
  ])('what cannot be decoded is still found: %s', async (sql) => {
    const { like } = await logged(
      `${TABLE}; INSERT INTO t VALUES (1, json_object('a', 1, 'b', repeat('x', 99)))`,
      { server },
    )
    expect(brief(await like(sql))).toEqual(['t changed doc'])
  })

  test("a statement's tag comes with its transaction, once the server logs statements", async () => {
    const { byKeys } = await logged(TABLE, { server })
    const id = 'ab'.repeat(16)
    const { transactions } = await byKeys(
      `SET binlog_rows_query_log_events = ON; INSERT INTO t VALUES (1, NULL) /*traceparent='00-${id}-0123456789abcdef-01'*/`,
    )
    expect(transactions).toMatchObject([{ tags: [id] }])
  })

  test(
    'it equals the scan',
    async () =>
      void (await runAgainstScan(await database('mysql', '', server.url), {
        method: 'log',
        name: 'binlog',
        listed: 0.5,
      })),
    PATIENCE_MS,
  )

  test.each(['OFF', 'OFF_PERMISSIVE', 'ON_PERMISSIVE'])(
    'with gtid_mode %s, a transaction that is logged but not yet committed is listed when it shows',
    async (mode) => {
      const app = await database('mysql', `${TABLE}; SET GLOBAL gtid_mode = ${mode}`, server.url)
      const { watch } = await watchOn(app, { method: 'log' })
      // The server then waits between logging a transaction and committing it.
      await app.exec('SET GLOBAL sync_binlog = 0, GLOBAL binlog_group_commit_sync_delay = 1000000')
      onTestFinished(() => app.exec('SET GLOBAL binlog_group_commit_sync_delay = 0'))
      const end = async () => (await app.query('SHOW BINARY LOG STATUS'))[0].Position
      const before = await end()
      const committed = (await app.connect()).exec('INSERT INTO t VALUES (1, NULL)')
      await expect.poll(end, { interval: 5 }).toBeGreaterThan(before)
      const periods = [await watch.next()]
      await committed
      periods.push(await watch.next(), await watch.next())
      expect(periods.flatMap(brief)).toEqual(['t added'])
      expect(periods.flatMap(history)).toEqual([['t +1,null']])
    },
  )
})
