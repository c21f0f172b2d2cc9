import { createHash } from 'node:crypto'
import { lstatSync, readdirSync, readlinkSync, rmSync } from 'node:fs'
import { hostname } from 'node:os'
import { join } from 'node:path'
import { orNothing } from '../model/or-nothing.js'

let space: string | undefined
let live: Set<string> | undefined

/** Sees that a working file or folder does not outlive the process. The returned function removes it sooner. */
export function removeAtExit(path: string): () => void {
  if (!live) process.once('exit', () => live?.forEach(remove))
  live ??= new Set()
  live.add(path)
  return () => remove(path)
}

function remove(path: string): void {
  orNothing(() => rmSync(path, { recursive: true, force: true }))
  live?.delete(path)
}

/** Goes into the name of a working file or folder, so that a later start can tell that its owner has died. */
export function ownerMark(): string {
  return `readback-${processSpace()}-${process.pid}-`
}

/** Removes from `folder` what killed processes have left: their working folders, and their drafts. Never throws. */
export function removeLeftovers(folder: string): void {
  const mark = `readback-${processSpace()}-(\\d+)-`
  const pattern = new RegExp(`^\\.?${mark}(?:\\w{6}|\\w{12}\\.tmp)$`)
  for (const name of orNothing(() => readdirSync(folder)) ?? []) {
    const owner = pattern.exec(name)?.[1]
    if (owner === undefined || isRunning(Number(owner))) continue
    const path = join(folder, name)
    const stats = orNothing(() => lstatSync(path))
    if (!stats || stats.isSymbolicLink() || stats.uid !== (process.getuid?.() ?? stats.uid)) continue
    remove(path)
  }
}

/** Whether a name starts with the mark of a process of this machine that has ended. */
export function isOwnerDead(name: string): boolean {
  const owner = new RegExp(`^readback-${processSpace()}-(\\d+)-`).exec(name)?.[1]
  return owner !== undefined && !isRunning(Number(owner))
}

/** Containers can share a folder, and a process id means nothing outside its own. */
function processSpace(): string {
  if (space !== undefined) return space
  const namespace = orNothing(() => readlinkSync('/proc/self/ns/pid')) ?? ''
  space = createHash('sha256').update(`${hostname()} ${namespace}`).digest('hex').slice(0, 8)
  return space
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== 'ESRCH'
  }
}
