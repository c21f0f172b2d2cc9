import { InputError } from '../../model/errors.js'
import type { Rows } from '../../model/observation.js'
import { awaitingWriters } from '../open-writers.js'
import { ScanWatch } from '../scan/scan-watch.js'
import type { Database, Watch } from '../source.js'
import { keyed } from './baseline-file.js'
import { loadBaseline } from './load-baseline.js'
import { useOnce } from './use-once.js'

export interface BaselineOptions {
  readonly database?: Database | undefined
  readonly binding: string
  readonly maxAgeS: number
  readonly skipTables: readonly string[]
}

export interface ResumedBaseline {
  readonly executionId: string
  readonly openedAt: number
  /** Older than `maxAgeS`, or dated in the future. */
  readonly expired: boolean
  readonly surfaces: Record<string, Rows>
  /** Present with a database, expired or not. Its first period starts at the baseline. Close it. */
  readonly watch?: Watch
}

/** A baseline may be dated slightly in the future, because clocks are sometimes set back. */
const CLOCK_SLACK_MS = 2000

/** Uses the baseline up, unless it is refused with an `InputError`. Does not read the database yet. */
export async function resumeBaseline(file: string, options: BaselineOptions): Promise<ResumedBaseline> {
  const { database } = options
  const { header, binding, surfaces, first } = await loadBaseline(file)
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
  const watch =
    database &&
    first &&
    awaitingWriters(
      new ScanWatch(database, first.spill, first.image, new Set(options.skipTables)),
      first.writers,
    )
  return { executionId: header.execution_id, openedAt, expired, surfaces, ...(watch && { watch }) }
}
