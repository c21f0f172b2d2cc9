import { randomUUID } from 'node:crypto'
import { appendFile, readFile, realpath } from 'node:fs/promises'
import { PRIVATE } from '../../files/write-atomic.js'
import { InputError, messageOf } from '../../model/errors.js'
import type { Rows } from '../../model/observation.js'
import { ScanWatch } from '../scan/scan-watch.js'
import type { Watch } from '../source.js'
import { CAPTURE_AGAIN, keyed } from './baseline-file.js'
import { BookmarkWatch } from './bookmark-watch.js'
import { type LoadedBaseline, loadBaseline } from './load-baseline.js'
import type { SaveOptions } from './save-baseline.js'

export interface BaselineOptions extends Pick<SaveOptions, 'database' | 'binding' | 'skipTables'> {
  readonly maxAgeS: number
}

export interface ResumedBaseline {
  readonly executionId: string
  readonly openedAt: number
  /** Older than `maxAgeS`, or dated in the future. */
  readonly expired: boolean
  readonly surfaces: Record<string, Rows>
  readonly isListedOnly: LoadedBaseline['isListedOnly']
  /** Present with a database, expired or not. Its first period starts at the baseline. Close it. */
  readonly watch?: Watch
  /** The transactions that were open at the baseline. */
  readonly writers: readonly string[]
}

/** A baseline may be dated slightly in the future, because clocks are sometimes set back. */
const CLOCK_SLACK_MS = 2000

/** Uses the baseline up, unless it is refused with an `InputError`. Does not read the database yet. */
export async function resumeBaseline(file: string, options: BaselineOptions): Promise<ResumedBaseline> {
  const { database } = options
  const { header, binding, surfaces, isListedOnly, first } = await loadBaseline(file)
  const mismatch = (what: string): InputError =>
    new InputError(
      'baseline-mismatch',
      `the baseline was captured for ${what}`,
      'Give the same ones as at --capture-baseline, or capture a new baseline before the write.',
      { file },
    )
  try {
    if (binding !== keyed(header.salt, options.binding))
      throw mismatch('another contract, other params or another actor')
    if (header.verifier_identity !== keyed(header.salt, database?.identity ?? ''))
      throw mismatch('another database')
    await useOnce(file, header.execution_id)
  } catch (error) {
    first?.spill.close()
    throw error
  }
  const openedAt = Date.parse(header.baseline_read_at)
  const age = Date.now() - openedAt
  const expired = !(age >= -CLOCK_SLACK_MS && age <= options.maxAgeS * 1000)
  const skip = new Set(options.skipTables)
  const watch =
    database &&
    first &&
    (first.bookmark
      ? new BookmarkWatch(database, first.spill, first.image, first.bookmark, skip)
      : new ScanWatch(database, first.spill, first.image, skip))
  const writers = first?.writers ?? []
  return { executionId: header.execution_id, openedAt, expired, surfaces, isListedOnly, writers, watch }
}

/**
 * Claims a baseline, or refuses it. The `.used` file beside it lists every capture that was used at this
 * path, so a new capture works while a restored old one does not. Appends are atomic, and the first wins.
 */
async function useOnce(file: string, executionId: string): Promise<void> {
  const claim = `${executionId} ${randomUUID()}`
  let claims: string[]
  try {
    const marker = `${await realpath(file)}.used`
    await appendFile(marker, `\n${claim}\n`, { mode: PRIVATE, flush: true })
    claims = (await readFile(marker, 'utf8')).split('\n')
  } catch (error) {
    const problem = `cannot mark the baseline as used: ${messageOf(error)}`
    throw new InputError('file-unwritable', problem, 'Keep it in a folder that can be written.', { file })
  }
  if (claims.find((line) => line.startsWith(`${executionId} `)) !== claim) {
    throw new InputError('baseline-used', 'the baseline has already been used', CAPTURE_AGAIN, { file })
  }
}
