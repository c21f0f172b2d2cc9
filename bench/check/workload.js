// Thirty tables of seven columns, a write of three rows, and its contract.

const TABLES = [
  'orders',
  'comments',
  'drafts',
  'clerks',
  ...Array.from({ length: 26 }, (_, n) => `other_${n}`),
]
const BIG_SHARE = 0.4
/** Above every generated id. */
const NEW_IDS = 1_000_000_000
export const MIN_ROWS = 10_000
export const FLOOD_ROWS = 1_000_000

export const schema = [
  ...TABLES.map(
    (table) => `CREATE TABLE ${table} (id INTEGER PRIMARY KEY, order_id int, clerk_id int, code varchar(24),
      amount int, note varchar(80), stamp int)`,
  ),
  'CREATE INDEX comments_by_code ON comments (code)',
  'CREATE INDEX clerks_by_code ON clerks (code)',
]

function rowsOf(table, total) {
  const small = Math.floor((total * (1 - BIG_SHARE)) / (TABLES.length - 1))
  return table === 'orders' ? total - small * (TABLES.length - 1) : small
}

/** `series(first, last)` is the engine's table expression with the column `n`. */
export function growth(series, from, to) {
  return TABLES.map(
    (table) => `INSERT INTO ${table} SELECT n, n % 4001, n % 101, concat('c', ${NEW_IDS} + n), n % 997,
      concat('A line of plain text, about as long as a short remark is, number ', n), 1700000000
      FROM ${series(rowsOf(table, from) + 1, rowsOf(table, to))}`,
  )
}

/** The params of the nth write. Each deletes the draft that has its number, so there is an end to them. */
export function paramsOf(serial, rows) {
  if (serial > rowsOf('drafts', rows)) throw new Error('the drafts have run out')
  const clerk = 1 + (serial % 100)
  const order = 1 + ((serial * 7919) % rowsOf('orders', rows))
  return {
    draft: serial,
    comment: NEW_IDS + serial,
    order,
    code: `new${serial}`,
    clerk: `c${NEW_IDS + clerk}`,
  }
}

export function write({ draft, comment, order, code, clerk }) {
  return `BEGIN;
    UPDATE orders SET amount = amount + 1 WHERE id = ${order};
    INSERT INTO comments (id, order_id, clerk_id, code)
      SELECT ${comment}, ${order}, id, '${code}' FROM clerks WHERE code = '${clerk}';
    DELETE FROM drafts WHERE id = ${draft};
    COMMIT`
}

/** Updates that lack their WHERE, in a database of `FLOOD_ROWS`. */
export const flood = TABLES.map((table) => `UPDATE ${table} SET stamp = 0 - stamp`).join(';')

/** It has the default waits, unless `waits` is false: a check then costs only its reading and judging. */
export function contract(url, method, waits = true) {
  return `
verifier: {kind: database, url: ${JSON.stringify(url)}, method: ${method}${waits ? '' : ', timeout_s: 0.001'}}
effects:
  - kind: record_written
    name: comment
    table: comments
    count_new_only: true
    match:
      code: {param: code}
      order_id: {param: order}
      clerk_id: {lookup: clerks.id, where: {code: {param: clerk}}}
    columns: {id: {param: comment}}
  - kind: record_deleted
    table: drafts
    match: {id: {param: draft}}
frame:
  ${waits ? '' : 'database: {settle_s: 0}'}
  related:
    - table: orders
      change: changed
      link: {id: {same_as: comment.order_id}}
      columns: {amount: {step: 1}}
`
}
