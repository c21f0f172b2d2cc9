import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { openDatabase } from '../../src/sources/open-database.js'
import { database, ownServer } from '../support/databases.js'
import { isOracle, onMariaDb } from '../support/mysql-flavors.js'
import { available } from '../support/needs.js'
import { expectConfirmed, expectIndeterminate } from './check.js'
import { clinic, noteWritten, SAVE } from './clinic.js'

/** Roles and counts of statements belong to the whole server. */
async function alone(engine, setup, options) {
  const server = await ownServer(engine, options)
  const app = await clinic(engine, setup, (_, sql) => database(engine, sql, server.url))
  const by = (method, url) => (sql, keys) =>
    app.check(SAVE + sql, { verifier: { kind: 'database', url, method }, ...keys })
  return { ...app, server, by }
}

async function expectStopped(check, verdict, harms) {
  for (const [sql, cause] of harms) {
    const result = await check(sql)
    expect([result.verdict, result.reasons.join()], sql).toEqual([verdict, expect.stringMatching(cause)])
  }
}

describe.runIf(available('postgres-server')).each(['scan', 'auto', 'log'])('PostgreSQL by %s', (method) => {
  test('rights, sequences and large objects are part of "nothing else"', async () => {
    const app = await alone(
      'postgres',
      `CREATE ROLE clerk; CREATE ROLE guest; GRANT SELECT ON log TO clerk; CREATE SEQUENCE invoice START 900 MINVALUE 1;
       CREATE SEQUENCE down INCREMENT -1 CACHE 5; SELECT setval('down', -50);
       CREATE FUNCTION one() RETURNS int LANGUAGE sql AS 'SELECT 1'`,
    )
    const check = app.by(method, app.url)
    expectConfirmed(await check("SELECT nextval('invoice'), nextval('down')"))
    expectConfirmed(await check('GRANT ALL ON billing TO guest; REVOKE ALL ON billing FROM guest'))
    await expectStopped(check, 'REFUTED', [
      ['GRANT ALL ON patients TO PUBLIC', /access to patients/],
      ['GRANT UPDATE (amount) ON billing TO PUBLIC', /access to billing/],
      ['GRANT CREATE ON SCHEMA public TO PUBLIC', /schema public/],
      ['REVOKE EXECUTE ON FUNCTION one FROM PUBLIC', /access to one/],
      ['GRANT ALL ON invoice TO PUBLIC', /access to invoice/],
      [`GRANT CREATE ON DATABASE ${app.name} TO PUBLIC`, /access to the database/],
      ['ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC', /default privileges/],
      ['ALTER TABLE billing OWNER TO clerk', /access to billing/],
      ['GRANT clerk TO guest', /roles/],
      ['CREATE ROLE boss SUPERUSER', /roles/],
      ['CREATE ROLE spy IN ROLE pg_read_all_data', /roles/],
      ["SELECT setval('invoice', 5)", /invoice was set back/],
      ["SELECT setval('down', -1)", /down was set back/],
      ['ALTER SEQUENCE invoice RESTART 5000', /sequence invoice/],
      ['ALTER SEQUENCE log_id_seq INCREMENT 2', /sequence log_id_seq/],
      ['DROP SEQUENCE down', /sequences/],
      ["SELECT lo_from_bytea(4711, 'deed')", /added to pg_catalog.pg_largeobject/],
      ["SELECT lo_put(4711, 0, 'f')", /pg_largeobject changed \(data\)/],
      ['GRANT ALL ON LARGE OBJECT 4711 TO PUBLIC', /lomacl/],
    ])
    const allow_tables = ['pg_catalog.pg_largeobject', 'pg_catalog.pg_largeobject_metadata']
    expectConfirmed(await check("SELECT lo_from_bytea(0, 'scan')", { frame: { database: { allow_tables } } }))
    await app.exec(`ALTER ROLE ${app.reader} REPLICATION`)
    await expectStopped(app.by(method, app.readerUrl), 'REFUTED', [
      [
        'SELECT lo_unlink(oid) FROM pg_largeobject_metadata',
        /removed from pg_catalog.pg_largeobject_metadata/,
      ],
    ])
  })

  test('so are the settings of this database, and not those of another or of the server', async () => {
    const app = await alone(
      'postgres',
      `CREATE ROLE clerk LOGIN; GRANT SELECT ON log TO clerk; CREATE ROLE tenant LOGIN; CREATE SCHEMA empty;
       CREATE PUBLICATION feed FOR TABLE log; CREATE FUNCTION one() RETURNS int LANGUAGE sql AS 'SELECT 1'`,
    )
    await app.exec('CREATE DATABASE theirs OWNER tenant')
    await app.exec(`ALTER ROLE ${app.reader} REPLICATION`)
    const check = app.by(method, app.readerUrl)
    for (const sql of [
      "ALTER DATABASE theirs SET work_mem = '8MB'; COMMENT ON DATABASE theirs IS 'x'",
      "ALTER ROLE tenant CONNECTION LIMIT 3; ALTER ROLE tenant SET work_mem = '8MB'",
      "ALTER ROLE clerk IN DATABASE theirs SET work_mem = '8MB'",
      'CREATE ROLE next LOGIN; GRANT CONNECT ON DATABASE theirs TO next',
      "CREATE TEMP TABLE x (a int PRIMARY KEY) WITH (fillfactor = 50); COMMENT ON TABLE x IS 'x'; ANALYZE",
      'ALTER TABLE log SET (fillfactor = 50); ALTER TABLE log RESET (fillfactor)',
    ])
      expectConfirmed(await check(sql))
    await expectStopped(check, 'REFUTED', [
      [`ALTER DATABASE ${app.name} SET synchronous_commit = off`, /configuration of the database/],
      [`ALTER DATABASE ${app.name} CONNECTION LIMIT 50`, /configuration of the database/],
      [`ALTER ROLE clerk IN DATABASE ${app.name} SET work_mem = '8MB'`, /configuration of the database/],
      ["ALTER ROLE ALL SET work_mem = '8MB'", /configuration of the database/],
      ['ALTER ROLE clerk SET default_transaction_read_only = on', /configuration of the role clerk/],
      ['ALTER ROLE clerk CONNECTION LIMIT 0', /configuration of the role clerk/],
      ['ALTER TABLE log SET (autovacuum_enabled = false)', /storage or replica identity of log/],
      ['ALTER TABLE log SET (toast.autovacuum_enabled = false)', /storage or replica identity of log/],
      ['ALTER TABLE log ALTER line SET STORAGE PLAIN', /storage or replica identity of log/],
      ['ALTER TABLE log REPLICA IDENTITY NOTHING', /storage or replica identity of log/],
      ["COMMENT ON TABLE log IS '@omit'", /comment on log/],
      ["COMMENT ON COLUMN log.line IS '@omit'", /comment on log/],
      ["COMMENT ON FUNCTION one IS '@omit'", /list of comments/],
      ['COMMENT ON SCHEMA public IS NULL', /list of comments/],
      ['ALTER PUBLICATION feed ADD TABLE billing', /list of publications/],
      ['ALTER PUBLICATION feed ADD TABLES IN SCHEMA empty', /list of publications/],
      ["ALTER PUBLICATION feed SET (publish = 'insert')", /list of publications/],
      ['DROP PUBLICATION feed', /list of publications/],
      ['DROP SCHEMA empty', /list of schemas/],
    ])
    await expectStopped(check, 'INDETERMINATE', [
      ['CREATE ROLE door LOGIN', /a role that can log in/],
      ['ALTER ROLE door REPLICATION', /a role that can log in/],
    ])
  })
})

describe.runIf(available('mysql-server'))('MariaDB', () => {
  test.each(['scan', 'auto'])(
    "by %s, the database's defaults and its accounts are compared",
    async (method) => {
      const app = await alone(
        'mysql',
        `CREATE USER guest, member, stranger; GRANT SELECT ON log TO guest; CREATE ROLE clerk;
       GRANT DELETE ON log TO clerk; GRANT clerk TO member; CREATE DATABASE theirs`,
      )
      const check = app.by(method, app.url)
      expectConfirmed(
        await check(`ALTER DATABASE theirs CHARACTER SET latin1; ALTER USER stranger ACCOUNT LOCK;
        GRANT PROCESS ON *.* TO guest; SET GLOBAL max_connections = 99`),
      )
      await expectStopped(check, 'REFUTED', [
        ['ALTER DATABASE CHARACTER SET latin1', /configuration of the database/],
        ['ALTER USER guest ACCOUNT LOCK', /account 'guest'@'%'/],
        ['ALTER USER guest WITH MAX_USER_CONNECTIONS 1', /account 'guest'@'%'/],
        ["ALTER USER member IDENTIFIED BY 'throwaway'", /account 'member'@'%'/],
      ])
      const [{ hash }] = await app.query(
        "SELECT authentication_string AS hash FROM mysql.user WHERE user = 'member'",
      )
      const snapshot = await (await openDatabase({ url: app.url }, { method: 'scan' })).snapshot()
      await snapshot.close()
      expect(JSON.stringify(snapshot.definitions)).not.toContain(String(hash))
    },
  )

  test.each(['scan', 'auto', 'log'])(
    'by %s, rights and sequences are part of "nothing else"',
    async (method) => {
      const app = await alone(
        'mysql',
        'CREATE USER guest; CREATE ROLE clerk; GRANT DELETE ON log TO clerk; CREATE PROCEDURE p() SELECT 1' +
          onMariaDb('; CREATE SEQUENCE invoice'),
      )
      const check = app.by(method, app.url)
      expectConfirmed(
        await check('SELECT 1 /*M! , nextval(invoice) */; CREATE ROLE idle; GRANT idle TO guest'),
      )
      await expectStopped(check, 'REFUTED', [
        ['GRANT ALL ON patients TO guest', /access to/],
        ['GRANT UPDATE (amount) ON billing TO guest', /access to/],
        [`GRANT DELETE ON ${app.name}.* TO guest`, /access to/],
        ['GRANT UPDATE ON *.* TO guest', /access to/],
        ['GRANT EXECUTE ON PROCEDURE p TO guest', /access to/],
        ['GRANT clerk TO guest', /access to/],
      ])
      if (isOracle) return
      await expectStopped(check, 'INDETERMINATE', [
        ['ALTER SEQUENCE invoice RESTART; SELECT nextval(invoice)', /restarted/],
      ])
      expect((await check('ALTER SEQUENCE invoice RESTART')).verdict).not.toBe('CONFIRMED')
    },
  )

  test.each(['scan', 'auto'])(
    'by %s, a change to a program that the account cannot see is a gap',
    async (method) => {
      const app = await alone(
        'mysql',
        'CREATE VIEW v AS SELECT id FROM patients; CREATE PROCEDURE p() SELECT 1',
      )
      await app.exec(`GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO ${app.reader}`)
      const check = app.by(method, app.readerUrl)
      expectConfirmed(await check('CALL p(); SELECT * FROM v'))
      await expectStopped(check, 'INDETERMINATE', [
        ['CREATE OR REPLACE VIEW v AS SELECT id FROM patients WHERE id > 1', /grant SHOW VIEW/],
        ['DROP PROCEDURE p', /a routine was/],
        ['CREATE EVENT e ON SCHEDULE EVERY 1 DAY DISABLE DO DELETE FROM patients', /grant EVENT/],
      ])
    },
  )

  test('the binlog shows a grant to an account that cannot list rights', async () => {
    const app = await alone('mysql', 'CREATE USER guest')
    await app.exec(`GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO ${app.reader}`)
    const check = app.by('auto', app.readerUrl)
    expectConfirmed(await check('GRANT SELECT ON app.* TO guest; GRANT PROCESS ON *.* TO guest'))
    const grants = ['patients', `${app.name}.*`, '*.*'].map((on) => [
      `GRANT DELETE ON ${on} TO guest`,
      /a right was/,
    ])
    await expectStopped(check, 'INDETERMINATE', grants)
  })
})

async function expectStaleEverywhere(app) {
  const unwritten = () => {}
  const sql = { verifier: app.sql('SELECT * FROM notes'), effects: [{ ...noteWritten, table: undefined }] }
  for (const result of [await app.check(unwritten), await app.checkWith(unwritten, sql)]) {
    expect([result.verdict, result.reasons.join()]).toEqual([
      'INDETERMINATE',
      expect.stringMatching(/read the primary/),
    ])
  }
}

test.runIf(available('postgres-server'))('a standby never says that a write did not land', async () => {
  const app = await alone('postgres')
  writeFileSync(join(app.server.dir, 'data/standby.signal'), '')
  process.kill((await app.query('SELECT pg_backend_pid() AS pid'))[0].pid, 'SIGKILL')
  const inRecovery = async () => (await app.connect()).query('SELECT pg_is_in_recovery() AS yes')
  await expect.poll(inRecovery, { timeout: 60_000 }).toEqual([{ yes: true }])
  await expectStaleEverywhere(app)
})

test.runIf(available('mysql-server'))(
  'nor does a replica, whether it runs, has stopped or is only read-only',
  async () => {
    const [app, primary] = [await alone('mysql', '', ['--server-id=2']), await ownServer('mysql')]
    await app.exec('SET GLOBAL read_only = 1')
    await expectStaleEverywhere(app)
    await app.exec(`SET GLOBAL read_only = 0;
    CHANGE MASTER TO master_host = '127.0.0.1', master_port = ${new URL(primary.url).port}, master_user = 'app'`)
    await expectStaleEverywhere(app)
    await app.exec('START SLAVE SQL_THREAD')
    // MySQL tells an account with SELECT alone nothing of its replication. This is a right that the binlog needs too.
    if (isOracle) await app.exec(`GRANT REPLICATION CLIENT ON *.* TO ${app.reader}`)
    expectIndeterminate(await app.by('scan', app.readerUrl)(''), /replica/)
  },
)
