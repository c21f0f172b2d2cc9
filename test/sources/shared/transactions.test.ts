import { describe, expect, onTestFinished, test } from 'vitest'
import { openDatabaseWindow } from '../../../src/recording/database-window.js'
import { database, engines } from '../../support/databases.js'
import { history, watchOn } from './watching.js'

const SCHEMA = `
  CREATE TABLE shops (id int PRIMARY KEY, sold int); INSERT INTO shops VALUES (1, 0), (2, 0);
  CREATE TABLE orders (id int PRIMARY KEY, shop int, FOREIGN KEY (shop) REFERENCES shops (id) ON DELETE CASCADE);
  INSERT INTO orders VALUES (7, 2);
  CREATE TABLE notes (id int PRIMARY KEY, v int); INSERT INTO notes VALUES (1, 0);
  CREATE TABLE events (id int, v int); INSERT INTO events VALUES (1, 0), (1, 0)`

const SELL = 'UPDATE shops SET sold = sold + 1 WHERE id = 1'
const together = (...statements) => ['BEGIN', ...statements, 'COMMIT']

describe.each(engines)('the transactions of %s', (engine) => {
  const open = async (options) => {
    const app = await database(engine, `${engine === 'sqlite' ? 'PRAGMA journal_mode = WAL;' : ''}${SCHEMA}`)
    const { watch } = await watchOn(app, { method: 'log', ...options })
    const play = async (...statements) => {
      for (const sql of statements.flat()) await app.exec(sql)
      return history(await watch.next())
    }
    return { app, watch, play }
  }

  test('give each step of a hot row its own values', async () => {
    const { watch, play } = await open()
    expect(watch.capabilities.transactions).toBe(true)
    expect(await play()).toEqual([])
    expect(
      await play(
        together(SELL, 'INSERT INTO orders VALUES (1, 1)'),
        together(SELL, SELL, 'INSERT INTO orders VALUES (2, 1)'),
        SELL,
      ),
    ).toEqual([['orders +1,1', 'shops 1,0>1,1'], ['orders +2,1', 'shops 1,1>1,3'], ['shops 1,3>1,4']])
    expect(await play(SELL)).toEqual([['shops 1,4>1,5']])
    expect(await play()).toEqual([])
  })

  test('show what was undone by a later transaction, and nothing that was rolled back', async () => {
    const { play } = await open()
    expect(
      await play(
        'UPDATE notes SET v = 5',
        ['BEGIN', SELL, 'ROLLBACK'],
        together('SAVEPOINT s', SELL, 'ROLLBACK TO s', 'UPDATE notes SET v = 0'),
        together('UPDATE notes SET v = 9', 'UPDATE notes SET v = 0'),
        'INSERT INTO notes VALUES (2, NULL)',
        'DELETE FROM notes WHERE id = 2',
      ),
    ).toEqual([['notes 1,0>1,5'], ['notes 1,5>1,0'], ['notes +2,null'], ['notes -2,null']])
  })

  test('follow a row through a change of its key to its deletion', async () => {
    const { play } = await open()
    expect(await play('UPDATE notes SET id = 3', 'UPDATE notes SET v = 1', 'DELETE FROM notes')).toEqual([
      ['notes +3,0', 'notes -1,0'],
      ['notes 3,0>3,1'],
      ['notes -3,1'],
    ])
  })

  test('list a row twice that one of them added and removed, where the log has it', async () => {
    const { play } = await open()
    const passing = engine === 'sqlite' ? [] : ['notes +2,0', 'notes -2,0']
    expect(
      await play(together('INSERT INTO notes VALUES (2, 0)', 'DELETE FROM notes WHERE id = 2', SELL)),
    ).toEqual([[...passing, 'shops 1,0>1,1']])
  })

  test('tell the rows of a keyless table, or merge just those that wrote it', async () => {
    const { app, play } = await open()
    const add = 'INSERT INTO events VALUES (2, 0)'
    expect(await play(add, add)).toEqual([['events +2,0'], ['events +2,0']])
    const edits = (id) => [`UPDATE events SET v = 1 WHERE id = ${id}`, `DELETE FROM events WHERE id = ${id}`]
    const told = (id) => [
      [`events +${id},1`, `events +${id},1`, `events -${id},0`, `events -${id},0`],
      [`events -${id},1`, `events -${id},1`],
    ]
    expect(await play(SELL, edits(1), SELL)).toEqual([
      ['shops 1,0>1,1'],
      ...(engine === 'postgres' ? [['merged', 'events -1,0', 'events -1,0']] : told(1)),
      ['shops 1,1>1,2'],
    ])
    if (engine === 'postgres') await app.exec('ALTER TABLE events REPLICA IDENTITY FULL')
    await play()
    expect(await play(edits(2))).toEqual(told(2))
  })

  test('hold the rows of a cascade', async () => {
    const { play } = await open()
    const order = together(SELL, 'INSERT INTO orders VALUES (5, 1)')
    const refund = together(SELL, 'DELETE FROM orders WHERE id = 5')
    expect(await play(order, 'DELETE FROM shops WHERE id = 2', refund)).toEqual([
      ['orders +5,1', 'shops 1,0>1,1'],
      ['orders -7,2', 'shops -2,0'],
      ['orders -5,1', 'shops 1,1>1,2'],
    ])
    expect(await play('INSERT INTO orders VALUES (1, 1)', 'DELETE FROM shops', 'DELETE FROM notes')).toEqual([
      ...(engine === 'mysql' ? [['merged', 'shops -1,2']] : [['orders +1,1'], ['orders -1,1', 'shops -1,2']]),
      ['notes -1,0'],
    ])
  })

  test('come under auto too, where the account may read the log', async () => {
    const { app } = await open()
    const { after } = await watchOn(app, { method: 'auto' })
    await app.exec(SELL)
    expect(history(await after(SELL))).toEqual([['shops 1,0>1,1'], ['shops 1,1>1,2']])
  })

  test('are not kept in a recording', async () => {
    const { app } = await open()
    const window = await openDatabaseWindow(app.readerUrl, 0)
    onTestFinished(() => window.close())
    let answer
    await window.write(new Promise((resolve) => (answer = resolve)))
    answer(await app.exec(SELL))
    const { period } = await window.capture({ sent: [] })
    expect(period.changes).toHaveLength(1)
    expect(period).not.toHaveProperty('transactions')
  })

  test('leave out skipped tables', async () => {
    const { play } = await open({ skipTables: ['notes'] })
    expect(await play('UPDATE notes SET v = 1', together('UPDATE notes SET v = 2', SELL))).toEqual([
      ['shops 1,0>1,1'],
    ])
  })

  test('are absent for the period in which the schema changes', async () => {
    const { play } = await open()
    expect(await play(SELL, 'ALTER TABLE notes ADD more int', SELL)).toBeUndefined()
    expect(await play(SELL, SELL)).toEqual([['shops 1,2>1,3'], ['shops 1,3>1,4']])
  })
})

const samples = {
  postgres: {
    boolean: ['true', 'false'],
    'numeric(9,2)': ['-1.50', "'NaN'"],
    real: ['0.1', "'-Infinity'"],
    'char(4)': ["'a'", "'null'"],
    text: ["'it''s é x[text]:1'", "(SELECT string_agg(md5(n::text), '') FROM generate_series(1, 500) n)"],
    bytea: ["'\\x00ff'", "''"],
    jsonb: [`'{"a": 1.0}'`, "'[]'"],
    timestamptz: ["'2027-01-02 03:04:05.6+02'", "'infinity'"],
    'int[]': ["'{1,NULL}'", "'{}'"],
    'bit(3)': ["B'101'", "B'000'"],
    interval: ["'1 day 2 hours'", "'-3 seconds'"],
  },
  mysql: {
    boolean: ['true', 'false'],
    'bigint unsigned': ['18446744073709551615', '0'],
    mediumint: ['-8388608', '5'],
    'int(5) zerofill': ['12', '0'],
    'decimal(30,12)': ['-123456789012345678.000000000012', '0.5'],
    'decimal(4,4)': ['-0.0012', '0'],
    'decimal(7,0)': ['1234567', '-1'],
    float: ['0.1', '-3e38'],
    double: ['1e-300', '0.30000000000000004'],
    'bit(10)': ['513', '0'],
    year: ['2027', '0'],
    'char(100)': ["'é  '", "''"],
    'varchar(9) CHARACTER SET latin1': ["'é '", "'a'"],
    text: ["'😀'", "repeat('x', 9000)"],
    'binary(4)': ["x'01'", "x'00000001'"],
    blob: ["x'00ff'", "''"],
    json: [`'{"a": 1.0}'`, "'[]'"],
    "enum('a,b', 'it''s')": ["'it''s'", "'a,b'"],
    "set('a', 'b', 'c')": ["'c,a'", "''"],
    uuid: ["'123e4567-e89b-12d3-a456-426655440000'", "'f81d4fae-7dec-41d0-a765-00a0c91e6bf6'"],
    date: ["'2027-01-02'", "'0000-00-00'"],
    'datetime(3)': ["'2027-12-02 03:04:05.06'", "'1000-01-01'"],
    'timestamp(6) NULL': ["'2027-01-02 03:04:05.000007'", '0'],
    time: ["'-838:59:59'", "'01:02:03'"],
    'time(1)': ["'-00:00:00.5'", "'10:00:00.1'"],
    'time(6)': ["'-01:02:03.000004'", "'00:00:00'"],
    point: ['point(1, 2)', 'point(0, 0)'],
  },
}

describe.each(engines.filter((engine) => engine in samples))('the log of %s', (engine) => {
  test('gives values that lasted for one transaction as a snapshot would', async () => {
    const columns = Object.entries(samples[engine])
    const app = await database(
      engine,
      `CREATE TABLE t (id int PRIMARY KEY, n int, ${columns.map(([type], n) => `c${n} ${type}`)})`,
    )
    const [log, scan] = [await watchOn(app, { method: 'log' }), await watchOn(app)]
    const seen = []
    for (const sql of [
      `INSERT INTO t VALUES (1, 0, ${columns.map(([, [value]]) => value)})`,
      `UPDATE t SET ${columns.map(([, [, value]], n) => `c${n} = ${value}`)}`,
      'UPDATE t SET n = 1',
      `UPDATE t SET ${columns.map((_, n) => `c${n} = NULL`)}`,
      'DELETE FROM t',
    ])
      seen.push((await scan.after(sql)).changes)
    expect((await log.watch.next()).transactions.map(({ changes }) => changes)).toEqual(seen)
  })

  test("tags a transaction with the trace id of its statement's comment, and not with one in a value", async () => {
    const app = await database(engine, 'CREATE TABLE t (id int PRIMARY KEY, v text)')
    if (engine === 'postgres')
      await app.exec(`
        CREATE FUNCTION tag() RETURNS trigger LANGUAGE plpgsql AS
          $$ BEGIN PERFORM pg_logical_emit_message(true, 'readback', current_query()); RETURN NULL; END $$;
        CREATE TRIGGER tag AFTER INSERT ON t EXECUTE FUNCTION tag()`)
    const { after } = await watchOn(app, { method: 'log' })
    const trace = '4bf92f3577b34da6a3ce929d0e0e4736'
    const comment = `/*action='add',traceparent='00-${trace}-00f067aa0ba902b7-01'*/`
    await app.exec(`INSERT INTO t VALUES (1, 'a') ${comment}`)
    const { transactions } = await after(`INSERT INTO t VALUES (2, '${comment.replaceAll("'", "''")}')`)
    expect(transactions.map(({ tags }) => tags)).toEqual([[trace], undefined])
  })
})

test.runIf(engines.includes('mysql')).each(['auto', 'log'])(
  'under %s, a write that the binlog lacks is not given to a transaction that it has',
  async (method) => {
    const { app, after } = await watchOn(await database('mysql', SCHEMA), { method })
    await app.exec(`${SELL}; SET sql_log_bin = 0; ${SELL}; SET sql_log_bin = 1`)
    const period = await after(SELL)
    expect(period.changes).toMatchObject([{ after: { sold: { num: '3' } } }])
    expect(period.transactions).toBeUndefined()
  },
)
