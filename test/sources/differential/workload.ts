import { killUser } from '../../support/databases.js'
import { types } from '../shared/watching.js'

// The tables that every run has beside its random ones, and what the app does to them.

/** Transfers move money between these, so that in a consistent snapshot the sum never changes. */
export const LEDGERS = ['accounts', 'savings']

export const dialects = {
  sqlite: {
    begin: 'BEGIN IMMEDIATE',
    large: 'text',
    special: 'CREATE TABLE special (id int PRIMARY KEY, v int) WITHOUT ROWID',
    truncate: (table) => `DELETE FROM ${table}`,
    upkeep: ['PRAGMA wal_checkpoint(PASSIVE)', 'PRAGMA wal_checkpoint(TRUNCATE)', 'VACUUM', 'REINDEX'],
    rewrite: () => 'VACUUM',
    writes: () => [],
  },
  postgres: {
    begin: 'BEGIN',
    large: 'text',
    special: `CREATE UNLOGGED TABLE special (id int PRIMARY KEY, v int);
      CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE, v int);
      CREATE TABLE parts (id int PRIMARY KEY, v int) PARTITION BY RANGE (id);
      CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (10);
      CREATE TABLE high (v int, id int NOT NULL); ALTER TABLE parts ATTACH PARTITION high DEFAULT;
      ALTER TABLE children REPLICA IDENTITY FULL`,
    truncate: (table) => `TRUNCATE ${table}`,
    upkeep: ['VACUUM accounts, events', 'VACUUM FREEZE documents, parts', 'ANALYZE savings', 'CHECKPOINT'],
    rewrite: (table) => `VACUUM FULL ${table}`,
    writes: (roll) => [
      ...['deferred', 'parts'].map((table) => keyedWrite(roll, table)),
      `SELECT FROM parents WHERE id = ${roll.below(20)} FOR KEY SHARE`,
      'SET LOCAL synchronous_commit = off',
    ],
  },
  mysql: {
    begin: 'BEGIN',
    large: 'mediumtext',
    special: 'CREATE TABLE special (id int, v int, UNIQUE (id))',
    truncate: (table) => `TRUNCATE ${table}`,
    upkeep: ['FLUSH BINARY LOGS', 'ANALYZE TABLE savings'],
    rewrite: (table) => `ALTER TABLE ${table} FORCE`,
    writes: (roll) => [`REPLACE INTO parents VALUES (${roll.below(20)}, 0)`],
  },
}

export function schema(engine) {
  const rows = (row) => Array.from({ length: 10 }, (_, n) => `(${row(n)})`).join()
  return `
    CREATE TABLE accounts (id int PRIMARY KEY, balance int); INSERT INTO accounts VALUES ${rows((n) => `${n}, 0`)};
    CREATE TABLE savings (bank varchar(9), id int, balance int, PRIMARY KEY (bank, id));
    INSERT INTO savings VALUES ${rows((n) => `'it''s ${n % 2}', ${n}, 0`)};
    CREATE TABLE parents (id int PRIMARY KEY, v int); INSERT INTO parents VALUES ${rows((n) => `${n}, 0`)};
    CREATE TABLE children (id int PRIMARY KEY, v int,
      FOREIGN KEY (v) REFERENCES parents (id) ON DELETE CASCADE ON UPDATE CASCADE);
    CREATE TABLE toys (id int PRIMARY KEY, v int, FOREIGN KEY (v) REFERENCES children (id) ON DELETE SET NULL);
    CREATE TABLE documents (id int PRIMARY KEY, v int, body ${dialects[engine].large});
    CREATE TABLE events (id int, v int);
    CREATE TABLE tickets (id ${types[engine].serial}, v int);
    CREATE TABLE shifting (id int PRIMARY KEY, v int);
    ${dialects[engine].special}`
}

function keyedWrite(roll, table) {
  const [id, other] = [roll.below(20), roll.below(20)]
  return roll.pick([
    `INSERT INTO ${table} (id, v) VALUES (${id}, ${other})`,
    `INSERT INTO ${table} (id, v) VALUES (${id}, ${other})`,
    `UPDATE ${table} SET v = ${other} WHERE id = ${id}`,
    `UPDATE ${table} SET v = v WHERE id < ${id}`,
    `UPDATE ${table} SET id = ${other} WHERE id = ${id}`,
    `DELETE FROM ${table} WHERE id = ${id}`,
  ])
}

/** It does not compress, and differs from its like only at the end, so that it fills pages of its own. */
function largeText(roll) {
  const words = Array.from({ length: roll.pick([1, 600, 4000]) }, (_, n) =>
    ((n * n * 7919) % 1_000_003).toString(36),
  )
  return `${words.join('')}${roll.below(10)}`
}

function write(roll, engine) {
  if (roll.oneIn(8)) return `UPDATE documents SET body = '${largeText(roll)}' WHERE id = ${roll.below(8)}`
  return roll.pick([
    ...['parents', 'children', 'toys', 'documents', 'events', 'special', 'shifting'].map((table) =>
      keyedWrite(roll, table),
    ),
    roll.oneIn(9)
      ? 'DELETE FROM tickets WHERE v > 0'
      : `INSERT INTO tickets (v) VALUES (${1 + roll.below(9)})`,
    ...dialects[engine].writes(roll),
  ])
}

/** The statements of one transaction. */
export function transaction(roll, engine) {
  if (roll.oneIn(3)) return [write(roll, engine)]
  const amount = 1 + roll.below(99)
  const undone = ['SAVEPOINT s', write(roll, engine), roll.pick(['ROLLBACK TO s', 'RELEASE SAVEPOINT s'])]
  return [
    dialects[engine].begin,
    // One account comes first in each, and one write, so that writers seldom deadlock.
    `UPDATE accounts SET balance = balance - ${amount} WHERE id = ${roll.below(10)}`,
    `UPDATE savings SET balance = balance + ${amount} WHERE id = ${roll.below(10)}`,
    ...(roll.oneIn(4) ? undone : [write(roll, engine)]),
    roll.oneIn(8) ? 'ROLLBACK' : 'COMMIT',
  ]
}

/** A statement that may cost a method its sight of `tables`, and leaves their columns as they are. */
export function upheaval(roll, engine) {
  const { truncate, rewrite } = dialects[engine]
  const table = roll.pick(['events', 'special', 'documents', 'shifting'])
  return { sql: roll.pick([truncate, rewrite])(table), tables: [table] }
}

/** Each call gives the next change of a definition. */
export function redefinitions(engine) {
  const steps = [
    ['shifting', 'ALTER TABLE shifting ADD more int DEFAULT 3'],
    ['extra', 'CREATE TABLE extra (id int PRIMARY KEY, v int); INSERT INTO extra VALUES (1, 1), (2, 2)'],
    ['shifting', 'CREATE INDEX by_v ON shifting (v)'],
    ['shifting', 'ALTER TABLE shifting RENAME COLUMN more TO most'],
    ['extra', 'ALTER TABLE extra RENAME TO spare', 'spare'],
    ['shifting', 'ALTER TABLE shifting DROP COLUMN most'],
    ['shifting', `DROP INDEX by_v${engine === 'mysql' ? ' ON shifting' : ''}`],
    ['spare', 'DROP TABLE spare'],
  ]
  let done = 0
  return () => {
    const [table, sql, ...others] = steps[done++ % steps.length]
    return { sql, tables: [table, ...others] }
  }
}

/** Ends readback's connections. On SQLite it has none, and the app's go, which takes the WAL away. */
export async function loseConnections(app, admin) {
  if (app.engine === 'mysql') await killUser(admin, app.reader)
  else if (app.engine === 'sqlite') await admin.hangUp()
  else
    await admin.exec(`SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = '${app.reader}'`)
}
