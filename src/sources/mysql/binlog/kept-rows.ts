import type { Table } from '../../../model/schema.js'
import type { Row } from '../../../model/value.js'
import type { ChangeList } from '../../scan/change-list.js'
import { compareTable } from '../../scan/compare-snapshots.js'
import { type StoredTable, storeTable } from '../../scan/stored-table.js'
import { columnNames, lineReader, textOfColumns } from '../../scan/row-line.js'
import type { Spill } from '../../scan/spill.js'
import { diffRows, type Side } from '../../server/diff-rows.js'
import { BATCH_ROWS } from '../../server/limits.js'

type Batches = AsyncIterable<readonly Row[]>

interface Lines {
  readonly table: Table
  readonly lines: readonly string[]
}

const MEMORY_CHARS = 2 * 1024 * 1024
const LINE_OVERHEAD = 64

/** Rows by table: in memory while they are few, and otherwise in a private file. */
export class KeptRows {
  /** Rows are kept as text. If many row objects survive, V8 allocates all later ones in the old heap. */
  readonly #inMemory = new Map<string, readonly Lines[]>()
  readonly #onDisk = new Map<string, StoredTable>()
  #chars = 0
  #spill: Spill | undefined

  async add(table: Table, batches: Batches): Promise<void> {
    const source = batches[Symbol.asyncIterator]()
    const columns = columnNames(table)
    const taken: string[] = []
    try {
      while (!this.#onDisk.has(table.name)) {
        const batch = await source.next()
        if (batch.done) {
          this.#inMemory.set(table.name, [...(this.#inMemory.get(table.name) ?? []), { table, lines: taken }])
          return
        }
        for (const row of batch.value) {
          const line = textOfColumns(row, columns)
          taken.push(line)
          this.#chars += line.length + LINE_OVERHEAD
        }
        if (this.#chars > MEMORY_CHARS) break
      }
      const rest = { [Symbol.asyncIterator]: () => source }
      const stored = await this.#store(table, joined(this.rows(table), parsed({ table, lines: taken }), rest))
      const earlier = this.#onDisk.get(table.name)
      this.#onDisk.set(table.name, stored)
      this.#inMemory.delete(table.name)
      if (earlier) await this.#spill?.drop(earlier.part)
    } finally {
      await source.return?.()
    }
  }

  async *rows(table: Table): AsyncGenerator<readonly Row[]> {
    for (const kept of this.#inMemory.get(table.name) ?? []) yield* parsed(kept)
    const stored = this.#onDisk.get(table.name)
    if (!stored || !this.#spill) return
    const toRow = lineReader(table)
    for await (const { lines } of this.#spill.chunks(stored.part)) yield lines.map(toRow)
  }

  /** Lists how `after` differs from the rows kept of `table`. */
  async compare(table: Table, after: Side & { readonly rows: Batches }, list: ChangeList): Promise<void> {
    const stored = this.#onDisk.get(table.name)
    if (!stored || !this.#spill) return diffRows({ table, rows: this.rows(table) }, after, list)
    await compareTable(stored, await this.#store(after.table, after.rows), this.#spill, list)
  }

  close(): void {
    this.#spill?.close()
    this.#spill = undefined
  }

  async #store(table: Table, batches: Batches): Promise<StoredTable> {
    const { Spill, asUnreadable } = await import('../../scan/spill.js')
    try {
      this.#spill ??= new Spill()
      return await storeTable({ rows: () => batches }, table, this.#spill, this.#spill.newPart())
    } catch (error) {
      throw asUnreadable(error)
    }
  }
}

function* parsed({ table, lines }: Lines): Generator<Row[]> {
  const toRow = lineReader(table)
  for (let at = 0; at < lines.length; at += BATCH_ROWS) yield lines.slice(at, at + BATCH_ROWS).map(toRow)
}

export async function* joined(
  ...parts: (Batches | Iterable<readonly Row[]>)[]
): AsyncGenerator<readonly Row[]> {
  for (const part of parts) yield* part
}
