import { memoized } from '../model/collections.js'
import { rowIdentity } from '../model/merge-periods.js'
import { type KeyedRead, type Period, type RowChange, type Rows, readId } from '../model/observation.js'
import type { Table } from '../model/schema.js'
import { cell, pick, type Row } from '../model/value.js'

interface Kept {
  readonly columns: readonly string[]
  /** By identity. */
  readonly rows: Map<string, Row>
}

const MAX_ANSWERS = 500
const MAX_ROWS = 16

/** Short answers to keyed reads, kept up to date from the feed. Most writes look the same few parents up. */
export class KeptAnswers {
  readonly #byTable = new Map<string, Map<string, Kept>>()
  #latest: readonly RowChange[] = []

  get(read: KeyedRead, table: Table): Rows | undefined {
    const kept = this.#byTable.get(read.table)?.get(readId(read))
    return kept ? { rows: [...kept.rows.values()] } : this.#justMoved(read, table)
  }

  keep(read: KeyedRead, table: Table, answer: readonly Row[]): void {
    const rows = new Map(
      answer.map((row) => [rowIdentity({ table: table.name, key: pick(row, table.key) }), row]),
    )
    if (table.key.length === 0 || rows.size !== answer.length || rows.size > MAX_ROWS) return
    const answers = this.#byTable.get(table.name) ?? new Map<string, Kept>()
    if (answers.size >= MAX_ANSWERS) answers.clear()
    this.#byTable.set(table.name, answers.set(readId(read), { columns: Object.keys(read.where), rows }))
  }

  /** An answer follows the edits of its rows. It is dropped if a row may have joined it or left it. */
  update({ changes, gaps, overflow, structure }: Period): void {
    const isWhole = gaps.length + overflow.length + structure.length === 0
    if (!isWhole) this.#byTable.clear()
    this.#latest = isWhole ? changes : []
    for (const change of changes) {
      const { table, before, after, columns } = change
      const answers = this.#byTable.get(table)
      if (!answers) continue
      if (!before || !after || change.uncompared) {
        this.#byTable.delete(table)
        continue
      }
      const identity = rowIdentity(change)
      for (const [id, kept] of answers) {
        if (kept.columns.some((column) => columns.includes(column))) answers.delete(id)
        else if (kept.rows.has(identity)) kept.rows.set(identity, after)
      }
    }
  }

  /** The latest period has a row that it lists as it now stands. Only an integer has no other spelling that could match. */
  #justMoved({ where }: KeyedRead, { name, key: [key = '', ...more], columns }: Table): Rows | undefined {
    const [id, ...others] = cell(where, key) ?? []
    const isInteger = columns.some((one) => one.name === key && one.type === 'integer')
    if (!id || !isInteger || more.length + others.length > 0) return undefined
    const change = byIdentity(this.#latest).get(rowIdentity({ table: name, key: { [key]: { num: id } } }))
    return change && !change.uncompared ? { rows: change.after ? [change.after] : [] } : undefined
  }
}

const byIdentity = memoized(
  (changes: readonly RowChange[]) => new Map(changes.map((change) => [rowIdentity(change), change])),
)
