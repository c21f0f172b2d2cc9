import { constants, existsSync } from 'node:fs'
import { access, mkdir, rename, stat } from 'node:fs/promises'
import { dirname, join, resolve } from 'node:path'
import { keepOutOfGit } from '../files/keep-out-of-git.js'
import { PRIVATE, withDraft, writeAtomic } from '../files/write-atomic.js'
import { InputError, messageOf } from '../model/errors.js'
import { jsonOf } from '../model/json.js'
import { FILES, SCHEMAS } from './file-schemas.js'
import type { Recording } from './recording.js'

export type NewRecording = Omit<Recording, 'dir' | 'warnings'>

/** Writes a recording whose credentials have been redacted. It never replaces one. */
export async function saveRecording(dir: string, recording: NewRecording): Promise<void> {
  await checkDestination(dir)
  const files = filesOf(recording)
  const target = resolve(dir)
  const exists = existsSync(target)
  await withDraft(exists ? target : dirname(target), async (draft) => {
    await mkdir(draft, { mode: 0o700 })
    await keepOutOfGit(exists ? target : draft, Object.values(FILES))
    for (const [name, text] of files) await writeAtomic(join(draft, name), text, PRIVATE)
    // Into a folder that exists, meta.json goes first: it names the rest, so that a part never loads as the whole.
    if (exists) for (const [name] of files) await rename(join(draft, name), join(target, name))
    else await rename(draft, target)
  }).catch((error: unknown) => {
    throw error instanceof InputError ? error : unwritable(dir, messageOf(error))
  })
}

/** A recorder asks this first, so that nobody performs a save that cannot be kept. */
export async function checkDestination(dir: string): Promise<void> {
  if (Object.values(FILES).some((name) => existsSync(join(dir, name)))) {
    const hint = 'Give --out a new folder, or remove this one.'
    throw new InputError('recording-exists', 'it already holds a recording', hint, { file: dir })
  }
  let nearest = resolve(dir)
  while (!existsSync(nearest)) nearest = dirname(nearest)
  if (!(await stat(nearest)).isDirectory()) throw unwritable(dir, `${nearest} is a file`)
  await access(nearest, constants.W_OK).catch(() => {
    throw unwritable(dir, 'permission denied')
  })
}

function unwritable(file: string, cause: string): InputError {
  const hint = 'Give --out a folder that can be written.'
  return new InputError('file-unwritable', `cannot write the recording: ${cause}`, hint, { file })
}

function filesOf(recording: NewRecording): [name: string, text: string][] {
  const { events, exchanges, database } = recording
  const files: [string, string][] = [
    [FILES.meta, metaText(recording)],
    [FILES.events, jsonLines(events)],
    [FILES.network, jsonLines([{ schema: SCHEMAS.network, exchanges: exchanges.length }, ...exchanges])],
  ]
  if (database) files.push([FILES.database, jsonLines([{ schema: SCHEMAS.database, ...database }])])
  return files
}

function jsonLines(items: readonly unknown[]): string {
  return items.map((item) => `${JSON.stringify(item)}\n`).join('')
}

function metaText({ meta, events, exchanges, database }: NewRecording): string {
  const fields = {
    schema: SCHEMAS.meta,
    id: meta.id,
    created_at: meta.createdAt,
    app_url: meta.appUrl,
    viewport: meta.viewport,
    actor: meta.actor,
    secret_params: meta.secretParams,
    events: events.length,
    network_capture: { file: FILES.network, exchanges: exchanges.length },
    database_capture: database && { file: FILES.database },
  }
  // Written by hand, so that a number keeps every digit.
  const params = Object.entries(meta.params).map(
    ([name, param]) => `${JSON.stringify(name)}: ${jsonOf(param)}`,
  )
  return `${JSON.stringify(fields, null, 2).slice(0, -2)},\n  "params": {${params.join(', ')}}\n}\n`
}
