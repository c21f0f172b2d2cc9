import type { Contract } from '../contract/contract.js'
import type { Write } from '../judge/judge.js'
import { InputError, UnreadableError } from '../model/errors.js'
import { toParams } from '../model/json.js'
import { because } from '../model/reason.js'
import { type DatabaseConnection, sourceFor } from './connect.js'
import { awaitResult, type Result, type RunOptions, undecidedResult, type WriteEnd } from './result.js'
import { readSurfacesBefore, requireMentions, requireRunnable } from './requirements.js'
import { joinMonitor, type Membership } from './shared-monitors.js'

export interface HoldOptions extends RunOptions {
  /** A connection to the contract's database, to be reused. It is left open. */
  readonly database?: DatabaseConnection
}

export interface CheckOptions extends HoldOptions {
  readonly params?: Readonly<Record<string, unknown>>
  /** The id under which the write is made. */
  readonly actor?: string | number | bigint
}

/** An open window, awaiting its write. */
export interface Check {
  /** False if no "before" could be read. Do not make the write then; `finish` gives the cause. */
  readonly ready: boolean
  /** Call it when the write has ended. It judges, and closes the check. A second call gives the same result. */
  finish(end?: WriteEnd): Promise<Result>
  /** Gives the check up. */
  close(): Promise<void>
}

/** Reads the "before" of a write. Throws `InputError` for a run that could not be judged as given. */
export async function openCheck(contract: Contract, options: CheckOptions = {}): Promise<Check> {
  const actor = options.actor?.toString()
  return holdCheck({ contract, params: toParams(options.params ?? {}), actor }, options)
}

/** `openCheck` for params that are already exact values. */
export async function holdCheck(write: Write, options: HoldOptions = {}): Promise<Check> {
  requireRunnable(write)
  const lent = options.database && sourceFor(options.database, write.contract)
  const membership = await joinMonitor(write, lent)
  const { pending, database, monitor } = membership
  try {
    await membership.ready
    if (pending.baselineError) throw pending.baselineError
    if (database) await requireMentions(write.contract, database, monitor.feed.tables)
    pending.surfacesBefore = await readSurfacesBefore(write)
    return heldCheck(write, membership, options)
  } catch (error) {
    await membership.leave()
    if (!(error instanceof UnreadableError)) throw error
    const reason = `the write was not run, since nothing could be read: ${error.message}`
    const result = undecidedResult(write, because('no-baseline', reason), options, { writeSkipped: true })
    return { ready: false, finish: async () => result, close: async () => undefined }
  }
}

function heldCheck(write: Write, membership: Membership, options: RunOptions): Check {
  const closing = new AbortController()
  const signal = AbortSignal.any([closing.signal, ...(options.signal ? [options.signal] : [])])
  let finished: Promise<Result> | undefined
  return {
    ready: true,
    async finish(end) {
      if (!finished && closing.signal.aborted) {
        throw new InputError('check-closed', 'this check was closed', 'Open a new check before the write.')
      }
      if (!finished) membership.answered()
      finished ??= awaitResult(write, membership.pending, { ...options, signal }, end).finally(
        membership.leave,
      )
      return finished
    },
    async close() {
      closing.abort()
      await finished?.catch(() => undefined)
      await membership.leave()
    },
  }
}
