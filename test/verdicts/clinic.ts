import { database } from '../support/databases.js'
import { check, param } from './check.js'

export const serial = {
  sqlite: 'INTEGER PRIMARY KEY AUTOINCREMENT',
  postgres: 'SERIAL PRIMARY KEY',
  mysql: 'INTEGER PRIMARY KEY AUTO_INCREMENT',
}

const dialects = { sqlite: 'sqlite', postgres: 'postgresql', mysql: 'mysql' }
const drivers = { postgres: 'psycopg', mysql: 'pymysql' }

export const SETTLE = { settle_s: 0.02 }
export const params = { patient: '1', body: 'calm' }
export const match = { patient_id: param('patient'), body: param('body') }
export const noteWritten = {
  kind: 'record_written',
  name: 'note',
  table: 'notes',
  count_new_only: true,
  match,
}
export const SAVE = "INSERT INTO notes (patient_id, body) VALUES (1, 'calm');"

/** The keys by which a `sql` verifier and `frame.database.read` reach a database. */
function connectionKeys({ engine, url }) {
  if (engine === 'sqlite') return { sqlite_database: url.slice('sqlite:'.length) }
  const { hostname: host, port, username: user, password, pathname } = new URL(url)
  const name = { [engine === 'postgres' ? 'dbname' : 'database']: pathname.slice(1) }
  const account = { user, ...(password && { password }) }
  return { sql_driver: drivers[engine], sql_connect_args: { host, port: Number(port), ...account, ...name } }
}

/** Two patients, a note of the second, and empty tables for bills and a log. */
export async function clinic(engine, moreSql = '', create = database) {
  const db = await create(
    engine,
    `CREATE TABLE patients (id INTEGER PRIMARY KEY, name TEXT, phone TEXT);
     CREATE TABLE notes (id ${serial[engine]}, patient_id INTEGER, body TEXT, flag TEXT);
     CREATE TABLE billing (id ${serial[engine]}, note_id INTEGER, amount DECIMAL(10, 2));
     CREATE TABLE log (id ${serial[engine]}, note_id INTEGER, line TEXT);
     INSERT INTO patients VALUES (1, 'Ann', '0042'), (2, 'Bo', NULL);
     INSERT INTO notes (patient_id, body) VALUES (2, 'old');
     ${moreSql}`,
  )
  const read = connectionKeys(db)
  const contract = ({ frame, ...keys } = {}) => ({
    verifier: { kind: 'database', url: db.url },
    effects: [noteWritten],
    ...keys,
    frame: { ...frame, database: { ...SETTLE, ...frame?.database } },
  })
  const run = (write) => (typeof write === 'string' ? () => db.exec(write) : write)
  return {
    ...db,
    contract,
    /** `write` is SQL or a function; `keys` overlay a contract that expects one new note. */
    check: (write, keys, given = params) => check(contract(keys), given, run(write)),
    /** The same, for a contract that is given whole. */
    checkWith: (write, whole, given = params) => check(whole, given, run(write)),
    sql: (query) => ({ kind: 'sql', sql_query: query, timeout_s: 30, ...read }),
    frameDatabase: (keys) => ({ dialect: dialects[engine], read, ...SETTLE, ...keys }),
  }
}
