import { describe, expect, onTestFinished, test } from 'vitest'
import { database, engines, ownServer } from '../support/databases.js'
import { available } from '../support/needs.js'
import { check, expectCollateral, expectConfirmed, expectIndeterminate, param } from './check.js'
import { SETTLE, serial } from './clinic.js'

const match = { ref: param('ref') }
const written = { kind: 'record_written', table: 'pay', count_new_only: true, match }
const updated = { kind: 'record_updated', table: 'pay', match, columns: { amount: 5 } }

async function payments(engine, columns, { more = '', server } = {}) {
  const db = await database(
    engine,
    `CREATE TABLE pay (id ${serial[engine]}, ref VARCHAR(20), amount INT${columns}); ${more}`,
    server,
  )
  const judge = (sql, effect = written, { ref = 'a', ...frame } = {}) =>
    check(
      {
        verifier: { kind: 'database', url: db.readerUrl },
        effects: [effect],
        frame: { database: SETTLE, ...frame },
      },
      { ref },
      async () => (await db.connect()).exec(sql),
    )
  return { ...db, judge }
}

const SAVE = "INSERT INTO pay (ref) VALUES ('a');"
const NIL = "'00000000-0000-0000-0000-000000000000'"
const PAST = "'2001-01-01 00:00:00'"

/** A type with its default, and a value that the default cannot have given. */
const DEFAULTS = {
  postgres: [
    ['uuid DEFAULT gen_random_uuid()', NIL],
    ["text DEFAULT 'tok_' || md5(random()::text)", "'tok_admin'"],
    ["timestamptz DEFAULT now() + interval '30 days'", 'now()'],
    ["timestamp DEFAULT now() + interval '1 year'", 'now()'],
    ["timestamp DEFAULT (now() AT TIME ZONE 'Asia/Tokyo')", PAST],
    ['date DEFAULT current_date + 14', 'current_date'],
    ['bigint DEFAULT extract(epoch FROM now()) * 1000', '7'],
    ['time DEFAULT localtime', "localtime + interval '7 minutes'"],
    ["jsonb DEFAULT jsonb_build_object('a', 1)", "'{}'"],
  ],
  mysql: [
    ['char(36) DEFAULT (uuid())', NIL],
    ["binary(16) DEFAULT (unhex(replace(uuid(), '-', '')))", "'x'"],
    ['char(8) DEFAULT (left(uuid(), 8))', "'admin'"],
    ["text DEFAULT ('')", "'x'"],
    ['json DEFAULT (json_object())', "'[]'"],
    ['datetime DEFAULT (now() + interval 1 day)', 'now()'],
    ['int DEFAULT (unix_timestamp())', '7'],
  ],
  sqlite: [
    ['text DEFAULT (lower(hex(randomblob(16))))', "'admin'"],
    ["text DEFAULT (datetime('now', 'localtime'))", PAST],
    ["text DEFAULT (datetime('now', '+7 days'))", "datetime('now')"],
    ["integer DEFAULT (cast(strftime('%s', 'now') AS int) * 1000)", '7'],
    ['text DEFAULT (json_array())', "'{}'"],
  ],
}

describe.each(engines)('%s', (engine) => {
  test('what a default gives is no collateral, and another value is', async () => {
    const names = DEFAULTS[engine].map((_, index) => `c${index}`)
    const app = await payments(
      engine,
      DEFAULTS[engine].map(([type], index) => `, ${names[index]} ${type}`).join(''),
    )
    expectConfirmed(await app.judge(SAVE))
    const wrong = `INSERT INTO pay (ref, ${names}) VALUES ('a', ${DEFAULTS[engine].map(([, value]) => value)})`
    expectCollateral(await app.judge(wrong), { table: 'pay', columns: names })
  })

  test.each(["''", "'undefined'", NIL])('a key that the database should have made is not %s', async (key) => {
    const made = { postgres: 'gen_random_uuid()', mysql: '(uuid())', sqlite: '(hex(randomblob(8)))' }[engine]
    const more = `DROP TABLE pay; CREATE TABLE pay (id VARCHAR(36) PRIMARY KEY DEFAULT ${made}, ref VARCHAR(20))`
    const app = await payments(engine, '', { more })
    expectCollateral(await app.judge(`INSERT INTO pay VALUES (${key}, 'a')`), {
      table: 'pay',
      columns: ['id'],
    })
  })

  test('an amount that a floating-point column cannot hold is undecided, and a measurement is not', async () => {
    const app = await payments(engine, `, size ${engine === 'mysql' ? 'FLOAT' : 'REAL'}`)
    const effect = { ...written, match: { size: param('ref') } }
    const store = (size) => app.judge(`INSERT INTO pay (size) VALUES (${size})`, effect, { ref: size })
    expectConfirmed(await store('19.99'))
    expectConfirmed(await store('-122.419416'))
    const tooLong = engine === 'sqlite' ? '1.123456789012345678' : '1234567.89'
    expectIndeterminate(await store(tooLong), /cannot hold all the digits/)
  })

  test('a default that cannot be told leaves the write undecided until the contract names it', async () => {
    const type = {
      postgres: 'text DEFAULT current_user',
      mysql: 'int DEFAULT (amount * 2)',
      sqlite: 'int DEFAULT (random())',
    }
    const app = await payments(engine, `, odd ${type[engine]}`)
    expectIndeterminate(await app.judge(SAVE), /pay\.odd.*new_row_fields/)
    expectConfirmed(
      await app.judge(SAVE, written, { database: { ...SETTLE, new_row_fields: { pay: ['odd'] } } }),
    )
  })

  test('an upsert may skip one id for the row that it updates, and no more', async () => {
    const app = await payments(engine, ', UNIQUE (ref)', { more: SAVE })
    const conflict = engine === 'mysql' ? 'ON DUPLICATE KEY UPDATE' : 'ON CONFLICT (ref) DO UPDATE SET'
    const upsert = `INSERT INTO pay (ref) VALUES ('a') ${conflict} amount = 5;`
    expectConfirmed(await app.judge(upsert, updated))
    await app.exec('UPDATE pay SET amount = 0')
    const ghosts =
      "INSERT INTO pay (ref) VALUES ('x'); INSERT INTO pay (ref) VALUES ('y'); DELETE FROM pay WHERE ref > 'a'"
    expectCollateral(await app.judge(upsert + ghosts, updated), { change: 'id_counter' })
  })

  test('with no other unique key, an update explains no skipped id', async () => {
    const app = await payments(engine, '', { more: SAVE })
    const ghost =
      "UPDATE pay SET amount = 5; INSERT INTO pay (ref) VALUES ('x'); DELETE FROM pay WHERE ref = 'x'"
    expectCollateral(await app.judge(ghost, updated), { change: 'id_counter' })
  })
})

function hostIn(zone) {
  const { TZ } = process.env
  process.env.TZ = zone
  onTestFinished(() => void (TZ === undefined ? delete process.env.TZ : (process.env.TZ = TZ)))
}

const local = { ...written, columns: { at: { is: 'clock', zone: 'local' } } }

test.each(['postgres', 'mysql'].filter((engine) => available(`${engine}-server`)))(
  "%s: local time is the server's, whatever the host's is",
  async (engine) => {
    hostIn('America/Bogota')
    const options = engine === 'mysql' ? ['--default-time-zone=+05:45'] : ['-c', 'timezone=Asia/Kathmandu']
    const { url: server } = await ownServer(engine, options)
    const app = await payments(
      engine,
      `, at ${engine === 'mysql' ? 'datetime' : 'timestamp'} DEFAULT now()`,
      { server },
    )
    const hostTime = `INSERT INTO pay (ref, at) VALUES ('a', '${new Date().toLocaleString('sv')}')`
    expectCollateral(await app.judge(hostTime), { columns: ['at'] })
    expectConfirmed(await app.judge(SAVE))
    expectConfirmed(await app.judge(SAVE, local))
  },
)

test('SQLite has no zone, so `local` decides nothing but that a time is wrong everywhere', async () => {
  const app = await payments('sqlite', ', at text')
  const save = (at) => app.judge(`INSERT INTO pay (ref, at) VALUES ('a', ${at})`, local)
  expectIndeterminate(await save("datetime('now', '+2 hours')"), /name the app's/)
  expect((await save(PAST)).verdict).toBe('REFUTED')
})

test.runIf(available('mysql'))(
  'ON UPDATE explains the time of the write, on a row that is explained',
  async () => {
    const more = `INSERT INTO pay (ref, at) VALUES ('a', ${PAST}), ('b', ${PAST})`
    const app = await payments('mysql', ', at timestamp(6) DEFAULT now(6) ON UPDATE now(6)', { more })
    const judge = async (sql) => {
      await app.exec(`UPDATE pay SET amount = 0, at = ${PAST}`)
      return app.judge(sql, updated)
    }
    const edit = "UPDATE pay SET amount = 5 WHERE ref = 'a';"
    expectConfirmed(await judge(edit))
    expectCollateral(await judge(`${edit} UPDATE pay SET at = '2002-02-02' WHERE ref = 'a'`), {
      columns: ['at'],
    })
    expectCollateral(await judge(`${edit} UPDATE pay SET at = now() WHERE ref = 'b'`), {
      columns: ['at'],
      target: false,
    })
  },
)

describe("SQLite's own index tables", () => {
  const fed = (module, id, row) => `CREATE VIRTUAL TABLE ix USING ${module};
    CREATE TRIGGER feed AFTER INSERT ON pay BEGIN INSERT INTO ix (${id}) VALUES (${row}); END;`
  const owed = (table, id, columns) => ({
    related: [{ table, change: 'added', link: { [id]: { same_as: 'pay.id' } }, columns }],
  })

  test.each([
    [
      "fts5(ref, content='pay', content_rowid='id')",
      'rowid, ref',
      'new.id, new.ref',
      {},
      "INSERT INTO ix (ix, rowid, ref) VALUES ('delete', 1, 'r0')",
    ],
    ['fts4(ref, content="pay")', 'docid, ref', 'new.id, new.ref', {}, 'DELETE FROM ix WHERE docid = 1'],
    [
      'fts5(ref)',
      'rowid, ref',
      'new.id, new.ref',
      owed('ix_content', 'id', { c0: param('ref') }),
      'DELETE FROM ix WHERE rowid = 1',
    ],
    [
      'fts3(ref)',
      'docid, ref',
      'new.id, new.ref',
      owed('ix_content', 'docid', { c0ref: param('ref') }),
      'DELETE FROM ix WHERE docid = 1',
    ],
    [
      'rtree(id, low, high)',
      'id, low, high',
      'new.id, 1, 2',
      owed('ix', 'id', { low: 1, high: 2 }),
      'UPDATE ix SET high = 9 WHERE id = 1',
    ],
  ])(
    '%s may merge and split, and may not lose or alter another entry',
    async (module, columns, row, frame, harm) => {
      const app = await payments('sqlite', '', { more: fed(module, columns, row) })
      const save = (ref, more = '') =>
        app.judge(
          `INSERT INTO pay (ref) VALUES ('${ref}'); ${more}`,
          { ...written, name: 'pay' },
          { ref, ...frame },
        )
      for (let count = 0; count < (module.startsWith('rtree') ? 55 : 20); count++)
        expectConfirmed(await save(`r${count}`))
      expect(await save('last', harm)).toMatchObject({ verdict: 'REFUTED', frame: { status: 'refuted' } })
    },
  )
})
