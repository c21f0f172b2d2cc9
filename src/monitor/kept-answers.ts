import { rowIdentity } from '../model/merge-periods.js'
import { type KeyedRead, type Period, type Rows, readId } from '../model/observation.js'
import type { Table } from '../model/schema.js'
import { pick, type Row } from '../model/value.js'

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

  get(read: KeyedRead): Rows | undefined {
    const kept = this.#byTable.get(read.table)?.get(readId(read))
    return kept && { rows: [...kept.rows.values()] }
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
    if (gaps.length + overflow.length + structure.length > 0) this.#byTable.clear()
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
}
