import { describe, expect, onTestFinished, test } from 'vitest'
import { runScript } from '../../scripts/trials/run-script.js'
import { openDatabase, scriptTarget } from '../../src/sources/open-database.js'
import { undoScript } from '../../src/sources/script/undo-script.js'
import { readback } from '../support/cli.js'
import { database, engines } from '../support/databases.js'
import { available } from '../support/needs.js'
import { deskProject, OPEN_A } from './desk.js'

const STOPPED = /nothing was changed/

/** Runs `write`, and gives the SQL that takes it back, as the account of `url` would print it. */
async function scriptFor(db, write, url = db.url) {
  const watch = await (await openDatabase({ url: db.url }, { method: 'scan' })).watch()
  await db.exec(write)
  const { changes } = await watch.next().finally(() => watch.close())
  const { dialect, tables } = await scriptTarget({ url }, {})
  return undoScript(dialect, tables, changes)
}

/** A ticket is opened under the guard, and the app then runs `more` in transactions of its own. */
async function refuted(engine, { setup, saved, more, isLogged = true }) {
  const { dir, db, app } = await deskProject([OPEN_A], { engine, isLogged })
  if (setup) await db.exec(setup)
  app.handle = (save) => save(saved).then(() => db.exec(more))
  const agent = `fetch(process.env.READBACK_PROXY_URL + '/tickets', {method: 'POST', headers: {'x-clerk': '7'}, body: new URLSearchParams('title=A&source=web')})`
  const run = (...args) => readback(args, { cwd: dir })
  const guard = 'guard --config shadow.yaml --task task.yaml --json --'.split(' ')
  const { writes } = (await run(...guard, process.execPath, '-e', agent)).json()
  return { db, undo: (...flags) => run('undo', writes[0].id, ...flags) }
}

test.runIf(available('sqlite3')).each([true, false])(
  "a row that is nobody's is taken back only on request; log: %s",
  async (isLogged) => {
    const { db, undo } = await refuted('sqlite', {
      more: "INSERT INTO notes VALUES (1, 1, 'theirs', 9)",
      isLogged,
    })
    expect(await undo()).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringMatching(/rows of notes.*--with-unowned/s),
    })
    expect(runScript(db.url, (await undo('--with-unowned')).stdout)).toBe('')
    expect(await db.query('SELECT title FROM tickets UNION SELECT body FROM notes')).toEqual([
      { title: 'old' },
    ])
  },
)

describe.each(available('sqlite3') ? engines : [])('%s', (engine) => {
  describe.each(['CASCADE', 'SET NULL'])('a value that is referred to with ON UPDATE %s', (action) => {
    async function renamed() {
      const db = await database(
        engine,
        `${engine === 'sqlite' ? 'PRAGMA foreign_keys = ON;' : ''}
         CREATE TABLE shops (id INT PRIMARY KEY, code VARCHAR(9) UNIQUE, name VARCHAR(9));
         CREATE TABLE items (id INT PRIMARY KEY, code VARCHAR(9), FOREIGN KEY (code) REFERENCES shops (code) ON UPDATE ${action});
         INSERT INTO shops VALUES (1, 'a', 'one'), (2, 'z', 'two'); INSERT INTO items VALUES (1, 'a'), (2, 'z'), (3, 'z')`,
      )
      const sql = await scriptFor(
        db,
        `UPDATE shops SET code = 'b' WHERE id = 1; UPDATE shops SET name = 'other' WHERE id = 2;
         UPDATE items SET code = 'b' WHERE id = 2; INSERT INTO items VALUES (4, 'b')`,
      )
      const codes = async () => (await db.query('SELECT code FROM items ORDER BY id')).map(({ code }) => code)
      return { db, sql, codes }
    }

    test("comes back, with the write's own rows that refer to it", async () => {
      const { db, sql, codes } = await renamed()
      expect(runScript(db.url, sql)).not.toMatch(/error|nothing was changed/i)
      expect(await codes()).toEqual(['a', 'z', 'z'])
    })

    test('stays once a later row refers to it', async () => {
      const { db, sql, codes } = await renamed()
      await db.exec("INSERT INTO items VALUES (9, 'b')")
      const before = await codes()
      expect([runScript(db.url, sql), await codes()]).toEqual([expect.stringMatching(STOPPED), before])
    })
  })

  test('a later row is spared even if the value that it refers to was not kept', async () => {
    const db = await database(
      engine,
      `CREATE TABLE logins (id INT PRIMARY KEY, token VARCHAR(9) UNIQUE);
       CREATE TABLE uses (token VARCHAR(9), FOREIGN KEY (token) REFERENCES logins (token) ON DELETE CASCADE);
       INSERT INTO logins VALUES (1, 'masked'); INSERT INTO uses VALUES ('masked')`,
    )
    const { dialect, tables } = await scriptTarget({ url: db.url }, {})
    const key = { id: { num: '1' } }
    const added = { table: 'logins', change: 'added', key, columns: ['id', 'token'], after: key }
    expect(runScript(db.url, undoScript(dialect, tables, [added]))).toMatch(STOPPED)
    expect(await db.query('SELECT token FROM uses')).toHaveLength(1)
  })
})

describe.runIf(available('postgres'))('on PostgreSQL', () => {
  const PARTITIONED = `CREATE TABLE events (id INT PRIMARY KEY, name TEXT) PARTITION BY RANGE (id);
    CREATE TABLE early PARTITION OF events FOR VALUES FROM (0) TO (10);`
  const WRITE = `INSERT INTO events VALUES (1, 'new'); UPDATE events SET name = 'edited' WHERE name = 'b';
    DELETE FROM events WHERE name = 'c'`

  test.each([
    [
      'the rows of a table that inherits stay',
      `CREATE TABLE events (id INT PRIMARY KEY, name TEXT); CREATE TABLE archive () INHERITS (events);
       INSERT INTO archive VALUES (1, 'archived'), (2, 'archived');`,
    ],
    ['the rows of a partitioned table come back', PARTITIONED],
  ])('%s', async (_, setup) => {
    const db = await database('postgres', `${setup} INSERT INTO events VALUES (2, 'b'), (3, 'c')`)
    const rows = () => db.query('SELECT * FROM events ORDER BY id, name')
    const before = await rows()
    expect(runScript(db.url, await scriptFor(db, WRITE))).not.toMatch(/error/i)
    expect(await rows()).toEqual(before)
  })

  test('a later row that refers to one partition is spared', async () => {
    const db = await database(
      'postgres',
      `${PARTITIONED} CREATE TABLE seats (event_id INT REFERENCES early ON DELETE CASCADE)`,
    )
    const sql = await scriptFor(db, WRITE)
    await db.exec('INSERT INTO seats VALUES (1)')
    expect(runScript(db.url, sql)).toMatch(STOPPED)
    expect(await db.query('SELECT * FROM seats')).toHaveLength(1)
  })
})

describe.runIf(available('mysql'))('on MySQL', () => {
  async function referredFromElsewhere(account) {
    const db = await database('mysql', 'CREATE TABLE orders (id INT PRIMARY KEY)')
    const other = `${db.name}other`
    await db.exec(`CREATE DATABASE ${other};
      CREATE TABLE ${other}.bills (order_id INT, FOREIGN KEY (order_id) REFERENCES ${db.name}.orders (id) ON DELETE CASCADE)`)
    onTestFinished(() => db.exec(`DROP DATABASE ${other}`))
    return {
      db,
      bills: `${other}.bills`,
      sql: await scriptFor(db, 'INSERT INTO orders VALUES (1)', db[account]),
    }
  }

  test.each([
    ['sees', 'url'],
    ['does not see', 'readerUrl'],
  ])("a later row is spared in another database, which readback's account %s", async (_, account) => {
    const { db, bills, sql } = await referredFromElsewhere(account)
    await db.exec(`INSERT INTO ${bills} VALUES (1)`)
    expect(runScript(db.url, sql)).toMatch(STOPPED)
    expect(await db.query(`SELECT * FROM ${bills}`)).toHaveLength(1)
  })

  test('a row that no other database refers to is taken back', async () => {
    const { db, sql } = await referredFromElsewhere('url')
    expect(runScript(db.url, sql)).toMatch('the rows are back')
    expect(await db.query('SELECT * FROM orders')).toEqual([])
  })

  test('a table with no transactions is refused', async () => {
    const { undo } = await refuted('mysql', {
      setup: 'ALTER TABLE tickets ENGINE = MyISAM',
      saved: { state: 'closed' },
      more: 'DO 0',
    })
    expect(await undo()).toMatchObject({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining('tickets has no transactions'),
    })
  })
})
