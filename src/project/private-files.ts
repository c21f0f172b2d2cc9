import { existsSync } from 'node:fs'
import { chmod, mkdir, readdir, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { isOwnerDead, ownerMark, removeAtExit } from '../files/leftovers.js'
import { unwritable, writeAtomic } from '../files/write-atomic.js'
import type { Project } from '../kinds/project.js'
import { InputError } from '../model/errors.js'

const LONGEST_WAIT_MS = 30_000

/** Makes `.readback/` a folder that only its owner can enter, and that git passes over. */
export async function requirePrivateDir({ privateDir }: Project): Promise<void> {
  try {
    await mkdir(privateDir, { recursive: true, mode: 0o700 })
    await chmod(privateDir, 0o700)
  } catch (error) {
    throw unwritable(privateDir, error)
  }
  const ignore = join(privateDir, '.gitignore')
  if (!existsSync(ignore)) await writeAtomic(ignore, '*\n')
}

export function kindDir({ privateDir }: Project, name: string): string {
  return join(privateDir, 'kinds', name)
}

export async function namesIn(dir: string): Promise<string[]> {
  const names = await readdir(dir).catch(() => [])
  return names.filter((name) => !name.startsWith('.')).sort()
}

let turns = 0

/**
 * Runs `work` while no other command changes the project's files, so that a new proposal cannot overwrite a check that
 * is being approved. Each contender leaves a mark, and goes ahead only if it then finds no other. A killed one's is removed.
 */
export async function exclusively<T>(project: Project, work: () => Promise<T>): Promise<T> {
  await requirePrivateDir(project)
  const dir = join(project.privateDir, 'locks')
  await mkdir(dir, { recursive: true })
  const own = `${ownerMark()}${++turns}`
  for (const start = performance.now(); performance.now() - start < LONGEST_WAIT_MS; ) {
    await writeFile(join(dir, own), '')
    const release = removeAtExit(join(dir, own))
    try {
      const others = (await namesIn(dir)).filter((name) => name !== own)
      if (others.length === 0) return await work()
      for (const name of others.filter(isOwnerDead)) await rm(join(dir, name), { force: true })
    } finally {
      release()
    }
    await sleep(5 + 50 * Math.random())
  }
  const hint = 'Wait for it. If none is running, remove this folder.'
  throw new InputError('project-busy', 'another command is changing the project', hint, { file: dir })
}
