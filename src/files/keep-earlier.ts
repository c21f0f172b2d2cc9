import { lstat, readdir, readFile, rename, writeFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { unwritable, writeAtomic } from './write-atomic.js'

/** It follows the extension, so that a glob such as `*.xml` finds only the latest. */
const SUFFIX = '.earlier-'

/**
 * Renames those of the files that exist to `NAME.earlier-N`, and returns the new paths. They share
 * one number, which is above that of every older copy.
 */
export async function keepEarlier(folder: string, names: readonly string[]): Promise<string[]> {
  const kept: string[] = []
  let number: number | undefined
  for (const file of names.map((name) => join(folder, name))) {
    const stats = await lstat(file).catch(() => undefined)
    if (!stats || stats.isDirectory()) continue
    try {
      number ??= (await lastNumber(folder, names)) + 1
      while (!(await reserve(file + SUFFIX + number))) number++
      await rename(file, file + SUFFIX + number)
    } catch (error) {
      throw unwritable(file, error)
    }
    kept.push(file + SUFFIX + number)
  }
  return kept
}

/** Writes `file`. If it held something else, that is kept, and the copy's path is returned. */
export async function writeKeeping(file: string, text: string, mode?: number): Promise<string | undefined> {
  const isSame = (await readFile(file, 'utf8').catch(() => undefined)) === text
  const [kept] = isSame ? [] : await keepEarlier(dirname(file), [basename(file)])
  await writeAtomic(file, text, mode)
  return kept
}

async function lastNumber(folder: string, names: readonly string[]): Promise<number> {
  return (await readdir(folder)).reduce((last, entry) => {
    const at = entry.lastIndexOf(SUFFIX)
    const number = at > 0 && names.includes(entry.slice(0, at)) ? Number(entry.slice(at + SUFFIX.length)) : 0
    return Number.isSafeInteger(number + 1) ? Math.max(last, number) : last
  }, 0)
}

/** A rename would replace a copy that another run has just made. */
async function reserve(file: string): Promise<boolean> {
  try {
    await writeFile(file, '', { flag: 'wx' })
    return true
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false
    throw error
  }
}
