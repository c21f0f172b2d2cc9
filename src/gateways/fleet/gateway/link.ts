import { randomBytes } from 'node:crypto'
import { setTimeout as sleep } from 'node:timers/promises'
import { settlesWithin } from '../../../model/settles-within.js'
import { Outputs } from '../../shadow/outputs.js'
import type { ShadowOptions } from '../../shadow/run.js'
import type { ShadowSummary } from '../../shadow/shadow-report.js'
import { type Fleet, type Shard, TIMING } from '../fleet.js'
import { kafkaProblem } from '../kafka/client.js'
import { Outbox } from '../kafka/outbox.js'
import { TopicReader } from '../kafka/topic-reader.js'
import { type GatewayNews, parseMessage, SCHEMAS, type Verdict } from '../messages.js'

/** The most that is kept for Kafka while it is down. */
const MAX_UNSENT_BYTES = 32 * 2 ** 20
/** How long a gateway that ends waits for Kafka and for the workers. */
const DRAIN_MS = 30_000
/** It waits less for a Kafka that is down, so that its report is written before a supervisor kills it. */
const OUTAGE_DRAIN_MS = 5000
const DRAIN_POLL_MS = 50

export type LinkOptions = Pick<ShadowOptions, 'config' | 'out' | 'maxMb' | 'onChecked' | 'onError'>

/** A gateway's tie to its fleet: it tells the workers of its writes, and reports the verdicts that they publish. */
export class Link {
  /** It starts the id of each of this gateway's writes. */
  readonly id = randomBytes(6).toString('hex')
  readonly fleet: Fleet
  readonly outputs: Outputs
  /** The requests whose verdict has not come back. */
  pending = 0
  /** The writes whose only verdict is in this gateway's own report. */
  untold = 0
  readonly #options: LinkOptions
  readonly #outboxes: ReadonlyMap<Shard, Outbox<GatewayNews>>
  readonly #readers: TopicReader[] = []
  /** The databases that have missed a write since their last beat. */
  readonly #missed = new Set<Shard>()
  /** For each write that Kafka has not taken yet, the verdict that it gets if Kafka never does. */
  readonly #unsent = new Map<string, Verdict>()
  #writesSeen = 0
  #firstWriteAt: number | undefined
  #isClosed = false

  constructor(fleet: Fleet, options: LinkOptions) {
    const { kafka, shards } = fleet
    this.fleet = fleet
    this.#options = options
    this.outputs = new Outputs({
      folder: options.out,
      maxMb: options.maxMb,
      upstream: options.config.upstream,
      onError: (problem) => void options.onError?.(problem),
      progress: () => ({
        firstWriteAt: this.#firstWriteAt,
        writesSeen: this.#writesSeen,
        pending: this.pending,
        rechecksPending: 0,
      }),
    })
    const common = { kafka, schema: SCHEMAS.writes, from: this.id, onProblem: this.failed }
    this.#outboxes = new Map(shards.map((shard) => [shard, new Outbox({ ...common, topic: shard.writes })]))
  }

  readonly failed = (problem: string): void => this.outputs.error(problem)

  get isFull(): boolean {
    return [...this.#outboxes.values()].reduce((sum, { bytes }) => sum + bytes, 0) > MAX_UNSENT_BYTES
  }

  /** Resolves after one try at Kafka. If that fails, it goes on trying. */
  async open(): Promise<void> {
    const own = Buffer.from(`"${this.id}-`)
    const take = (value: Buffer): void => {
      const verdict = value.includes(own) ? parseMessage<Verdict>(SCHEMAS.verdicts, value) : undefined
      if (verdict) this.report(verdict)
    }
    await Promise.all(
      this.fleet.shards.flatMap((shard) => [this.follow(shard.verdicts, take), this.#beat(shard)]),
    )
  }

  answersWithin(ms: number, shards = this.fleet.shards): boolean {
    return shards.every((shard) => this.#outboxes.get(shard)!.answersWithin(ms))
  }

  /** Resolves once Kafka has it. */
  tell(shard: Shard, news: GatewayNews): Promise<void> {
    return this.#outboxes.get(shard)!.send(news)
  }

  /** A write goes to the app, and these databases' workers may not know of it. */
  miss(shards: readonly Shard[]): void {
    for (const shard of shards) this.#missed.add(shard)
  }

  /** A request that arrived at that time is owed a verdict. */
  expect(at: number): void {
    this.pending++
    this.#writesSeen++
    this.#firstWriteAt ??= at
  }

  /** It turned out to be no write. */
  withdraw(): void {
    this.pending--
    this.#writesSeen--
  }

  /** A write that was retried through several gateways is reported by the first. */
  report({ requests, item, unchecked }: Verdict): void {
    const isOwn = (id: string): boolean => id.startsWith(`${this.id}-`)
    this.pending -= requests.filter(isOwn).length
    for (const id of requests) this.#unsent.delete(id)
    if (!isOwn(item.id)) return
    const { id, name, final: verdict, reasons, writes, at, overlapped } = item
    const checked = { id, name, verdict, reasons, writes: writes.length, at, overlapped, item }
    this.outputs.item(item, unchecked, () => void this.#options.onChecked?.(checked))
  }

  /** No worker will hear of this write. */
  giveUp(verdict: Verdict): void {
    this.untold++
    this.report(verdict)
  }

  /** The write is given up if this gateway ends before it is `told`. */
  keepUntil(told: Promise<unknown>, verdict: Verdict): void {
    const { id } = verdict.item
    this.#unsent.set(id, verdict)
    void told.then(() => this.#unsent.delete(id))
  }

  /** Passes on each message that comes after this call. It resolves after one try at Kafka. */
  async follow(topic: string, take: (value: Buffer) => void): Promise<void> {
    const reader = new TopicReader(this.fleet.kafka, topic)
    this.#readers.push(reader)
    const seek = (): Promise<boolean> =>
      reader.end().then(
        (end) => (reader.position = end) >= 0n,
        (error: unknown) => (this.failed(kafkaProblem(error, topic)), false),
      )
    const keepUp = async (isPlaced: boolean): Promise<void> => {
      for (let is = isPlaced; !is && !this.#isClosed; is = await seek()) await sleep(TIMING.retryMs)
      await reader.follow((messages) => messages.forEach(({ value }) => take(value)), this.failed)
    }
    void keepUp(await seek())
  }

  /** Call it when no more writes can come. */
  async finish(): Promise<ShadowSummary> {
    const since = performance.now()
    const patience = (): number => (this.answersWithin(OUTAGE_DRAIN_MS) ? DRAIN_MS : OUTAGE_DRAIN_MS)
    while (this.pending > 0 && performance.now() - since < patience()) await sleep(DRAIN_POLL_MS)
    await this.close()
    for (const verdict of this.#unsent.values()) this.giveUp(verdict)
    if (this.untold > 0)
      this.failed(`Kafka did not take ${this.untold} of its writes: their verdicts are only in its report`)
    if (this.pending > 0)
      this.failed(`${this.pending} of its writes have no verdict yet: a worker will publish those to Kafka`)
    await this.outputs.flushed()
    return this.outputs.end()
  }

  async close(): Promise<void> {
    if (this.#isClosed) return
    this.#isClosed = true
    const last = this.fleet.shards.map((shard) =>
      this.tell(shard, { is: 'beat', hasMissed: this.#missed.has(shard), isLast: true }),
    )
    await settlesWithin(Promise.all(last), 2 * TIMING.beatMs)
    await Promise.all([...this.#outboxes.values(), ...this.#readers].map((one) => one.close()))
  }

  /** Resolves once the first beat is in Kafka, or has had its time. */
  #beat(shard: Shard): Promise<unknown> {
    const beat = (): Promise<void> => this.tell(shard, { is: 'beat', hasMissed: this.#missed.delete(shard) })
    const first = beat()
    void first.then(async () => {
      for (await sleep(TIMING.beatMs); !this.#isClosed; await sleep(TIMING.beatMs)) await beat()
    })
    return settlesWithin(first, 2 * TIMING.beatMs)
  }
}
