import { randomBytes } from 'node:crypto'
import fs from 'node:fs'
import { dirname, relative } from 'node:path'
import {
  JOURNAL_VERSION,
  type Journal,
  journalPath,
  readJournal,
  replacedEarly,
  stagedPath,
} from '../../files/approval-journal.js'
import { isRunning } from '../../files/leftovers.js'
import { sha256 } from '../../model/digest.js'
import { InputError, messageOf } from '../../model/errors.js'
import { orNothing } from '../../model/or-nothing.js'

export interface Replacement {
  /** A real path, so that a symbolic link stays one. */
  readonly file: string
  readonly before: Buffer
  readonly after: Buffer
}

/** A journal older than this is taken as abandoned, since its process id may be in use again. */
const LONGEST_APPROVAL_MS = 30_000

/**
 * Replaces all the files or none. It is synchronous, so no signal handler runs in between. SIGKILL can
 * still fall between two renames: the journals then keep the contracts from loading until `recover`.
 */
export function replaceTogether(replacements: readonly Replacement[]): void {
  const journal: Journal = {
    schema_version: JOURNAL_VERSION,
    id: randomBytes(6).toString('hex'),
    pid: process.pid,
    started_at: Date.now(),
    files: replacements.map(({ file, after }) => ({ file, new_sha256: sha256(after) })),
  }
  const forEachFile = (step: (replacement: Replacement) => void): void => {
    for (const replacement of replacements) {
      try {
        step(replacement)
      } catch (error) {
        settle(journal)
        const hint = 'No contract was changed. Remove the cause, and approve again.'
        throw new InputError('file-unwritable', `cannot write it: ${messageOf(error)}`, hint, {
          file: replacement.file,
        })
      }
    }
  }
  forEachFile(({ file }) => writeJournal(file, journal))
  forEachFile((replacement) => stage(replacement, journal))
  forEachFile(({ file }) => syncFolder(file))
  forEachFile(({ file }) => fs.renameSync(stagedPath(file, journal, 'new'), file))
  for (const { file } of replacements) syncFolder(file)
  settle(journal)
}

/** Clears up after an approval of this contract that was killed. Returns the files that it put back. */
export function recover(file: string): string[] {
  if (!fs.existsSync(journalPath(file))) return []
  const journal = readJournal(file)
  if (journal && isUnderWay(journal)) {
    throw new InputError('approval-running', 'another approval is changing it', 'Wait for that to end.', {
      file,
    })
  }
  const restored = journal ? settle(journal) : []
  fs.rmSync(journalPath(file), { force: true })
  return restored
}

/** Takes a half-done approval back, and removes its files in an order that is safe against another kill. */
function settle(journal: Journal): string[] {
  const early = replacedEarly(journal)
  const edited = early.find(({ file, new_sha256 }) => sha256(fs.readFileSync(file)) !== new_sha256)
  if (edited) {
    const { file } = edited
    const hint = `Its text from before is in ${stagedPath(file, journal, 'old')}. Put frame.learned back as it is there, delete that file, and approve again.`
    throw new InputError('approval-interrupted', 'it was edited after an approval stopped halfway', hint, {
      file,
    })
  }
  for (const { file } of early) fs.renameSync(stagedPath(file, journal, 'old'), file)
  for (const { file } of early) syncFolder(file)
  for (const text of ['old', 'new'] as const) {
    const staged = journal.files.map(({ file }) => stagedPath(file, journal, text))
    for (const path of staged) if (fs.existsSync(path)) fs.rmSync(path)
  }
  for (const { file } of journal.files) if (readJournal(file)?.id === journal.id) fs.rmSync(journalPath(file))
  return early.map(({ file }) => file)
}

/** Only one process can create it, so it is also the lock. */
function writeJournal(file: string, journal: Journal): void {
  const files = journal.files.map((one) => ({ ...one, file: relative(dirname(file), one.file) }))
  fs.writeFileSync(journalPath(file), JSON.stringify({ ...journal, files }), { flag: 'wx', flush: true })
}

function stage({ file, before, after }: Replacement, journal: Journal): void {
  const { mode, uid, gid } = fs.statSync(file)
  // A rename would replace a read-only file without asking.
  if ((mode & 0o222) === 0) throw new Error('it is read-only')
  fs.accessSync(file, fs.constants.W_OK)
  if (!fs.readFileSync(file).equals(before)) throw new Error('it was edited just now')
  // An old text without a new one means "replaced", so the new one comes first.
  for (const [text, bytes] of [
    ['new', after],
    ['old', before],
  ] as const) {
    const staged = stagedPath(file, journal, text)
    fs.writeFileSync(staged, bytes, { flag: 'wx', mode: 0o600, flush: true })
    // Only root may change a file's owner.
    orNothing(() => fs.chownSync(staged, uid, gid))
    fs.chmodSync(staged, mode)
  }
}

function syncFolder(file: string): void {
  let handle: number | undefined
  try {
    handle = fs.openSync(dirname(file), 'r')
    fs.fsyncSync(handle)
  } catch {
    // Not every system can sync a folder.
  } finally {
    if (handle !== undefined) fs.closeSync(handle)
  }
}

function isUnderWay({ pid, started_at }: Journal): boolean {
  return pid !== process.pid && Date.now() - started_at <= LONGEST_APPROVAL_MS && isRunning(pid)
}
