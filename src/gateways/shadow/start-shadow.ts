import { setFlagsFromString } from 'node:v8'
import { problemOf } from '../../monitor/problem-of.js'
import { LONGEST_REFUSAL_BYTES } from '../../proxy/refusal.js'
import { type ProxyThread, startProxyThread, type ThreadOptions } from '../../proxy/start-proxy-thread.js'
import { MAX_BODY_BYTES } from './read-exchange.js'
import type { ShadowReport, ShadowSummary } from './shadow-report.js'
import { Intake } from './intake.js'
import { closeMonitors, openMonitors } from './open-monitors.js'
import { Run, type ShadowOptions } from './run.js'
import { type Vitals, vitalsOf } from './vitals.js'

export interface Shadow {
  /** Where the proxy listens. */
  readonly url: string
  /** Seconds since the latest write ended. It is 0 before the first, and while one is in flight. */
  readonly idleS: number
  /** In a fleet: how many writes never reached Kafka, so that only this gateway's report has their verdicts. */
  readonly untold?: number
  vitals(): Vitals
  /** Stops listening, finishes every pending check and recheck, and writes the reports. */
  stop(): Promise<ShadowReport>
  /** `stop`, without reading the items back into memory. */
  finish(): Promise<ShadowSummary>
}

const KEEP_REPLY_BYTES = 2 * 1024 * 1024

/** Starts a proxy that judges each write as it passes. Throws `InputError` for what it could not watch as given. */
export async function startShadow(options: ShadowOptions): Promise<Shadow> {
  const { config, keepRecordings = false } = options
  const run = new Run(options)
  let caughtUp = (): Promise<void> => Promise.resolve()
  const monitors = await openMonitors(config, {
    quietS: config.quietS,
    maxGroupS: config.maxGroupS,
    isResident: true,
    // A snapshot may hold the rows of a write that was not held, and of which this thread has yet to hear.
    afterSnapshot: () => caughtUp(),
    onIdle: options.learner && ((period) => run.idle(period)),
    onFailure: (error) => run.failed(problemOf(error)),
  })
  const intake = new Intake(config, monitors, run, keepRecordings || options.evidence !== undefined)
  const proxy = await startShadowProxy(options, {
    passesCrowds: () => intake.needsNoBaseline,
    onExchange: (exchange) => intake.admit(exchange),
  }).catch(async (error: unknown) => {
    await closeMonitors(monitors)
    throw error
  })
  caughtUp = () => proxy.caughtUp()
  // Only now, so that a run which cannot start leaves the last one's report alone.
  await run.outputs.begin().catch(async (error: unknown) => {
    await proxy.close()
    await closeMonitors(monitors)
    throw error
  })

  let finished: Promise<ShadowSummary> | undefined
  const finish = (): Promise<ShadowSummary> =>
    (finished ??= (async () => {
      await proxy.close()
      await run.drain()
      // One more poll shows a learner what has moved since the last write.
      if (options.learner) await Promise.allSettled(monitors.map(({ monitor }) => monitor.snapshot()))
      await closeMonitors(monitors)
      return run.end()
    })())
  return {
    url: proxy.url,
    get idleS() {
      return run.idleS
    },
    vitals: () => vitalsOf(monitors, run.pendingCount),
    finish,
    stop: async () => ({ ...(await finish()), items: await run.outputs.files.items() }),
  }
}

/** The proxy, on its own thread, with as much of each reply as the routes need. */
export function startShadowProxy(
  { config, bind, keepRecordings = false }: Pick<ShadowOptions, 'config' | 'bind' | 'keepRecordings'>,
  hooks: Pick<ThreadOptions, 'passesCrowds' | 'onExchange'>,
): Promise<ProxyThread> {
  // A route such as `([a-z]+-?)+/like` can take years over a path that just misses it. V8 then turns to its linear engine.
  setFlagsFromString('--enable-experimental-regexp_engine-on-excessive-backtracks')
  const readsReplies = config.routes.some(
    (route) => 'contract' in route && Object.keys(route.refused?.reply ?? {}).length > 0,
  )
  const readsIds = config.routes.some((route) => 'followedBy' in route)
  return startProxyThread({
    upstream: config.upstream,
    port: config.listen,
    bind,
    upstreamTimeoutS: config.upstreamTimeoutS,
    addsTraceparent: config.addTraceparent,
    keepRequestBytes: MAX_BODY_BYTES,
    keepReplyBytes: keepRecordings || readsIds ? KEEP_REPLY_BYTES : readsReplies ? LONGEST_REFUSAL_BYTES : 0,
    holdMs: config.holdMs,
    ...hooks,
  })
}
