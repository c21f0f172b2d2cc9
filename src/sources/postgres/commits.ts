import { traceIds } from '../transactions/trace-ids.js'
import { sqlName } from './catalog.js'
import type { Schema } from './held-snapshots.js'
import { type LoggedChange, type LoggedKey, parseChange, parseKeys } from './log-line.js'

/** Beyond this many keys, a table is compared by its row versions. */
export const MAX_KEYS = 2000

/** The most memory that the lines of one commit, or of one backlog, may take. */
export const MAX_CHANGE_BYTES = 16 * 1024 * 1024

/** What one committed transaction wrote. */
export interface DecodedCommit {
  readonly xid: number
  /** The written keys by table or partition, or `any` if some keys are unknown. Absent if the tables are unknown. */
  stores: Map<string, LoggedKey[] | 'any'> | undefined
  /** Roughly, the memory that its keys take. */
  bytes: number
  /** Where it ends in the WAL. */
  lsn: bigint
  /** Its lines in order. Absent if they were too large to keep. */
  changes: LoggedChange[] | undefined
  changeBytes: number
  readonly tags: string[]
}

/** A transaction of which the log may never tell. */
export function unknownCommit(xid: number): DecodedCommit {
  return { xid, stores: undefined, bytes: 0, lsn: 0n, changes: undefined, changeBytes: 0, tags: [] }
}

const ENTRY_BYTES = 300
const TRANSACTIONAL_MESSAGE = /^message: transactional: 1 .*?, sz: \d+ content:(.*)$/s

/** Gathers the log's lines into commits. */
export class CommitReader {
  readonly #schema: () => Schema | undefined

  readonly #keyColumns = new WeakMap<Schema, Map<string, readonly string[]>>()
  #open: DecodedCommit | undefined

  constructor(schema: () => Schema | undefined) {
    this.#schema = schema
  }

  /** Returns the commit that the line ends. */
  read(line: string, lsn: bigint): DecodedCommit | undefined {
    const commit = this.#open
    if (line.startsWith('BEGIN '))
      this.#open = {
        ...unknownCommit(Number(line.slice(6))),
        stores: new Map(),
        changes: [],
        bytes: ENTRY_BYTES,
      }
    else if (!commit) return undefined
    else if (line.startsWith('COMMIT ')) {
      this.#open = undefined
      commit.lsn = lsn
      return commit
    } else if (!line.startsWith('message: ')) this.#add(commit, line)
    else {
      // A trigger can copy its statement, or the statement's comment, into a message.
      const tags = traceIds(TRANSACTIONAL_MESSAGE.exec(line)?.[1] ?? '')
      commit.tags.push(...tags.filter((tag) => !commit.tags.includes(tag)))
    }
    return undefined
  }

  #add(commit: DecodedCommit, line: string): void {
    const change = parseChange(line)
    if (!change) commit.stores = undefined
    if (!change || !commit.stores) return
    commit.changeBytes += ENTRY_BYTES + line.length
    if (commit.changeBytes > MAX_CHANGE_BYTES) commit.changes = undefined
    commit.changes?.push(change)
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
