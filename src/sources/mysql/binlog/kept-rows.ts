import type { Table } from '../../../model/schema.js'
import type { Row } from '../../../model/value.js'
import type { ChangeList } from '../../scan/change-list.js'
import { compareTable } from '../../scan/compare-images.js'
import { type StoredTable, storeTable } from '../../scan/image.js'
import { lineReader } from '../../scan/row-line.js'
import type { Spill } from '../../scan/spill.js'
import { diffRows, type Side } from '../../server/diff-rows.js'

type Batches = AsyncIterable<readonly Row[]>

const MEMORY_CHARS = 2 * 1024 * 1024

/** Rows by table: in memory while they are few, and otherwise in a private file. */
export class KeptRows {
  readonly #inMemory = new Map<string, readonly Row[]>()
  readonly #onDisk = new Map<string, StoredTable>()
  #chars = 0
  #spill: Spill | undefined

  async add(table: Table, batches: Batches): Promise<void> {
    const source = batches[Symbol.asyncIterator]()
    const taken: Row[] = []
    try {
      while (!this.#onDisk.has(table.name)) {
        const batch = await source.next()
        if (batch.done) {
          this.#inMemory.set(table.name, [...(this.#inMemory.get(table.name) ?? []), ...taken])
          return
        }
        taken.push(...batch.value)
        this.#chars += JSON.stringify(batch.value).length
        if (this.#chars > MEMORY_CHARS) break
      }
      const rest = { [Symbol.asyncIterator]: () => source }
      const stored = await this.#store(table, joined(this.rows(table), [taken], rest))
      const earlier = this.#onDisk.get(table.name)
      this.#onDisk.set(table.name, stored)
      this.#inMemory.delete(table.name)
      if (earlier) await this.#spill?.drop(earlier.part)
    } finally {
      await source.return?.()
    }
  }

  async *rows(table: Table): AsyncGenerator<readonly Row[]> {
    yield this.#inMemory.get(table.name) ?? []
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

export async function* joined(
  ...parts: (Batches | Iterable<readonly Row[]>)[]
): AsyncGenerator<readonly Row[]> {
  for (const part of parts) yield* part
}
