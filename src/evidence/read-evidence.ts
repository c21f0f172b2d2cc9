import { existsSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { InputError } from '../model/errors.js'
import { evidenceFile } from './evidence-file.js'
import { EvidenceStore } from './evidence-store.js'
import type { WriteEvidence } from './write-evidence.js'

const FOLDER = '.readback'

/** Where the evidence of `dir` lies: in the project that it is part of, or else in `dir` itself. */
export function findEvidence(dir = '.'): string {
  for (let at = resolve(dir); ; at = dirname(at)) {
    if (existsSync(join(at, 'readback.yaml'))) return join(at, FOLDER)
    if (at === dirname(at)) return resolve(dir, FOLDER)
  }
}

/** Throws `InputError` if no command has kept evidence in the folder. */
export async function openKeptEvidence(folder: string): Promise<EvidenceStore> {
  const file = evidenceFile(folder)
  if (existsSync(file)) return EvidenceStore.open(folder)
  const hint = 'Run this in the folder in which shadow or guard ran, on the same machine.'
  throw new InputError('evidence-missing', 'no evidence is kept here', hint, { file })
}

/** One write's evidence, by the id of its verdict. Throws `InputError` if the folder does not hold it. */
export async function readEvidence(folder: string, id: string): Promise<WriteEvidence> {
  const store = await openKeptEvidence(folder)
  try {
    const evidence = store.get(id)
    if (evidence) return evidence
    const [latest] = store.list({ stopsOnly: true, limit: 1 })
    const hint = `A stop's message gives its id, and report.json every write's. The oldest evidence is dropped to make room.${latest ? ` The latest stop is ${latest.id}.` : ''}`
    throw new InputError('evidence-missing', `no verdict has the id ${JSON.stringify(id)}`, hint, {
      file: store.file,
    })
  } finally {
    store.close()
  }
}
