import { hash, randomBytes } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import Sqlite from 'better-sqlite3'
import { PRIVATE } from '../../files/write-atomic.js'
import { UnreadableError } from '../../model/errors.js'
import { type PrivateDir, privateDir } from '../../files/private-dir.js'
import { yieldToEventLoop } from './yield-to-event-loop.js'

/** A run of rows. Two chunks with one digest stand for the same rows. */
export interface Chunk {
  readonly digest: string
  /** Empty if the rows are in `pack`. */
  readonly lines: readonly string[]
  readonly pack?: Buffer
}

// Nothing here outlives the process, so there is no journal, and one transaction that never commits.
const SETUP = `
  PRAGMA page_size = 16384; PRAGMA cache_size = -4000;
  PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA locking_mode = EXCLUSIVE;
  BEGIN;
  CREATE TABLE chunks (id INTEGER PRIMARY KEY, part INTEGER, digest TEXT, pack TEXT, body TEXT);
  CREATE TABLE packs (id TEXT PRIMARY KEY, body BLOB);
  CREATE INDEX by_part ON chunks (part, digest)`

// The nth chunk with some digest is matched if the other part has at least n of them.
const UNMATCHED = `
  SELECT id FROM (
    SELECT id, digest, row_number() OVER (PARTITION BY digest) AS nth FROM chunks WHERE part = :part) AS own
  WHERE NOT EXISTS (SELECT 1 FROM chunks WHERE part = :other AND digest = own.digest)
     OR nth > (SELECT count(*) FROM chunks WHERE part = :other AND digest = own.digest)
  ORDER BY id`

const CHUNK = `
  SELECT digest, pack, coalesce(chunks.body, packs.body) FROM chunks LEFT JOIN packs ON packs.id = pack WHERE chunks.id = ?`

/** So many bytes of packs stay in memory, since each keyed read passes over them. */
const HELD_BYTES = 48 * 1024 * 1024

/** A private file that holds snapshots in place of memory. A part is one table of one snapshot. */
export class Spill {
  readonly salt: string
  readonly db: Sqlite.Database
  readonly #dir: PrivateDir
  readonly #statements = new Map<string, Sqlite.Statement>()
  #parts = 0
  readonly #held = new Map<string, Buffer>()
  #heldBytes = 0
  readonly #packed = new Set<number>()

  constructor(salt: string = randomBytes(32).toString('hex')) {
    this.salt = salt
    this.#dir = privateDir()
    try {
      const file = join(this.#dir.path, 'spill.db')
      writeFileSync(file, '', { mode: PRIVATE })
      // The driver refuses to go without a journal in its safe mode.
      this.db = new Sqlite(file).unsafeMode()
      this.db.exec(SETUP)
    } catch (error) {
      this.#dir.remove()
      throw asUnreadable(error)
    }
  }

  /** 132 bits of a hash under this spill's salt. */
  hash(text: string): string {
    return hash('sha256', this.salt + text, 'base64url').slice(0, 22)
  }

  statement(sql: string): Sqlite.Statement {
    const statement = this.#statements.get(sql) ?? this.db.prepare(sql)
    this.#statements.set(sql, statement)
    return statement
  }

  newPart(): number {
    return ++this.#parts
  }

  /** `digest` is given for lines that stand in for rows whose values were not kept. */
  add(part: number, lines: readonly string[], digest?: string): string {
    const body = lines.join('\n')
    const known = digest ?? this.hash(body)
    this.statement('INSERT INTO chunks (part, digest, body) VALUES (?, ?, ?)').run(part, known, body)
    return known
  }

  /** Parts share a pack, so its body is needed only the first time. */
  addPack(part: number, form: string, digest: string, body: Buffer | undefined): void {
    const id = `${form} ${digest}`
    this.#packed.add(part)
    if (body && !this.#held.has(id)) {
      const isHeld = this.#heldBytes + body.length <= HELD_BYTES
      if (isHeld) this.#held.set(id, body)
      if (isHeld) this.#heldBytes += body.length
      this.statement('INSERT OR IGNORE INTO packs VALUES (?, ?)').run(id, isHeld ? null : body)
    }
    this.statement('INSERT INTO chunks (part, digest, pack) VALUES (?, ?, ?)').run(part, digest, id)
  }

  digests(part: number): string[] {
    return this.statement('SELECT digest FROM chunks WHERE part = ?').pluck().all(part) as string[]
  }

  /** The part's chunks, less those that the part `other` has too. */
  async *chunks(part: number, other = 0): AsyncGenerator<Chunk> {
    for (const id of this.statement(UNMATCHED).pluck().all({ part, other })) {
      const [digest, pack, stored] = this.statement(CHUNK).raw().get(id) as [string, string, string | Buffer]
      const body = this.#held.get(pack) ?? stored
      yield typeof body === 'string' ? { digest, lines: body.split('\n') } : { digest, lines: [], pack: body }
      await yieldToEventLoop()
    }
  }

  async drop(...parts: number[]): Promise<void> {
    const some = 'DELETE FROM chunks WHERE id IN (SELECT id FROM chunks WHERE part = ? LIMIT 64)'
    for (const part of parts) while (this.statement(some).run(part).changes > 0) await yieldToEventLoop()
    if (parts.filter((part) => this.#packed.delete(part)).length === 0) return
    const unused = 'SELECT id FROM packs EXCEPT SELECT pack FROM chunks'
    for (const id of this.statement(unused).pluck().all() as string[]) {
      this.statement('DELETE FROM packs WHERE id = ?').run(id)
      this.#heldBytes -= this.#held.get(id)?.length ?? 0
      this.#held.delete(id)
      await yieldToEventLoop()
    }
  }

  close(): void {
    this.#held.clear()
    this.db.close()
    this.#dir.remove()
  }
}

/** A full or failing temporary folder is a cause to report, not a crash. */
export function asUnreadable(error: unknown): unknown {
  if (!(error instanceof Sqlite.SqliteError || (error instanceof Error && 'syscall' in error))) return error
  const { code } = error as NodeJS.ErrnoException
  return new UnreadableError(`cannot keep a working copy in the temporary folder (${code}); check TMPDIR`)
}
