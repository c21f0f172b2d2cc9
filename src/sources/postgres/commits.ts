import { sqlName } from './catalog.js'
import type { Schema } from './held-snapshots.js'
import { type LoggedKey, parseChange, parseKeys } from './log-line.js'

/** Beyond this many keys, a table is compared by its row versions. */
export const MAX_KEYS = 2000

/** What one committed transaction wrote. */
export interface Commit {
  readonly xid: number
  /** The written keys by table or partition, or `any` if some keys are unknown. Absent if the tables are unknown. */
  stores: Map<string, LoggedKey[] | 'any'> | undefined
  /** Roughly, the memory that it takes. */
  bytes: number
}

const ENTRY_BYTES = 300

/** Gathers the log's lines into commits. */
export class CommitReader {
  readonly #schema: () => Schema | undefined

  readonly #keyColumns = new WeakMap<Schema, Map<string, readonly string[]>>()
  #open: Commit | undefined

  constructor(schema: () => Schema | undefined) {
    this.#schema = schema
  }

  /** Returns the commit that the line ends. */
  read(line: string): Commit | undefined {
    if (line.startsWith('COMMIT ')) return this.#open
    if (line.startsWith('BEGIN '))
      this.#open = { xid: Number(line.slice(6)), stores: new Map(), bytes: ENTRY_BYTES }
    else if (this.#open && !line.startsWith('message: ')) this.#add(this.#open, line)
    return undefined
  }

  #add(commit: Commit, line: string): void {
    const change = parseChange(line)
    if (!change) commit.stores = undefined
    if (!change || !commit.stores) return
    const known = commit.stores.get(change.store) ?? []
    if (known === 'any') return
    const keys = parseKeys(line, change.offset, this.#keyOf(change.store))
    const texts = keys?.flatMap((key) => [...key.values()]).join('') ?? ''
    // The stream is in the database's own encoding.
    const legible = this.#schema()?.isUtf8 || !/\P{ASCII}/u.test(texts)
    commit.bytes += ENTRY_BYTES + 2 * texts.length
    if (keys && legible && known.length < MAX_KEYS) {
      known.push(...keys)
      commit.stores.set(change.store, known)
    } else commit.stores.set(change.store, 'any')
  }

  /** The key columns come from the latest catalog, so the caller must check that they still are the table's key. */
  #keyOf(store: string): readonly string[] {
    const schema = this.#schema()
    if (!schema) return []
    const columns =
      this.#keyColumns.get(schema) ??
      new Map(schema.relations.flatMap(({ table, stores }) => stores.map((one) => [sqlName(one), table.key])))
    this.#keyColumns.set(schema, columns)
    return columns.get(store) ?? []
  }
}
