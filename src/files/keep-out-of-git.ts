import { appendFile, mkdir, readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { unwritable } from './write-atomic.js'

const HEADING = '# readback: these hold record values.'

/**
 * Lists the files, with their earlier copies, in the folder's `.gitignore`. Only these names are listed,
 * since a contract beside them is there to be committed. Lines that are there already stay.
 */
export async function keepOutOfGit(folder: string, names: readonly string[]): Promise<void> {
  const file = join(folder, '.gitignore')
  const text = await readFile(file, 'utf8').catch(() => '')
  const present = text.split(/\r?\n/)
  const patterns = names.map((name) => `/${name.replace(/[\\*?[\] ]/g, '\\$&')}`)
  const missing = [HEADING, ...patterns.flatMap((pattern) => [pattern, `${pattern}.earlier-*`])].filter(
    (line) => !present.includes(line),
  )
  if (missing.length === 0) return
  try {
    await mkdir(folder, { recursive: true })
    await appendFile(file, `${present.at(-1) === '' ? '' : '\n'}${missing.join('\n')}\n`)
  } catch (error) {
    throw unwritable(file, error)
  }
}
