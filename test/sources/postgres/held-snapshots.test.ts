import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { openDatabase } from '../../../src/sources/open-database.js'
import { Visibility } from '../../../src/sources/postgres/xids.js'
import { RENEW_MS } from '../../../src/sources/server/limits.js'
import { database, ownServer } from '../../support/databases.js'
import { available } from '../../support/needs.js'
import { expectIndeterminate } from '../../verdicts/check.js'
import { clinic, SAVE } from '../../verdicts/clinic.js'
import { brief, num, watched, watchOn } from '../shared/watching.js'

const gap = (table, reason, code = expect.stringMatching(/^[a-z-]+$/)) => ({
  table,
  code,
  reason: expect.stringMatching(reason),
})
const pair = `CREATE TABLE t (id int PRIMARY KEY, v int); CREATE TABLE u (id int PRIMARY KEY, v int);
  INSERT INTO t VALUES (1, 1), (2, 2);`
const sessions = (app, where = 'true') =>
  app.query(`SELECT pid FROM pg_stat_activity WHERE usename = '${app.reader}' AND ${where}`)

describe.runIf(available('postgres')).each(['auto', 'log'])('PostgreSQL by %s', (method) => {
  const source = { engine: 'postgres', method }

  test('each write is seen at once, though the statistics know nothing of it', async () => {
    const { app, after } = await watched(source, pair)
    await app.exec('SET track_counts = off')
    for (let v = 10; v < 30; v++) {
      const period = await after(`UPDATE t SET v = ${v} WHERE id = 1`)
      expect([brief(period), period.method.name]).toEqual([
        ['t changed v'],
        method === 'log' ? 'logical' : 'xmin',
      ])
    }
  })

  test('a table whose earlier rows are gone is a gap, for one window, and hides no other', async () => {
    const { after } = await watched(
      source,
      `${pair} CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE moods AS SELECT 'ok'::mood;
       CREATE TYPE spot AS (x int); CREATE TABLE spots AS SELECT ROW(1)::spot;
       CREATE TABLE times AS SELECT now()::timestamp AS at; SET timezone = 'UTC';
       CREATE TABLE parts (id int) PARTITION BY LIST (id); CREATE TABLE one PARTITION OF parts DEFAULT`,
    )
    for (const [sql, ...tables] of [
      ['ALTER TABLE t ALTER v TYPE bigint USING v + 1', 't'],
      ['VACUUM FULL t', 't'],
      ['ALTER TABLE t DROP v, ADD v int DEFAULT 5', 't'],
      ['TRUNCATE t; INSERT INTO t VALUES (1, 5), (2, 5)', 't'],
      ['ALTER TABLE times ALTER at TYPE timestamptz', 'times'],
      ["ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'", 'moods', 'spots'],
      ['ALTER TYPE spot ADD ATTRIBUTE y int', 'moods', 'spots'],
      ['ALTER TABLE parts DETACH PARTITION one', 'parts'],
    ]) {
      const period = await after(sql)
      expect([period.gaps.map(({ table }) => table), period.changes], sql).toEqual([tables, []])
    }
    const beside = await after('TRUNCATE t; INSERT INTO u VALUES (1, 1)')
    expect([brief(beside), beside.gaps]).toEqual([['u added'], [gap('t', /truncated/)]])
  })

  test('an added column is in the later row only', async () => {
    const { after } = await watched(source, pair)
    const { changes, gaps } = await after(
      'ALTER TABLE t ADD more int DEFAULT 3; UPDATE t SET v = 0 WHERE id = 1',
    )
    expect([gaps, changes.map(({ before, after }) => [before, after])]).toEqual([
      [],
      [
        [
          { id: num(1), v: num(1) },
          { id: num(1), v: num(0), more: num(3) },
        ],
      ],
    ])
  })

  test('no lock is held between calls, and no snapshot after the window', async () => {
    const { app, watch, after } = await watched(source, `${pair} CREATE TABLE s (id serial)`)
    const locks = () =>
      app.query(`SELECT relation::regclass FROM pg_locks JOIN pg_stat_activity USING (pid)
        WHERE usename = '${app.reader}' AND locktype = 'relation' AND state = 'idle in transaction'`)
    expect(await locks()).toEqual([])
    await after('UPDATE t SET v = 0; INSERT INTO s DEFAULT VALUES')
    await watch.read({ table: 't', where: { id: ['1'] } })
    expect(await locks()).toEqual([])
    await app.exec("SET lock_timeout = '10s'; TRUNCATE t, s RESTART IDENTITY")
    expect(await watch.read({ table: 't', where: {} })).toEqual({ gap: expect.stringMatching(/truncated/) })
    await watch.close()
    await expect.poll(() => sessions(app, "state = 'idle in transaction'"), { timeout: 20_000 }).toEqual([])
  })

  test('a snapshot is let go at its limit', async () => {
    const app = await database('postgres', pair)
    await app.exec(`ALTER ROLE ${app.reader} REPLICATION`)
    const capped = await openDatabase({ url: app.readerUrl }, { method, holdMs: 1500 })
    onTestFinished(() => capped.close())
    const watch = await capped.watch()
    // The snapshot's session is active now and then, when it asks whether an index waits for it.
    await expect
      .poll(() => sessions(app, "backend_type = 'client backend' AND xact_start IS NOT NULL"), {
        timeout: 20_000,
      })
      .toEqual([])
    expect((await watch.next()).gaps).toEqual([gap('*', /at most 1.5 s/)])
    await watch.close()
  })

  test('an old snapshot is traded for a new one, so that VACUUM gets on, and nothing is lost by it', async () => {
    const { app, watch } = await watched(source, pair)
    const [{ at: deletedAt }] = await app.query('DELETE FROM t WHERE id = 1 RETURNING now()::text AS at')
    const olderThanDeletion = () =>
      sessions(app, `state = 'idle in transaction' AND xact_start < '${deletedAt}'`)
    expect(await olderThanDeletion()).toHaveLength(1)
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + RENEW_MS })
    onTestFinished(() => vi.useRealTimers())
    await expect.poll(olderThanDeletion, { timeout: 20_000 }).toEqual([])
    const period = await watch.next()
    expect([brief(period), period.gaps]).toEqual([['t removed'], []])
  })

  test('a held snapshot makes way for CREATE INDEX CONCURRENTLY, and loses nothing by it', async () => {
    const { app, watch } = await watched(source, pair)
    await app.exec("SET statement_timeout = '20s'; DELETE FROM t WHERE id = 1")
    await app.exec('CREATE INDEX CONCURRENTLY ON t (v)')
    expect(await watch.read({ table: 't', where: { id: ['1'] } })).toMatchObject({
      rows: [{ id: { num: '1' } }],
    })
    const period = await watch.next()
    expect([brief(period), period.gaps]).toEqual([['t removed'], []])
    expect(period.structure).toContainEqual({ object: 'index', name: 't_v_idx', change: 'created' })
    expect(await watch.read({ table: 't', where: { id: ['1'] } })).toEqual({ rows: [] })
  })

  test('a right that is lost in a window is a gap, though the catalog is cached', async () => {
    const { app, after } = await watched(source, `${pair} CREATE TABLE s (id serial)`)
    const filtered = await after('ALTER TABLE t ENABLE ROW LEVEL SECURITY; DELETE FROM t')
    expect(filtered.gaps).toEqual([gap('t', /row-level security/)])
    await after(`ALTER ROLE ${app.reader} BYPASSRLS`)
    expect(await after('INSERT INTO t VALUES (3, 3)')).toMatchObject({ gaps: [], changes: [{ table: 't' }] })
    const closed = await after(`REVOKE SELECT ON u, s_id_seq FROM ${app.reader}`)
    expect(closed.gaps).toEqual([gap('u', /lacks SELECT/)])
    expect(closed.method.assumes).toEqual([expect.stringMatching(/may not SELECT.*s_id_seq/)])
    await after(`GRANT SELECT (id, v) ON u TO ${app.reader}`)
    expect(brief(await after('INSERT INTO u VALUES (1, 1)'))).toEqual(['u added'])
  })

  test('a definition that changes after snapshots in which nothing committed is seen', async () => {
    const { after } = await watched(source, pair)
    for (let still = 0; still < 4; still++) expect((await after('SELECT 1')).structure).toEqual([])
    expect((await after('CREATE INDEX by_v ON t (v)')).structure).toHaveLength(1)
    expect((await after('SELECT 1')).structure).toEqual([])
  })

  test('rows that were only locked did not move, and a multixact hides no update', async () => {
    const { app, watch, after } = await watched(
      source,
      `CREATE TABLE parent (id int PRIMARY KEY, v int); INSERT INTO parent SELECT generate_series(1, 5000), 0;
       CREATE TABLE child (parent int PRIMARY KEY REFERENCES parent)`,
    )
    const locker = await app.connect()
    await locker.exec('BEGIN; SELECT FROM parent FOR KEY SHARE')
    expect(brief(await after('UPDATE parent SET v = 1 WHERE id = 4999'))).toEqual(['parent changed v'])
    await locker.exec('COMMIT')
    expect(await watch.next()).toMatchObject({ changes: [], gaps: [] })
  })

  test('foreign tables and the hidden content of large objects are named as not covered', async () => {
    const { after } = await watched(source, pair)
    const period =
      await after(`CREATE FOREIGN DATA WRAPPER nowhere; CREATE SERVER far FOREIGN DATA WRAPPER nowhere;
      CREATE FOREIGN TABLE remote (id int) SERVER far`)
    expect(period.method.assumes.join()).toMatch(/remote/)
    expect((await after('SELECT lo_create(0)')).method.assumes.join()).toMatch(/content of large objects/)
  })

  test('text that does not fit a column finds nothing, and is no error', async () => {
    const { watch } = await watched(
      source,
      `CREATE TABLE k (n smallint, d numeric, u uuid, b bool, x text, y bytea, o oid, day date);
       INSERT INTO k VALUES (7, 1.50, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', true, 'it''s \\', 'ab', 7, '2027-01-02')`,
    )
    const unfit = ['', 'seven', '7.5', '99999999999999999999', '-70000', "'); --", 'a\0b', '1e9999']
    const fit = {
      n: '7',
      d: '1.5',
      u: 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11',
      b: 'true',
      x: "it's \\",
      y: 'ab',
      o: '7',
    }
    const count = async (where) => (await watch.read({ table: 'k', where })).rows.length
    for (const [column, text] of Object.entries(fit)) {
      expect([await count({ [column]: unfit }), await count({ [column]: [...unfit, text] })], column).toEqual(
        [0, 1],
      )
    }
    expect(await count({ day: [...unfit, '2027-01-02'] })).toBe(1)
  })

  test('watches of one database each report the changes since their own start', async () => {
    const { app, source: shared, watch: early } = await watched(source, pair)
    await app.exec('INSERT INTO u VALUES (1, 1)')
    const late = await shared.watch()
    await app.exec('DELETE FROM t WHERE id = 1')
    expect(brief(await late.next())).toEqual(['t removed'])
    await late.close()
    expect(brief(await early.next())).toEqual(['t removed', 'u added'])
  })

  test('a lost snapshot is a gap for its window, and the next is whole', async () => {
    const { app, watch, after } = await watched(source, pair)
    await app.exec(
      `SELECT pg_terminate_backend(pid, 20000) FROM pg_stat_activity WHERE usename = '${app.reader}'`,
    )
    expect((await after('DELETE FROM t WHERE id = 1')).gaps).toEqual([gap('*', /lost/)])
    expect(brief(await after('DELETE FROM t'))).toEqual(['t removed'])
    await watch.close()
    await expect(watch.next()).rejects.toThrow(/closed/)
  })

  test('a table that stays locked is a gap', async () => {
    const { app, watch } = await watched(source, pair)
    await app.exec('DELETE FROM t; INSERT INTO u VALUES (1, 1); COMMIT; BEGIN; LOCK t')
    const period = await watch.next()
    await app.exec('COMMIT')
    expect([brief(period), period.gaps]).toEqual([['u added'], [gap('t', /held a lock/)]])
  })

  test('a write that also empties, rewrites or drops a table is never confirmed', async () => {
    const app = await clinic('postgres', "INSERT INTO log (line) VALUES ('kept')")
    const check = (sql) => app.check(SAVE + sql, { verifier: { kind: 'database', url: app.url, method } })
    expectIndeterminate(await check('TRUNCATE log'), /log.*truncated/)
    expect((await check('ALTER TABLE log ALTER note_id TYPE bigint')).verdict).toBe('REFUTED')
    expect((await check('DROP TABLE log')).verdict).toBe('REFUTED')
  })
})

describe.runIf(available('postgres'))('PostgreSQL by auto', () => {
  test('an account with too few connections is scanned, and told why', async () => {
    const app = await database('postgres', pair)
    await app.exec(`ALTER ROLE ${app.reader} CONNECTION LIMIT 2`)
    const period = await (await watchOn(app, { method: 'auto' })).after('DELETE FROM t WHERE id = 1')
    expect(period).toMatchObject({
      changes: [{ table: 't' }],
      method: { name: 'scan', whyNotFaster: expect.stringMatching(/connections/) },
    })
  })

  test.runIf(available('postgres-server'))(
    'a standby, whose equal snapshots can hide a commit, is a gap',
    async () => {
      const server = await ownServer('postgres')
      const app = await database('postgres', pair, server.url)
      const { watch } = await watchOn(app, { method: 'auto' })
      writeFileSync(join(server.dir, 'data/standby.signal'), '')
      const [{ pid }] = await app.query('SELECT pg_backend_pid() AS pid')
      process.kill(pid, 'SIGKILL')
      const gaps = async () => (await watch.next()).gaps
      await expect.poll(gaps, { timeout: 60_000 }).toEqual([gap('*', /standby/)])
      const later = await (await watchOn(app, { method: 'auto' })).watch.next()
      expect([later.method.name, later.gaps]).toEqual(['scan', [gap('*', /standby/)]])
    },
  )
})

test('transaction ids compare across their wraparound', () => {
  const seen = new Visibility(`${2 ** 32 - 2}:${2 ** 32 + 5}:${2 ** 32 - 2},${2 ** 32 + 3}`)
  const xids = [2 ** 32 - 3, 2 ** 32 - 2, 2 ** 32 - 1, 3, 4, 5]
  expect(xids.map((xid) => seen.sees(xid))).toEqual([true, false, true, false, true, false])
})
