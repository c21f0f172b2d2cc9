import { closeSync, openSync } from 'node:fs'
import { join } from 'node:path'
import type Sqlite from 'better-sqlite3'
import { keepOutOfGit } from '../../files/keep-out-of-git.js'
import { PRIVATE } from '../../files/write-atomic.js'
import { InputError, messageOf } from '../../model/errors.js'

const FILE = 'guard-journal.db'
const VERSION = 1

/** The guard's events, in order. SQLite keeps each one whole through a crash, and keeps a second guard out. */
export class Journal<Event> {
  readonly file: string
  readonly #db: Sqlite.Database

  private constructor(file: string, db: Sqlite.Database) {
    this.file = file
    this.#db = db
  }

  static async open<Event>(folder: string): Promise<Journal<Event>> {
    const file = join(folder, FILE)
    await keepOutOfGit(folder, [FILE, `${FILE}-wal`])
    let journal: Journal<Event> | undefined
    try {
      const { default: Database } = await import('better-sqlite3')
      closeSync(openSync(file, 'a', PRIVATE))
      journal = new Journal(file, new Database(file, { timeout: 0 }))
      journal.#prepare()
      return journal
    } catch (error) {
      journal?.close()
      if (error instanceof InputError) throw error
      if ((error as { code?: string }).code === 'SQLITE_BUSY')
        throw new InputError(
          'guard-running',
          'another guard is using it',
          'Stop that one, or give another --out.',
          { file },
        )
      const hint = 'If the task was begun, see in the app what has landed, and give the rest to a new --out.'
      throw new InputError('file-unreadable', `cannot open the journal: ${messageOf(error)}`, hint, { file })
    }
  }

  #prepare(): void {
    const db = this.#db
    db.exec('PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON')
    if (Number(db.pragma('user_version', { simple: true })) > VERSION) {
      const { file } = this
      throw new InputError('unsupported', 'a later release wrote this journal', 'Upgrade readback.', { file })
    }
    db.exec(`CREATE TABLE IF NOT EXISTS events (event TEXT NOT NULL); PRAGMA user_version = ${VERSION}`)
  }

  read(): Event[] {
    const texts = this.#db.prepare<[], string>('SELECT event FROM events ORDER BY rowid').pluck().all()
    return texts.map((text) => JSON.parse(text) as Event)
  }

  /** Every event survives a kill. One that `isDurable` also survives a power cut, as do all before it. */
  append(event: Event, isDurable: boolean): void {
    this.#db.exec(`PRAGMA synchronous = ${isDurable ? 'FULL' : 'NORMAL'}`)
    this.#db.prepare('INSERT INTO events VALUES (?)').run(JSON.stringify(event))
  }

  clear(): void {
    this.#db.exec('DELETE FROM events')
  }

  close(): void {
    this.#db.close()
  }
}
