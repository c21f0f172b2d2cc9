import { createHash } from 'node:crypto'
import { lstatSync, mkdtempSync, readdirSync, readlinkSync, rmSync } from 'node:fs'
import { hostname, tmpdir } from 'node:os'
import { join } from 'node:path'
import { messageOf, UnreadableError } from '../model/errors.js'

/** A temporary folder of mode 0700, for working copies that hold record values. */
export interface PrivateDir {
  readonly path: string
  remove(): void
}

const live = new Set<string>()
let prefix: string | undefined

/** The folder goes on `remove`, at exit or, after a kill, when readback next starts. */
export function privateDir(): PrivateDir {
  if (prefix === undefined) {
    prefix = `readback-${processSpace()}-`
    process.once('exit', () => live.forEach(remove))
    sweep(prefix)
  }
  try {
    const path = mkdtempSync(join(tmpdir(), `${prefix}${process.pid}-`))
    live.add(path)
    return { path, remove: () => remove(path) }
  } catch (error) {
    throw new UnreadableError(`cannot make a working folder (set TMPDIR to another): ${messageOf(error)}`)
  }
}

function remove(path: string): void {
  rmSync(path, { recursive: true, force: true })
  live.delete(path)
}

/** Containers can share a temporary folder, and a process id means nothing outside its own. */
function processSpace(): string {
  const namespace = attempt(() => readlinkSync('/proc/self/ns/pid')) ?? ''
  return createHash('sha256').update(`${hostname()} ${namespace}`).digest('hex').slice(0, 8)
}

function sweep(prefix: string): void {
  const pattern = new RegExp(`^${prefix}(\\d+)-\\w{6}$`)
  for (const name of attempt(() => readdirSync(tmpdir())) ?? []) {
    const owner = pattern.exec(name)?.[1]
    if (owner === undefined || isRunning(Number(owner))) continue
    const path = join(tmpdir(), name)
    const stats = attempt(() => lstatSync(path))
    if (stats?.isDirectory() && stats.uid === (process.getuid?.() ?? stats.uid)) attempt(() => remove(path))
  }
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH'
  }
}

function attempt<T>(action: () => T): T | undefined {
  try {
    return action()
  } catch {
    return undefined
  }
}
