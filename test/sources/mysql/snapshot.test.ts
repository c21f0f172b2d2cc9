import { describe, expect, onTestFinished, test } from 'vitest'
import { engine } from '../../../src/sources/mysql/engine.js'
import { database, ownServer } from '../../support/databases.js'
import { isOracle, onMariaDb } from '../../support/mysql-flavors.js'
import { available } from '../../support/needs.js'
import { openSnapshot, literals, num, redefinedBy } from '../server/open-snapshot.js'

const mysql = (sql) => database('mysql', sql)
const gap = (table, reason, code = expect.stringMatching(/^[a-z-]+$/)) => ({
  table,
  code,
  reason: expect.stringMatching(reason),
})

describe.runIf(available('mysql'))('MariaDB or MySQL', () => {
  test.each(['NULL', 'NOT NULL'])('values and literal defaults of %s columns are exact', async (nullable) => {
    const columns = {
      big: ['bigint unsigned DEFAULT 18446744073709551615', num('18446744073709551615')],
      amount: ['decimal(5,2) DEFAULT -1', num('-1.00')],
      dose: ['float DEFAULT 2.500001', num('2.500001')],
      ratio: ['double DEFAULT 0.30000000000000004', num('0.30000000000000004')],
      yes: ['bool DEFAULT true', num(1)],
      flags: ["bit(10) DEFAULT b'1000000001'", num(513)],
      padded: ['int(5) zerofill DEFAULT 3', num(3)],
      scan: ["varbinary(4) DEFAULT x'00ff'", { hex: '00ff' }],
      due: ["timestamp(6) DEFAULT '2020-01-02 03:00:00.0001'", '2020-01-02 03:00:00.000100'],
      said: [String.raw`varchar(20) DEFAULT 'it''s \\ \n'`, "it's \\ \n"],
      word: ["varchar(4) DEFAULT 'NULL'", 'NULL'],
      face: ["varchar(4) DEFAULT '😀'", '😀'],
      latin: ["varchar(4) CHARSET latin1 DEFAULT 'é'", 'é'],
      mood: ["enum('a,b', 'c''d') DEFAULT 'c''d'", "c'd"],
      // MySQL has no literal defaults for these.
      ...onMariaDb({
        file: ["blob DEFAULT x'00ff'", { hex: '00ff' }],
        doc: [`json DEFAULT '{"n":9007199254740993}'`, { json: '{"n":9007199254740993}' }],
        long: [String.raw`text DEFAULT 'it''s \\ \n'`, "it's \\ \n"],
      }),
      unseen: ['int INVISIBLE DEFAULT 7', num(7)],
    }
    const list = Object.entries(columns).map(([name, [type]]) => `\`${name}\` ${type} ${nullable}`)
    const db = await mysql(
      `SET time_zone = '+00:00'; CREATE TABLE t (${list.join()}); INSERT INTO t () VALUES ()`,
    )
    const row = Object.fromEntries(Object.entries(columns).map(([name, [, value]]) => [name, value]))
    const snapshot = await openSnapshot(db)
    expect(await snapshot.read('t')).toEqual([row])
    expect(snapshot.columns('t', 'default')).toEqual(literals(row))
    expect(snapshot.columns('t', 'type')).toMatchObject({
      yes: 'boolean',
      dose: 'float32',
      ...onMariaDb({ doc: 'json' }),
      flags: 'integer',
    })
    expect(await engine.query(db.readerUrl, 'SELECT t.*, unseen FROM t', {}, 20_000)).toEqual([row])
  })

  test('a NOT NULL column without a default has the value that a lax INSERT gives it', async () => {
    const types = [
      'int',
      'decimal(5,2)',
      'float',
      'bit(2)',
      'year',
      'char(2)',
      'text',
      "enum('x''y','z')",
      "set('a')",
      'binary(2)',
      'blob',
      'date',
      'time(2)',
      'datetime(3)',
      'uuid',
    ]
    const snapshot = await openSnapshot(
      await mysql(
        `SET sql_mode = ''; CREATE TABLE t (${types.map((type, i) => `c${i} ${type} NOT NULL`).join()}); INSERT INTO t () VALUES ()`,
      ),
    )
    expect(snapshot.columns('t', 'default')).toEqual(literals((await snapshot.read('t'))[0]))
  })

  test('other defaults are told apart, and a geometry is bytes', async () => {
    const snapshot = await openSnapshot(
      await mysql(`CREATE TABLE t (id serial, made datetime(3) DEFAULT now(3) ON UPDATE now(3), day date DEFAULT (curdate()),
        edited datetime ON UPDATE now(), token uuid DEFAULT (uuid()), spot point, x int AS (st_x(spot)));
        INSERT INTO t (spot) VALUES (point(1, 2))`),
    )
    expect(snapshot.table('t').columns.map((column) => column.default.kind)).toEqual([
      'counter',
      'clock',
      'clock',
      'value',
      'expression',
      'value',
      'computed',
    ])
    expect(await snapshot.read('t')).toMatchObject([
      { x: num(1), spot: { hex: '000000000101000000000000000000f03f0000000000000040' } },
    ])
  })

  test('without SELECT on the whole database, tables may be hidden, which is a gap', async () => {
    const db = await mysql(
      'CREATE TABLE shown (id int); CREATE TABLE half (id int, secret int); CREATE TABLE hidden (id int)',
    )
    await db.exec(`REVOKE SELECT ON ${db.name}.* FROM ${db.reader};
      GRANT SELECT ON shown TO ${db.reader}; GRANT SELECT (id) ON half TO ${db.reader}`)
    expect((await openSnapshot(db)).gaps).toEqual([
      gap('*', /lacks SELECT on \w+\.\*/),
      gap('half', /lacks SELECT/),
    ])

    const role = `${db.name}role`
    await db.exec(
      `CREATE ROLE ${role}; GRANT SELECT, TRIGGER ON \`${db.name.slice(0, -2)}_%\`.* TO ${role}; GRANT ${role} TO ${db.reader}`,
    )
    onTestFinished(() => db.exec(`DROP ROLE ${role}`))
    expect((await openSnapshot(db)).gaps).toContainEqual(gap('*', /lacks SELECT/))
    await db.exec(`SET DEFAULT ROLE ${role} FOR ${db.reader}`)
    const snapshot = await openSnapshot(db)
    expect([snapshot.names, snapshot.gaps]).toEqual([['half', 'hidden', 'shown'], []])
    expect(snapshot.definitions.map(({ object }) => object)).not.toContain('trigger statements')
  })

  test('a further schema is read under its name, or is a gap', async () => {
    const other = await mysql('CREATE TABLE t (id int); INSERT INTO t VALUES (1)')
    const db = await mysql()
    const schemas = [other.name]
    expect((await openSnapshot(db, { schemas })).gaps).toEqual([gap('*', other.name)])
    expect((await openSnapshot(db, { url: db.url, schemas: ['absent'] })).gaps).toEqual([gap('*', /absent/)])
    await db.exec(`GRANT SELECT ON ${other.name}.* TO ${db.reader}`)
    expect(await (await openSnapshot(db, { schemas })).read(`${other.name}.t`)).toEqual([{ id: num(1) }])
  })

  test('a table whose rows lie elsewhere is a gap, and versioned and partitioned ones give each current row once', async () => {
    const snapshot = await openSnapshot(
      await mysql(`CREATE TABLE isam (id int) ENGINE=MyISAM; CREATE TABLE merged (id int) ENGINE=MERGE UNION=(isam); ${onMariaDb('CREATE SEQUENCE ticket;')}
        CREATE TABLE parts (id int PRIMARY KEY) PARTITION BY HASH (id) PARTITIONS 2; INSERT INTO parts VALUES (1), (2);
        CREATE TABLE kept (id int PRIMARY KEY, n int) /*M! WITH SYSTEM VERSIONING */; INSERT INTO kept VALUES (1, 1); UPDATE kept SET n = 2`),
    )
    expect(snapshot.gaps).toEqual([gap('merged', /MRG_MyISAM/i)])
    expect(await snapshot.read('parts')).toHaveLength(2)
    expect([snapshot.table('kept').key, await snapshot.read('kept')]).toEqual([
      ['id'],
      [{ id: num(1), n: num(2) }],
    ])
    expect(/history.*kept/.test(snapshot.assumes.join('\n'))).toBe(!isOracle)
  })

  test('definitions move with DDL, and not with upkeep, rows or the counter', async () => {
    const db = await database(
      'mysql',
      'CREATE TABLE t (id int AUTO_INCREMENT PRIMARY KEY, n int); CREATE VIEW v AS SELECT id FROM t',
    )
    expect((await openSnapshot(db)).counters).toEqual([
      { table: 't', column: 'id', increment: 1, batches: true, last: '0' },
    ])
    for (const [sql, moved] of [
      ['INSERT INTO t (n) VALUES (1); DELETE FROM t; ANALYZE TABLE t', []],
      ['CREATE INDEX by_n ON t (n)', ['index by_n']],
      ['ALTER TABLE t ADD CHECK (n > 0)', ['table t']],
      ['CREATE TRIGGER audit BEFORE INSERT ON t FOR EACH ROW SET NEW.n = 1', ['trigger audit']],
      ['CREATE OR REPLACE VIEW v AS SELECT id FROM t WHERE n > 1', ['view v']],
      ['CREATE PROCEDURE p() SELECT 1', ['routine p']],
      ['CREATE EVENT e ON SCHEDULE EVERY 1 DAY DISABLE DO SELECT 1', ['event e']],
    ]) {
      expect(await redefinedBy(db, sql, { url: db.url }), sql).toEqual(moved)
    }
    expect((await openSnapshot(db)).counters).toMatchObject([{ last: '1' }])
    expect((await openSnapshot(db, { url: db.url })).assumes).toEqual([])
  })

  const trigger = (n) =>
    `DO sleep(0.02); CREATE OR REPLACE TRIGGER audit BEFORE INSERT ON t FOR EACH ROW SET NEW.n = ${n}`

  test('what the server hides of triggers and views is said', async () => {
    const db = await database('mysql', 'CREATE TABLE t (n int); CREATE VIEW v AS SELECT n FROM t')
    expect(await redefinedBy(db, trigger(1))).toEqual([`trigger statements ${db.name}`])
    expect(await redefinedBy(db, 'CREATE OR REPLACE VIEW v AS SELECT n FROM t WHERE n > 1')).toEqual([
      `view statements ${db.name}`,
    ])
  })

  test.skipIf(isOracle)('MariaDB shows the outlines of triggers to an account that may insert', async () => {
    const db = await database('mysql', `CREATE TABLE t (n int); ${trigger(1)}`)
    await db.exec(`GRANT INSERT ON ${db.name}.* TO ${db.reader}`)
    expect(await redefinedBy(db, trigger(2))).toContain('trigger audit')
  })

  test.runIf(available('mysql-server'))(
    "the server's default settings do not change what a snapshot shows",
    async () => {
      const server = await ownServer('mysql', [
        '--transaction-isolation=READ-COMMITTED',
        '--sql-mode=ANSI,PAD_CHAR_TO_FULL_LENGTH',
        '--default-time-zone=+09:00',
        '--auto-increment-increment=5',
      ])
      const db = await database(
        'mysql',
        `CREATE TABLE t (id serial, code char(3), due timestamp);
       INSERT INTO t (code, due) VALUES ('a', '2020-01-01 09:00:00'), ('a', '2020-01-01 09:00:00'); SET GLOBAL sql_select_limit = 1`,
        server.url,
      )
      const snapshot = await openSnapshot(db)
      await db.exec('DELETE FROM t')
      expect(await snapshot.read('t')).toEqual(
        [1, 6].map((id) => ({ id: num(id), code: 'a', due: '2020-01-01 00:00:00' })),
      )
      expect(snapshot.counters).toMatchObject([{ increment: 5, last: '6' }])
    },
  )
})
