import { tmpdir } from 'node:os'
import { basename, dirname, resolve } from 'node:path'
import { namedTables } from '../../contract/check-mentions.js'
import type { Contract } from '../../contract/contract.js'
import type { Surface } from '../../contract/surface.js'
import { redactUrl } from '../../contract/database-url.js'
import { keepOutOfGit } from '../../files/keep-out-of-git.js'
import type { Write } from '../../judge/judge.js'
import { skippedTables } from '../../judge/left-out.js'
import { mapValues } from '../../model/collections.js'
import { digestOf } from '../../model/digest.js'
import { InputError, UnreadableError } from '../../model/errors.js'
import { because } from '../../model/reason.js'
import { Feed } from '../../monitor/feed.js'
import { Monitor } from '../../monitor/monitor.js'
import { removeBaseline } from '../../sources/saved/baseline-file.js'
import { type ResumedBaseline, resumeBaseline } from '../../sources/saved/resume-baseline.js'
import { type SavedBaseline, saveBaseline } from '../../sources/saved/save-baseline.js'
import type { Database } from '../../sources/source.js'
import { awaitResult, type Result, type RunOptions, undecidedResult } from '../../monitor/result.js'
import {
  openFrameDatabase,
  readSurfacesBefore,
  requireMentions,
  requireRunnable,
} from '../../monitor/requirements.js'

export interface ResumeOptions extends RunOptions {
  /** The actor comes from a run record, and so may have been unknown when the baseline was captured. */
  readonly lateActor?: boolean
}

/** Saves the "before" of a write to `file`. Gives an INDETERMINATE result, and no file, if none can be read. */
export async function captureBaseline(
  write: Write,
  file: string,
  options: RunOptions = {},
): Promise<SavedBaseline | Result> {
  const { contract } = write
  // The actor may still come with the run record; the second step insists on one.
  requireRunnable({ ...write, actor: write.actor ?? 'unknown' })
  // An earlier baseline would lend this write the rows of an earlier one.
  await removeBaseline(file)
  try {
    return await withDatabase(contract, async (database) => {
      if (database) await requireMentions(contract, database)
      const surfaces = await readSurfacesBefore(write)
      const folder = dirname(resolve(file))
      if (folder !== tmpdir()) await keepOutOfGit(folder, [basename(file)])
      return saveBaseline(file, {
        database,
        binding: bindingOf(write),
        keepValuesOf: namedTables(contract),
        skipTables: skippedTables(contract),
        maxRows: contract.database?.maxRows ?? 0,
        surfaces,
      })
    })
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error
    const reason = because('no-baseline', `no baseline was captured: ${error.message}`)
    return undecidedResult(write, reason, options, { writeSkipped: true })
  }
}

/** Judges a write that was made since `file` was captured, and uses the file up. */
export async function verifyAgainstBaseline(
  write: Write,
  file: string,
  options: ResumeOptions = {},
): Promise<Result> {
  const { contract } = write
  requireRunnable(write)
  try {
    return await withDatabase(contract, async (database) => {
      const resumeAs = (actor: string | undefined): Promise<ResumedBaseline> =>
        resumeBaseline(file, {
          database,
          binding: bindingOf({ ...write, actor }),
          maxAgeS: contract.maxExecutionWindowS,
          skipTables: skippedTables(contract),
        })
      const baseline = await resumeAs(write.actor).catch((error: unknown) => {
        const mismatch = error instanceof InputError && error.code === 'baseline-mismatch'
        if (mismatch && options.lateActor) return resumeAs(undefined)
        throw error
      })
      const run = { ...options, provenance: { ...options.provenance, executionId: baseline.executionId } }
      if (!baseline.expired)
        return judgeSince(baseline, baseline.isListedOnly ? listedOnly(write) : write, run)
      await baseline.watch?.close()
      return undecidedResult(write, because('no-baseline', expired(contract)), run)
    })
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error
    const reason = because('unreadable', `nothing could be read after the write: ${error.message}`)
    return undecidedResult(write, reason, options)
  }
}

async function withDatabase<T>(contract: Contract, use: (database?: Database) => Promise<T>): Promise<T> {
  const database = contract.database && (await openFrameDatabase(contract.database))
  try {
    return await use(database)
  } finally {
    await database?.close()
  }
}

/** The monitor's feed starts at the baseline, and serves this write alone. */
async function judgeSince(baseline: ResumedBaseline, write: Write, options: RunOptions): Promise<Result> {
  const monitor = new Monitor(new Feed(undefined, baseline.watch ?? baseline.openedAt))
  const pending = monitor.begin('latest')
  pending.surfacesBefore = baseline.surfaces
  pending.olderWriters = baseline.writers
  pending.describe(write)
  pending.answered()
  return awaitResult(write, pending, options).finally(() => monitor.close())
}

/** The second read must be of what the baseline holds, or every other element would seem new. */
function listedOnly({ contract, ...write }: Write): Write {
  const surfaces = mapValues(contract.surfaces, (surface) =>
    surface.kind === 'fhir' ? { ...surface, flatten: surface.flatten ?? false } : surface,
  )
  return { ...write, contract: { ...contract, surfaces } }
}

function bindingOf({ contract, params, actor }: Write): string {
  const addresses = Object.entries(contract.surfaces).map(([name, surface]) => [name, addressOf(surface)])
  return digestOf({ contract: contract.digest, params, actor, addresses })
}

function addressOf(surface: Surface): string {
  if (surface.kind === 'sql') return redactUrl(surface.connection.url)
  return `${surface.baseUrl} ${surface.kind === 'rest' ? surface.recordsPath : surface.resourceType}`
}

function expired({ maxExecutionWindowS }: Contract): string {
  return `the baseline has expired: it is older than max_execution_window_s (${maxExecutionWindowS} s)`
}
