import { closeSync, fstatSync, openSync, readSync, rmSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { PRIVATE } from '../../files/write-atomic.js'
import { privateDir } from '../../files/private-dir.js'
import { yieldToEventLoop } from '../scan/yield-to-event-loop.js'
import { openSideFile, readInto } from './app-file.js'
import { type AppFile, patiently, readMainFile, whyLogIsLost } from './steady-read.js'

export interface PrivateCopy {
  /** A committed state of the database. Its `-wal`, if it has one, lies beside it. */
  readonly file: string
  /** Of the app's file. */
  readonly inode: bigint
  remove(): void
}

/** Copies a database that may be in use, with no lock on it. Retries, then throws `UnreadableError`. */
export async function privateCopy(path: string, patienceMs?: number): Promise<PrivateCopy> {
  const dir = privateDir()
  const file = join(dir.path, 'copy.db')
  const attempt = async (app: AppFile): Promise<PrivateCopy | string> => {
    rmSync(`${file}-wal`, { force: true })
    const doubt =
      (await readMainFile(app, join(dir.path, 'clock'), () => copyBytes(app.descriptor, file))) ??
      (app.walHeader && (await copyLog(app, `${file}-wal`)))
    return doubt ?? { file, inode: app.stats.ino, remove: () => dir.remove() }
  }
  try {
    return await patiently(path, attempt, patienceMs)
  } catch (error) {
    dir.remove()
    throw error
  }
}

/** Whether two copies, and their logs, hold the same bytes. */
export async function areIdentical(one: PrivateCopy, other: PrivateCopy): Promise<boolean> {
  return (await haveSameBytes(`${one.file}-wal`, `${other.file}-wal`)) && haveSameBytes(one.file, other.file)
}

async function haveSameBytes(...files: [string, string]): Promise<boolean> {
  const [size = 0, otherSize = 0] = files.map((file) => statSync(file, { throwIfNoEntry: false })?.size)
  if (size !== otherSize || size === 0) return size === otherSize
  const [one, other] = files.map((file) => openSync(file, 'r')) as [number, number]
  const [left, right] = [Buffer.allocUnsafe(1 << 18), Buffer.allocUnsafe(1 << 18)]
  try {
    for (let position = 0; position < size; position += left.length) {
      if (!readInto(one, left, position).equals(readInto(other, right, position))) return false
      await yieldToEventLoop()
    }
    return true
  } finally {
    for (const descriptor of [one, other]) closeSync(descriptor)
  }
}

async function copyLog(app: AppFile, copy: string): Promise<string | undefined> {
  const source = openSideFile(`${app.path}-wal`)
  try {
    if (source !== undefined) await copyBytes(source, copy)
  } finally {
    if (source !== undefined) closeSync(source)
  }
  return whyLogIsLost(app)
}

/** `copyFile` would open and close the source, and so drop this process's locks on it. */
export async function copyBytes(source: number, copy: string): Promise<void> {
  const { size } = fstatSync(source)
  const buffer = Buffer.allocUnsafe(Math.min(size, 1 << 20))
  const target = openSync(copy, 'w', PRIVATE)
  try {
    for (let position = 0; position < size; ) {
      const length = readSync(source, buffer, 0, buffer.length, position)
      if (length === 0) return
      writeFileSync(target, buffer.subarray(0, length))
      position += length
      if (position < size) await yieldToEventLoop()
    }
  } finally {
    closeSync(target)
  }
}
