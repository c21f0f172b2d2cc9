import { lstat, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises'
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
      number ??= ((await earlierCopies(folder, names))[0]?.number ?? 0) + 1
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

/** Removes the earlier copies of these files, the oldest first, until the rest take at most that much. The latest stay. */
export async function removeEarlier(
  folder: string,
  names: readonly string[],
  maxBytes: number,
): Promise<void> {
  const copies = await earlierCopies(folder, names)
  let [bytes, firstTooMany] = [0, -1]
  for (const { file, number } of copies) {
    bytes += (await lstat(file)).size
    if (bytes > maxBytes && number < copies[0]!.number) firstTooMany = Math.max(firstTooMany, number)
  }
  for (const { file, number } of copies) if (number <= firstTooMany) await rm(file)
}

/** The latest come first. */
async function earlierCopies(
  folder: string,
  names: readonly string[],
): Promise<{ file: string; number: number }[]> {
  const copies = (await readdir(folder)).flatMap((entry) => {
    const at = entry.lastIndexOf(SUFFIX)
    const number = at > 0 && names.includes(entry.slice(0, at)) ? Number(entry.slice(at + SUFFIX.length)) : 0
    return number > 0 && Number.isSafeInteger(number + 1) ? { file: join(folder, entry), number } : []
  })
  return copies.sort((a, b) => b.number - a.number)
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
