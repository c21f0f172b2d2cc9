import { setTimeout as sleep } from 'node:timers/promises'
import type { Consumer, RecordsBatch } from '@platformatic/kafka'
import type { Kafka } from '../../../sources/debezium/kafka-client.js'
import {
  EARLIEST,
  fetchBatches,
  IS_CONTROL,
  IS_TRANSACTIONAL,
  isOutOfRange,
  LATEST,
  messagesFrom,
  offsetAfter,
  offsetsAt,
  type Stored,
} from '../../../sources/debezium/partitions.js'
import { TIMING } from '../fleet.js'
import { Client, kafkaProblem } from './client.js'

const FETCH = { maxWaitTime: 1000, maxBytes: 1024 * 1024 }
const COMMIT = 1

/** Reads the committed messages of a topic's one partition, in order. A call that has failed can be made again. */
export class TopicReader {
  /** The next offset to fetch. */
  position = 0n
  /** Messages were deleted before they were read. The caller resets it. */
  hasSkipped = false
  isUp = true
  readonly topic: string
  /** A broker answers a connection's requests in order, so nothing may queue behind a fetch that waits. */
  readonly #clients: Record<'fetches' | 'offsets', Client<Consumer>>
  /** By producer. The library's own filter lets an aborted message through if its marker comes in a later fetch. */
  readonly #uncommitted = new Map<bigint, Stored[]>()
  #isClosed = false

  constructor({ library, options }: Kafka, topic: string) {
    const client = (): Client<Consumer> =>
      new Client(() => new library.Consumer({ ...options, groupId: 'readback' }))
    this.topic = topic
    this.#clients = { fetches: client(), offsets: client() }
  }

  start(): Promise<bigint> {
    return this.#offsetAt(EARLIEST)
  }

  /** Every message that Kafka had acknowledged before this call lies below it. */
  end(): Promise<bigint> {
    return this.#offsetAt(LATEST)
  }

  /** Reads all that the topic holds by now. */
  async readToEnd(take: (message: Stored) => void): Promise<void> {
    for (const end = await this.end(); this.position < end; ) (await this.#fetch()).forEach(take)
  }

  /** Reads until it is closed, through outages. `take` is also called for a fetch that brings nothing. */
  async follow(take: (messages: Stored[]) => unknown, onProblem: (problem: string) => void): Promise<void> {
    while (!this.#isClosed) {
      const messages = await this.#fetch().catch((error: unknown) => {
        if (!this.#isClosed) onProblem(kafkaProblem(error, this.topic))
      })
      this.isUp = messages !== undefined
      if (!this.#isClosed) await (messages ? take(messages) : sleep(TIMING.retryMs))
    }
  }

  async close(): Promise<void> {
    this.#isClosed = true
    await Promise.all(Object.values(this.#clients).map((client) => client.close()))
  }

  async #offsetAt(timestamp: bigint): Promise<bigint> {
    const offsets = await this.#clients.offsets.use((consumer) =>
      offsetsAt(consumer, [this.topic], timestamp),
    )
    return offsets.get(this.topic)![0]!
  }

  async #fetch(): Promise<Stored[]> {
    let batches: RecordsBatch[]
    try {
      batches = await this.#clients.fetches.use((consumer) => this.#batches(consumer))
    } catch (error) {
      if (!isOutOfRange(error)) throw error
      this.position = await this.start()
      this.hasSkipped = true
      return []
    }
    return batches.flatMap((batch) => this.#committed(batch))
  }

  async #batches(consumer: Consumer): Promise<RecordsBatch[]> {
    const { id, partitions } = (await consumer.metadata({ topics: [this.topic] })).topics.get(this.topic)!
    const place = { topicId: id, index: 0, offset: this.position }
    const [fetched] = await fetchBatches(consumer, [place], { ...FETCH, node: partitions[0]!.leader })
    return fetched?.batches ?? []
  }

  #committed(batch: RecordsBatch): Stored[] {
    const { attributes, producerId, records } = batch
    const messages = messagesFrom(batch, this.position)
    this.position = offsetAfter(batch)
    if (!(attributes & IS_TRANSACTIONAL)) return messages
    const earlier = this.#uncommitted.get(producerId) ?? []
    if (attributes & IS_CONTROL) {
      this.#uncommitted.delete(producerId)
      return records[0]?.key?.readInt16BE(2) === COMMIT ? earlier : []
    }
    this.#uncommitted.set(producerId, [...earlier, ...messages])
    return []
  }
}
