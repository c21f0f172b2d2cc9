import { setTimeout as sleep } from 'node:timers/promises'
import type { ShadowConfig } from '../../../contract/shadow-config.js'
import { InputError } from '../../../model/errors.js'
import { because, type Reason } from '../../../model/reason.js'
import { settlesWithin } from '../../../model/settles-within.js'
import type { Monitor } from '../../../monitor/monitor.js'
import { problemOf } from '../../../monitor/problem-of.js'
import type { PendingWrite } from '../../../monitor/pending-write.js'
import { closeMonitors, openMonitors, type Watched } from '../../shadow/open-monitors.js'
import { type Shard, TIMING } from '../fleet.js'
import { DOUBTS } from './doubts.js'

/** No write is held for a poll, so an idle database is polled this often. */
const IDLE_POLL_MS = 250
/** Where a poll reads everything, idle ones get this share of the time. */
const SCAN_SHARE = 0.25
/** What others wrote since a baseline counts as in the write's window, so an older one decides nothing. */
const OLDEST_BASELINE_MS = 10_000

export interface WatcherParts {
  readonly config: ShadowConfig
  readonly shard: Shard
  /** Resolves once every write that Kafka has acknowledged by now has been heard. It never rejects. */
  readonly catchUp: () => Promise<void>
  readonly onWatched: () => void
  /** A snapshot may hold rows of writes that have not been heard. */
  readonly onOutOfStep: () => void
  readonly onProblem: (problem: string) => void
}

/**
 * One database's monitor, in step with its topic. A gateway sends a write only once Kafka has it, and each snapshot
 * counts only once the topic has been read to its end. So every write with rows in a snapshot is known by then, and
 * one that is heard later was sent after it. No two clocks are compared.
 */
export class Watcher {
  watched: Watched | undefined
  readonly #parts: WatcherParts
  readonly #closing = new AbortController()
  /** Of the latest snapshot that counts: when it was taken, and the transactions that were open before. */
  #baseline = { at: -Infinity, writers: [] as readonly string[] }
  #catchingUp: Promise<void> | undefined
  #refusal: Reason | undefined
  #running: Promise<void> | undefined

  constructor(parts: WatcherParts) {
    this.#parts = parts
  }

  get monitor(): Monitor | undefined {
    return this.watched?.monitor
  }

  /** Why a write that is heard now has no baseline. */
  get doubt(): Reason | undefined {
    if (!this.monitor) return this.#refusal ?? DOUBTS.takenOver
    if (performance.now() - this.#baseline.at <= OLDEST_BASELINE_MS) return undefined
    return this.monitor.isSound ? DOUBTS.oldBaseline : because('unreadable', 'the database could not be read')
  }

  /** Opens a window for a write that has just been heard. */
  begin(): PendingWrite | undefined {
    const entry = this.monitor?.begin('latest')
    // The monitor's own list may be younger than the write, and hold its transaction.
    if (entry) entry.olderWriters = this.#baseline.writers
    return entry
  }

  start(): void {
    this.#running ??= this.#run()
  }

  async close(): Promise<void> {
    this.#closing.abort()
    await this.#running
  }

  async #run(): Promise<void> {
    const { signal } = this.#closing
    const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal }).catch(() => undefined)
    let watched: Watched | undefined
    while (!signal.aborted && !(watched = await this.#open())) await pause(TIMING.silenceMs)
    if (!watched) return
    const { monitor } = (this.watched = watched)
    this.#parts.onWatched()
    while (!signal.aborted) {
      const restMs = monitor.isSound ? Math.max(IDLE_POLL_MS, monitor.scanMs / SCAN_SHARE) : TIMING.beatMs
      await pause(restMs)
      // The monitor has told of any failure.
      if (!signal.aborted && performance.now() - this.#baseline.at >= restMs)
        await monitor.snapshot().catch(() => undefined)
    }
    await closeMonitors([watched])
  }

  /** Polls go on while Kafka is down, or the database would have to keep its log for this worker. They then count for nothing. */
  async #afterSnapshot(writers: readonly string[]): Promise<void> {
    const [at, isFresh] = [performance.now(), this.#catchingUp === undefined]
    this.#catchingUp ??= this.#parts.catchUp().finally(() => (this.#catchingUp = undefined))
    const counts = (await settlesWithin(this.#catchingUp, OLDEST_BASELINE_MS)) && isFresh
    this.#baseline = { at: counts ? at : -Infinity, writers }
    if (!counts) this.#parts.onOutOfStep()
  }

  /** A check that no longer fits its database must not end a worker that has other databases. */
  async #open(): Promise<Watched | undefined> {
    const { config, shard, onProblem } = this.#parts
    const routes = config.routes.filter(
      (route) => 'contract' in route && shard.contracts.includes(route.contract),
    )
    try {
      const [watched] = await openMonitors(
        { ...config, routes },
        {
          quietS: config.quietS,
          maxGroupS: config.maxGroupS,
          isResident: true,
          onFailure: (error) => onProblem(problemOf(error)),
          afterSnapshot: (writers) => this.#afterSnapshot(writers),
        },
      )
      return watched
    } catch (error) {
      const problem = error instanceof InputError ? `${error.message}. ${error.hint}` : problemOf(error)
      this.#refusal = because('cannot-evaluate', `its worker cannot use its checks: ${problem}`)
      onProblem(problem)
      return undefined
    }
  }
}
