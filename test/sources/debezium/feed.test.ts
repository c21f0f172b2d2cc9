import { Admin } from '@platformatic/kafka'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { diagnoseDatabase } from '../../../src/sources/open-database.js'
import { loadConnector } from '../../../src/sources/debezium/connector.js'
import { describeFleet } from '../../fleet/on-kafka.js'
import { available } from '../../support/needs.js'
import { PATIENCE_MS, runAgainstScan } from '../differential/harness.js'
import { history, watchOn } from '../shared/watching.js'
import { startFeeds } from './feeds.js'

const WINDOWS = Number(process.env.READBACK_WINDOWS ?? 40)
const ITEMS = 'CREATE TABLE items (id int PRIMARY KEY, v int); INSERT INTO items VALUES (1, 0), (2, 0);'
const gapsOf = ({ gaps }) => gaps.map(({ table, code, reason }) => `${table} ${code}: ${reason}`)

// A table with no key cannot be updated under a publication, unless the log holds its old rows.
const LOG_OLD_ROWS = `CREATE FUNCTION log_old_rows() RETURNS event_trigger LANGUAGE plpgsql AS $$
  DECLARE one regclass; BEGIN
    FOR one IN SELECT oid FROM pg_class WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace AND relreplident = 'd'
      AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = pg_class.oid AND indisprimary AND indimmediate)
    LOOP EXECUTE format('ALTER TABLE %s REPLICA IDENTITY FULL', one); END LOOP;
  END $$;
  CREATE EVENT TRIGGER log_old_rows ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION log_old_rows()`

const differential = {
  postgres: { setupSql: LOG_OLD_ROWS, settingsFor: () => ({ 'heartbeat.interval.ms': '50' }) },
  mysql: {
    // The server's own heartbeats wake the connector, whose write then shows that it has passed the DDL.
    settingsFor: (name) => ({
      'heartbeat.interval.ms': '200',
      'heartbeat.action.query': `UPDATE ${name}beats.beats SET n = n + 1`,
      'connect.keep.alive': 'false',
      'connect.keep.alive.interval.ms': '300',
    }),
  },
}

/** For each type, two values. The `opaque` ones are those that Debezium rewrites. */
const samples = {
  postgres: {
    exact: {
      bigint: ['9007199254740993', '-9223372036854775808'],
      'numeric(30,10)': ['-12345678901234567890.0123456789', '0.0000000100'],
      numeric: ['1234567890123456789012.5', '1.50'],
      float8: ['0.30000000000000004', '1e20'],
      real: ['0.1', '16777216'],
      timestamp: ['1969-12-31 23:59:59.000001', '2024-02-29 10:00:00'],
      'timestamp(3)': ['2024-02-29 10:00:10.12', '2024-02-29 10:00:00'],
      timestamptz: ['2024-02-29 10:00:00.123456+05:45', '2024-02-29 10:00:00+00'],
      date: ['2024-02-29', '1900-01-01'],
      'char(4)': ['a', 'é😀'],
      uuid: ['a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '00000000-0000-0000-0000-000000000000'],
      bytea: ['\\x00ff', ''],
      boolean: ['t', 'f'],
      json: ['{"n":  9007199254740993}', 'null'],
      jsonb: ['{"n": 0.10000000000000000001}', '[]'],
    },
    opaque: {
      'int[]': '{1,NULL}',
      interval: '1 mon',
      timetz: '03:04+02',
      tsvector: 'a b',
      'numeric(5,2)': 'NaN',
      date: 'infinity',
    },
  },
  mysql: {
    exact: {
      'bigint unsigned': ['18446744073709551615', '9007199254740993'],
      'decimal(30,10)': ['-12345678901234567890.0123456789', '0.0000000100'],
      double: ['0.30000000000000004', '1e20'],
      float: ['0.1', '16777216'],
      datetime: ['1969-12-31 23:59:59', '2024-02-29 10:00:00'],
      'datetime(6)': ['2024-02-29 10:00:00.000010', '2024-02-29 10:00:00'],
      'timestamp(3) NULL': ['2024-02-29 10:00:00.120', '2024-02-29 10:00:00'],
      date: ['2024-02-29', '1900-01-01'],
      'char(4)': ['a', 'é😀'],
      'binary(4)': ['a', 'abcd'],
      'tinyint(1)': ['2', '0'],
      "enum('a','b')": ['a', 'b'],
      "set('a','b')": ['a,b', ''],
    },
    opaque: { 'time(2)': '-03:04:05.5', 'bit(8)': 'a', json: '{"n": 9007199254740993}' },
  },
}

describe.runIf(['kafka', 'postgres-server', 'mysql-server'].every(available))(
  "Debezium's feed",
  { timeout: 400_000 },
  () => {
    let feeds
    beforeAll(async () => void (feeds = await startFeeds()), 900_000)
    afterAll(() => feeds?.stop())

    // One broker serves both, since it takes long to start.
    describeFleet(() => feeds.kafka)

    describe.each(['postgres', 'mysql'])('%s', (engine) => {
      test('it equals the scan', { timeout: 3 * PATIENCE_MS }, async () => {
        const { setupSql, settingsFor } = differential[engine]
        const app = await feeds.fed(engine, setupSql, settingsFor)
        await runAgainstScan(app, { method: 'auto', name: 'debezium', listed: 0.4, windows: WINDOWS })
      })

      test('a value that no snapshot saw keeps its precision', async () => {
        const { exact, opaque } = samples[engine]
        const types = [...Object.keys(exact), ...Object.keys(opaque)]
        const app = await feeds.fed(
          engine,
          `CREATE TABLE typed (id int PRIMARY KEY, ${types.map((type, n) => `c${n} ${type}`).join()})`,
          () => ({
            'value.converter.schemas.enable': 'false',
            'producer.override.compression.type': engine === 'mysql' ? 'zstd' : 'snappy',
          }),
        )
        const { after } = await watchOn(app, { method: 'auto' })
        const first = [...Object.values(exact).map(([value]) => value), ...Object.values(opaque)]
          .map((value) => `'${value}'`)
          .join()
        const edit = Object.values(exact)
          .map(([, value], n) => `c${n} = '${value}'`)
          .join()
        await app.exec(`INSERT INTO typed VALUES (1, ${first}), (2, ${first})`)
        const period = await after(`UPDATE typed SET ${edit} WHERE id = 2`)
        expect(gapsOf(period)).toEqual([])
        const [kept, edited] = period.changes
          .map((change) => change.after)
          .sort((a, b) => a.id.num - b.id.num)
        const between = { ...kept, id: edited.id }
        expect(
          period.transactions.map(({ changes }) => changes.map((change) => [change.before, change.after])),
        ).toEqual([
          [
            [undefined, kept],
            [undefined, between],
          ],
          [[between, edited]],
        ])
      })

      test('what the connector leaves out or alters is a gap, and doctor names it', async () => {
        const tables = ['hidden', 'narrowed', 'masked', 'defaulted']
        const setupSql = tables
          .map((name) => `CREATE TABLE ${name} (id int PRIMARY KEY, v varchar(9) DEFAULT 'x');`)
          .join('')
        const app = await feeds.fed(engine, ITEMS + setupSql, () => ({
          'table.exclude.list': '.*\\.hidden',
          'column.exclude.list': '.*\\.narrowed\\.v',
          'column.mask.with.3.chars': '.*\\.masked\\.v',
          'value.converter.replace.null.with.default': 'true',
          'skipped.operations': 'd',
        }))
        const { after } = await watchOn(app, { method: 'auto' })
        const beside = (sql) => after(`BEGIN; UPDATE items SET v = v + 1 WHERE id = 1; ${sql}; COMMIT`)
        const cases = [
          [
            "INSERT INTO hidden VALUES (1, 'a')",
            /^hidden feed-incomplete: a row moved that the feed does not tell of/,
          ],
          ["UPDATE hidden SET v = 'b'", /^hidden feed-incomplete: a row moved/],
          [
            "INSERT INTO narrowed VALUES (1, 'a')",
            /^narrowed feed-incomplete: the feed lacks its columns v$/,
          ],
          ["INSERT INTO masked VALUES (1, 'a')", /^masked feed-incomplete: the feed's rows are not/],
          ['INSERT INTO defaulted VALUES (1, NULL)', /^defaulted feed-incomplete: the feed's rows are not/],
          ['DELETE FROM items WHERE id = 2', /^items feed-incomplete: a row moved/],
        ]
        for (const [sql, gap] of cases)
          expect(gapsOf(await beside(sql)), sql).toEqual([expect.stringMatching(gap)])
        expect(history(await after('UPDATE items SET v = 9'))).toEqual([['items 1,6>1,9']])

        const connector = await loadConnector(`${feeds.kafka.rest}/connectors/${app.name}`)
        const [{ missing }] = (await diagnoseDatabase({ url: app.readerUrl }, connector)).methods
        expect(
          missing.map(({ problem }) => problem.replace(/ (is|leaves) .*?(: \w+\.|$)/, ' ')).sort(),
        ).toEqual([
          "the connector's column.exclude.list narrowed.v",
          "the connector's column.mask.with.3.chars masked.v",
          "the connector's skipped.operations ",
          "the connector's table.exclude.list hidden",
          "the connector's value.converter.replace.null.with.default ",
        ])
        expect(missing.flatMap(({ fix }) => fix)).toContain(
          '"value.converter.replace.null.with.default": "false"',
        )
      })

      test('a stopped connector is a gap, and the feed is whole again once it has caught up', async () => {
        const app = await feeds.fed(engine, ITEMS)
        expect((await diagnoseDatabase({ url: app.readerUrl }, app.settings)).methods).toMatchObject([
          { missing: [] },
        ])
        const patient = await watchOn(app, { method: 'auto' })
        const hasty = await watchOn({ ...app, readerUrl: app.urlWaiting(0.3) }, { method: 'auto' })
        feeds.kafka.signal('connect', 'SIGSTOP')
        try {
          // These two leave no trace in a snapshot.
          await app.exec('INSERT INTO items VALUES (3, 0)')
          expect(gapsOf(await hasty.after('DELETE FROM items WHERE id = 3'))).toEqual([
            expect.stringMatching(/^\* feed-behind/),
          ])
        } finally {
          feeds.kafka.signal('connect', 'SIGCONT')
        }
        expect(history(await patient.watch.next())).toEqual([['items +3,0'], ['items -3,0']])
        await patient.after('UPDATE items SET v = 1 WHERE id = 1')
        await expect.poll(async () => history(await hasty.watch.next()), { timeout: 100_000 }).toBeDefined()
      })
    })

    test("a value that another of the connector's modes spells otherwise is not misread", async () => {
      const setupSql = `CREATE TABLE times (id int PRIMARY KEY, v timestamp); INSERT INTO times VALUES (1, '2024-01-01');
        CREATE TABLE files (id int PRIMARY KEY, v bytea); INSERT INTO files VALUES (1, 'a')`
      const app = await feeds.fed('postgres', setupSql, () => ({
        'time.precision.mode': 'connect',
        'binary.handling.mode': 'hex',
      }))
      const { after } = await watchOn(app, { method: 'auto' })
      for (const table of ['times', 'files']) {
        await app.exec(`UPDATE ${table} SET v = '2024-01-02'`)
        const { transactions } = await after(`UPDATE ${table} SET v = NULL`)
        expect(transactions, table).toMatchObject([{ isMerged: true }])
      }
    })

    test('keys that the connector alters are a gap, though the values cannot be added up', async () => {
      const setupSql =
        "CREATE TABLE timed (id binary(2) PRIMARY KEY, at time); INSERT INTO timed VALUES ('ab', '10:00')"
      const app = await feeds.fed('mysql', setupSql, () => ({
        'binary.handling.mode': 'hex',
        'producer.override.compression.type': 'gzip',
      }))
      const { after } = await watchOn(app, { method: 'auto' })
      expect(gapsOf(await after("UPDATE timed SET at = '11:00'"))).toEqual([
        expect.stringMatching(/^timed feed-incomplete/),
      ])
    })

    test('a skipped operation is a gap, though its transaction was open for several polls', async () => {
      const app = await feeds.fed('mysql', ITEMS, () => ({ 'skipped.operations': 'd' }))
      const { watch, after } = await watchOn(app, { method: 'auto' })
      await app.exec('BEGIN; DELETE FROM items WHERE id = 2')
      for (const _ of [1, 2, 3]) expect((await watch.next()).changes).toEqual([])
      expect(gapsOf(await after('UPDATE items SET v = 1 WHERE id = 1; COMMIT'))).toEqual([
        expect.stringMatching(/^items feed-incomplete: a row moved/),
      ])
    })

    test.each(['USAGE', 'PROCESS'])(
      "with %s, a skipped operation is a gap, though its transaction began in the second of the table's last write",
      async (right) => {
        const app = await feeds.fed('mysql', `${ITEMS} CREATE TABLE notes (id int PRIMARY KEY)`, () => ({
          'skipped.operations': 'd',
        }))
        await app.exec(`GRANT ${right} ON *.* TO ${app.reader}`)
        // A pooled connection begins its next transaction at once, and writes in it only when a request comes.
        await app.exec(`DO sleep(1 - microsecond(now(6)) / 1e6); UPDATE items SET v = 1 WHERE id = 1;
        BEGIN; SELECT * FROM items; DO sleep(3)`)
        const { after } = await watchOn(app, { method: 'auto' })
        expect(
          gapsOf(await after('DELETE FROM items WHERE id = 2; INSERT INTO notes VALUES (1); COMMIT')),
        ).toEqual([expect.stringMatching(/^items feed-incomplete: a row moved/)])
      },
    )

    test("a filtered row does not pass for another's cascade", async () => {
      const setupSql = `${ITEMS} CREATE TABLE parts (id int PRIMARY KEY, item int, FOREIGN KEY (item) REFERENCES items (id) ON DELETE CASCADE);
        INSERT INTO items VALUES (3, 0); INSERT INTO parts VALUES (1, 1), (2, 2), (3, 3)`
      const app = await feeds.fed('mysql', setupSql, () => ({ 'table.exclude.list': '.*\\.parts' }))
      const { after } = await watchOn(app, { method: 'auto' })
      expect(history(await after('DELETE FROM items WHERE id = 1'))).toEqual([['items -1,0', 'parts -1,1']])
      expect(gapsOf(await after('DELETE FROM parts WHERE id = 3; DELETE FROM items WHERE id = 2'))).toEqual([
        expect.stringMatching(/^parts feed-incomplete: a row moved/),
      ])
    })

    test("a transaction's messages give its tags", async () => {
      const { after } = await watchOn(await feeds.fed('postgres', ITEMS), { method: 'auto' })
      const comment = `/*traceparent=''00-${'a'.repeat(32)}-${'b'.repeat(16)}-01''*/`
      const period = await after(
        `UPDATE items SET v = 1; SELECT pg_logical_emit_message(true, 'readback', '${comment}')`,
      )
      expect(period.transactions).toMatchObject([{ tags: ['a'.repeat(32)] }])
    })

    // On MySQL, a row image that is not FULL stops the connector.
    test('an event that lacks its old row is a gap', async () => {
      const setupSql = `CREATE TABLE loose (id int NOT NULL, v int); INSERT INTO loose VALUES (1, 1);
      CREATE UNIQUE INDEX by_id ON loose (id); ALTER TABLE loose REPLICA IDENTITY USING INDEX by_id`
      const app = await feeds.fed('postgres', setupSql, () => ({
        'producer.override.compression.type': 'lz4',
      }))
      const { after } = await watchOn(app, { method: 'auto' })
      expect(gapsOf(await after('UPDATE loose SET v = 2'))).toEqual([
        'loose feed-incomplete: the feed lacks the old row of an update or a delete',
      ])
    })

    test("messages that Kafka deleted, a connector's snapshot and a dead broker are each a gap", async () => {
      const app = await feeds.fed('postgres', ITEMS)
      const [late, prompt] = [await watchOn(app, { method: 'auto' }), await watchOn(app, { method: 'auto' })]
      await prompt.after('UPDATE items SET v = 1')
      const admin = new Admin({ clientId: 'test', bootstrapBrokers: [feeds.kafka.broker] })
      onTestFinished(() => admin.close())
      await admin.deleteRecords({
        topics: [{ name: `${app.name}.transaction`, partitions: [{ partition: 0, offset: -1n }] }],
      })
      await admin.close()
      expect(gapsOf(await late.watch.next())).toEqual([
        expect.stringMatching(/^\* feed-incomplete: Kafka deleted/),
      ])
      expect(history(await late.after('UPDATE items SET v = 2 WHERE id = 1'))).toEqual([['items 1,1>1,2']])

      await feeds.kafka.call('PUT', `${app.name}/config`, { ...app.settings, 'snapshot.mode': 'always' })
      await expect
        .poll(async () => gapsOf(await late.watch.next()).join(), { timeout: 200_000 })
        .toMatch(/\* feed-incomplete: the connector is taking a snapshot/)

      const hasty = await watchOn({ ...app, readerUrl: app.urlWaiting(0.3) }, { method: 'auto' })
      await feeds.kafka.removeConnector(app.name)
      feeds.kafka.signal('broker', 'SIGKILL')
      expect(gapsOf(await hasty.after('UPDATE items SET v = 3'))).toEqual([
        expect.stringMatching(/^\* outage: Kafka could not be read/),
      ])
      await expect(hasty.source.watch()).rejects.toThrow(/Kafka could not be read/)
    })
  },
)
