import { describe, expect, test } from 'vitest'
import { runScript } from '../../scripts/trials/run-script.js'
import { connect } from '../../src/index.js'
import { openDatabase, scriptTarget } from '../../src/sources/open-database.js'
import { undoScript } from '../../src/sources/script/undo-script.js'
import { readback } from '../support/cli.js'
import { database, engines } from '../support/databases.js'
import { available } from '../support/needs.js'
import { deskProject, OPEN_A } from './desk.js'

const TYPES = {
  sqlite: 'id INTEGER PRIMARY KEY, bytes BLOB, doc TEXT, at TEXT, ratio REAL, twice INT AS (2 * cents)',
  postgres:
    'id INT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, bytes BYTEA, doc JSON, at TIMESTAMPTZ, ratio REAL, twice NUMERIC GENERATED ALWAYS AS (2 * cents) STORED',
  mysql:
    'id INT AUTO_INCREMENT PRIMARY KEY, bytes BLOB, doc JSON, at TIMESTAMP(6) NULL ON UPDATE CURRENT_TIMESTAMP(6), ratio FLOAT, twice INT AS (2 * cents)',
}
const ODD = "it's \\ $undo$ :x\r\n.quit\n\u001b[0m; -- é 😀\u{E0041}"

describe.each(available('sqlite3') ? engines : [])('%s', (engine) => {
  async function spoiled() {
    const db = await database(
      engine,
      `${engine === 'sqlite' ? 'PRAGMA foreign_keys = ON;' : ''}
       CREATE TABLE orders (cents DECIMAL(9, 2), ref VARCHAR(80) UNIQUE, ${TYPES[engine]});
       CREATE TABLE items (id INT PRIMARY KEY, order_id INT, FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE);
       CREATE TABLE log (line VARCHAR(80))`,
    )
    const add = (ref) =>
      db.exec('INSERT INTO orders (cents, ref, bytes, doc, at, ratio) VALUES (12.5, ?, ?, ?, ?, 0.1)', [
        ref,
        Buffer.of(0, 39, 255),
        '{"a":  "\\n"}',
        '2020-02-03 04:05:06.789',
      ])
    for (const ref of [ODD, 'edited']) await add(ref)
    await db.exec("INSERT INTO items VALUES (1, 1), (2, 1); INSERT INTO log VALUES ('gone'), ('gone')")
    const source = await openDatabase({ url: db.url }, { method: 'scan' })
    const [whole, write] = [await source.watch(), await source.watch()]
    await add('new')
    await db.exec(`UPDATE items SET order_id = 3 WHERE id = 2; DELETE FROM orders WHERE id = 1; INSERT INTO items VALUES (3, 3);
      UPDATE orders SET ref = 'Edited', doc = NULL WHERE id = 2; DELETE FROM log; INSERT INTO log VALUES ('twice'), ('twice')`)
    const { changes } = await write.next()
    const { dialect, tables } = await scriptTarget({ url: db.url }, {})
    await write.close()
    const since = () => whole.next().finally(() => whole.close())
    return { db, sql: undoScript(dialect, tables, changes), since }
  }

  test('added, changed and removed rows come back exactly, whatever they hold', async () => {
    const { db, sql, since } = await spoiled()
    expect(runScript(db.url, sql)).not.toMatch(/error|nothing was changed/i)
    expect((await since()).changes).toEqual([])
    expect(sql).not.toContain('\u001b')
  })

  test.each([
    ['an edit that only changes case', "UPDATE orders SET ref = 'EDITED' WHERE id = 2"],
    ['a new child, which a cascade would take', 'INSERT INTO items VALUES (9, 3)'],
    ['a row in the way of a removed one', "INSERT INTO orders (ref) VALUES ('edited')"],
  ])('after %s it changes nothing', async (_, later) => {
    const { db, sql, since } = await spoiled()
    await since()
    await db.exec(later)
    const connection = await connect(db.url, { method: 'scan' })
    let said
    const { changes } = await connection
      .diff(() => (said = runScript(db.url, sql)))
      .finally(() => connection.close())
    expect([changes, said]).toEqual([[], expect.stringMatching(/nothing was changed|duplicate key/)])
  })
})

test.runIf(available('sqlite3'))(
  'undo takes a stop by its id, and refuses a write that was CONFIRMED',
  async () => {
    const { dir, db, app } = await deskProject([
      OPEN_A,
      { kind: 'move', params: { ticket: 1, state: 'closed' } },
    ])
    app.handle = (save) =>
      app.received.length === 1 ? save() : db.exec("UPDATE tickets SET state = 'closed'")
    const agent = `const send = (method, path, body) => fetch(process.env.READBACK_PROXY_URL + path, {method, headers: {'x-clerk': '7'}, body: new URLSearchParams(body)})
    send('POST', '/tickets', 'title=A&source=web').then(() => send('PATCH', '/tickets/1', 'state=closed'))`
    const run = (...args) => readback(args, { cwd: dir })
    const { writes } = (
      await run(
        'guard',
        '--config',
        'shadow.yaml',
        '--task',
        'task.yaml',
        '--json',
        '--',
        process.execPath,
        '-e',
        agent,
      )
    ).json()
    expect(await run('undo', writes[0].id)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('cannot be undone'),
    })
    const { code, stdout } = await run('undo', writes[1].id)
    expect([code, await db.query('SELECT DISTINCT state FROM tickets')]).toEqual([0, [{ state: 'closed' }]])
    expect(runScript(db.url, stdout)).toBe('')
    expect(await db.query('SELECT state FROM tickets')).toEqual([{ state: 'open' }, { state: 'open' }])
  },
)

test.runIf(available('sqlite3'))(
  'on SQLite, a script that found the database busy at first changes nothing',
  async () => {
    const db = await database(
      'sqlite',
      "PRAGMA journal_mode = WAL; CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, 'edited')",
    )
    const { dialect, tables } = await scriptTarget({ url: db.url }, {})
    const added = { table: 't', change: 'added', key: { id: { num: '1' } }, columns: ['id', 'v'] }
    const sql = undoScript(dialect, tables, [{ ...added, after: { id: { num: '1' }, v: 'wrong' } }])
    // A second connection of the client holds the lock for the first line only.
    const lock = `.connection 1\n.open ${new URL(db.url).pathname}\nBEGIN IMMEDIATE;\n.connection 0\n`
    const said = runScript(db.url, lock + sql.replace('\n', '\n.connection 1\nCOMMIT;\n.connection 0\n'))
    expect([said, await db.query('SELECT v FROM t')]).toEqual([
      expect.stringMatching(/locked/),
      [{ v: 'edited' }],
    ])
  },
)

test.runIf(available('sqlite3'))("on SQLite, a table's ON CONFLICT REPLACE takes no later row", async () => {
  const db = await database(
    'sqlite',
    "CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT UNIQUE ON CONFLICT REPLACE); INSERT INTO t VALUES (2, 'a')",
  )
  const { dialect, tables } = await scriptTarget({ url: db.url }, {})
  const removed = { table: 't', change: 'removed', key: { id: { num: '1' } }, columns: ['id', 'v'] }
  runScript(db.url, undoScript(dialect, tables, [{ ...removed, before: { id: { num: '1' }, v: 'a' } }]))
  expect(await db.query('SELECT id FROM t')).toEqual([{ id: 2 }])
})
