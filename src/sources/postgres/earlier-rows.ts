import { fingerprint, type Row } from '../../model/value.js'
import type { Side } from '../server/diff-rows.js'
import { append } from '../transactions/net-steps.js'

const MAX_CHARS = 16 * 1024 * 1024
const CELL_CHARS = 64

/** The rows that a comparison read from the earlier snapshot, as many as fit. The log lacks their old values. */
export class EarlierRows {
  readonly #rows = new Map<string, Row[]>()
  #chars = 0

  of(table: string): readonly Row[] {
    return this.#rows.get(table) ?? []
  }

  /** Passes the batches on, and keeps their rows. */
  async *keeping(table: string, batches: Side['rows']): AsyncGenerator<readonly Row[]> {
    for await (const batch of batches) {
      for (const row of batch) {
        if (this.#chars > MAX_CHARS) break
        for (const value of Object.values(row)) this.#chars += CELL_CHARS + fingerprint(value).length
        append(this.#rows, table, row)
      }
      yield batch
    }
  }
}
