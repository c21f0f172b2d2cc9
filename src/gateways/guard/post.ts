import { closeMonitors, openGuardMonitors } from '../shadow/open-monitors.js'
import { Run, type ShadowOptions } from '../shadow/run.js'
import { type Vitals, vitalsOf } from '../shadow/vitals.js'
import { Guard } from './guard.js'
import type { GuardParts } from './held-request.js'
import type { GuardEvent } from './task-state.js'

export type PostOptions = ShadowOptions & Pick<GuardParts, 'task' | 'state' | 'onRefused'>

/** Where a guard's decisions are taken: in its own process, or on a worker of a fleet. */
export interface Post {
  readonly guard: Pick<Guard, 'pass' | 'refuse' | 'isHolding'>
  /** Call it once the task has started. */
  keepWatch(): void
  vitals(): Vitals
  /** Tells a post that has a copy of the task's state of an event from elsewhere. */
  share?(event: GuardEvent): void
  /** Awaits every verdict, and writes the reports. */
  end(): Promise<void>
  close(): Promise<unknown>
}

export async function openOwnPost(options: PostOptions): Promise<Post> {
  const run = new Run({ ...options, config: { ...options.config, receipts: false } })
  const watched = await openGuardMonitors(options.config, (problem) => run.failed(problem))
  await run.outputs.begin().catch(async (error: unknown) => {
    await closeMonitors(watched)
    throw error
  })
  const guard = new Guard({ ...options, watched, run })
  return {
    guard,
    keepWatch: () => guard.keepWatch(),
    vitals: () => vitalsOf(watched, run.pendingCount),
    async end() {
      await guard.end()
      await run.drain()
      await run.end()
    },
    close: () => closeMonitors(watched),
  }
}
