import { startProxy } from '../../proxy/start-proxy.js'
import type { ShadowReport, ShadowSummary } from './shadow-report.js'
import { Intake, MAX_BODY_BYTES } from './intake.js'
import type { Lane } from './lane.js'
import type { LaneEvents } from './lane-events.js'
import { openLanes } from './open-lanes.js'
import { Run, type ShadowOptions } from './run.js'

export interface Shadow {
  /** Where the proxy listens. */
  readonly url: string
  /** Seconds since the latest write ended. It is 0 before the first, and while one is in flight. */
  readonly idleS: number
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
  const events: LaneEvents = {
    provisional: (episode) => run.provisional(episode),
    failed: (problem) => run.failed(problem),
    concluded(episode, conclusion) {
      episode.isFinal = true
      for (const lane of lanes) lane.leave(episode)
      return run.concluded(episode, conclusion)
    },
  }
  const lanes: readonly Lane[] = await openLanes(config, events)
  const closeLanes = (): Promise<unknown> => Promise.allSettled(lanes.map((lane) => lane.close()))
  const intake = new Intake(config, lanes, run, keepRecordings)
  const proxy = await startProxy({
    upstream: config.upstream,
    port: config.listen,
    bind: options.bind,
    upstreamTimeoutS: config.upstreamTimeoutS,
    keepRequestBytes: MAX_BODY_BYTES,
    keepReplyBytes: keepRecordings ? KEEP_REPLY_BYTES : 0,
    onExchange: (exchange) => intake.admit(exchange),
  }).catch(async (error: unknown) => {
    await closeLanes()
    throw error
  })
  // Only now, so that a run which cannot start leaves the last one's report alone.
  await run.outputs.begin().catch(async (error: unknown) => {
    await proxy.close()
    await closeLanes()
    throw error
  })

  let finished: Promise<ShadowSummary> | undefined
  const finish = (): Promise<ShadowSummary> =>
    (finished ??= (async () => {
      await proxy.close()
      await run.drain()
      await closeLanes()
      return run.end()
    })())
  return {
    url: proxy.url,
    get idleS() {
      return run.idleS
    },
    finish,
    stop: async () => ({ ...(await finish()), items: await run.outputs.files.items() }),
  }
}
