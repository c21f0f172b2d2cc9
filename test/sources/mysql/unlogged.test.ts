import { setTimeout as sleep } from 'node:timers/promises'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { Audit } from '../../../src/sources/mysql/binlog/audit.js'
import { Log } from '../../../src/sources/mysql/binlog/log.js'
import { crashableServer } from '../../faults/server-process.js'
import { database } from '../../support/databases.js'
import { isOracle, onMariaDb } from '../../support/mysql-flavors.js'
import { available } from '../../support/needs.js'
import { openSnapshot } from '../server/open-snapshot.js'
import { brief, watchOn } from '../shared/watching.js'

const tables = `CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, v int); CREATE TABLE u LIKE t; CREATE TABLE w LIKE t;
  INSERT INTO t (v) VALUES (1), (2), (3); INSERT INTO u (v) VALUES (1); INSERT INTO w (v) VALUES (2)`

async function audited(more = '', server = undefined, rights = '') {
  const app = await database('mysql', `${tables}; ${more || 'DO 0'}`, server)
  await app.exec(`GRANT REPLICATION SLAVE, REPLICATION CLIENT${rights} ON *.* TO ${app.reader}`)
  return watchOn(app, { method: 'auto' })
}

const unlogged = (sql) => `SET sql_log_bin = 0; ${sql}; SET sql_log_bin = 1`
const EDIT = 'UPDATE t SET v = v + 1 WHERE id = 1'
const LARGE = 'INSERT INTO t (v) SELECT seq FROM seq_1_to_20000'

async function rowsRead(app) {
  const [{ Value }] = await app.query(
    `SHOW GLOBAL STATUS LIKE '${isOracle ? 'Innodb_rows_read' : 'Rows_read'}'`,
  )
  return Number(Value)
}

describe.runIf(available('mysql-server'))('the binlog by auto', () => {
  test('rows that moved without a trace in the log are listed, also beside logged ones in the same second', async () => {
    const { after } = await audited()
    for (const [sql, moved] of [
      ['DELETE FROM u', 'u removed'],
      ['UPDATE w SET v = NULL', 'w changed v'],
      ['DELETE FROM t WHERE id = 2', 't removed'],
      ['UPDATE t SET v = 0 WHERE id = 3', 't changed v'],
      ['INSERT INTO t (v) VALUES (9)', 't added'],
    ]) {
      const period = await after(`${EDIT}; ${unlogged(sql)}`)
      expect([brief(period), period.gaps, period.method.name], sql).toEqual([
        ['t changed v', moved].sort(),
        [],
        'binlog',
      ])
      expect(period.method.assumes.join()).not.toMatch(/sql_log_bin/)
    }
  })

  describe.each([
    ['with PROCESS', ', PROCESS'],
    ['without PROCESS', ''],
  ])('a long transaction, %s', (_, rights) => {
    const HIDDEN = 'SET sql_log_bin = 0; BEGIN; UPDATE t SET v = 0 WHERE id = 3'

    test('that is unlogged is seen, however many polls it stays open', async () => {
      const { app, after } = await audited('', undefined, rights)
      const other = await app.connect()
      await other.exec(HIDDEN)
      for (let polls = 0; polls < 4; polls++) expect(brief(await after(EDIT))).toEqual(['t changed v'])
      await other.exec('COMMIT')
      expect(brief(await after(EDIT))).toEqual(['t changed v', 't changed v'])
    })

    test('that is unlogged is seen, though its table has the time of a logged write', async () => {
      const { app, watch } = await audited('', undefined, rights)
      const other = await app.connect()
      await other.exec(`${EDIT}; ${HIDDEN}`)
      await watch.next()
      await sleep(2000)
      for (let polls = 0; polls < 3; polls++) await watch.next()
      await other.exec('COMMIT')
      expect(brief(await watch.next())).toEqual(['t changed v'])
    })

    test('that is logged does not cancel an unlogged write as it commits', async () => {
      const { app, after, watch } = await audited('', undefined, rights)
      const other = await app.connect()
      await other.exec(`BEGIN; ${EDIT}`)
      for (let polls = 0; polls < 3; polls++) await watch.next()
      await other.exec('COMMIT')
      const period = await after(unlogged('UPDATE t SET v = 0 WHERE id = 3'))
      expect(brief(period)).toEqual(['t changed v', 't changed v'])
    })
  })

  test('with PROCESS, an unlogged transaction that is older than the watch is seen', async () => {
    const { app, source } = await audited('', undefined, ', PROCESS')
    const other = await app.connect()
    await other.exec('SET sql_log_bin = 0; BEGIN; DELETE FROM t WHERE id = 3')
    const watch = await source.watch()
    for (let polls = 0; polls < 2; polls++) await watch.next()
    await other.exec('COMMIT')
    await app.exec(EDIT)
    expect(brief(await watch.next())).toEqual(['t changed v', 't removed'])
    await watch.close()
  })

  test('statements that left no trace in the log are noticed too', async () => {
    const cases = [
      ['TRUNCATE u', { gaps: [{ table: 'u' }] }],
      ['DROP TABLE u', { structure: [{ name: 'u', change: 'dropped' }] }],
      ['CREATE TABLE x (id int)', { structure: [{ name: 'x', change: 'created' }] }],
      [
        'RENAME TABLE u TO x, w TO u, x TO w',
        { gaps: expect.arrayContaining(['u', 'w'].map((table) => expect.objectContaining({ table }))) },
      ],
    ]
    const watches = []
    for (const _ of cases) watches.push(await audited())
    await sleep(1100)
    for (const [index, [sql, found]] of cases.entries())
      expect(await watches[index].after(unlogged(sql)), sql).toMatchObject(found)
  })

  test('a table outside transactions is seen to move with logging off', async () => {
    for (const engine of ['MyISAM', 'MEMORY', ...onMariaDb(['Aria'])]) {
      const { after } = await audited(`CREATE TABLE words ENGINE=${engine} SELECT 'a' AS word`)
      for (const word of ['x', 'y', 'z']) {
        const period = await after(unlogged(`UPDATE words SET word = '${word}'`))
        expect([period.method.name, brief(period)]).toEqual(['binlog', ['words added', 'words removed']])
      }
    }
  })

  test('a logged write while the watch opens does not cancel an unlogged one in the counts', async () => {
    const other = await database('mysql', tables)
    const { open } = Audit
    const spy = vi.spyOn(Audit, 'open').mockImplementation(async (...args) => {
      await other.exec(EDIT)
      return open(...args)
    })
    onTestFinished(() => spy.mockRestore())
    const { after } = await audited()
    const period = await after(`${EDIT}; ${unlogged('UPDATE t SET v = 0 WHERE id = 3')}`)
    expect(brief(period)).toEqual(['t changed v', 't changed v'])
  })

  test('no table stays locked once it has been probed', async () => {
    const { app, after, watch } = await audited(`DO 0${onMariaDb('; CREATE SEQUENCE ticket')}`)
    const sequence = onMariaDb(', ticket WRITE')
    for (const upset of ['BEGIN; DELETE FROM t; ROLLBACK', unlogged('DROP DATABASE IF EXISTS elsewhere')]) {
      await after(`${EDIT}; ${upset}`)
      // Far less than a snapshot's life.
      await app.exec(`SET lock_wait_timeout = 15; LOCK TABLES t WRITE, u WRITE${sequence}; UNLOCK TABLES`)
      expect(await watch.next()).toMatchObject({ changes: [], gaps: [] })
    }
  })

  test('an unlogged write just as a probed snapshot is traded is a gap', async () => {
    const { app, watch } = await audited()
    const { mark } = Log.prototype
    const writes = [`${EDIT}; BEGIN; DELETE FROM t; ROLLBACK`, unlogged('DELETE FROM t WHERE id = 3')]
    const spy = vi.spyOn(Log.prototype, 'mark').mockImplementation(async function () {
      await app.exec(writes.shift() ?? 'DO 0')
      return mark.call(this)
    })
    onTestFinished(() => spy.mockRestore())
    await watch.next()
    await vi.waitUntil(() => writes.length === 0, 20_000)
    expect((await watch.next()).gaps).toMatchObject([
      { table: 't', reason: expect.stringMatching(/logging off/) },
    ])
  })

  test('a poll that may defer gives all that is logged, and leaves the rest to the next', async () => {
    const { app, watch } = await audited()
    await app.exec(unlogged('DELETE FROM u'))
    expect([brief(await watch.next(true)), brief(await watch.next())]).toEqual([[], ['u removed']])
    await app.exec(EDIT)
    expect([brief(await watch.next(true)), brief(await watch.next())]).toEqual([['t changed v'], []])
  })

  test('a table that was made unlogged between two windows is watched in the second', async () => {
    const { app, source } = await audited()
    await app.exec(unlogged('CREATE TABLE x (id int PRIMARY KEY)'))
    const watch = await source.watch()
    await app.exec('INSERT INTO x VALUES (1)')
    expect(brief(await watch.next())).toEqual(['x added'])
    await watch.close()
  })

  test('a row that is removed during an unlogged rebuild is not missed', async () => {
    const { app, watch } = await audited('INSERT INTO u (v) SELECT seq FROM seq_1_to_150000')
    const other = await app.connect()
    await sleep(1100)
    let isDone = false
    const rebuilt = other.exec('OPTIMIZE LOCAL TABLE u').finally(() => (isDone = true))
    const altering = "SELECT 1 FROM information_schema.processlist WHERE state LIKE 'altering%'"
    while (!isDone && (await app.query(altering)).length === 0);
    // Its open transaction keeps the rebuild from ending before the window opens.
    await app.exec('BEGIN; DELETE FROM u WHERE id = 1')
    await watch.next()
    await app.exec('COMMIT')
    await rebuilt
    const period = await watch.next()
    expect([...brief(period), ...period.gaps.map(({ table }) => table)].join()).toMatch(/^u/)
    await watch.close()
  })

  test('with PROCESS, a rollback soon costs no more passes over a table', async () => {
    const { app, after } = await audited(LARGE, undefined, ', PROCESS')
    for (const sql of ['BEGIN; DELETE FROM u', 'ROLLBACK', EDIT, EDIT]) await after(sql)
    const before = await rowsRead(app)
    await after(EDIT)
    expect((await rowsRead(app)) - before).toBeLessThan(1000)
  })

  test('plain writes to a large table read only their own rows, and an upsert or a rollback is no change', async () => {
    const { app, after } = await audited(LARGE)
    const before = await rowsRead(app)
    for (const sql of [EDIT, 'INSERT INTO t (v) VALUES (1), (2)', 'DELETE FROM t WHERE id = 2'])
      await after(sql)
    expect((await rowsRead(app)) - before).toBeLessThan(1000)
    const period = await after(
      'BEGIN; DELETE FROM u; ROLLBACK; INSERT INTO t VALUES (1, 0) ON DUPLICATE KEY UPDATE v = 0',
    )
    expect([brief(period), period.gaps, period.method.whyNotFaster]).toEqual([['t changed v'], [], undefined])
  })

  // MySQL keeps its counters through a restart.
  test.skipIf(isOracle)(
    'every restart is noticed, so that a counter that it sets back is a gap',
    async () => {
      const server = await crashableServer('mysql')
      const { app, watch } = await audited('INSERT INTO u (v) SELECT seq FROM seq_1_to_9', server.url)
      const epoch = async () => (await openSnapshot(app)).counterEpoch
      const epochs = [await epoch(), await epoch()]
      for (let count = 0; count < 3; count++) {
        await server.kill()
        await server.restart(app)
        epochs.push(await epoch())
      }
      // The second half owes nothing to the clock.
      expect(new Set(epochs.map((one) => one.slice(one.indexOf('-')))).size).toBe(4)
      const { counters, gaps } = await watch.next()
      expect(counters).toEqual([])
      expect(gaps).toContainEqual(expect.objectContaining({ table: 'u', code: 'server-restarted' }))
    },
  )
})
