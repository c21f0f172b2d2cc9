import { existsSync, readFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { z } from 'zod'
import { InputError } from '../model/errors.js'

export const JOURNAL_VERSION = 'readback.approval-journal/v1'

const journalSchema = z.object({
  schema_version: z.literal(JOURNAL_VERSION),
  id: z.string().regex(/^[0-9a-f]+$/),
  pid: z.number().int().positive(),
  started_at: z.number(),
  files: z.array(z.object({ file: z.string(), new_sha256: z.string() })),
})

/** Lies beside each contract while `learn approve` replaces it, and names all that change with it. */
export type Journal = z.infer<typeof journalSchema>

export function journalPath(file: string): string {
  return join(dirname(file), `.${basename(file)}.approval`)
}

/** The path of the staged new text, or of the backup of the old one. */
export function stagedPath(file: string, { id }: Journal, text: 'new' | 'old'): string {
  return `${journalPath(file)}-${id}.${text}`
}

/** The journal beside a contract's real path. One that is torn was written before anything was replaced. */
export function readJournal(file: string): Journal | undefined {
  const path = journalPath(file)
  try {
    const journal = journalSchema.parse(JSON.parse(readFileSync(path, 'utf8')))
    const files = journal.files.map((one) => ({ ...one, file: resolve(dirname(file), one.file) }))
    return { ...journal, files }
  } catch (error) {
    if (error instanceof SyntaxError || !existsSync(path)) return undefined
    const problem = 'an approval left this journal, which cannot be read or is of a later version'
    const hint = 'Run "readback learn approve" again with the account and the version that began it.'
    throw new InputError('approval-interrupted', problem, hint, { file: path })
  }
}

/** The contracts that were replaced while others still wait. None, unless the approval is half done. */
export function replacedEarly(journal: Journal): Journal['files'] {
  const has = (file: string, text: 'new' | 'old'): boolean => existsSync(stagedPath(file, journal, text))
  if (!journal.files.some(({ file }) => has(file, 'new'))) return []
  return journal.files.filter(({ file }) => has(file, 'old') && !has(file, 'new'))
}
