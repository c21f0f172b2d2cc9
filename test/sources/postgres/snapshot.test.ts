import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { engine } from '../../../src/sources/postgres/engine.js'
import { database, ownServer } from '../../support/databases.js'
import { available } from '../../support/needs.js'
import { openSnapshot, literals, num, redefinedBy } from '../server/open-snapshot.js'

const postgres = (sql) => database('postgres', sql)
const gap = (table, reason, code = expect.stringMatching(/^[a-z-]+$/)) => ({
  table,
  code,
  reason: expect.stringMatching(reason),
})

describe.runIf(available('postgres'))('PostgreSQL', () => {
  test("values and literal defaults are exact, whatever the database's settings", async () => {
    const db = await postgres(String.raw`
      CREATE DOMAIN cents AS numeric(6,2) DEFAULT 4; CREATE DOMAIN price AS cents; CREATE TYPE mood AS ENUM ('ok');
      CREATE TABLE t (big bigint DEFAULT 9007199254740993, minus int DEFAULT -1, amount numeric(5,2) DEFAULT 1,
        dose real DEFAULT 2.500001, ratio float8 DEFAULT 0.30000000000000004, yes bool DEFAULT true,
        scan bytea DEFAULT '\x00ff', doc jsonb DEFAULT '{"n":9007199254740993}', code char(3) DEFAULT 'a',
        due timestamptz DEFAULT '2020-01-02 03:00:00.0001+02', tags int[] DEFAULT ARRAY[1,2], cost price,
        mood mood DEFAULT 'ok', said text DEFAULT 'it''s \ now()', flags bit(3) DEFAULT '101',
        spot point DEFAULT '(1,2)', span interval DEFAULT '1 day', nothing varchar(3) DEFAULT NULL);
      INSERT INTO t DEFAULT VALUES`)
    for (const setting of [
      "timezone = 'Asia/Tokyo'",
      'datestyle = German',
      'extra_float_digits = -3',
      'bytea_output = escape',
      'intervalstyle = iso_8601',
    ]) {
      await db.exec(`ALTER DATABASE ${db.name} SET ${setting}`)
    }
    const row = {
      big: num('9007199254740993'),
      minus: num(-1),
      amount: num('1.00'),
      dose: num('2.500001'),
      ratio: num('0.30000000000000004'),
      yes: true,
      scan: { hex: '00ff' },
      doc: { json: '{"n": 9007199254740993}' },
      code: 'a  ',
      due: '2020-01-02 01:00:00.0001+00',
      tags: '{1,2}',
      cost: num('4.00'),
      mood: 'ok',
      said: "it's \\ now()",
      flags: '101',
      spot: '(1,2)',
      span: '1 day',
      nothing: null,
    }
    const snapshot = await openSnapshot(db)
    expect(await snapshot.read('t')).toEqual([row])
    expect(snapshot.columns('t', 'default')).toEqual(literals(row))
    expect(snapshot.columns('t', 'type')).toMatchObject({
      cost: 'decimal',
      dose: 'float32',
      code: 'char',
      tags: 'other',
    })
  })

  test('other defaults are told apart', async () => {
    const kinds = {
      counter: ['serial', 'int GENERATED ALWAYS AS IDENTITY'],
      computed: ['int GENERATED ALWAYS AS (1) STORED'],
      clock: [
        'timestamptz DEFAULT now()',
        'date DEFAULT CURRENT_DATE',
        'timestamp DEFAULT CURRENT_TIMESTAMP(3)',
        "timestamp DEFAULT (now() AT TIME ZONE 'utc')",
        'date DEFAULT now()::date',
        "timestamptz DEFAULT now() + '1 day'",
      ],
      expression: ['uuid DEFAULT gen_random_uuid()', 'numeric(2) DEFAULT 1000', 'text DEFAULT current_user'],
      value: ['int DEFAULT 1'],
    }
    const columns = Object.entries(kinds).flatMap(([kind, types]) => types.map((type) => ({ kind, type })))
    const snapshot = await openSnapshot(
      await postgres(`CREATE TABLE t (${columns.map(({ type }, i) => `c${i} ${type}`).join()})`),
    )
    expect(snapshot.table('t').columns.map((column) => column.default.kind)).toEqual(
      columns.map(({ kind }) => kind),
    )
  })

  test('what the account cannot see whole is a gap that names it', async () => {
    const db = await postgres(`
      CREATE TABLE payments (id int); INSERT INTO payments SELECT generate_series(1, 5);
      ALTER TABLE payments ENABLE ROW LEVEL SECURITY;
      CREATE TABLE closed (id int); CREATE TABLE half (id int, secret text); CREATE TABLE plain (id int);
      CREATE SCHEMA vault; CREATE TABLE vault.keys (id serial)`)
    await db.exec(`REVOKE SELECT ON closed, half FROM ${db.reader}; GRANT SELECT (id) ON half TO ${db.reader};
      REVOKE USAGE ON SCHEMA vault FROM ${db.reader}`)
    const snapshot = await openSnapshot(db, { schemas: ['public', 'vault', 'absent'] })
    expect(snapshot.gaps).toEqual([
      gap('*', /USAGE on schema vault/),
      gap('*', /absent does not exist/),
      gap('closed', /lacks SELECT/),
      gap('half', /columns secret/),
      gap('payments', /row-level security/),
      gap('vault.keys', /USAGE/),
    ])
    await expect(snapshot.read('payments')).rejects.toThrow(/row-level security/)
    await expect(engine.query(db.readerUrl, 'SELECT * FROM payments', {}, 20_000)).rejects.toThrow(
      /row-level security/,
    )
    await db.exec('ALTER TABLE plain ENABLE ROW LEVEL SECURITY')
    await expect(snapshot.read('plain')).rejects.toThrow(/row-level security/)
    await db.exec(`ALTER ROLE ${db.reader} BYPASSRLS`)
    expect(await (await openSnapshot(db)).read('payments')).toHaveLength(5)
  })

  const family = `
    CREATE TABLE parts (id serial PRIMARY KEY) PARTITION BY RANGE (id);
    CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (10) PARTITION BY RANGE (id);
    CREATE TABLE lowest PARTITION OF low DEFAULT; CREATE TABLE high PARTITION OF parts DEFAULT;
    CREATE TABLE parent (id int, other int); CREATE TABLE child () INHERITS (parent);
    INSERT INTO parts VALUES (1), (20); INSERT INTO parent VALUES (1); INSERT INTO child VALUES (2);
    CREATE MATERIALIZED VIEW totals AS SELECT count(*) FROM parts;`

  test('each row is read once, in partitions, heirs, materialized views and other schemas', async () => {
    const snapshot = await openSnapshot(
      await postgres(`${family} CREATE MATERIALIZED VIEW unfilled AS SELECT 1 WITH NO DATA;
        CREATE TABLE bare (id int) PARTITION BY LIST (id); CREATE TABLE columnless (); INSERT INTO columnless DEFAULT VALUES;
        CREATE SCHEMA a; CREATE TABLE a.b AS SELECT 1; CREATE TABLE a.c AS SELECT 1; CREATE TABLE "a.c" (id int)`),
    )
    const counts = {}
    for (const name of snapshot.names) counts[name] = (await snapshot.read(name)).length
    expect(counts).toEqual({
      parts: 2,
      parent: 1,
      child: 1,
      totals: 1,
      unfilled: 0,
      bare: 0,
      columnless: 1,
      'a.b': 1,
      '"a"."c"': 1,
      '"public"."a.c"': 0,
    })
    expect(snapshot.gaps).toEqual([])
    expect(snapshot.counters).toMatchObject([{ table: 'parts' }])
  })

  test.each([
    ['TRUNCATE lowest', 'parts'],
    ['ALTER TABLE parts DETACH PARTITION high', 'parts'],
    ['ALTER TABLE parent ALTER id TYPE bigint', 'parent'],
    ['ALTER TABLE parent DROP id, ADD id int', 'parent'],
    ['ALTER TABLE parent RENAME TO old; ALTER TABLE child RENAME TO parent', 'parent'],
    ['REFRESH MATERIALIZED VIEW totals', 'totals'],
  ])('%s after the snapshot makes %s unreadable', async (sql, table) => {
    const db = await postgres(family)
    const snapshot = await openSnapshot(db)
    await db.exec(sql)
    await expect(snapshot.read(table)).rejects.toThrow(/truncated, rewritten or replaced/)
  })

  test('a snapshot holds no table lock between reads', async () => {
    const db = await postgres(`${family} CREATE VIEW v AS SELECT * FROM parent`)
    const snapshot = await openSnapshot(db)
    for (const name of snapshot.names) await snapshot.read(name)
    const locks = `SELECT relname FROM pg_locks l JOIN pg_class c ON c.oid = l.relation JOIN pg_stat_activity a USING (pid)
      WHERE a.usename = '${db.reader}' AND c.relnamespace = 'public'::regnamespace AND c.relkind <> 'S'`
    expect(await db.query(locks)).toEqual([])
  })

  test('definitions move with DDL, and not with upkeep or rows', async () => {
    const db =
      await postgres(`CREATE TABLE t (id serial PRIMARY KEY, n int); CREATE VIEW v AS SELECT id FROM t;
      CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'; CREATE TYPE mood AS ENUM ('ok');
      CREATE TRIGGER audit BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()`)
    for (const [sql, moved] of [
      ['INSERT INTO t (n) VALUES (1); CREATE TEMP TABLE scratch (id serial)', []],
      ['VACUUM FULL ANALYZE t', []],
      ['ALTER TABLE t DISABLE TRIGGER audit', ['trigger audit']],
      ['CREATE INDEX by_n ON t (n)', ['index by_n']],
      ['ALTER TABLE t ADD CHECK (n > 0)', ['table t']],
      ['ALTER TABLE t ALTER n SET DEFAULT 2', ['table t']],
      ['CREATE OR REPLACE VIEW v AS SELECT id FROM t WHERE n > 1', ['view v']],
      [
        "CREATE OR REPLACE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'",
        ['routine f'],
      ],
      ['CREATE RULE keep AS ON DELETE TO t DO INSTEAD NOTHING', ['rule keep']],
      ['CREATE POLICY mine ON t USING (n = 1)', ['policy mine']],
      ["ALTER TYPE mood ADD VALUE 'bad'", ['type mood']],
    ]) {
      expect(await redefinedBy(db, sql), sql).toEqual(moved)
    }
  })

  test('only a sequence that shows lost rows counts them, and what is not covered is named', async () => {
    const db = await postgres(`
      CREATE TABLE used (id serial); INSERT INTO used DEFAULT VALUES;
      CREATE TABLE fresh (id int GENERATED ALWAYS AS IDENTITY (START 10 INCREMENT 5));
      CREATE TABLE cached (id int GENERATED ALWAYS AS IDENTITY (CACHE 20)); CREATE TABLE closed (id serial);
      CREATE TABLE shared (id serial, other int DEFAULT nextval('shared_id_seq'));
      CREATE FOREIGN DATA WRAPPER nowhere; CREATE SERVER far FOREIGN DATA WRAPPER nowhere;
      CREATE FOREIGN TABLE remote (id int) SERVER far; SELECT lo_create(0)`)
    await db.exec(`REVOKE SELECT ON closed_id_seq FROM ${db.reader}`)
    const snapshot = await openSnapshot(db)
    const feeding = (table, ...columns) => ({ feeds: columns.map((column) => ({ table, column })) })
    const loose = { column: '', increment: 1, last: '0', isLoose: true }
    expect(snapshot.counters).toEqual([
      { table: 'public.cached_id_seq', ...loose, ...feeding('cached', 'id') },
      { table: 'fresh', column: 'id', increment: 5, last: '5', ...feeding('fresh', 'id') },
      { table: 'public.shared_id_seq', ...loose, ...feeding('shared', 'id', 'other') },
      { table: 'used', column: 'id', increment: 1, last: '1', ...feeding('used', 'id') },
    ])
    expect(snapshot.assumes).toEqual(
      [/may not SELECT.*closed_id_seq$/, /Foreign.*remote$/, /content of large/].map((text) =>
        expect.stringMatching(text),
      ),
    )
    expect(snapshot.gaps).toEqual([])
  })

  test('an error never quotes a stored value', async () => {
    const db = await postgres("CREATE TABLE t AS SELECT 'secret' AS name")
    await expect(engine.query(db.url, 'SELECT name::int FROM t', {}, 20_000)).rejects.toThrow(
      /^a value does not fit its type \(22P02\)$/,
    )
  })

  test.runIf(available('postgres-server'))('a standby is a gap', async () => {
    const server = await ownServer('postgres')
    const db = await database('postgres', 'CREATE TABLE t (id serial)', server.url)
    writeFileSync(join(server.dir, 'data/standby.signal'), '')
    // When a backend crashes, the server recovers, and then finds the signal.
    const [{ pid }] = await db.query('SELECT pg_backend_pid() AS pid')
    process.kill(pid, 'SIGKILL')
    await expect
      .poll(async () => (await openSnapshot(db)).gaps, { timeout: 60_000 })
      .toEqual([gap('*', /standby/)])
  })
})
