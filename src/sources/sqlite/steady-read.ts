import { type BigIntStats, fstatSync, realpathSync, statSync, writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { PRIVATE } from '../../files/write-atomic.js'
import { UnreadableError } from '../../model/errors.js'
import { descriptorOf, readStart, releaseDeletedFiles, sideFileStart } from './app-file.js'
import { HEADER_BYTES, isWalMode, MAGIC } from './file-header.js'
import { WAL_HEADER_BYTES } from './wal.js'
import { writerLock } from './writer-lock.js'

/** The app's database at the start of one attempt to read it. */
export interface AppFile {
  readonly path: string
  readonly descriptor: number
  readonly stats: BigIntStats
  readonly header: Buffer
  /** Absent if there is no write-ahead log, or an empty one. */
  readonly walHeader: Buffer | undefined
  readonly isRetry: boolean
}

const PATIENCE_MS = 5000
const MIN_ATTEMPTS = 3
/** This is longer than the resolution of file times on any kernel. */
const TICK_MS = 50
let reading = 0

/** Repeats an attempt for as long as it says, as text, why it failed. Then throws `UnreadableError`. */
export async function patiently<T extends object>(
  path: string,
  attempt: (app: AppFile) => Promise<T | string>,
  patienceMs: number = PATIENCE_MS,
): Promise<T> {
  const deadline = performance.now() + patienceMs
  reading++
  try {
    for (let attempts = 1; ; attempts++) {
      const outcome = await attempt({ ...inspectFile(realpathSync.native(path)), isRetry: attempts > 1 })
      if (typeof outcome !== 'string') return outcome
      if (attempts >= MIN_ATTEMPTS && performance.now() > deadline) {
        throw new UnreadableError(`no consistent copy of ${path} could be made: ${outcome}`)
      }
      await sleep(1 + Math.random() * Math.min(attempts, 10))
    }
  } catch (error) {
    if (!(error instanceof Error && 'syscall' in error)) throw error
    const missing = (error as NodeJS.ErrnoException).code === 'ENOENT'
    throw new UnreadableError(
      missing ? `there is no database at ${path}` : `cannot copy ${path}: ${error.message}`,
    )
  } finally {
    if (--reading === 0) releaseDeletedFiles()
  }
}

function inspectFile(path: string): Omit<AppFile, 'isRetry'> {
  const descriptor = descriptorOf(path)
  const stats = fstatSync(descriptor, { bigint: true })
  const header = readStart(descriptor, HEADER_BYTES)
  // The first transaction of a new database may write later pages before its header.
  if (header.some((byte) => byte !== 0) && header.toString('latin1', 0, MAGIC.length) !== MAGIC) {
    throw new UnreadableError(`${path} is not a SQLite database, or is encrypted`)
  }
  const start = sideFileStart(`${path}-wal`, WAL_HEADER_BYTES)
  return { path, descriptor, stats, header, walHeader: start.length === WAL_HEADER_BYTES ? start : undefined }
}

/**
 * Runs `read` on the main file, with no lock, and says why what it read cannot be trusted, if so.
 * Beside a log, a checkpoint may rewrite pages meanwhile, but only those that the log holds. So the
 * caller reads the log second, which mends them, and then asks `whyLogIsLost`.
 */
export async function readMainFile(
  app: AppFile,
  scratch: string,
  read: () => Promise<void>,
): Promise<string | undefined> {
  const { path, stats } = app
  if (app.walHeader) return read().then(() => undefined)
  await outlastClockTick(stats, scratch)
  if (!isUntouched(stats, path)) return 'it kept changing'
  // If the file does not change and has no writer at one instant, it is committed throughout, so both can run at once.
  const [doubt, done] = await Promise.allSettled([whyUncommitted(app), read()])
  if (doubt.status === 'rejected') throw doubt.reason
  if (done.status === 'rejected') throw done.reason
  return doubt.value ?? (isUntouched(stats, path) ? undefined : 'it kept changing')
}

/** A checkpoint leaves the log's header alone. Only a reset, after which frames are overwritten, changes it. */
export function whyLogIsLost({ path, stats, walHeader }: AppFile): string | undefined {
  const sameFile = statSync(path, { bigint: true }).ino === stats.ino
  const sameLog = walHeader?.equals(sideFileStart(`${path}-wal`, WAL_HEADER_BYTES))
  return sameFile && sameLog ? undefined : 'its write-ahead log kept being reset'
}

export function isUntouched(before: BigIntStats, path: string): boolean {
  const now = statSync(path, { bigint: true })
  return (['ino', 'size', 'mtimeNs', 'ctimeNs'] as const).every((field) => now[field] === before[field])
}

async function whyUncommitted({ path, stats, header, isRetry }: AppFile): Promise<string | undefined> {
  const lock = isWalMode(header) ? 'none' : await writerLock(path, stats, isRetry)
  if (lock !== 'reserved' && hasLiveJournal(path)) {
    return 'a write is under way, or a crash left a journal that the app must roll back'
  }
  // Under locking_mode=EXCLUSIVE the lock never goes, but the journal file stays and tells instead.
  return lock === 'exclusive' && !hasFinishedJournal(path, stats) ? 'a writer holds it locked' : undefined
}

/** Some modes leave a finished journal behind, empty or with its header zeroed. */
function hasLiveJournal(path: string): boolean {
  return (sideFileStart(`${path}-journal`, 1)[0] ?? 0) !== 0
}

/** A journal is finished after the database is written. An older one says nothing of the last write. */
function hasFinishedJournal(path: string, database: BigIntStats): boolean {
  const journal = statSync(`${path}-journal`, { bigint: true, throwIfNoEntry: false })
  return journal !== undefined && journal.mtimeNs >= database.mtimeNs && !hasLiveJournal(path)
}

/** File times are coarse, so a new write is sure to change them only once the last write's tick is over. */
async function outlastClockTick({ ctimeNs, ctimeMs }: BigIntStats, scratch: string): Promise<void> {
  if (ctimeNs % 10_000_000n === 0n) {
    // This file system keeps coarse times: up to two seconds.
    const wait = Math.min(2020, Number(ctimeMs) + 2020 - Date.now())
    if (wait > 0) await sleep(wait)
    return
  }
  if (Date.now() - Number(ctimeMs) > TICK_MS) return
  for (let waited = 0; waited < 20; waited++) {
    // Appending, since some file systems flush a file that is truncated and rewritten.
    writeFileSync(scratch, '.', { mode: PRIVATE, flag: 'a' })
    if (statSync(scratch, { bigint: true }).ctimeNs > ctimeNs + 1000n) return
    await sleep(1)
  }
}
