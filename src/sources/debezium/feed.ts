import { setTimeout as sleep } from 'node:timers/promises'
import { UnreadableError } from '../../model/errors.js'
import type { Cause } from '../../model/gap.js'
import { type FeedEvent, parseEnd, parseEvent } from './messages.js'
import type { FeedSettings } from './settings.js'
import { type KafkaMessage, Topics } from './topics.js'

const MAX_BYTES = 64 * 1024 * 1024
/** Reads and held writes queue behind a wait. So a feed that has been silent since it fell behind gets only a short one, now and then. */
const SILENT = { waitMs: 1000, everyMs: 5000 }
/** The pause after a failure, and how often a wait looks for new topics. */
const RETRY_MS = 200

const incomplete = (reason: string): Cause => ({ code: 'feed-incomplete', reason })
const SKIPPED = incomplete("Kafka deleted some of the feed before it was read: raise the topics' retention")
const TOO_LARGE = incomplete('the feed held more than can be kept in memory')
const NOT_JSON = incomplete("the feed holds a message that is not JSON: use Kafka Connect's JsonConverter")
const SNAPSHOT = incomplete('the connector is taking a snapshot: check again when it has ended')

/** What has arrived of one transaction. Its events and its end come through different topics, in any order. */
export class FeedTransaction {
  /** As `keyOf` gives it. */
  readonly key: string
  /** The id in its END event. */
  id = ''
  bytes = 0
  count: number | undefined
  /** By their order, so that an event counts once even if a restarted connector sends it again. */
  readonly received = new Map<number, FeedEvent>()

  constructor(key: string) {
    this.key = key
  }

  get isWhole(): boolean {
    return this.count !== undefined && this.received.size >= this.count
  }

  get events(): FeedEvent[] {
    return [...this.received].sort(([a], [b]) => a - b).map(([, event]) => event)
  }
}

/** The transactions in a connector's topics, from the moment at which it was opened. It serves one watch. */
export class DebeziumFeed {
  readonly #topics: Topics
  readonly #settings: FeedSettings
  readonly #keyOf: (id: string) => string
  /** Those that have ended are in commit order. */
  readonly #transactions = new Map<string, FeedTransaction>()
  readonly #troubles = new Set<Cause>()
  #bytes = 0
  #failure: Cause | undefined
  #isSilent = false
  /** When a silent feed was last waited for in vain. */
  #waitedAt = -Infinity

  private constructor(topics: Topics, settings: FeedSettings, keyOf: (id: string) => string) {
    this.#topics = topics
    this.#settings = settings
    this.#keyOf = keyOf
  }

  /**
   * Call it before the first snapshot. `keyOf` gives the part of a transaction's id that all its messages share.
   * Throws `UnreadableError`.
   */
  static async open(settings: FeedSettings, keyOf = (id: string): string => id): Promise<DebeziumFeed> {
    const topics = new Topics(settings)
    await topics.seekToEnd()
    return new DebeziumFeed(topics, settings, keyOf)
  }

  /** In commit order. Some of their events may be yet to come. */
  get ended(): FeedTransaction[] {
    return [...this.#transactions.values()].filter(({ count }) => count !== undefined)
  }

  /** What is wrong with the transaction topic. Only within one partition does an END show that all earlier ones have come. */
  get topicProblem(): string | undefined {
    const { transactionTopic, transactionPartitions } = this.#topics
    if (transactionPartitions === 0) return `Kafka shows no topic ${transactionTopic}`
    return transactionPartitions > 1 ? `the topic ${transactionTopic} has more than one partition` : undefined
  }

  /** Reads until `hasCaughtUp` holds, and says whether it does. If not, `takeTroubles` says why. */
  async catchUp(hasCaughtUp: (ended: readonly FeedTransaction[]) => boolean): Promise<boolean> {
    const startedAt = performance.now()
    const { waitMs } = this.#settings
    const silentMs = startedAt - this.#waitedAt > SILENT.everyMs ? Math.min(waitMs, SILENT.waitMs) : 0
    let discoveredAt = startedAt
    for (let tries = 0; !hasCaughtUp(this.ended); tries++) {
      const now = performance.now()
      const limitMs = this.#isSilent ? silentMs : waitMs
      // Even with no time to wait it looks once, unless Kafka itself has failed.
      if (now - startedAt >= limitMs && (tries > 0 || this.#failure)) {
        if (silentMs > 0) this.#waitedAt = this.#isSilent ? now : -Infinity
        this.#isSilent = true
        return this.#giveUp(this.#failure ?? this.#whyBehind())
      }
      if (tries > 0 && (this.#failure || this.#topics.transactionPartitions === 0)) await sleep(RETRY_MS)
      try {
        if (performance.now() - discoveredAt >= RETRY_MS) {
          await this.#topics.discover()
          discoveredAt = performance.now()
        }
        for (const message of await this.#topics.fetch()) this.#take(message)
        if (this.#bytes > MAX_BYTES) return await this.#startAgain()
        this.#failure = undefined
      } catch (error) {
        if (!(error instanceof UnreadableError)) throw error
        this.#failure = error.why
      }
      if (this.#topics.hasSkipped) {
        this.#topics.hasSkipped = false
        return this.#giveUp(SKIPPED)
      }
    }
    return this.#topics.transactionPartitions <= 1 || this.#giveUp(this.#whyBehind())
  }

  /** Why the feed cannot vouch for the time since the last call. */
  takeTroubles(): Cause[] {
    const troubles = [...this.#troubles]
    this.#troubles.clear()
    return troubles
  }

  forget(isPast: (transaction: FeedTransaction) => boolean): void {
    for (const transaction of this.#transactions.values()) {
      if (!isPast(transaction)) continue
      this.#transactions.delete(transaction.key)
      this.#bytes -= transaction.bytes
    }
  }

  close(): Promise<void> {
    return this.#topics.close()
  }

  #take({ topic, value }: KafkaMessage): void {
    try {
      if (topic === this.#topics.transactionTopic) this.#takeEnd(value)
      else this.#takeEvent(value)
    } catch {
      this.#troubles.add(NOT_JSON)
    }
  }

  #takeEnd(value: Buffer): void {
    this.#isSilent = false
    const end = parseEnd(value)
    const transaction = end && this.#transaction(end.id, value)
    if (!transaction || transaction.count !== undefined) return
    Object.assign(transaction, end)
    this.#transactions.delete(transaction.key)
    this.#transactions.set(transaction.key, transaction)
  }

  #takeEvent(value: Buffer): void {
    const event = parseEvent(value)
    // Another connector's prefix may start with this one's.
    if (event?.connector !== this.#settings.prefix) return
    if (event.op === 'r') this.#troubles.add(SNAPSHOT)
    else if (event.transaction)
      this.#transaction(event.transaction.id, value).received.set(event.transaction.order, event)
  }

  #transaction(id: string, { length }: Buffer): FeedTransaction {
    const key = this.#keyOf(id)
    const transaction = this.#transactions.get(key) ?? new FeedTransaction(key)
    this.#transactions.set(key, transaction)
    transaction.bytes += length
    this.#bytes += length
    return transaction
  }

  async #startAgain(): Promise<boolean> {
    this.forget(() => true)
    this.#giveUp(TOO_LARGE)
    await this.#topics.seekToEnd()
    return false
  }

  #giveUp(cause: Cause): false {
    if (![...this.#troubles].some(({ reason }) => reason === cause.reason)) this.#troubles.add(cause)
    return false
  }

  #whyBehind(): Cause {
    if (this.topicProblem) return incomplete(`${this.topicProblem}: run readback doctor`)
    return {
      code: 'feed-behind',
      reason:
        "Debezium's feed did not catch up in time: see that the connector runs, and run readback doctor",
    }
  }
}
