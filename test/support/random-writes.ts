import fc from 'fast-check'

// Random schemas and writes, with an in-memory model that says what they must change.

const texts = ['', ' ', 'a', 'A', 'a ', 'é', '😀', "'", '"', '\\', 'x\ny', 'null', '1', 'z'.repeat(150)]
const kinds = {
  integer: {
    sql: { sqlite: 'INTEGER', postgres: 'bigint', mysql: 'bigint' },
    values: ['0', '1', '-1', '9007199254740992', '9007199254740993', '-9223372036854775807'].map((num) => ({
      num,
    })),
  },
  text: { sql: { sqlite: 'TEXT', postgres: 'text', mysql: 'varchar(200)' }, values: texts },
  bytes: {
    sql: { sqlite: 'BLOB', postgres: 'bytea', mysql: 'blob' },
    values: ['', '00', '0000', '00ff', 'fe', '61'].map((hex) => ({ hex })),
  },
}

const keyColumns = {
  none: [],
  integer: [['id', 'integer']],
  text: [['code', 'text']],
  composite: [
    ['id', 'integer'],
    ['code', 'text'],
  ],
}

const picks = fc.array(fc.nat(999), { minLength: 4, maxLength: 4 })
const write = fc.record({
  kind: fc.constantFrom('insert', 'insert', 'update', 'rekey', 'delete', 'rolled-back'),
  table: fc.nat(99),
  row: fc.nat(9999),
  picks,
})

/** Up to three tables, and up to three rounds of writes to them. */
export const scenarios = fc.record({
  tables: fc.array(
    fc.record({
      key: fc.constantFrom(...Object.keys(keyColumns)),
      columns: fc.array(fc.constantFrom(...Object.keys(kinds)), { minLength: 1, maxLength: 4 }),
      rows: fc.constantFrom(0, 3, 20, 700),
    }),
    { minLength: 1, maxLength: 3 },
  ),
  rounds: fc.array(fc.array(write, { maxLength: 12 }), { minLength: 1, maxLength: 3 }),
})

function literal(engine, value) {
  if (value === null) return 'NULL'
  if (typeof value === 'string') {
    return `'${(engine === 'mysql' ? value.replaceAll('\\', '\\\\') : value).replaceAll("'", "''")}'`
  }
  return value.num ?? (engine === 'postgres' ? `'\\x${value.hex}'` : `x'${value.hex}'`)
}

const text = (value) => JSON.stringify(value)
const only = (row, columns) => Object.fromEntries(columns.map((column) => [column, row[column]]))

class ModelTable {
  rows = []
  #serial = 0

  constructor(engine, name, shape) {
    this.engine = engine
    this.name = name
    this.key = keyColumns[shape.key].map(([column]) => column)
    this.data = shape.columns.map((kind, index) => [`c${index}`, kind])
    this.columns = [...keyColumns[shape.key], ...this.data]
  }

  create(count) {
    const columns = this.columns.map(([name, kind]) => `${name} ${kinds[kind].sql[this.engine]}`)
    const key = this.key.length > 0 ? [`PRIMARY KEY (${this.key})`] : []
    const rows = Array.from({ length: count }, (_, n) => this.#newRow([n, n >> 1, n * 7, n >> 3]))
    return `CREATE TABLE ${this.name} (${[...columns, ...key]}); ${count > 0 ? this.#insert(rows) : ''}`
  }

  /** Makes the write in the model, and returns its SQL. */
  apply({ kind, row, picks }) {
    if (kind === 'rolled-back') return `BEGIN; DELETE FROM ${this.name}; ROLLBACK;`
    if (kind === 'insert' || this.rows.length === 0) return this.#insert([this.#newRow(picks)])
    const target = this.rows[row % this.rows.length]
    const by = this.key.length > 0 ? this.key : this.columns.map(([name]) => name)
    const hit = (other) => text(only(other, by)) === text(only(target, by))
    const where = by.map((column) => this.#equals(column, target[column])).join(' AND ')
    if (kind === 'delete') {
      this.rows = this.rows.filter((other) => !hit(other))
      return `DELETE FROM ${this.name} WHERE ${where};`
    }
    const moved = this.data[picks[3] % this.data.length][0]
    const set = only(this.#newRow(picks), kind === 'rekey' ? [...this.key, moved] : [moved])
    this.rows = this.rows.map((other) => (hit(other) ? { ...other, ...set } : other))
    const list = Object.entries(set).map(([column, value]) => `${column} = ${literal(this.engine, value)}`)
    return `UPDATE ${this.name} SET ${list} WHERE ${where};`
  }

  changesSince(old) {
    const identity = (row) => (this.key.length > 0 ? only(row, this.key) : row)
    const all = this.columns.map(([name]) => name)
    const left = new Map()
    for (const row of old) left.set(text(identity(row)), [...(left.get(text(identity(row))) ?? []), row])
    const changes = this.rows.flatMap((after) => {
      const key = identity(after)
      const before = left.get(text(key))?.pop()
      if (!before) return [{ change: 'added', key, columns: all, after }]
      const columns = all.filter((column) => text(before[column]) !== text(after[column]))
      return columns.length > 0 ? [{ change: 'changed', key, columns, before, after }] : []
    })
    const removed = [...left.values()]
      .flat()
      .map((before) => ({ change: 'removed', key: identity(before), columns: all, before }))
    return [...changes, ...removed].map((change) => ({ table: this.name, ...change }))
  }

  #newRow(picks) {
    const serial = ++this.#serial
    const id = this.key.length > 1 ? serial % 5 : (serial * 7919) % 10007
    const key = only(
      { id: { num: String(id) }, code: `${['a-', 'A_', 'b '][serial % 3]}${serial}` },
      this.key,
    )
    const data = this.data.map(([name, kind], index) => {
      const values = [null, ...kinds[kind].values]
      return [name, values[picks[index] % values.length]]
    })
    return { ...key, ...Object.fromEntries(data) }
  }

  #insert(rows) {
    this.rows = [...this.rows, ...rows]
    const tuples = rows.map((row) => `(${Object.values(row).map((value) => literal(this.engine, value))})`)
    return `INSERT INTO ${this.name} VALUES ${tuples};`
  }

  #equals(column, value) {
    if (value === null) return `${column} IS NULL`
    // MySQL's `=` would ignore trailing spaces.
    const exactly = this.engine === 'mysql' && typeof value === 'string' ? 'BINARY ' : ''
    return `${column} = ${exactly}${literal(this.engine, value)}`
  }
}

/** Builds the scenario's tables in `app`. `play` makes one round's writes and returns the changes they owe. */
export async function stage(app, scenario) {
  await app.exec('DROP TABLE IF EXISTS t0; DROP TABLE IF EXISTS t1; DROP TABLE IF EXISTS t2')
  const tables = scenario.tables.map((shape, index) => new ModelTable(app.engine, `t${index}`, shape))
  for (const [index, table] of tables.entries())
    await app.exec(table.create(scenario.tables[index].rows).trim())
  return {
    async play(round) {
      const before = tables.map((table) => table.rows)
      for (const write of round) await app.exec(tables[write.table % tables.length].apply(write))
      return inOrder(tables.flatMap((table, index) => table.changesSince(before[index])))
    },
  }
}

export function inOrder(changes) {
  const rank = ({ table, change, key }) => text([table, change, key])
  return changes.toSorted((a, b) => Number(rank(a) > rank(b)) - Number(rank(a) < rank(b)))
}
