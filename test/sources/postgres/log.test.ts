import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { openDatabase } from '../../../src/sources/open-database.js'
import { root } from '../../support/cli.js'
import { database, ownServer } from '../../support/databases.js'
import { available } from '../../support/needs.js'
import { brief, watched, watchOn } from '../shared/watching.js'

const source = { engine: 'postgres', method: 'log' }
const table = 'CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t VALUES (1, 1), (2, 2);'
const byKeys = { name: 'logical', assumes: [] }
const eventually = (ask) => expect.poll(ask, { timeout: 60_000 })
const slots = (app) =>
  app.query(
    'SELECT temporary, active_pid, confirmed_flush_lsn FROM pg_replication_slots WHERE database = current_database()',
  )

describe.runIf(available('postgres'))('PostgreSQL by its log', () => {
  test('an asynchronous commit is seen at once', async () => {
    const { app, after } = await watched(source, table)
    await app.exec('SET synchronous_commit = off')
    for (let v = 10; v < 30; v++) {
      const period = await after(`UPDATE t SET v = ${v} WHERE id = 1`)
      expect([brief(period), period.method]).toEqual([['t changed v'], byKeys])
    }
  })

  test('a new role elsewhere on the server leaves the period its transactions', async () => {
    const app = await database('postgres', table)
    const owner = await openDatabase({ url: app.url }, { method: 'log' })
    onTestFinished(() => owner.close())
    const watch = await owner.watch()
    onTestFinished(() => watch.close())
    await app.exec('UPDATE t SET v = 3 WHERE id = 1')
    await database('postgres')
    await app.exec('UPDATE t SET v = 4 WHERE id = 2')
    expect(await watch.next()).toMatchObject({ method: { name: 'logical' }, transactions: { length: 2 } })
  })

  test.each([
    ['no key', 'CREATE TABLE odd (id int, v int)'],
    ['a deferrable key', 'CREATE TABLE odd (id int PRIMARY KEY DEFERRABLE, v int)'],
    ['no log', 'CREATE UNLOGGED TABLE odd (id int PRIMARY KEY, v int)'],
    [
      'no replica identity',
      'CREATE TABLE odd (id int PRIMARY KEY, v int); ALTER TABLE odd REPLICA IDENTITY NOTHING',
    ],
    [
      'another index as its identity',
      'CREATE TABLE odd (id int PRIMARY KEY, v int NOT NULL UNIQUE); ALTER TABLE odd REPLICA IDENTITY USING INDEX odd_v_key',
    ],
  ])("a table with %s goes by row versions, and the app's UPDATE still works", async (_, create) => {
    const { after } = await watched(source, `${table} ${create}; INSERT INTO odd VALUES (1, 1), (2, 2)`)
    const moved = await after('UPDATE odd SET id = 3 WHERE id = 1; DELETE FROM t WHERE id = 1')
    expect(brief(moved)).toEqual(['odd added', 'odd removed', 't removed'])
    expect(moved.method).toMatchObject({ name: 'logical', whyNotFaster: expect.stringMatching(/xmin: odd$/) })
    expect(brief(await after('DELETE FROM odd WHERE id = 2'))).toEqual(['odd removed'])
  })

  test('a refreshed materialized view shows its rows', async () => {
    const { after } = await watched(
      source,
      `${table} CREATE MATERIALIZED VIEW m AS TABLE t; CREATE UNIQUE INDEX ON m (id); DELETE FROM t WHERE id = 1`,
    )
    expect(brief(await after('REFRESH MATERIALIZED VIEW CONCURRENTLY m'))).toEqual(['m removed'])
  })

  test('keys of every spelling find their rows, whatever the settings', async () => {
    const keys = {
      text: ["it''s \\ new-tuple: id[text]:''x''\\n", 'null', '', 'é😀'],
      'char(3)': ['a', 'b'],
      numeric: ['1.0', 'NaN', '-2'],
      real: ['2.500001', 'Infinity', '1e-30'],
      bool: ['t', 'f'],
      bytea: ['\\x00ff', ''],
      'bit(2)': ['01', '10'],
      timestamptz: ['2027-01-02 03:04:05.000006+09', 'infinity'],
      'int[]': ['{1,2}', '{}'],
      '"odd]: type"': ['a b', 'c'],
    }
    const name = (index) => `"a. ""b""".${`"T: ${index}"`}`
    const app = await database(
      'postgres',
      `CREATE SCHEMA "a. ""b"""; CREATE TYPE "odd]: type" AS ENUM ('a b', 'c');
       ${Object.keys(keys)
         .map((type, index) => `CREATE TABLE ${name(index)} (note text, "i[d]:" ${type} PRIMARY KEY)`)
         .join(';')}`,
    )
    await app.exec(
      `ALTER DATABASE ${app.name} SET datestyle = German; ALTER DATABASE ${app.name} SET extra_float_digits = -3`,
    )
    const { after } = await watchOn(app, source)
    const count = Object.values(keys).flat().length
    for (const [change, sql] of [
      [
        'added',
        (one, texts) => `INSERT INTO ${one} VALUES ${texts.map((text) => `(' id[int]:''', '${text}')`)}`,
      ],
      ['changed', (one) => `UPDATE ${one} SET note = NULL`],
      ['removed', (one) => `DELETE FROM ${one}`],
    ]) {
      const period = await after(
        Object.values(keys)
          .map((texts, index) => sql(name(index), texts))
          .join(';'),
      )
      expect([period.changes.map((one) => one.change), period.method]).toEqual([
        Array(count).fill(change),
        byKeys,
      ])
    }
  })

  test('a database in another encoding is read right', async () => {
    const app = await database('postgres')
    const name = `${app.name}latin`
    await app.exec(`CREATE DATABASE ${name} TEMPLATE template0 ENCODING LATIN1 LOCALE 'C'`)
    onTestFinished(() => app.exec(`DROP DATABASE ${name} WITH (FORCE)`))
    const url = app.url.replace(app.name, name)
    const { Client } = (await import('pg')).default
    const client = new Client(url).on('error', () => {})
    await client.connect()
    await client.query(
      "SET client_encoding = 'UTF8'; CREATE TABLE t (id text PRIMARY KEY); CREATE TABLE é (id int PRIMARY KEY)",
    )
    const latin = await openDatabase({ url }, source)
    onTestFinished(() => latin.close())
    const watch = await latin.watch()
    for (const [sql, told] of [
      ["INSERT INTO t VALUES ('é')", 't added'],
      ['INSERT INTO é VALUES (1)', 'é added'],
    ]) {
      await client.query(sql)
      expect(brief(await watch.next())).toEqual([told])
    }
    expect(await watch.read({ table: 't', where: { id: ['é', '😀'] } })).toEqual({ rows: [{ id: 'é' }] })
    await watch.close()
  })

  test('temporary tables, savepoints and foreign messages leave the log in use', async () => {
    const { after } = await watched(source, table)
    const period =
      await after(`BEGIN; CREATE TEMP TABLE scratch (id serial PRIMARY KEY); SAVEPOINT s; DELETE FROM t WHERE id = 1;
      RELEASE s; SELECT pg_logical_emit_message(true, 'app', E'x\\nCOMMIT 1'); UPDATE t SET v = 0; COMMIT`)
    expect([brief(period), period.method]).toEqual([['t changed v', 't removed'], byKeys])
  })

  test('tables that swap names and swap back are not mixed up', async () => {
    const { after } = await watched(source, `${table} CREATE TABLE u (LIKE t INCLUDING ALL)`)
    const swap = 'ALTER TABLE t RENAME TO x; ALTER TABLE u RENAME TO t; ALTER TABLE x RENAME TO u;'
    expect(brief(await after(`${swap} DELETE FROM u WHERE id = 1; ${swap}`))).toEqual(['t removed'])
  })

  test('a slot that is held up or lost gives way to row versions, and comes back', async () => {
    const app = await database('postgres', table)
    const slow = await app.connect()
    await slow.exec('BEGIN; DELETE FROM t WHERE id = 2')
    const { watch, after } = await watchOn(app, source)
    await slow.exec('COMMIT')
    expect(await watch.next()).toMatchObject({
      changes: [{ change: 'removed' }],
      method: { name: 'xmin', whyNotFaster: expect.stringMatching(/no replication slot.*lock/) },
    })
    const write = async () => {
      const period = await after('UPDATE t SET v = v + 1')
      return `${period.method.name}: ${brief(period)}`
    }
    const recovers = async () => {
      for (let told = await write(); told !== 'logical: t changed v'; told = await write()) {
        expect(told).toBe('xmin: t changed v')
      }
    }
    await recovers()
    await app.exec('SELECT pg_terminate_backend(?, 20000)', [(await slots(app))[0].active_pid])
    expect(await write()).toBe('xmin: t changed v')
    await recovers()
  })

  test('the slot is drained while idle, and goes with the database object', async () => {
    const { app, source: opened, watch } = await watched(source, table)
    await watch.close()
    await app.exec('UPDATE t SET v = 0')
    const [{ lsn }] = await app.query('SELECT pg_current_wal_lsn() AS lsn')
    const drained = `SELECT confirmed_flush_lsn >= '${lsn}' AS done FROM pg_replication_slots WHERE database = current_database()`
    await eventually(() => app.query(drained)).toEqual([{ done: true }])
    await opened.close()
    await eventually(() => slots(app)).toEqual([])
  })

  test.each(['ends by itself', 'is killed'])(
    'a process with an open window that %s leaves nothing',
    async (how) => {
      const app = await database('postgres', table)
      await app.exec(`ALTER ROLE ${app.reader} REPLICATION`)
      const script = `const { openDatabase } = await import(process.argv[1])
      await (await (await openDatabase({ url: process.argv[2] }, { method: 'log' })).watch()).next()
      console.log('open'); process.stdin.resume()`
      const library = join(root, 'dist/sources/open-database.js')
      const child = spawn(process.execPath, ['--input-type=module', '-e', script, library, app.readerUrl])
      onTestFinished(() => void child.kill())
      await once(child.stdout, 'data')
      expect(await slots(app)).toMatchObject([{ temporary: true }])
      if (how === 'is killed') child.kill('SIGKILL')
      else child.stdin.end()
      expect(await once(child, 'exit')).toEqual(how === 'is killed' ? [null, 'SIGKILL'] : [0, null])
      const sessions = () => app.query(`SELECT FROM pg_stat_activity WHERE usename = '${app.reader}'`)
      await eventually(async () => [...(await slots(app)), ...(await sessions())]).toEqual([])
    },
  )

  test.runIf(available('postgres-server'))(
    'a commit that is logged before it is visible counts when it is',
    async () => {
      const server = await ownServer('postgres', [
        '-c',
        'synchronous_standby_names=absent',
        '-c',
        'synchronous_commit=local',
      ])
      const app = await database('postgres', table, server.url)
      const stall = async (sql) => {
        const slow = await app.connect()
        const done = slow.exec(`SET synchronous_commit = on; ${sql}`)
        const waiting = "FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
        await eventually(() => app.query(`SELECT ${waiting}`)).toHaveLength(1)
        return () => Promise.all([app.exec(`SELECT pg_cancel_backend(pid) ${waiting}`), done])
      }
      const { source: opened, watch, after } = await watchOn(app, source)
      const finish = await stall('DELETE FROM t WHERE id = 1')
      expect(brief(await after('UPDATE t SET v = 0 WHERE id = 2'))).toEqual(['t changed v'])
      const late = await opened.watch()
      await finish()
      for (const period of [await watch.next(), await late.next()]) {
        expect([brief(period), period.method]).toEqual([['t removed'], byKeys])
      }
      await late.close()
    },
  )
})
