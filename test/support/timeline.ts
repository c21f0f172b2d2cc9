import { parseContract } from '../../src/contract/parse-contract.js'
import { judge } from '../../src/judge/judge.js'
import { toParams, toRow } from '../../src/model/json.js'
import { readId } from '../../src/model/observation.js'
import { differingColumns, pick, rowFingerprint, textOf } from '../../src/model/value.js'

/** The second in which the first period opens. Each period lasts one second. */
export const NOW = 1_800_000_000

/** A `kind: database` contract from its effects and frame. */
export function contract(yaml) {
  const text = `verifier: {kind: database, url: "sqlite:app.db"}\n${yaml}`
  return parseContract(text, { file: 'verify.yaml', env: {} })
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
  const rows = Object.fromEntries(tables.map(({ name }) => [name, structuredClone(seed[name] ?? [])]))
  const image = ({ name, columns }) =>
    rows[name].map((row) =>
      pick(
        toRow(row),
        columns.map((column) => column.name),
      ),
    )
  const periods = steps.map((step, at) => {
    const before = tables.map(image)
    const extra = step(rows)
    return {
      openedAt: (NOW + at) * 1000,
      closedAt: (NOW + at + 1) * 1000,
      method: { name: 'scan', assumes: [] },
      tables,
      changes: tables.flatMap((one, index) => changes(one, before[index], image(one))),
      overflow: [],
      structure: [],
      counters: [],
      gaps: [],
      ...(typeof extra === 'object' && !Array.isArray(extra) ? extra : {}),
    }
  })
  const exact = writes.map((write) => ({ ...write, params: toParams(write.params ?? {}) }))
  const reads = {}
  for (;;) {
    const result = judge(exact, { periods, reads, surfaces: [] })
    if ('judgments' in result) return result.judgments
    for (const read of result.reads) {
      const asked = (row) =>
        Object.entries(read.where).every(([column, texts]) =>
          texts.includes(row[column] === null ? null : textOf(row[column])),
        )
      reads[readId(read)] = { rows: image(tables.find(({ name }) => name === read.table)).filter(asked) }
    }
  }
}

function changes({ name, key }, earlier, later) {
  const keyOf = (row) => (key.length > 0 ? pick(row, key) : row)
  const left = [...earlier]
  const found = later.flatMap((after) => {
    const at = left.findIndex((row) => rowFingerprint(keyOf(row)) === rowFingerprint(keyOf(after)))
    const base = { table: name, key: keyOf(after), after }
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
