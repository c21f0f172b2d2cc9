import type { KeyObject } from 'node:crypto'
import { join } from 'node:path'
import { keepEarlier } from '../../files/keep-earlier.js'
import { writeAtomic, writeJson } from '../../files/write-atomic.js'
import { SIGNED_FILE } from '../../monitor/receipt.js'
import { startProxy } from '../../proxy/start-proxy.js'
import { junitXml } from '../../render/junit.js'
import { chainText } from '../../signing/receipt-chain.js'
import type { ShadowOptions } from '../shadow/run.js'
import type { Vitals } from '../shadow/vitals.js'
import { gateOf } from './gate.js'
import type { GuardParts } from './held-request.js'
import { openOwnPost, type Post, type PostOptions } from './post.js'
import { loadTask } from './task.js'
import { type TaskResult, taskResult } from './task-result.js'
import { TaskState } from './task-state.js'
import { taskSuite } from './task-text.js'

export interface GuardOptions
  extends Omit<ShadowOptions, 'learner' | 'onProvisional'>,
    Pick<GuardParts, 'onRefused'> {
  /** The operator's task file. Without one, any write of an approved kind may pass. */
  readonly task?: string | undefined
  /** An Ed25519 private key, with which the receipts are signed. */
  readonly signingKey?: KeyObject | undefined
}

export interface GuardStatus {
  readonly status: 'open' | 'holding' | 'stopped'
  readonly reason?: string
  readonly writeId?: string
}

export interface RunningGuard {
  /** Where the agent sends its requests. */
  readonly url: string
  state(): GuardStatus
  vitals(): Vitals
  /** Lets writes pass again after a stop. The task keeps the verdict that caused it. */
  release(by: string): Promise<void>
  /** Awaits every verdict, judges the task, and writes its files. */
  finish(): Promise<TaskResult>
}

export const TASK_FILES = {
  result: 'task.json',
  junit: 'junit.xml',
  receipts: SIGNED_FILE,
} as const

/** Starts a proxy that lets only the task's writes through, and each of them once. Throws `InputError`. */
export async function startGuard(options: GuardOptions): Promise<RunningGuard> {
  return startGuardAt(openOwnPost, options)
}

export async function startGuardAt(
  openPost: (options: PostOptions) => Promise<Post>,
  options: GuardOptions,
): Promise<RunningGuard> {
  const { config, out } = options
  const task = options.task === undefined ? undefined : await loadTask(options.task, config.routes)
  const state = await TaskState.open(out, task)
  const undo: (() => unknown)[] = [() => state.close()]
  const close = async (): Promise<void> => {
    for (const step of undo.splice(0).reverse()) await step()
  }
  try {
    // An earlier verdict must not stand for a run that is cut short.
    await keepEarlier(out, Object.values(TASK_FILES))
    const post = await openPost({ ...options, task, state })
    undo.push(() => post.close())
    const { guard } = post
    const proxy = await startProxy({
      upstream: config.upstream,
      port: config.listen,
      bind: options.bind,
      upstreamTimeoutS: config.upstreamTimeoutS,
      addsTraceparent: config.addTraceparent,
      keepRequestBytes: 0,
      keepReplyBytes: 0,
      takesOver: gateOf(guard, config),
      onExchange: () => undefined,
    })
    undo.push(() => proxy.close())
    state.start(task)
    post.keepWatch()

    const end = async (): Promise<TaskResult> => {
      await post.end()
      const result = taskResult(task, state, config.routes)
      const receipts = [...state.writes.values()].map(
        ({ id, ending }) => ending?.receipt ?? { id, verdict: ending?.verdict },
      )
      await writeAtomic(
        join(out, TASK_FILES.receipts),
        chainText(state.taskId, receipts, result, options.signingKey),
      )
      await writeAtomic(
        join(out, TASK_FILES.junit),
        junitXml('readback guard', [taskSuite(task?.file ?? config.file, result)]),
      )
      await writeJson(join(out, TASK_FILES.result), result)
      state.record({ is: 'ended' })
      return result
    }
    let finished: Promise<TaskResult> | undefined
    return {
      url: proxy.url,
      state: () =>
        state.stop ? { status: 'stopped', ...state.stop } : { status: guard.isHolding ? 'holding' : 'open' },
      vitals: () => post.vitals(),
      async release(by) {
        if (!state.stop || finished) return
        const event = { is: 'released' as const, by, at: new Date().toISOString() }
        state.record(event)
        post.share?.(event)
      },
      finish: () => (finished ??= end().finally(close)),
    }
  } catch (error) {
    await close()
    throw error
  }
}
