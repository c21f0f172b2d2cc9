import { createReadStream } from 'node:fs'
import { stat, writeFile } from 'node:fs/promises'
import { basename, dirname } from 'node:path'
import { text } from 'node:stream/consumers'
import { InputError, messageOf } from '../model/errors.js'
import { keepEarlier } from './keep-earlier.js'
import { removeOutput, withDraft } from './write-atomic.js'

/** The size of a receipt, its salt and a JUnit file. An empty probe would fit even on a full disk. */
const PROBE_BYTES = 16 * 1024

/** Tests the folder before the write is made, since a run that fails afterwards cannot be repeated. */
export async function requireWritable(folder: string, named: string = folder): Promise<void> {
  try {
    await withDraft(folder, (probe) => writeFile(probe, Buffer.alloc(PROBE_BYTES), { flag: 'wx' }))
  } catch (error) {
    const hint = 'Name a folder that can be written, or free some space.'
    throw new InputError('file-unwritable', `cannot write into it: ${messageOf(error)}`, hint, {
      file: named,
    })
  }
}

/** How each kind of output starts, by the flag that names its file. */
const OUTPUTS = {
  '--junit': ['JUnit XML', /^\s*<(\?xml|testsuite)/],
  '--html': ['HTML page', /^\s*<(!doctype )?html/i],
  '--out': ['proposal', /openadapt\.learn-proposal/],
} as const

/** A flag that names a contract or a database by mistake must not move it away. */
export async function requireReplaceable(file: string, flag: keyof typeof OUTPUTS): Promise<void> {
  const [kind, start] = OUTPUTS[flag]
  const stats = await stat(file).catch(() => undefined)
  if (!stats?.isFile() || stats.size === 0) return
  if (start.test(await text(createReadStream(file, { end: PROBE_BYTES })).catch(() => ''))) return
  const hint = `Give ${flag} another name, or remove the file if it is of no use.`
  throw new InputError('file-unwritable', `it exists already, and is no ${kind}`, hint, { file })
}

/** Sets an earlier run's JUnit `file` aside, and shows that this run's can be written. */
export async function clearOutput(file: string): Promise<void> {
  await requireReplaceable(file, '--junit')
  await keepEarlier(dirname(file), [basename(file)])
  // A folder of that name is refused now, and not after the write.
  await removeOutput(file)
  await requireWritable(dirname(file), file)
}
