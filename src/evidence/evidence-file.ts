import { closeSync, mkdirSync, openSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type Sqlite from 'better-sqlite3'
import { PRIVATE } from '../files/write-atomic.js'
import { InputError, messageOf } from '../model/errors.js'
import { orNothing } from '../model/or-nothing.js'

export const EVIDENCE_VERSION = 1

/** `causes` counts the writes of each kind, verdict and main cause, so that no view has to read them all. */
const SCHEMA = `
  CREATE TABLE causes (
    id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, verdict TEXT NOT NULL, code TEXT NOT NULL, about TEXT NOT NULL,
    reason TEXT NOT NULL, count INTEGER NOT NULL, latest TEXT NOT NULL, UNIQUE (kind, verdict, code, about)
  );
  CREATE TABLE writes (
    seq INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, cause INTEGER NOT NULL, is_stop INTEGER NOT NULL,
    at TEXT NOT NULL, request TEXT NOT NULL, reason TEXT NOT NULL, bytes INTEGER NOT NULL, is_right INTEGER NOT NULL DEFAULT 0,
    evidence TEXT NOT NULL
  );
  CREATE TABLE dropped (latest_seq INTEGER NOT NULL);
  INSERT INTO dropped VALUES (0);
  CREATE INDEX writes_by_cause ON writes (cause);
  CREATE INDEX writes_by_stop ON writes (is_stop, seq, bytes);
  CREATE TRIGGER forget AFTER DELETE ON writes BEGIN
    UPDATE causes SET count = count - 1 WHERE id = old.cause;
    UPDATE dropped SET latest_seq = max(latest_seq, old.seq);
    DELETE FROM causes WHERE id = old.cause AND count = 0;
  END;
  PRAGMA user_version = ${EVIDENCE_VERSION};`

export function evidenceFile(folder: string): string {
  return join(folder, 'evidence.db')
}

/** Opens the SQLite file of the folder, and makes both if they are missing. Throws `InputError`. */
export async function openEvidenceFile(folder: string): Promise<Sqlite.Database> {
  const { default: Database } = await import('better-sqlite3')
  const file = evidenceFile(folder)
  let db: Sqlite.Database | undefined
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 })
    orNothing(() => writeFileSync(join(folder, '.gitignore'), '*\n', { flag: 'wx', mode: PRIVATE }))
    // SQLite gives its journal the mode of the file. Closing a file that this process has open would drop its locks.
    orNothing(() => closeSync(openSync(file, 'wx', PRIVATE)))
    db = new Database(file, { timeout: 1000 })
    prepare(db, file)
    return db
  } catch (error) {
    db?.close()
    if (error instanceof InputError) throw error
    const hint =
      'Make its folder writable. If the file is damaged, remove it: it holds only the evidence of past verdicts.'
    throw new InputError('evidence-unusable', `cannot open it: ${messageOf(error)}`, hint, { file })
  }
}

function prepare(db: Sqlite.Database, file: string): void {
  const version = (): unknown => db.pragma('user_version', { simple: true })
  if (version() === 0) {
    db.pragma('journal_mode = WAL')
    db.transaction(() => version() === 0 && db.exec(SCHEMA)).immediate()
  }
  if (version() !== EVIDENCE_VERSION) {
    const problem = `it has version ${String(version())}, and this readback reads version ${EVIDENCE_VERSION}`
    throw new InputError('evidence-version', problem, 'Upgrade readback, or remove the file.', { file })
  }
  // Evidence that has been dropped must not linger in free pages.
  db.exec(
    'PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA cache_size = -2000; PRAGMA journal_size_limit = 8388608',
  )
}
