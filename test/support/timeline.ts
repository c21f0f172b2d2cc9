import { judge } from '../../src/judge/judge.js'
import { toParams, toRow } from '../../src/model/json.js'
import { differingColumns, pick, sameValue, textOf } from '../../src/model/value.js'
import { parsed } from './parsed.js'

/** The second in which the first period opens. Each period lasts one second. */
export const NOW = 1_800_000_000

/** A `kind: database` contract from its effects and frame. */
export function contract(yaml) {
  return parsed(`verifier: {kind: database, url: "sqlite:app.db"}\n${yaml}`)
}

/** A table from `{column: type}`. `id` is its generated key, where it has one. */
export function table(name, columns, defaults = {}) {
  const defaultOf = (column) => (column === 'id' ? { kind: 'counter' } : { kind: 'value', value: null })
  return {
    name,
    key: 'id' in columns ? ['id'] : [],
    foreignKeys: [],
    columns: Object.entries(columns).map(([column, type]) => ({
      name: column,
      type,
      default: defaults[column] ?? defaultOf(column),
    })),
  }
}

/**
 * Judges `writes` on an in-memory database. Each step edits the rows (plain objects, by table) and is
 * one period; it may return more of that period, such as gaps or counters.
 */
export function judgeSteps(tables, seed, writes, ...steps) {
  const seen = observeSteps(tables, seed, writes, ...steps)
  return judge(seen.writes, seen.observation).judgments
}

/** What `judgeSteps` gives the judge. A list of rows that is no table is the surface of that name. */
export function observeSteps(tables, seed, writes, ...steps) {
  const names = new Set([...tables.map(({ name }) => name), ...Object.keys(seed)])
  const rows = Object.fromEntries(
    [...names].map((name) => [name, (seed[name] ?? []).map((row) => ({ ...row }))]),
  )
  const imageOf = (name) => {
    const columns = tables.find((one) => one.name === name)?.columns.map((column) => column.name)
    return rows[name].map((row) => (columns ? pick(toRow(row), columns) : toRow(row)))
  }
  const snapshot = () => Object.fromEntries([...names].map((name) => [name, imageOf(name)]))
  const snapshots = [snapshot()]
  const periods = steps.map((step, at) => {
    const extra = step(rows)
    snapshots.push(snapshot())
    return {
      openedAt: (NOW + at) * 1000,
      closedAt: (NOW + at + 1) * 1000,
      method: { name: 'scan', assumes: [] },
      tables,
      changes: tables.flatMap((one) => changes(one, snapshots[at][one.name], snapshots[at + 1][one.name])),
      overflow: [],
      structure: [],
      counters: [],
      gaps: [],
      ...(typeof extra === 'object' && !Array.isArray(extra) ? extra : {}),
    }
  })
  const surfaces = writes.map(({ contract, periods: { first = 0, last = steps.length - 1 } = {} }) =>
    surfacesOf(contract, snapshots[first], snapshots[last + 1]),
  )
  return {
    writes: writes.map((write) => ({ ...write, params: toParams(write.params ?? {}) })),
    observation: { periods, reads: answersFrom(snapshots.at(-1)), surfaces },
    snapshots,
  }
}

/** A surface lists the rows that its `records_key` names, and other kinds those named `records`. */
function surfacesOf({ surfaces }, before, after) {
  const snapshots = Object.entries(surfaces).map(([name, { recordsKey = 'records', dropFields }]) => {
    const shown = (row) =>
      Object.fromEntries(Object.entries(row).filter(([field]) => !dropFields.includes(field)))
    const read = (state) => (state[recordsKey] ? { rows: state[recordsKey].map(shown) } : { gap: 'HTTP 404' })
    return [name, { before: read(before), after: read(after) }]
  })
  return Object.fromEntries(snapshots)
}

export function rowsWhere(rows, where) {
  return rows.filter((row) =>
    Object.entries(where).every(([column, texts]) =>
      texts.includes(row[column] === null ? null : textOf(row[column])),
    ),
  )
}

/** Holds the answer to any read, so that the judge needs one round. */
function answersFrom(state) {
  const get = (_, id) => {
    const [name, where] = JSON.parse(id)
    return { rows: rowsWhere(state[name], where).map((row) => ({ ...row })) }
  }
  return new Proxy({}, { get, getOwnPropertyDescriptor: () => ({ configurable: true }) })
}

function changes({ name, key }, earlier, later) {
  const keyOf = (row) => (key.length > 0 ? pick(row, key) : row)
  const left = [...earlier]
  const found = later.flatMap((after) => {
    const own = keyOf(after)
    const at = left.findIndex((row) =>
      Object.keys(own).every((column) => sameValue(row[column], own[column])),
    )
    const base = { table: name, key: own, after }
    if (at < 0) return [{ ...base, change: 'added', columns: Object.keys(after) }]
    const [before] = left.splice(at, 1)
    const columns = differingColumns(before, after)
    return columns.length > 0 ? [{ ...base, change: 'changed', columns, before }] : []
  })
  const removed = (before) => ({
    table: name,
    key: keyOf(before),
    change: 'removed',
    columns: Object.keys(before),
    before,
  })
  return [...found, ...left.map(removed)]
}
