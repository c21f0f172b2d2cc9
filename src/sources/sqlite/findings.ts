import type { EngineFindings } from '../../model/diagnosis.js'
import { isWalMode } from './file-header.js'
import { patiently } from './steady-read.js'

export const METHOD = 'mirror'
export const VISIBLE_LOCKS =
  'half-written data, should the app run in another container with journal_mode MEMORY or OFF'

/** The mirror needs no more than the scan does, so nothing is ever missing. */
export async function diagnose(path: string): Promise<EngineFindings> {
  const { header } = await patiently(path, async (app) => app)
  const summary = isWalMode(header)
    ? 'a private mirror and the new pages of the write-ahead log; costs as much as the write'
    : 'a private mirror, compared with the file after each write; with journal_mode = WAL it would cost only as much as the write'
  return { methods: [{ name: METHOD, summary, chosenBy: ['auto', 'log'], missing: [], assumes: [] }] }
}
