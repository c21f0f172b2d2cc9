import { describe, expect, test, vi } from 'vitest'
import { MysqlConnection } from '../../../src/sources/mysql/connection.js'
import { onMariaDb } from '../../support/mysql-flavors.js'
import { available } from '../../support/needs.js'
import { brief, num } from '../shared/watching.js'
import { logged } from './logged.js'

const family = (actions) => `
  CREATE TABLE visits (id int PRIMARY KEY, v int);
  CREATE TABLE notes (id int PRIMARY KEY, visit int, FOREIGN KEY (visit) REFERENCES visits (id) ${actions});
  CREATE TABLE marks (id int PRIMARY KEY, note int, FOREIGN KEY (note) REFERENCES notes (id) ON DELETE SET NULL);
  INSERT INTO visits VALUES (4, 0), (5, 0); INSERT INTO notes VALUES (1, 4), (2, 4), (3, 5);
  INSERT INTO marks VALUES (1, 1), (3, 3)`

describe.runIf(available('mysql')).each(['FULL', 'MINIMAL'])('the binlog, with %s row images', (image) => {
  const watching = (sql, options) => logged(`SET binlog_row_image = ${image}; ${sql}`, options)

  test('deleting a visit also removes its two notes, and unlinks their marks', async () => {
    const { byKeys } = await watching(family('ON DELETE CASCADE'))
    expect(brief(await byKeys('DELETE FROM visits WHERE id = 4'))).toEqual([
      'marks changed note',
      'notes removed',
      'notes removed',
      'visits removed',
    ])
    expect(brief(await byKeys('REPLACE INTO visits VALUES (5, 0)'))).toEqual([
      'marks changed note',
      'notes removed',
    ])
  })

  test('a note that is moved to a visit and deleted with it loses its own children too', async () => {
    const { byKeys } = await watching(family('ON DELETE CASCADE'))
    const period = await byKeys(
      'INSERT INTO visits VALUES (6, 0); UPDATE notes SET visit = 6 WHERE id = 3; DELETE FROM visits WHERE id = 6',
    )
    expect(brief(period)).toEqual(['marks changed note', 'notes removed'])
  })

  test('a new key reaches the children, and other updates do not', async () => {
    const { byKeys } = await watching(family('ON UPDATE CASCADE'))
    expect(brief(await byKeys('UPDATE visits SET v = 1 WHERE id = 5'))).toEqual(['visits changed v'])
    const period = await byKeys(
      'UPDATE visits SET id = 6 WHERE id = 5; UPDATE visits SET id = 7 WHERE id = 6',
    )
    expect(brief(period)).toEqual(['notes changed visit', 'visits added', 'visits removed'])
  })

  test('a cascade passes through a skipped table, and down a table that refers to itself', async () => {
    const { byKeys } = await watching(
      `${family('ON DELETE CASCADE')};
       CREATE TABLE tree (id int PRIMARY KEY, up int, FOREIGN KEY (up) REFERENCES tree (id) ON DELETE CASCADE);
       INSERT INTO tree VALUES (1, NULL), (2, 1), (3, 2), (4, 3), (5, NULL)`,
      { skipTables: ['visits', 'notes'] },
    )
    expect(brief(await byKeys('DELETE FROM visits WHERE id = 4'))).toEqual(['marks changed note'])
    expect((await byKeys('DELETE FROM tree WHERE id = 1')).changes).toHaveLength(4)
  })

  test('cascades below a keyless table, by a unique column, and into a key', async () => {
    const { like } = await watching(`
      CREATE TABLE a (id int PRIMARY KEY, code int NOT NULL UNIQUE);
      CREATE TABLE keyless (a int, n int, KEY (n), FOREIGN KEY (a) REFERENCES a (id) ON DELETE CASCADE);
      CREATE TABLE below (id int PRIMARY KEY, n int, FOREIGN KEY (n) REFERENCES keyless (n) ON DELETE CASCADE);
      CREATE TABLE coded (code int PRIMARY KEY, FOREIGN KEY (code) REFERENCES a (code) ON UPDATE CASCADE);
      CREATE TABLE last (id int PRIMARY KEY, code int, FOREIGN KEY (code) REFERENCES coded (code) ON UPDATE SET NULL);
      INSERT INTO a VALUES (1, 10), (2, 20); INSERT INTO keyless VALUES (1, 7); INSERT INTO below VALUES (1, 7);
      INSERT INTO coded VALUES (20); INSERT INTO last VALUES (1, 20)`)
    expect(brief(await like('DELETE FROM a WHERE id = 1'))).toEqual([
      'a removed',
      'below removed',
      'keyless removed',
    ])
    expect(brief(await like('UPDATE a SET code = 21'))).toEqual([
      'a changed code',
      'coded added',
      'coded removed',
      'last changed code',
    ])
  })

  test('a cascade from another database is seen', async () => {
    const { app: other } = await watching('CREATE TABLE p (id int PRIMARY KEY); INSERT INTO p VALUES (1)')
    const { like } = await watching(
      `CREATE TABLE c (id int PRIMARY KEY, FOREIGN KEY (id) REFERENCES ${other.name}.p (id) ON DELETE CASCADE); INSERT INTO c VALUES (1)`,
    )
    await other.exec('DELETE FROM p')
    expect(brief(await like())).toEqual(['c removed'])
  })

  const readable = {
    tinyint: ['-128', '127'],
    'mediumint unsigned zerofill': ['16777215', '1'],
    bigint: ['-9223372036854775808', '9007199254740993'],
    'bigint unsigned': ['18446744073709551615', '18446744073709551614'],
    'varchar(9) CHARSET latin1': ["'é€'", "''"],
    'varchar(300) COLLATE utf8mb4_general_ci': ["'😀 '", String.raw`'it''s \\'`],
    'char(100)': ["'a  '", "'é'"],
    'char(4) CHARSET utf16': ["'é '", "'😀'"],
    'binary(4)': ["x'ff00'", "x'00ff20'"],
    'varbinary(4)': ["x'ff00'", "x'ff'"],
    uuid: ["'123e4567-e89b-12d3-a456-426655440000'", "'00000000-e89b-72d3-a456-4266554400ff'"],
    date: ["'0099-12-31'", "'2027-01-02'"],
    'datetime(3)': ["'2027-12-31 23:59:58.010'", "'1000-01-01 00:00:00'"],
  }
  const awkward = {
    "enum('a,b', 'c''d')": ["'a,b'", "'c''d'"],
    float: ['2.500001', '2.500002'],
    'decimal(20, 2)': ['-1.5', '1.5'],
    'timestamp(6)': ["'2027-01-02 03:04:05.000100'", "'2027-01-02 03:04:05.000900'"],
    'bit(9)': ['257', '1'],
  }

  test.each([
    ['byKeys', readable],
    ['like', awkward],
  ])('keys of every type find their rows (%s)', async (how, keys) => {
    const each = (sql) =>
      Object.entries(keys)
        .map(([type, values], n) => sql(n, type, values))
        .join(';')
    const watch = await watching(
      each(
        (n, type) => `CREATE TABLE p${n} (id ${type} PRIMARY KEY, v int);
        CREATE TABLE c${n} (n int, id ${type}, PRIMARY KEY (n, id), FOREIGN KEY (id) REFERENCES p${n} (id) ON DELETE CASCADE)`,
      ),
    )
    for (const [sql, rows] of [
      [
        (n, _, [a, b]) =>
          `INSERT INTO p${n} VALUES (${a}, 0), (${b}, 0); INSERT INTO c${n} SELECT 1, id FROM p${n}`,
        4,
      ],
      [(n) => `UPDATE p${n} SET v = 1`, 2],
      [(n) => `DELETE FROM p${n}`, 4],
    ]) {
      expect((await watch[how](each(sql))).changes).toHaveLength(rows * Object.keys(keys).length)
    }
  })

  test('a key is found behind columns of every type', async () => {
    const columns = {
      float: '1.5',
      double: '2.5',
      'decimal(30, 11)': '-3.25',
      'bit(11)': '7',
      year: '2027',
      'time(5)': "'01:02:03.4'",
      'timestamp(2) NULL': 'now()',
      'char(200)': "'é'",
      'varchar(60)': "'a'",
      'varchar(64)': "'b'",
      tinyblob: "'c'",
      longtext: "repeat('d', 70000)",
      json: "'{}'",
      "enum('a', 'b')": "'b'",
      "set('a', 'b')": "'a,b'",
      point: 'point(1, 2)',
      ...onMariaDb({
        inet6: "'::1'",
        'text COMPRESSED': "repeat('e', 999)",
        'varchar(255) CHARSET latin1 COMPRESSED': "repeat('f', 255)",
        'text UNIQUE': 'uuid()',
      }),
      int: 'NULL',
    }
    const { byKeys } = await watching(
      `CREATE TABLE t (${Object.keys(columns).map((type, n) => `c${n} ${type}`)}, twice int AS (2 * c0), id int PRIMARY KEY)`,
    )
    const row = (id) => `(${Object.values(columns)}, DEFAULT, ${id})`
    for (const sql of [`INSERT INTO t VALUES ${row(1)}, ${row(2)}`, 'UPDATE t SET c0 = 9', 'DELETE FROM t'])
      expect((await byKeys(sql)).changes).toHaveLength(2)
  })
})

test.runIf(available('mysql'))(
  'a cascade from more rows than are kept by key is still followed',
  async () => {
    const { like } = await logged(
      `${family('ON DELETE CASCADE')}; INSERT INTO visits SELECT seq, 0 FROM seq_10_to_20100`,
      { skipTables: ['visits'] },
    )
    const period = await like('DELETE FROM visits ORDER BY id DESC')
    expect(period.changes).toHaveLength(5)
    expect(period.method.whyNotFaster).toMatch(/compared whole/)
  },
)

describe.runIf(available('mysql'))('keyed reads by SQL', () => {
  test('no collation or cast loses a row', async () => {
    const { watch } = await logged(`
      CREATE TABLE t (id bigint PRIMARY KEY, latin varchar(9) CHARSET latin1, code char(4) COLLATE utf8mb4_nopad_bin,
        mood enum('2', '1'), dose float, scan varbinary(4), yes bool, due datetime(3), token uuid, KEY (mood));
      INSERT INTO t VALUES (9007199254740993, 'é', 'a', '1', 2.500001, x'00ff', true, '2027-01-02 03:04:05.1', '123e4567-e89b-12d3-a456-426655440000');
      INSERT INTO t (id) VALUES (9007199254740992), (0)`)
    for (const where of [
      { id: ['9007199254740993', 'x', '1.5'] },
      { latin: ['é', '😀'] },
      { code: ['a  '] },
      { mood: ['1'] },
      { dose: ['2.500001'] },
      { scan: ['00ff'] },
      { yes: ['1'] },
      { due: ['2027-01-02 03:04:05.100', '2027-13-45 00:00:00'] },
      ...onMariaDb([{ token: ['123E4567-E89B-12D3-A456-426655440000', 'x'] }]),
    ]) {
      expect(await watch.read({ table: 't', where }), JSON.stringify(where)).toMatchObject({
        rows: [{ id: num('9007199254740993') }],
      })
    }
  })

  test('a check reads only the rows that it needs', async () => {
    const { app, watch, after } = await logged(
      `CREATE TABLE t (id int PRIMARY KEY, tag varchar(9) CHARSET latin1, v int, KEY (tag)); INSERT INTO t SELECT seq, seq, 0 FROM seq_1_to_5000;
       CREATE TABLE k (a varchar(9), b int, v int, PRIMARY KEY (a, b)); INSERT INTO k SELECT seq, seq, 0 FROM seq_1_to_5000`,
    )
    const spy = vi.spyOn(MysqlConnection.prototype, 'stream')
    await after(`UPDATE t SET v = 1 WHERE id IN (7, 8); UPDATE k SET v = 1 WHERE b IN (7, 8)`)
    await watch.read({ table: 't', where: { tag: ['7', '9'] } })
    const reads = spy.mock.calls
      .flatMap(([sql]) => sql.split(';'))
      .filter((sql) => sql.includes(`FROM \`${app.name}\``))
    spy.mockRestore()
    expect(reads.length).toBeGreaterThanOrEqual(5)
    for (const sql of reads) expect(Number((await app.query(`EXPLAIN ${sql}`))[0].rows), sql).toBeLessThan(9)
  })
})
