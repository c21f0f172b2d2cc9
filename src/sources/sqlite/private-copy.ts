import {
  type BigIntStats,
  closeSync,
  fstatSync,
  openSync,
  readSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { PRIVATE } from '../../files/write-atomic.js'
import { UnreadableError } from '../../model/errors.js'
import { privateDir } from '../private-dir.js'
import { breathe } from '../scan/breathe.js'
import { descriptorOf, openSideFile, readStart, releaseDeletedFiles, sideFileStart } from './app-file.js'
import { writerLock } from './writer-lock.js'

export interface PrivateCopy {
  /** A committed state of the database. Its `-wal`, if it has one, lies beside it. */
  readonly file: string
  /** Of the app's file. */
  readonly inode: bigint
  remove(): void
}

const MAGIC = 'SQLite format 3\0'
const WAL_HEADER_BYTES = 32
const WAL_MODE = 2
const PATIENCE_MS = 5000
const MIN_ATTEMPTS = 3
let copying = 0

/** Copies a database that may be in use, with no lock on it. Retries, then throws `UnreadableError`. */
export async function privateCopy(path: string, patienceMs: number = PATIENCE_MS): Promise<PrivateCopy> {
  const dir = privateDir()
  const file = join(dir.path, 'copy.db')
  const deadline = performance.now() + patienceMs
  copying++
  try {
    for (let attempt = 1; ; attempt++) {
      const outcome = await tryCopy(realpathSync(path), file)
      if (typeof outcome === 'bigint') return { file, inode: outcome, remove: () => dir.remove() }
      if (attempt >= MIN_ATTEMPTS && performance.now() > deadline) {
        throw new UnreadableError(`no consistent copy of ${path} could be made: ${outcome}`)
      }
      await sleep(1 + Math.random() * Math.min(attempt, 10))
    }
  } catch (error) {
    dir.remove()
    if (!(error instanceof Error && 'syscall' in error)) throw error
    const missing = (error as NodeJS.ErrnoException).code === 'ENOENT'
    throw new UnreadableError(
      missing ? `there is no database at ${path}` : `cannot copy ${path}: ${error.message}`,
    )
  } finally {
    if (--copying === 0) releaseDeletedFiles()
  }
}

/** The inode that was copied, or why this copy cannot be trusted. */
async function tryCopy(path: string, copy: string): Promise<bigint | string> {
  const source = descriptorOf(path)
  const before = fstatSync(source, { bigint: true })
  const header = readStart(source, 100)
  const walHeader = (): Buffer => sideFileStart(`${path}-wal`, WAL_HEADER_BYTES)
  // The first transaction of a new database may write later pages before its header.
  if (header.some((byte) => byte !== 0) && header.toString('latin1', 0, MAGIC.length) !== MAGIC) {
    throw new UnreadableError(`${path} is not a SQLite database, or is encrypted`)
  }
  const wal = walHeader()
  const hasWal = wal.length === WAL_HEADER_BYTES
  if (!hasWal) await outlastClockTick(before, copy)
  const lock = hasWal || header[18] === WAL_MODE ? 'none' : await writerLock(path, before)
  if (lock !== 'reserved' && hasLiveJournal(path)) {
    return 'a write is under way, or a crash left a journal that the app must roll back'
  }
  // Under locking_mode=EXCLUSIVE the lock never goes, but the journal file stays and tells instead.
  if (lock === 'exclusive' && !hasFinishedJournal(path, before)) return 'a writer holds it locked'
  if (!hasWal && !untouched(before, path)) return 'it kept changing'
  rmSync(`${copy}-wal`, { force: true })
  await copyBytes(source, copy)
  if (!hasWal) return untouched(before, path) ? before.ino : 'it kept changing'
  // A checkpoint may have rewritten pages meanwhile, but only those that the log holds. So the log is
  // copied second, and mends the copy unless it was reset, which changes its header.
  await copyWal(`${path}-wal`, `${copy}-wal`)
  const sameFile = statSync(path, { bigint: true }).ino === before.ino
  return sameFile && walHeader().equals(wal) ? before.ino : 'its write-ahead log kept being reset'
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

function untouched(before: BigIntStats, path: string): boolean {
  const now = statSync(path, { bigint: true })
  return (['ino', 'size', 'mtimeNs', 'ctimeNs'] as const).every((field) => now[field] === before[field])
}

/** File times move in ticks. Only once the tick of the last write is over must a new write change them. */
async function outlastClockTick({ ctimeNs, ctimeMs }: BigIntStats, scratch: string): Promise<void> {
  if (ctimeNs % 10_000_000n === 0n) {
    // This file system keeps coarse times: up to two seconds.
    const wait = Math.min(2020, Number(ctimeMs) + 2020 - Date.now())
    if (wait > 0) await sleep(wait)
    return
  }
  for (let waited = 0; waited < 20; waited++) {
    writeFileSync(scratch, '.', { mode: PRIVATE })
    if (statSync(scratch, { bigint: true }).ctimeNs > ctimeNs + 1000n) return
    await sleep(1)
  }
}

async function copyWal(path: string, copy: string): Promise<void> {
  const source = openSideFile(path)
  if (source === undefined) return
  try {
    await copyBytes(source, copy)
  } finally {
    closeSync(source)
  }
}

/** `copyFile` would open and close the source, and so drop this process's locks on it. */
async function copyBytes(source: number, copy: string): Promise<void> {
  const { size } = fstatSync(source)
  const buffer = Buffer.allocUnsafe(Math.min(size, 1 << 20))
  const target = openSync(copy, 'w', PRIVATE)
  try {
    for (let position = 0; position < size; ) {
      const length = readSync(source, buffer, 0, buffer.length, position)
      if (length === 0) return
      writeFileSync(target, buffer.subarray(0, length))
      position += length
      if (position < size) await breathe()
    }
  } finally {
    closeSync(target)
  }
}
