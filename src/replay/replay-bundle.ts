import type { Contract } from '../contract/contract.js'
import type { Write } from '../judge/judge.js'
import type { Params } from '../model/value.js'
import { type Check, type HoldOptions, holdCheck } from '../monitor/check.js'
import type { Result } from '../monitor/result.js'
import { requireRunnable } from '../monitor/requirements.js'
import type { Bundle } from './bundle.js'
import type { Env } from './credentials.js'
import { DomReplayer } from './dom-replayer.js'
import { Halt, notReplayable, type Replayer } from './replayer.js'
import { requestReplayer } from './request-replayer.js'
import { judgedParams, type ReplayWay, runParams } from './run-params.js'

export interface ReplayOptions extends HoldOptions {
  readonly contract: Contract
  /** Over the recorded values. */
  readonly params?: Params
  readonly actor?: string | undefined
  /** The app's origin, if it is not the recorded one. For a bundle that names no page, the page to open. */
  readonly baseUrl?: string | undefined
  /** By default `dom` where the bundle has selectors, and else `requests`. */
  readonly by?: ReplayWay | undefined
  /** For one request or one step. By default 10. */
  readonly timeoutS?: number | undefined
  /** Where credentials come from. By default the process's environment. */
  readonly env?: Env
}

export interface Replay {
  /** The replayer got to its end, and the app accepted the save. It says nothing of the records. */
  readonly reportedDone: boolean
  /** Why the replayer stopped. */
  readonly halted?: string
  /** Whether the app may have received the save. */
  readonly sent: boolean
  readonly by: ReplayWay
  /** The params that were judged: those given, and the recorded and fresh ones that the contract reads. They are record values. */
  readonly params: Params
  readonly result: Result
}

/** Does the save once with new values, and judges it. A replay that halts is judged too: its save may have landed. */
export async function replayBundle(bundle: Bundle, options: ReplayOptions): Promise<Replay> {
  const { by, write, replayer } = planReplay(bundle, options)
  const provenance = { executorKind: 'flow_replay' as const, ...options.provenance }
  let opening: Promise<Check> | undefined
  const open = (): Promise<Check> => (opening ??= holdCheck(write, { ...options, provenance }))
  try {
    let halt = await haltOf(replayer.approach(async () => (await open()).ready))
    const check = await open()
    halt ??= check.ready
      ? await haltOf(replayer.save())
      : new Halt('the records could not be read before the save')
    await replayer.close()
    const result = await check.finish(halt ? { writeError: halt } : {})
    const facts = { sent: replayer.sent, by, params: write.params, result }
    return { reportedDone: !halt, ...(halt && { halted: halt.message }), ...facts }
  } finally {
    await replayer.close()
    await (await opening?.catch(() => undefined))?.close()
  }
}

/** Refuses whatever can be refused before anything is opened or sent. */
export function planReplay(
  bundle: Bundle,
  options: ReplayOptions,
): { by: ReplayWay; write: Write; replayer: Replayer } {
  const { contract, actor, params: given = {}, env = process.env } = options
  const by = wayOf(bundle, options.by)
  const params = runParams(bundle, by, contract, given)
  const write = { contract, params: judgedParams(contract, params, given), actor }
  requireRunnable(write)
  const settings = { ...options, params, env }
  const replayer = by === 'dom' ? new DomReplayer(bundle, settings) : requestReplayer(bundle, settings)
  return { by, write, replayer }
}

export function wayOf(bundle: Bundle, asked: ReplayWay | undefined): ReplayWay {
  const refusal = (problem: string, hint: string): Error => notReplayable(problem, hint, bundle)
  if (bundle.isProgram)
    throw refusal(
      '"program" is not supported: the bundle is a graph, not a list of steps',
      'Record the one save, and compile that.',
    )
  if (bundle.surface !== 'web')
    throw refusal(
      `the surface "${bundle.surface}" is not supported`,
      'Wrap its own replayer: readback verify-run … -- COMMAND',
    )
  if (asked) return asked
  if (bundle.steps.some(({ anchor }) => anchor?.structural?.selector)) return 'dom'
  if (bundle.requests.length > 0) return 'requests'
  throw refusal(
    'the bundle has neither selectors nor requests',
    'Record the save again, or click at its recorded coordinates with --by dom.',
  )
}

async function haltOf(work: Promise<void>): Promise<Halt | undefined> {
  try {
    await work
    return undefined
  } catch (error) {
    if (error instanceof Halt) return error
    throw error
  }
}
