// A writing connection that shares no code with readback, so that a trial's faults are independent of it.

/**
 * `query(sql, values)` takes `?` and double-quoted names on every engine, and gives `{ rows, moved }`.
 * `keyOf(table)` names the column that stands for `id`.
 * @returns {Promise<{ query: Function, close: Function, keyOf?: Function }>}
 */
async function open(url) {
  if (url.startsWith('sqlite:')) {
    const { default: Database } = await import('better-sqlite3')
    const db = new Database(url.slice('sqlite:'.length), { fileMustExist: true, timeout: 20_000 })
    const query = (sql, values) => {
      const statement = db.prepare(sql)
      return statement.reader ? { rows: statement.all(values) } : { moved: statement.run(values).changes }
    }
    const hasId = (table) => db.prepare("SELECT 1 FROM pragma_table_info(?) WHERE name = 'id'").get(table)
    return { query, close: () => db.close(), keyOf: (table) => (hasId(table) ? 'id' : 'rowid') }
  }
  if (url.startsWith('postgres')) {
    const { default: pg } = await import('pg')
    const client = new pg.Client(url)
    await client.connect()
    const query = async (sql, values) => {
      let position = 0
      const result = await client.query(
        sql.replaceAll('?', () => `$${++position}`),
        values,
      )
      return { rows: result.rows, moved: result.rowCount }
    }
    // Of a key of several columns, the last has to tell the rows apart.
    const { rows: keys } = await client.query(`
      SELECT relname, attname FROM pg_constraint JOIN pg_class ON pg_class.oid = conrelid
      JOIN pg_attribute ON attrelid = conrelid AND attnum = conkey[cardinality(conkey)] WHERE contype = 'p'`)
    const keyOf = (table) => keys.find(({ relname }) => relname === table)?.attname ?? 'id'
    return { query, close: () => client.end(), keyOf }
  }
  const { createConnection } = await import('mysql2/promise')
  const connection = await createConnection(url)
  await connection.query("SET sql_mode = 'ANSI_QUOTES,STRICT_ALL_TABLES'")
  const query = async (sql, values) => {
    const [result] = await connection.query(sql, values)
    return Array.isArray(result) ? { rows: result } : { moved: result.affectedRows }
  }
  return { query, close: () => connection.end() }
}

/**
 * Runs `work` with edits of single rows, in tables keyed by `id`, by SQLite's rowid or by PostgreSQL's primary key. An edit that moves nothing throws.
 * `repairs` lists, as plain data, the calls that take the edits back, in the order to make them.
 */
export async function withSql(url, work) {
  const { query, close, keyOf = () => 'id' } = await open(url)
  const repairs = []
  const nameOf = (table, column) => `"${column === 'id' ? keyOf(table) : column}"`
  const equalities = (table, row) => Object.keys(row).map((column) => `${nameOf(table, column)} = ?`)

  async function moveOne(sql, values) {
    const { moved } = await query(sql, values)
    if (moved !== 1) throw new Error(`${sql} moved ${moved} rows, not 1`)
  }

  async function rows(table, where) {
    const sql = `SELECT *, ${keyOf(table)} AS id FROM "${table}" WHERE ${equalities(table, where).join(' AND ')} ORDER BY "${table}".${keyOf(table)}`
    return (await query(sql, Object.values(where))).rows
  }

  /** The newest row that fits. */
  async function row(table, where) {
    const found = (await rows(table, where)).at(-1)
    if (!found) throw new Error(`No row of ${table} has ${JSON.stringify(where)}`)
    return found
  }

  async function update(table, id, values) {
    const before = await row(table, { id })
    await moveOne(`UPDATE "${table}" SET ${equalities(table, values).join(', ')} WHERE ${keyOf(table)} = ?`, [
      ...Object.values(values),
      id,
    ])
    if (JSON.stringify(await row(table, { id })) === JSON.stringify(before)) {
      throw new Error(`The update of ${table} changed nothing`)
    }
    repairs.unshift([
      'update',
      table,
      id,
      Object.fromEntries(Object.keys(values).map((key) => [key, before[key]])),
    ])
  }

  /** With `id` undefined, the database picks one. */
  async function insert(table, values) {
    const key = keyOf(table)
    const { id: alias, ...own } = values
    const all = { ...own, [key]: alias ?? own[key] }
    const given = Object.entries(all).filter(([, value]) => value !== undefined)
    const names = given.map(([column]) => nameOf(table, column))
    const sql = `INSERT INTO "${table}" (${names.join(', ')}) VALUES (${names.map(() => '?').join(', ')})`
    await moveOne(
      sql,
      given.map(([, value]) => value),
    )
    const id = all[key] ?? (await query(`SELECT MAX(${key}) AS id FROM "${table}"`, [])).rows[0].id
    repairs.unshift(['remove', table, id])
  }

  async function remove(table, id) {
    const before = await row(table, { id })
    await moveOne(`DELETE FROM "${table}" WHERE ${keyOf(table)} = ?`, [id])
    repairs.unshift(['insert', table, before])
  }

  try {
    return await work({ rows, row, update, insert, remove, repairs })
  } finally {
    await close()
  }
}

export function repair(url, repairs) {
  return withSql(url, async (sql) => {
    for (const [edit, ...args] of repairs) await sql[edit](...args)
  })
}

/** Every row of the database as text, each after its table's name. */
export async function everyRow(url) {
  const { query, close } = await open(url)
  const schema = url.startsWith('postgres') ? 'current_schema()' : 'database()'
  const tables = url.startsWith('sqlite:')
    ? "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'"
    : `SELECT table_name AS name FROM information_schema.tables WHERE table_type = 'BASE TABLE' AND table_schema = ${schema}`
  const all = []
  for (const { name } of (await query(tables, [])).rows) {
    // The driver would round a time to milliseconds.
    const columns = url.startsWith('postgres') ? 'one::text' : '*'
    const { rows } = await query(`SELECT ${columns} FROM "${name}" AS one`, [])
    all.push(...rows.map((row) => `${name} ${JSON.stringify(row)}`))
  }
  await close()
  return all
}
