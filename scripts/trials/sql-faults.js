// What SQL does to a correct write to spoil it. Nothing here reads a contract.
//
// A fault is `(sql, write) => …`, or null where it has no meaning. `write` holds:
//   i, last      the number of the seeded record that is written to, and of one that no write touches
//   actor, other the ids of its user and of another
//   old, row     the record before and after the write; where it is gone, `row` is `old`
//   kind         the kind's description
import { withSql } from './sql.js'

export const FAULTS = [
  'wrong value',
  'wrong parent',
  'duplicate',
  'undone',
  'another row edited',
  'another table',
  'unrelated removal',
  'extra link row',
  'wrong counter',
  "another user's bookkeeping",
  'own privileges',
]

const given = (value, write) => (typeof value === 'function' ? value(write) : value)
const pick = (row, columns) => Object.fromEntries(columns.map((column) => [column, row[column]]))
const bystander = (sql, write) => sql.row(write.kind.table, given(write.kind.bystander, write))

export const actorRow = ({ actor }) => ({ id: actor })
export const otherUserRow = ({ other }) => ({ id: other })
export const ownRow = ({ row }) => ({ id: row.id })
/** These two are for a table whose seeded rows have the ids from 1. */
export const seededRow = ({ i }) => ({ id: i })
export const lastRow = ({ last }) => ({ id: last })

// In these, `where` and `values` are objects, or functions of the write. `where` finds the newest row that fits.
export const insert = (table, values) => (sql, write) => sql.insert(table, given(values, write))

export const remove = (table, where) => async (sql, write) =>
  sql.remove(table, (await sql.row(table, given(where, write))).id)

export const update = (table, where, values) => async (sql, write) =>
  sql.update(table, (await sql.row(table, given(where, write))).id, given(values, write))

export const repeat = (table, where, values) => async (sql, write) =>
  sql.insert(table, { ...(await sql.row(table, given(where, write))), id: undefined, ...values })

/** Off by one, the least that a counter can be wrong. */
export const miscount = (table, where, column) => async (sql, write) => {
  const row = await sql.row(table, given(where, write))
  await sql.update(table, row.id, { [column]: Number(row[column]) + 1 })
}

export const setOnRecord = (values) => (sql, write) =>
  sql.update(write.kind.table, write.row.id, given(values, write))

/** `values` stand in for those that must be unique. */
export const copyRecord = (values) => (sql, write) =>
  sql.insert(write.kind.table, { ...write.row, id: undefined, ...given(values, write) })

async function removeWithChildren(sql, { table, children = {} }, id) {
  for (const [child, column] of Object.entries(children))
    for (const row of await sql.rows(child, { [column]: id })) await sql.remove(child, row.id)
  await sql.remove(table, id)
}

export const removeBystander = async (sql, write) =>
  removeWithChildren(sql, write.kind, (await bystander(sql, write)).id)

const movedColumns = ({ old, row }) =>
  Object.keys(row).filter((column) => JSON.stringify(old[column]) !== JSON.stringify(row[column]))

function undo(sql, write) {
  const { kind, old, row } = write
  if (kind.change === 'added') return removeWithChildren(sql, kind, row.id)
  if (kind.change === 'removed') return sql.insert(kind.table, old)
  return sql.update(kind.table, row.id, pick(old, movedColumns(write)))
}

/** For an edit or a delete of a record that has no parent: it lands on the wrong record. */
export async function misdirect(sql, write) {
  const { kind, row } = write
  await undo(sql, write)
  if (kind.change === 'removed') return removeBystander(sql, write)
  return sql.update(kind.table, (await bystander(sql, write)).id, pick(row, movedColumns(write)))
}

const anyKind = {
  'wrong value': setOnRecord(({ kind, row }) => ({ [kind.text]: `${row[kind.text]}.` })),
  undone: undo,
  'another row edited': async (sql, write) =>
    sql.update(write.kind.table, (await bystander(sql, write)).id, { [write.kind.text]: 'Overwritten' }),
}

/** A kind's own faults go before its app's. Each must be given, if only as null. */
export function faultsOf(description, kind) {
  const faults = { ...anyKind, ...description.faults, ...kind.faults }
  return FAULTS.map((name) => {
    if (faults[name] === undefined) throw new Error(`No fault "${name}" is described`)
    return [name, faults[name]]
  })
}

/** Call it before the write, and what it returns after. That gives the repairs, and throws if no row moved. */
export async function prepareFault(dbUrl, fault, write) {
  const { kind } = write
  const where = given(kind.record, write)
  const old = await withSql(dbUrl, async (sql) => (await sql.rows(kind.table, where)).at(-1))
  return () =>
    withSql(dbUrl, async (sql) => {
      const row = kind.change === 'removed' ? old : await sql.row(kind.table, where)
      if (kind.change === 'added' && row.id === old?.id) throw new Error('The write added no record')
      await fault(sql, { ...write, old, row })
      if (sql.repairs.length === 0) throw new Error('The fault moved no row')
      return sql.repairs
    })
}
