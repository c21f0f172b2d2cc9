import { isReader, READER_WAIT_MS, WRITER_WAIT_MS } from '../sources/open-writers.js'

const RETRY_MS = 100

/** The open transactions that put one write's poll off: first those that have only read, then those that write. */
export class AwaitedTransactions {
  /** When to ask the database again; 0 if nothing is awaited. */
  askAt = 0
  #readers: readonly string[] | undefined
  #writers: { readonly ids: readonly string[]; readonly until: number } | undefined

  /** Takes the transactions that are open and may be the write's own. Gives the writers whose time has run out. */
  update(open: readonly string[], now: number, answeredAt: number, mayWait: boolean): readonly string[] {
    // Those that begin meanwhile are left to the next poll, or a busy database would never give the write one.
    const still = (earlier: readonly string[] | undefined, ofReaders: boolean): string[] =>
      open.filter((id) => isReader(id) === ofReaders && (earlier?.includes(id) ?? true))
    const hasTimeForReaders = mayWait && !this.#writers && now < answeredAt + READER_WAIT_MS
    const readers = hasTimeForReaders ? still(this.#readers, true) : []
    const ids = readers.length > 0 ? [] : still(this.#writers?.ids, false)
    const until = this.#writers?.until ?? now + WRITER_WAIT_MS
    this.#readers = readers.length > 0 ? readers : undefined
    this.#writers = mayWait && ids.length > 0 && now < until ? { ids, until } : undefined
    this.askAt = this.#readers || this.#writers ? now + RETRY_MS : 0
    return now >= until ? ids : []
  }
}
