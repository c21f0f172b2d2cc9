import { groupBy } from '../../model/collections.js'
import { InputError } from '../../model/errors.js'
import { CONNECT_MS, GRACE_MS, within } from '../server/limits.js'
import { type KafkaClient, kafkaClient, kafkaFailure } from './kafka-client.js'
import {
  EARLIEST,
  fetchBatches,
  IS_CONTROL,
  isOutOfRange,
  LATEST,
  messagesFrom,
  offsetAfter,
  offsetsAt,
} from './partitions.js'
import type { FeedSettings } from './settings.js'

/** A broker answers as soon as it has a message, but a fetch ends only when every broker has answered. */
const FETCH = { maxWaitTime: 25, maxBytes: 8 * 1024 * 1024 }

interface Partition {
  readonly topic: string
  readonly topicId: string
  readonly index: number
  readonly leader: number
  offset: bigint
}

export interface KafkaMessage {
  readonly topic: string
  readonly value: Buffer
}

/** A place in every partition of one connector's topics. Its calls throw `UnreadableError`, and can be made again. */
export class Topics {
  /** Messages were deleted before they were read. The caller resets it. */
  hasSkipped = false
  readonly transactionTopic: string
  readonly #settings: FeedSettings
  #client: KafkaClient | undefined
  #partitions: readonly Partition[] = []

  constructor(settings: FeedSettings) {
    this.#settings = settings
    this.transactionTopic = `${settings.prefix}.transaction`
  }

  get transactionPartitions(): number {
    return this.#partitions.filter(({ topic }) => topic === this.transactionTopic).length
  }

  /** Leaves out all that the topics hold by now. */
  seekToEnd(): Promise<void> {
    return this.#with((client) => this.#locate(client, [], LATEST))
  }

  /** Finds the topics that are new, as a table's is with its first event, and reads those from their start. */
  discover(): Promise<void> {
    return this.#with((client) => this.#locate(client, this.#partitions, EARLIEST))
  }

  /** The next messages of each partition, if there are any within moments. Tombstones are left out. */
  async fetch(): Promise<KafkaMessage[]> {
    // After a failure, the partitions may have other leaders.
    if (!this.#client) await this.discover()
    const fetched = await this.#with((client) =>
      Promise.all(
        [...groupBy(this.#partitions, ({ leader }) => String(leader))].map(([leader, partitions]) =>
          fetchBatches(client.consumer, partitions, { ...FETCH, node: Number(leader) }),
        ),
      ).catch(async (error: unknown) => {
        if (!isOutOfRange(error)) throw error
        this.hasSkipped = true
        await this.#locate(client, [], LATEST)
        return []
      }),
    )
    // Offsets move only once every broker has answered, so that a failure loses nothing.
    return fetched.flat().flatMap(({ place, batches }) => {
      // An aborted Kafka transaction holds true events too, which the connector sends again. So all are read.
      const messages = batches.flatMap((one) =>
        one.attributes & IS_CONTROL ? [] : messagesFrom(one, place.offset),
      )
      if (batches.length > 0) place.offset = offsetAfter(batches.at(-1)!)
      return messages.flatMap(({ value }) => (value.length > 0 ? { topic: place.topic, value } : []))
    })
  }

  async close(): Promise<void> {
    const client = this.#client
    this.#client = undefined
    if (client)
      await within(GRACE_MS, Promise.all([client.admin.close(), client.consumer.close()])).catch(() => {})
  }

  async #locate({ admin, consumer }: KafkaClient, known: readonly Partition[], from: bigint): Promise<void> {
    const names = (await admin.listTopics()).filter((name) => name.startsWith(`${this.#settings.prefix}.`))
    const { topics } = await consumer.metadata({ topics: names, forceUpdate: true })
    const offsets = new Map(known.map(({ topicId, index, offset }) => [`${topicId} ${index}`, offset]))
    const places = [...topics].flatMap(([topic, { id, partitions }]) =>
      partitions.map(({ leader }, index) => ({
        topic,
        topicId: id,
        index,
        leader,
        offset: offsets.get(`${id} ${index}`),
      })),
    )
    const fresh = [...new Set(places.filter(({ offset }) => offset === undefined).map(({ topic }) => topic))]
    const starts = fresh.length > 0 ? await offsetsAt(consumer, fresh, from) : undefined
    this.#partitions = places.map((place) => ({
      ...place,
      offset: place.offset ?? starts?.get(place.topic)?.[place.index] ?? 0n,
    }))
  }

  /** A failure ends the connections, so that the next call starts afresh. */
  async #with<T>(work: (client: KafkaClient) => Promise<T>): Promise<T> {
    try {
      this.#client ??= await kafkaClient(this.#settings)
      return await within(CONNECT_MS, work(this.#client))
    } catch (error) {
      await this.close()
      throw error instanceof InputError ? error : kafkaFailure(error)
    }
  }
}
