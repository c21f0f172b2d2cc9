import { connect, createServer } from 'node:net'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { UnreadableError } from '../../../src/model/errors.js'
import { database, engines } from '../../support/databases.js'
import { freePort } from '../../support/servers.js'
import { drivers, openSnapshot, num } from './open-snapshot.js'

const series = { postgres: (n) => `generate_series(1, ${n}) seq`, mysql: (n) => `seq_1_to_${n}` }
const sleep = {
  postgres: 'SELECT pg_sleep(20)',
  mysql:
    'SELECT count(*) FROM information_schema.collations a, information_schema.collations b, information_schema.collations c, information_schema.collations d WHERE a.id + b.id + c.id + d.id < 0',
}

/** A relay in front of the test's database, which can go silent or drop its connections. */
async function relay(db) {
  const target = new URL(db.readerUrl)
  const sockets = []
  const server = createServer((client) => {
    const upstream = connect(Number(target.port), target.hostname)
    sockets.push(client, upstream)
    for (const socket of [client, upstream]) socket.on('error', () => {})
    client.pipe(upstream).pipe(client)
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  const drop = () => sockets.forEach((socket) => void socket.destroy())
  onTestFinished(() => {
    drop()
    server.close()
  })
  const url = Object.assign(new URL(target), { port: server.address().port }).href
  return { url, drop, stall: () => sockets.forEach((socket) => void socket.unpipe()) }
}

describe.each(engines.filter((engine) => engine !== 'sqlite'))('%s', (engine) => {
  const small = 'CREATE TABLE small (id int PRIMARY KEY); INSERT INTO small VALUES (1);'
  const big = (rows, width) =>
    `${small} CREATE TABLE big (id int PRIMARY KEY, body text);
     INSERT INTO big SELECT seq, repeat('x', ${width}) FROM ${series[engine](rows)}`
  const query = (db, sql, params = {}, ms = 20_000) => drivers[engine].query(db.url, sql, params, ms)

  test('a snapshot shows no later commit, in any table', async () => {
    const db = await database(engine, `${small} CREATE TABLE other (id int)`)
    const snapshot = await openSnapshot(db)
    await db.exec('INSERT INTO small VALUES (2); INSERT INTO other VALUES (2)')
    expect([await snapshot.read('small'), await snapshot.read('other')]).toEqual([[{ id: num(1) }], []])
  })

  test.each([
    [4000, 1],
    [4001, 1],
    [300, 50_000],
  ])('%i rows of width %i arrive once each, in bounded batches', async (rows, width) => {
    const snapshot = await openSnapshot(await database(engine, big(rows, width)))
    const ids = []
    for await (const batch of snapshot.rows(snapshot.table('big'))) {
      expect(batch.length).toBeLessThanOrEqual(Math.min(2000, 3_000_000 / width))
      ids.push(...batch.map((row) => row.id.num))
      await new Promise((resolve) => setTimeout(resolve, 2))
    }
    expect([ids.length, new Set(ids).size]).toEqual([rows, rows])
  })

  test('a read that is abandoned leaves the snapshot usable', async () => {
    const snapshot = await openSnapshot(await database(engine, big(9000, 1)))
    for await (const _ of snapshot.rows(snapshot.table('big'))) break
    expect(await snapshot.read('small')).toHaveLength(1)
    expect(await snapshot.read('big')).toHaveLength(9000)
  })

  test('names that hold SQL are treated as plain names', async () => {
    const db = await database(engine, 'CREATE TABLE b (id int)')
    const name = 'a"`; DROP TABLE b; -- \'?$1\\'
    await db.exec(
      `CREATE TABLE ${db.quote(name)} (${db.quote('__proto__')} serial PRIMARY KEY, ${db.quote(name)} int DEFAULT 3);
       INSERT INTO ${db.quote(name)} VALUES (1, 2)`,
    )
    const snapshot = await openSnapshot(db)
    expect(Object.entries((await snapshot.read(name))[0])).toEqual([
      ['__proto__', num(1)],
      [name, num(2)],
    ])
    expect(snapshot.table(name).key).toEqual(['__proto__'])
    expect(await snapshot.read('b')).toEqual([])
    expect(Object.keys((await query(db, `SELECT * FROM ${db.quote(name)}`))[0])).toEqual(['__proto__', name])
  })

  test('composite keys keep their order', async () => {
    const db = await database(
      engine,
      `CREATE TABLE p (a int, b int, PRIMARY KEY (b, a));
       CREATE TABLE c (x int, y int, FOREIGN KEY (y, x) REFERENCES p (b, a))`,
    )
    const snapshot = await openSnapshot(db)
    expect(snapshot.table('p').key).toEqual(['b', 'a'])
    expect(snapshot.table('c')).toMatchObject({
      key: [],
      foreignKeys: [{ columns: ['y', 'x'], table: 'p', references: ['b', 'a'] }],
    })
  })

  test.each(['TRUNCATE big', 'DROP TABLE big', 'DROP TABLE big; CREATE TABLE big (id int, body text)'])(
    'after %s, the table is unreadable and not empty',
    async (sql) => {
      const db = await database(engine, big(3, 1))
      const snapshot = await openSnapshot(db)
      await db.exec(sql)
      await expect(snapshot.read('big')).rejects.toThrow(UnreadableError)
      expect(await snapshot.read('small')).toHaveLength(1)
    },
  )

  test('a locked table is given up, and the snapshot goes on', async () => {
    const db = await database(engine, big(3, 1))
    const snapshot = await openSnapshot(db)
    await db.exec('INSERT INTO small VALUES (2)')
    await db.exec({ postgres: 'BEGIN; LOCK big', mysql: 'LOCK TABLES big WRITE' }[engine])
    await expect(snapshot.read('big')).rejects.toThrow(/held a lock/)
    expect(await snapshot.read('small')).toHaveLength(1)
  })

  test('a connection that drops in mid-table is an error, and not a shorter table', async () => {
    const db = await database(engine, big(30_000, 1000))
    const { url, drop } = await relay(db)
    const snapshot = await openSnapshot(db, { url })
    const read = async () => {
      for await (const _ of snapshot.rows(snapshot.table('big'))) drop()
    }
    await expect(read()).rejects.toThrow(UnreadableError)
    await expect(snapshot.read('small')).rejects.toThrow(UnreadableError)
  })

  test('a server that goes silent is given up', async () => {
    const db = await database(engine, small)
    const { url, stall } = await relay(db)
    const snapshot = await openSnapshot(db, { url })
    stall()
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] })
    onTestFinished(() => void vi.useRealTimers())
    const outcome = snapshot.read('small').catch((error) => error)
    await vi.advanceTimersByTimeAsync(70_000)
    expect(await outcome).toEqual(
      expect.objectContaining({ name: 'UnreadableError', message: expect.stringMatching(/did not answer/) }),
    )
  })

  test('a closed port is named, and the password is not', async () => {
    const url = `${engine}://me:secret@127.0.0.1:${await freePort()}/app`
    await expect(drivers[engine].snapshot(url, {})).rejects.toThrow(
      /^the server refused the connection \(ECONNREFUSED\)$/,
    )
  })

  test('a query binds params, and keeps every digit', async () => {
    const db = await database(
      engine,
      `CREATE TABLE t (id bigint, name text, doc json, dose float4, at timestamp(6));
       INSERT INTO t VALUES (9007199254740993, 'a%''b', '{"n": 9007199254740993}', 2.500001, '2020-01-01 00:00:00.000100'),
         (9007199254740992, 'a%''b', NULL, NULL, NULL)`,
    )
    const sql = "SELECT * FROM t WHERE id = %(id)s AND name = %(name)s AND name LIKE 'a%%' AND id >= %(id)s"
    expect(await query(db, sql, { id: num('9007199254740993'), name: "a%'b" })).toEqual([
      {
        id: num('9007199254740993'),
        name: "a%'b",
        doc: { json: '{"n": 9007199254740993}' },
        dose: num('2.500001'),
        at: expect.stringMatching(/^2020-01-01 00:00:00\.00010*$/),
      },
    ])
    expect(await query(db, 'SELECT id FROM t WHERE name = %(name)s', { name: "' OR ''='" })).toEqual([])
  })

  test('a query cannot write, repeat a column name, lack a param or run on', async () => {
    const db = await database(engine, small)
    await expect(query(db, 'DELETE FROM small')).rejects.toThrow(/tries to write/)
    await expect(query(db, 'DROP TABLE small')).rejects.toThrow(/tries to write/)
    await expect(query(db, 'COMMIT; DELETE FROM small')).rejects.toThrow(/more than one statement/)
    await expect(query(db, 'SELECT id, id FROM small')).rejects.toThrow(/two columns named "id"/)
    await expect(query(db, 'SELECT %(constructor)s')).rejects.toThrow(/"constructor" has no value/)
    await expect(query(db, sleep[engine], {}, 200)).rejects.toThrow(/timed out|did not answer/)
    expect(await db.query('SELECT * FROM small')).toHaveLength(1)
  })
})
