import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest'
import { MysqlConnection } from '../../../src/sources/mysql/connection.js'
import { diagnoseDatabase, openDatabase } from '../../../src/sources/open-database.js'
import { database, killUser, ownServer } from '../../support/databases.js'
import { onMariaDb } from '../../support/mysql-flavors.js'
import { available } from '../../support/needs.js'
import { startServer } from '../../support/servers.js'
import { brief, num, watchOn } from '../shared/watching.js'
import { logged } from './logged.js'

const tables = `CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 0), (2, 0);
  CREATE TABLE u (id int PRIMARY KEY, v int); INSERT INTO u VALUES (1, 7)`
const gapsOf = ({ gaps }) => gaps.map(({ table }) => table).sort()

function spyOn(method) {
  const spy = vi.spyOn(MysqlConnection.prototype, method)
  onTestFinished(() => spy.mockRestore())
  return spy
}

// What these tests set would outlast them, and make later watches of the server compare whole tables.
describe.runIf(available('mysql-server'))('where the binlog cannot say which rows moved', () => {
  let server
  beforeAll(async () => {
    server = await startServer('mysql')
    return server.stop
  }, 120_000)
  const watching = (sql = tables) => logged(sql, { server })

  test('a write that is logged as text is found, even from another database and through a trigger', async () => {
    const { app, like } = await watching()
    const mixed = await like('SET binlog_format = MIXED; /* note */ UPDATE t SET v = 1 WHERE id = 1')
    expect([brief(mixed), mixed.method.whyNotFaster]).toEqual([
      ['t changed v'],
      expect.stringMatching(/SQL text/),
    ])
    const other = await database('mysql', 'CREATE TABLE o (id int)', server.url)
    await other.exec(`CREATE TRIGGER spy AFTER INSERT ON o FOR EACH ROW DELETE FROM ${app.name}.u`)
    const { after } = await watchOn(app, { method: 'log' })
    await other.exec('SET binlog_format = STATEMENT; INSERT INTO o VALUES (1)')
    expect(brief(await after('DO 1'))).toEqual(['u removed'])
  })

  test('an XA transaction counts when it commits, windows after its rows were logged', async () => {
    const { app, like } = await watching()
    const branch = await app.connect()
    await branch.exec("XA START 'x'; UPDATE t SET v = 1 WHERE id = 1; XA END 'x'; XA PREPARE 'x'")
    expect([brief(await like()), brief(await like())]).toEqual([[], []])
    await branch.exec("XA COMMIT 'x'")
    expect(brief(await like())).toEqual(['t changed v'])
  })

  test.each([
    ['TRUNCATE t', ['t']],
    ['/* why */ truncate table `t`', ['t']],
    ...onMariaDb([['SET STATEMENT lock_wait_timeout = 9 FOR TRUNCATE t', ['t']]]),
    ['RENAME TABLE t TO x, u TO t, x TO u', ['t', 'u']],
    ['ALTER TABLE u DROP v, ADD v int', ['u']],
    ['CREATE OR REPLACE TABLE t (id int PRIMARY KEY, v int)', ['t']],
    ['ALTER TABLE t MODIFY v bigint', ['t']],
  ])('%s is a gap, and only for that window', async (sql, lost) => {
    const { after } = await watching()
    expect(gapsOf(await after(sql))).toEqual(lost)
    const period = await after('INSERT INTO t VALUES (9, 9)')
    expect([brief(period), period.gaps]).toEqual([['t added'], []])
  })

  test('tables that are swapped between the snapshot and its reads are a gap', async () => {
    const { app, after } = await watching()
    const { dump } = MysqlConnection.prototype
    spyOn('dump').mockImplementationOnce(async function (...args) {
      await dump.apply(this, args)
      await app.exec('RENAME TABLE t TO x, u TO t, x TO u')
    })
    expect(gapsOf(await after('DELETE FROM t'))).toEqual(['t', 'u'])
  })

  test('a table whose rows lie elsewhere is a gap, and a versioned one is compared whole', async () => {
    const { after } = await watching(`CREATE TABLE isam (id int PRIMARY KEY) ENGINE=MyISAM;
      CREATE TABLE merged (id int PRIMARY KEY) ENGINE=MERGE UNION=(isam) INSERT_METHOD=LAST;
      CREATE TABLE kept (id int PRIMARY KEY) /*M! WITH SYSTEM VERSIONING */; INSERT INTO kept VALUES (1)`)
    const period = await after('INSERT INTO merged VALUES (1); DELETE FROM kept')
    expect([gapsOf(period), brief(period)]).toEqual([['merged'], ['isam added', 'kept removed']])
  })

  test('a connection that turns logging off goes unseen, as each period says', async () => {
    const { after } = await watching()
    const period = await after('SET sql_log_bin = 0; DELETE FROM t')
    expect(period.changes).toEqual([])
    expect(period.method.assumes.join()).toMatch(/sql_log_bin/)
  })

  test('keys are read across files, with or without checksums and compression', async () => {
    const { byKeys, after } = await watching()
    const insert = (id) => `INSERT INTO t SELECT seq, 0 FROM seq_${id}_to_${id + 99}`
    const period =
      await byKeys(`${insert(100)}; FLUSH BINARY LOGS; FLUSH BINARY LOGS; SET GLOBAL binlog_checksum = NONE; ${insert(200)};
      SET GLOBAL binlog_checksum = CRC32 /*M! , log_bin_compress = ON, log_bin_compress_min_len = 10 */; ${insert(300)}; UPDATE u SET v = 0`)
    expect(period.changes).toHaveLength(301)
    expect(
      gapsOf(
        await after('TRUNCATE TABLE u; SET GLOBAL binlog_checksum = CRC32 /*M! , log_bin_compress = OFF */'),
      ),
    ).toEqual(['u'])
  })

  test('a log that was reset or is refused makes it compare every table', async () => {
    const { app, like } = await watching()
    await like('FLUSH BINARY LOGS')
    const reset = await like('DELETE FROM u; RESET MASTER')
    expect([brief(reset), reset.method.whyNotFaster]).toEqual([['u removed'], expect.stringMatching(/reset/)])
    const { dump } = MysqlConnection.prototype
    spyOn('dump').mockImplementation(function (_, ...args) {
      return dump.call(this, 'purged.000001', ...args)
    })
    await app.exec('DELETE FROM t WHERE id = 1')
    const purged = await like()
    expect([brief(purged), purged.method.whyNotFaster]).toEqual([
      ['t removed'],
      expect.stringMatching(/purged/),
    ])
  })

  test('a log stream that breaks off is read again, or else the tables are compared whole', async () => {
    const { like } = await watching()
    const { dump } = MysqlConnection.prototype
    spyOn('dump').mockImplementation(function (file, offset, take) {
      let left = 5
      return dump.call(this, file, offset, (event) => left-- > 0 && take(event))
    })
    expect((await like('DELETE FROM t; DELETE FROM u')).changes).toHaveLength(3)
  })

  test('a lost snapshot is a gap for the tables that moved', async () => {
    const { app, after } = await watching()
    await killUser(app, app.reader)
    expect(gapsOf(await after('DELETE FROM u'))).toEqual(['u'])
    expect(await after('DELETE FROM t WHERE id = 1')).toMatchObject({ gaps: [], changes: [{ table: 't' }] })
  })

  test('no write is missed or told twice while other sessions ask for their own positions', async () => {
    const { app, watch } = await watching()
    const [old, fresh] = [await app.connect(), await app.connect()]
    await old.exec('START TRANSACTION WITH CONSISTENT SNAPSHOT')
    let [busy, written] = [true, 0]
    const repeat = async (step) => {
      while (busy) await step()
    }
    const others = Promise.all([
      ...[old, fresh].map((session) => repeat(() => session.exec("SHOW STATUS LIKE 'binlog_snapshot_%'"))),
      repeat(() => app.exec(`INSERT INTO t VALUES (${10 + written++}, 0)`)),
    ])
    let seen = 0
    for (let left = 60; left > 0; left--) seen += (await watch.next()).changes.length
    busy = false
    await others
    expect(seen + (await watch.next()).changes.length).toBe(written)
  })

  test('traffic and DDL in another database cost no read of ours', async () => {
    const { source, watch } = await watching()
    const other = await database(
      'mysql',
      `${tables}; TRUNCATE t; DROP TABLE u; CREATE TRIGGER spy BEFORE INSERT ON t FOR EACH ROW SET NEW.v = 1`,
      server.url,
    )
    await other.exec('INSERT INTO t VALUES (5, 5)')
    const spy = spyOn('stream')
    await (await source.watch()).close()
    expect(await watch.next()).toMatchObject({ changes: [], gaps: [], structure: [] })
    expect(spy.mock.calls.join('\n')).not.toMatch(/information_schema\.|FROM `/)
  })

  test('a later watch knows of DDL since the last, and a rolled-back insert moves the counter', async () => {
    const { app, source, watch } = await watching()
    await watch.close()
    await app.exec('CREATE TABLE late (id serial PRIMARY KEY)')
    const later = await source.watch()
    onTestFinished(() => later.close())
    await app.exec('BEGIN; INSERT INTO late VALUES (); ROLLBACK')
    expect(await later.next()).toMatchObject({
      structure: [],
      counters: [{ table: 'late', before: '0', after: '1' }],
    })
  })

  test('an idle watch lets DDL through under a load of writes, and keeps its snapshot', async () => {
    const { app, watch, after } = await watching(`${tables};
      CREATE TABLE k (id varchar(9) COLLATE utf8mb4_general_ci PRIMARY KEY); CREATE TABLE keyless (v int)`)
    await after('UPDATE t SET v = 1; UPDATE u SET v = 1')
    const [writer, migrator] = [await app.connect(), await app.connect()]
    let [busy, written] = [true, 0]
    const load = (async () => {
      while (busy) await writer.exec(`UPDATE t SET v = ${2 + written++} WHERE id = 1`)
    })()
    for (const sql of [
      "INSERT INTO k VALUES ('a'); INSERT INTO keyless VALUES (1)",
      "UPDATE k SET id = 'A'; INSERT INTO keyless VALUES (1)",
    ]) {
      await app.exec(sql)
      expect(await watch.read({ table: 't', where: { v: ['1'] } })).toMatchObject({
        rows: [{ v: num(1) }, { v: num(1) }],
      })
      await migrator.exec(
        'SET lock_wait_timeout = 20; CREATE OR REPLACE TRIGGER noop BEFORE DELETE ON t FOR EACH ROW DO 1',
      )
    }
    busy = false
    await load
    expect(await watch.read({ table: 'k', where: {} })).toEqual({ rows: [] })
    const period = await watch.next()
    expect(brief(period)).toEqual(['k added', 'keyless added', 'keyless added', 't changed v'])
    expect(period.changes.find(({ table }) => table === 't')).toMatchObject({
      before: { v: num(1) },
      after: { v: num(1 + written) },
    })
  })

  const child = (app, last) =>
    spawn(process.execPath, [
      '--input-type=module',
      '-e',
      `
      import { openDatabase } from '${new URL('../../../dist/sources/open-database.js', import.meta.url)}'
      const watch = await (await openDatabase({ url: '${app.readerUrl}' }, { method: 'log' })).watch()
      await watch.next(); await watch.read({ table: 't', where: {} }); ${last}`,
    ])

  test('idle connections let the process end, and kill -9 leaves nothing on the server', async () => {
    const { app, watch, source } = await watching()
    await Promise.all([watch.close(), source.close()])
    expect(await once(child(app, ''), 'exit')).toEqual([0, null])
    const victim = child(app, 'console.log(); setInterval(() => {}, 1000)')
    onTestFinished(() => void victim.kill())
    await once(victim.stdout, 'data')
    const sessions = () =>
      app.query(`SELECT command FROM information_schema.processlist WHERE user = '${app.reader}'`)
    expect(await sessions()).toContainEqual({ command: 'Sleep' })
    expect(await sessions()).not.toContainEqual({ command: 'Binlog Dump' })
    victim.kill('SIGKILL')
    await expect.poll(sessions, { timeout: 20_000 }).toEqual([])
  })

  test('after the grants that doctor names, the binlog is used in place of the scan', async () => {
    const app = await database('mysql', tables, server.url)
    const { after } = await watchOn(app, { method: 'auto' })
    expect((await after('DO 1')).method).toMatchObject({
      name: 'scan',
      whyNotFaster: expect.stringMatching(/(BINLOG MONITOR|REPLICATION CLIENT).*REPLICATION SLAVE/),
    })
    const missing = async () => (await diagnoseDatabase({ url: app.readerUrl })).methods[0].missing
    for (const { fix } of await missing()) await app.exec(fix[0])
    expect(await missing()).toEqual([])
    expect((await (await watchOn(app, { method: 'auto' })).after('DO 1')).method.name).toBe('binlog')
  })

  test('a filtered log, or one that is not by rows, is refused', async () => {
    const { url } = await ownServer('mysql', ['--binlog-ignore-db=other', '--binlog-format=MIXED'])
    const source = await openDatabase({ url }, { method: 'log' })
    onTestFinished(() => source.close())
    await expect(source.watch()).rejects.toThrow(/MIXED, not ROW.*filtered/)
    expect((await diagnoseDatabase({ url })).methods[0].missing[0].fix).toEqual([
      expect.stringMatching(/^binlog_format = ROW/),
    ])
  })
})
