import { randomBytes } from 'node:crypto'
import { readFileSync } from 'node:fs'
import { describe, expect, onTestFinished, test } from 'vitest'
import { connect } from '../../src/index.js'
import { engines } from '../support/databases.js'
import { expectCollateral, expectConfirmed, expectRefuted, yamlOf } from './check.js'
import { clinic, noteWritten, SAVE } from './clinic.js'

// Cases from public bug reports of other tools that compare databases. Each links to its report.
const updated = (table, columns) => ({
  effects: [{ kind: 'record_updated', table, match: { id: '1' }, columns }],
})
const types = {
  sqlite: { bytes: 'BLOB', float: 'REAL', time: 'TEXT', key: 'TEXT COLLATE NOCASE' },
  postgres: { bytes: 'BYTEA', float: 'REAL', time: 'TIMESTAMP', key: 'TEXT' },
  mysql: { bytes: 'BLOB', float: 'FLOAT', time: 'DATETIME(6)', key: 'VARCHAR(9) COLLATE utf8mb4_general_ci' },
}

describe.each(engines)('on %s', (engine) => {
  const type = types[engine]

  // https://github.com/assertj/assertj-db/issues/328
  test('equal bytes are no change', async () => {
    const app = await clinic(
      engine,
      `CREATE TABLE files (id INTEGER PRIMARY KEY, status TEXT, scan ${type.bytes})`,
    )
    await app.exec("INSERT INTO files VALUES (1, 'new', ?)", [Buffer.from('00ff', 'hex')])
    expectConfirmed(await app.check("UPDATE files SET status = 'seen'", updated('files', { status: 'seen' })))
  })

  // https://github.com/datafold/data-diff/issues/532
  test('text keys that sort differently by collation are no change', async () => {
    const app = await clinic(
      engine,
      `CREATE TABLE codes (code ${type.key} PRIMARY KEY); INSERT INTO codes VALUES ('a-1'), ('A_2'), ('b 3')`,
    )
    const effects = [{ ...noteWritten, table: 'codes', match: { code: 'B-2' } }]
    expectConfirmed(await app.check("INSERT INTO codes VALUES ('B-2')", { effects }))
  })

  // https://github.com/dbtrail/dbtrail/pull/938 and https://github.com/brianc/node-postgres/issues/1200
  test.each([
    ["a float's seventh digit moves", 'dose', '2.500002'],
    ['a time moves by microseconds', 'due', "'2026-01-02 03:04:05.000900'"],
  ])('%s', async (_title, column, value) => {
    const app = await clinic(
      engine,
      `CREATE TABLE doses (id INTEGER PRIMARY KEY, dose ${type.float}, due ${type.time});
       INSERT INTO doses VALUES (1, 2.500001, '2026-01-02 03:04:05.000100')`,
    )
    expectConfirmed(await app.check(SAVE))
    const result = await app.check(`${SAVE} UPDATE doses SET ${column} = ${value}`)
    expectCollateral(result, { table: 'doses', change: 'changed', columns: [column] })
  })

  // https://github.com/Altinity/clickhouse-sink-connector/issues/421
  test('a delete cascades to undeclared rows', async () => {
    const app = await clinic(
      engine,
      `CREATE TABLE visits (id INTEGER PRIMARY KEY);
       CREATE TABLE remarks (id INTEGER PRIMARY KEY, visit_id INTEGER,
         FOREIGN KEY (visit_id) REFERENCES visits (id) ON DELETE CASCADE);
       INSERT INTO visits VALUES (3), (4); INSERT INTO remarks VALUES (1, 4), (2, 4)`,
    )
    const effects = [{ kind: 'record_deleted', table: 'visits', match: { id: { param: 'id' } } }]
    const remove = (id) => app.check(`DELETE FROM visits WHERE id = ${id}`, { effects }, { id })
    expectConfirmed(await remove('3'))
    const removal = { table: 'remarks', change: 'removed' }
    expectCollateral(await remove('4'), removal, removal)
  })

  // https://github.com/airbytehq/airbyte/issues/9668
  test('a duplicate from before the baseline commits inside the window', async () => {
    const app = await clinic(engine)
    expectConfirmed(await app.check(SAVE))
    if (engine === 'sqlite') await app.exec('PRAGMA journal_mode = WAL')
    const late = await app.connect()
    await late.exec(`BEGIN; ${SAVE}`)
    const result = await app.check(() => late.exec('COMMIT').then(() => app.exec(SAVE)))
    expectRefuted(result, 'conflicting', { observedCount: 2 })
  })

  // https://github.com/datazip-inc/olake/issues/450
  test('an order and its line, committed together, are seen together', async () => {
    const app = await clinic(
      engine,
      'CREATE TABLE a_orders (id INTEGER PRIMARY KEY); CREATE TABLE z_lines (id INTEGER PRIMARY KEY)',
    )
    const db = await connect(app.url)
    onTestFinished(() => db.close())
    let orders = 0
    let ordering = true
    let onOrder
    const shop = (async () => {
      while (ordering) {
        orders++
        await app.exec(
          `BEGIN; INSERT INTO a_orders VALUES (${orders}); INSERT INTO z_lines VALUES (${orders}); COMMIT`,
        )
        onOrder?.()
        await new Promise((resolve) => setTimeout(resolve, 1))
      }
    })()
    const anOrder = () => new Promise((resolve) => (onOrder = resolve))
    try {
      for (let round = 0; round < 5; round++) {
        const { changes, gaps } = await db.diff(() => anOrder().then(anOrder))
        const keys = (name) => new Set(changes.filter(({ table }) => table === name).map(({ key }) => key.id))
        expect(gaps).toEqual([])
        expect(keys('a_orders').size).toBeGreaterThan(0)
        expect(keys('z_lines')).toEqual(keys('a_orders'))
      }
    } finally {
      ordering = false
      await shop
    }
  })

  // https://github.com/bruin-data/ingestr/issues/805
  test('a title changes beside a 50 KB body', async () => {
    const app = await clinic(engine, 'CREATE TABLE pages (id INTEGER PRIMARY KEY, title TEXT, body TEXT)')
    await app.exec("INSERT INTO pages VALUES (1, 'old', ?)", [randomBytes(25_000).toString('hex')])
    expectConfirmed(await app.check("UPDATE pages SET title = 'new'", updated('pages', { title: 'new' })))
  })
})

describe("SQLite's write-ahead log", () => {
  async function walClinic() {
    const app = await clinic('sqlite')
    await app.exec('PRAGMA journal_mode = WAL; PRAGMA wal_autocheckpoint = 0')
    const path = app.url.slice('sqlite:'.length)
    return { app, file: () => readFileSync(path), wal: () => readFileSync(`${path}-wal`) }
  }

  // https://github.com/sepinf-inc/IPED/issues/21
  test('the insert is committed but not checkpointed', async () => {
    const { app, file } = await walClinic()
    expectConfirmed(await app.check(SAVE))
    expect(file().includes('calm')).toBe(false)
  })

  // https://github.com/benbjohnson/litestream/pull/1078
  test("a stray update leaves the log's size and header as they were", async () => {
    const { app, wal } = await walClinic()
    await app.exec("INSERT INTO log (line) VALUES ('x');".repeat(30))
    await app.exec("PRAGMA wal_checkpoint(RESTART); INSERT INTO log (line) VALUES ('x')")
    const outside = () => [wal().length, wal().subarray(0, 32)]
    const before = outside()
    expectConfirmed(await app.check(SAVE))
    const result = await app.check(`${SAVE} UPDATE patients SET name = 'Al' WHERE id = 2`)
    expectCollateral(result, { table: 'patients', change: 'changed', columns: ['name'] })
    expect(outside()).toEqual(before)
  })
})

describe('an excuse', () => {
  const USERS = `CREATE TABLE users (id INTEGER PRIMARY KEY, last_seen INTEGER, role TEXT);
    INSERT INTO users VALUES (1, 0, 'clerk')`
  const SEEN = `${SAVE} UPDATE users SET last_seen = last_seen + 1;`
  const excusing = (column) => ({
    frame: {
      learned: {
        excuses: [
          { table: 'users', columns: [column], change: 'changed', relation: 'actor_row', actor_column: 'id' },
        ],
        proposal_sha256: `sha256:${'0'.repeat(64)}`,
        approved_by: 'reviewer',
        approved_at: '2026-01-02T03:04:05Z',
      },
    },
  })

  // https://github.com/keploy/keploy/pull/4418
  test('for one column does not mute the row', async () => {
    const app = await clinic('sqlite', USERS)
    expectConfirmed(await app.check(SEEN, excusing('last_seen')))
    const result = await app.check(`${SEEN} UPDATE users SET role = 'admin'`, excusing('last_seen'))
    expectCollateral(result, { table: 'users', change: 'changed', columns: expect.arrayContaining(['role']) })
  })

  // https://github.com/keploy/keploy/pull/4428
  test('for a column that does not exist is refused with its line, before the write', async () => {
    const app = await clinic('sqlite', USERS)
    const lines = yamlOf(app.contract(excusing('lastseen'))).split('\n')
    const line = lines.findIndex((text) => text.includes('lastseen')) + 1
    await expect(app.check(SEEN, excusing('lastseen'))).rejects.toMatchObject({
      name: 'InputError',
      message: expect.stringMatching(new RegExp(`verify.yaml:${line}: .*lastseen`)),
    })
    expect(await app.query('SELECT last_seen FROM users')).toEqual([{ last_seen: 0 }])
  })
})
