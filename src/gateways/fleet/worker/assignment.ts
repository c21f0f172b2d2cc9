import { setTimeout as sleep } from 'node:timers/promises'
import type { ShadowConfig } from '../../../contract/shadow-config.js'
import { problemOf } from '../../../monitor/problem-of.js'
import type { Stored } from '../../../sources/debezium/partitions.js'
import { itemOf } from '../../shadow/item.js'
import type { Run } from '../../shadow/run.js'
import { type Fleet, type Shard, TIMING } from '../fleet.js'
import { kafkaProblem } from '../kafka/client.js'
import type { Group } from '../kafka/group.js'
import { TopicReader } from '../kafka/topic-reader.js'
import { type GatewayNews, type Numbered, parseMessage, SCHEMAS } from '../messages.js'
import { readEarlierWrites } from './earlier-writes.js'
import { Gateways } from './gateways.js'
import { type Judged, RemoteIntake } from './remote-intake.js'
import { Sessions } from './sessions.js'
import { VerdictLog } from './verdict-log.js'
import { Watcher } from './watcher.js'

/** While more verdicts than this await Kafka, no further write is read. */
const MAX_BACKLOG = 5000

export interface WorkerParts {
  readonly fleet: Fleet
  readonly config: ShadowConfig
  readonly out: string
  readonly group: Pick<Group, 'committed' | 'commit'>
  readonly run: Run
}

/** One database, from when Kafka gives it to this worker until it takes it away. */
export class Assignment {
  readonly shard: Shard
  readonly watcher: Watcher
  readonly intake: RemoteIntake
  readonly #parts: WorkerParts
  readonly #reader: TopicReader
  readonly #gateways = new Gateways()
  readonly #sessions: Sessions
  readonly #onProblem: (problem: string) => void
  #verdicts: VerdictLog | undefined
  /** Every message below this offset has been heard. */
  #heardUpTo = -1n
  readonly #catchingUp = new Set<{ readonly end: bigint; readonly resolve: () => void }>()
  #isClosed = false

  constructor(parts: WorkerParts, shard: Shard) {
    const { fleet, config, run } = parts
    const onProblem = (this.#onProblem = (problem: string): void => run.failed(problem))
    this.shard = shard
    this.#parts = parts
    this.#reader = new TopicReader(fleet.kafka, shard.writes)
    this.#sessions = new Sessions(parts, shard)
    this.watcher = new Watcher({
      config,
      shard,
      catchUp: () => this.#catchUp(),
      onOutOfStep: () => this.intake.missed(),
      onWatched: () => this.intake.watched(),
      onProblem,
    })
    this.intake = new RemoteIntake({
      config,
      seal: fleet.seal,
      watcher: this.watcher,
      guarded: (id) => this.#sessions.verdictOf(id),
      rollCall: () => this.#gateways.rollCall(),
      publish: (requests, judged) => this.#publish(requests, judged),
    })
    void this.#run()
  }

  get isKafkaUp(): boolean {
    return this.#verdicts !== undefined && this.#reader.isUp
  }

  /** Notes where a successor must start. It may be behind, since that one leaves out what has a verdict. */
  async checkpoint(): Promise<void> {
    if (!this.#verdicts || this.#isClosed || this.#heardUpTo < 0n) return
    const [oldest] = this.intake.open.values()
    const [writes, verdicts] = oldest?.resumeAt ?? [this.#heardUpTo, this.#verdicts.floorFor(this.#heardUpTo)]
    await this.#parts.group.commit([
      [this.shard.writes, writes],
      [this.shard.verdicts, verdicts],
    ])
  }

  /** The writes that are still open get their verdicts from the successor. */
  async close(): Promise<void> {
    this.#isClosed = true
    for (const { resolve } of this.#catchingUp) resolve()
    await Promise.all([
      this.#reader.close(),
      this.#verdicts?.close(),
      this.#sessions.close(),
      this.watcher.close(),
    ])
  }

  async #run(): Promise<void> {
    const verdicts = await this.#untilDone(() => this.#resume())
    if (!verdicts || this.#isClosed) return verdicts?.close()
    this.#verdicts = verdicts
    void this.#reader.follow(
      async (messages) => {
        this.#hearAll(messages)
        while (verdicts.backlog > MAX_BACKLOG && !this.#isClosed) await sleep(TIMING.retryMs)
      },
      (problem) => {
        this.#gateways.excuse()
        this.#onProblem(problem)
      },
    )
    await this.#catchUp()
    if (this.#isClosed) return
    this.#sessions.open()
    this.watcher.start()
    void this.#noticeSilence()
  }

  async #resume(): Promise<VerdictLog> {
    const { fleet, group } = this.#parts
    const [writes = -1n, verdicts = -1n] = await group.committed([this.shard.writes, this.shard.verdicts])
    this.#reader.position = writes < 0n ? await this.#reader.start() : writes
    await readEarlierWrites(fleet.kafka, this.#reader, (write, reading) => this.intake.recall(write, reading))
    const log = new VerdictLog(
      fleet.kafka,
      this.shard.verdicts,
      verdicts < 0n ? 0n : verdicts,
      this.#reader,
      this.#onProblem,
    )
    await log.connect().catch(async (error: unknown) => {
      await log.close()
      throw error
    })
    this.#heardUpTo = this.#reader.position
    return log
  }

  #hearAll(messages: readonly Stored[]): void {
    if (this.#reader.hasSkipped)
      this.#missed(`Kafka deleted messages of ${this.shard.writes} before they were read`)
    this.#reader.hasSkipped = false
    for (const message of messages) {
      try {
        this.#hear(message)
      } catch (error) {
        this.#missed(problemOf(error))
      }
    }
    this.#heardUpTo = this.#reader.position
    for (const one of this.#catchingUp)
      if (one.end <= this.#heardUpTo && this.#catchingUp.delete(one)) one.resolve()
  }

  #hear({ offset, value }: Stored): void {
    const news = parseMessage<Numbered<GatewayNews>>(SCHEMAS.writes, value)
    if (!news)
      return this.#missed(
        `${this.shard.writes} holds a message that is not ${SCHEMAS.writes}: upgrade the workers first`,
      )
    if (!this.#gateways.heard(news.from, news.n)) return
    switch (news.is) {
      case 'opened': {
        const verdicts = this.#verdicts!
        const judge = verdicts.takeJudged(news.id) ? 'none' : news.judge
        return this.intake.opened({ ...news, judge }, [offset, verdicts.floorFor(offset)])
      }
      case 'closed':
        return this.intake.closed(news)
      case 'beat':
        if (news.hasMissed) this.intake.missed()
        if (news.isLast) this.#lose(news.from)
        return this.#gateways.beat(news.from, news)
      case 'join':
        return this.#sessions.join(news.from, news.proof)
      case 'call':
        return this.#sessions.call(news.from, news.session, news.call)
    }
  }

  #missed(problem: string): void {
    this.#onProblem(problem)
    this.intake.missed()
  }

  #lose(gateway: string): void {
    this.intake.lost(gateway)
    this.#sessions.drop(gateway)
  }

  /** A gateway is silent only if the topic has been read to its end, or a worker that is behind would blame it. */
  async #noticeSilence(): Promise<void> {
    while (!this.#isClosed) {
      await sleep(TIMING.beatMs)
      const at = performance.now()
      await this.#catchUp()
      for (const gateway of this.#isClosed ? [] : this.#gateways.takeLost(at)) this.#lose(gateway)
    }
  }

  async #catchUp(): Promise<void> {
    const end = await this.#untilDone(() => this.#reader.end())
    if (end === undefined || end <= this.#heardUpTo || this.#isClosed) return
    await new Promise<void>((resolve) => this.#catchingUp.add({ end, resolve }))
  }

  /** Tries through an outage. Undefined once the assignment is closed. */
  async #untilDone<T>(work: () => Promise<T>): Promise<T | undefined> {
    while (!this.#isClosed) {
      try {
        return await work()
      } catch (error) {
        this.#gateways.excuse()
        if (!this.#isClosed) this.#onProblem(kafkaProblem(error, this.shard.writes))
        await sleep(TIMING.retryMs)
      }
    }
    return undefined
  }

  /** The worker's own files get a verdict only after the topic has, so that they never hold one that lost to another's. */
  async #publish(requests: readonly string[], { shown, conclusion }: Judged): Promise<void> {
    const { config, run } = this.#parts
    if (this.#isClosed) return
    const item = itemOf(requests[0]!, shown, conclusion, config.routes)
    if (!(await this.#verdicts!.add({ requests, item, unchecked: conclusion.judgment?.unchecked ?? [] })))
      return
    run.arrived(shown)
    run.opened(shown)
    run.concluded(shown, conclusion)
  }
}
