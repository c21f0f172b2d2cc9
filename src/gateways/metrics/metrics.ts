import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from 'prom-client'
import type { ShadowItem } from '../shadow/shadow-report.js'
import type { Vitals } from '../shadow/vitals.js'

const DELAY_BUCKETS_S = [0.05, 0.1, 0.25, 0.5, 1, 1.5, 2.5, 5, 10, 30, 60, 300]
const HOLD_BUCKETS_S = [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5]

/** A gateway's figures for Prometheus. A label is a kind's name or a code, and never a path or a value. */
export class Metrics {
  readonly #registry = new Registry()
  readonly #own = { registers: [this.#registry] }
  readonly #verdicts = new Counter({
    name: 'readback_verdicts_total',
    help: 'Final verdicts, with the code of the first reason.',
    labelNames: ['kind', 'verdict', 'reason'],
    ...this.#own,
  })
  readonly #refusals = new Counter({
    name: 'readback_refusals_total',
    help: 'Requests that a guard did not send.',
    labelNames: ['code'],
    ...this.#own,
  })
  readonly #delays = new Histogram({
    name: 'readback_verdict_delay_seconds',
    help: "From a write's arrival until its verdict was in the reports.",
    buckets: DELAY_BUCKETS_S,
    ...this.#own,
  })
  readonly #holds = new Histogram({
    name: 'readback_hold_seconds',
    help: 'How long a write was held before it went to the app.',
    buckets: HOLD_BUCKETS_S,
    ...this.#own,
  })
  readonly #pending = this.#gauge('readback_writes_pending', 'Writes that await their verdict.', [])
  readonly #up = this.#gauge('readback_database_up', 'Whether the latest poll got a snapshot.', ['database'])
  readonly #lag = this.#gauge('readback_lag_seconds', 'How late the most overdue poll is.', ['database'])
  readonly #kafka = this.#gauge('readback_kafka_up', "Whether a fleet's Kafka answers.", ['cluster'])

  constructor() {
    collectDefaultMetrics({ register: this.#registry })
  }

  get contentType(): string {
    return this.#registry.contentType
  }

  checked({ kind, final, reason_codes: [reason], at, writes }: ShadowItem): void {
    this.#verdicts.inc({ kind, verdict: final, reason: reason ?? '' })
    this.#delays.observe((Date.now() - Date.parse(at)) / 1000)
    for (const { held_ms: ms } of writes) this.#holds.observe(ms / 1000)
  }

  refused(code: string): void {
    this.#refusals.inc({ code })
  }

  text({ pending, databases, isKafkaUp }: Vitals): Promise<string> {
    this.#pending.set(pending)
    if (isKafkaUp !== undefined) this.#kafka.set({ cluster: 'fleet' }, Number(isKafkaUp))
    for (const { identity: database, isUp, lagS } of databases) {
      this.#up.set({ database }, Number(isUp))
      this.#lag.set({ database }, lagS)
    }
    return this.#registry.metrics()
  }

  #gauge(name: string, help: string, labelNames: string[]): Gauge {
    return new Gauge({ name, help, labelNames, ...this.#own })
  }
}
