import { groupBy } from '../../model/collections.js'
import { InputError, UnreadableError } from '../../model/errors.js'
import { CONNECT_MS, GRACE_MS, within } from '../server/limits.js'
import { codesIn, type KafkaClient, kafkaClient, kafkaFailure } from './kafka-client.js'
import type { FeedSettings } from './settings.js'

/** A broker answers as soon as it has a message, but a fetch ends only when every broker has answered. */
const FETCH_WAIT_MS = 25
const FETCH_BYTES = { partition: 1024 * 1024, all: 8 * 1024 * 1024 }
const [EARLIEST, LATEST] = [-2n, -1n]
const READ_UNCOMMITTED = 0
const IS_CONTROL_BATCH = 1 << 5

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
          fetchFrom(client, Number(leader), partitions),
        ),
      ).catch(async (error: unknown) => {
        if (!codesIn(error).includes('OFFSET_OUT_OF_RANGE')) throw error
        this.hasSkipped = true
        await this.#locate(client, [], LATEST)
        return []
      }),
    )
    // Offsets move only once every broker has answered, so that a failure loses nothing.
    return fetched.flat().flatMap(({ partition, offset, values }) => {
      partition.offset = offset
      return values.map((value) => ({ topic: partition.topic, value }))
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
    const starts =
      fresh.length > 0
        ? await consumer.listOffsets({ topics: fresh, timestamp: from, isolationLevel: READ_UNCOMMITTED })
        : undefined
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

/** An aborted Kafka transaction holds true events too, which the connector sends again. So all are read. */
async function fetchFrom(
  { consumer }: KafkaClient,
  node: number,
  partitions: readonly Partition[],
): Promise<{ partition: Partition; offset: bigint; values: Buffer[] }[]> {
  const byTopic = groupBy(partitions, ({ topicId }) => topicId)
  const { responses } = await consumer.fetch({
    node,
    maxWaitTime: FETCH_WAIT_MS,
    maxBytes: FETCH_BYTES.all,
    isolationLevel: READ_UNCOMMITTED,
    topics: [...byTopic].map(([topicId, own]) => ({
      topicId,
      partitions: own.map(({ index, offset }) => ({
        partition: index,
        fetchOffset: offset,
        partitionMaxBytes: FETCH_BYTES.partition,
        currentLeaderEpoch: -1,
        lastFetchedEpoch: -1,
      })),
    })),
  })
  return responses.flatMap(({ topicId, partitions: answers }) =>
    answers.map(({ partitionIndex, records: batches = [] }) => {
      const partition = byTopic.get(topicId)?.find(({ index }) => index === partitionIndex)
      if (!partition) throw new UnreadableError('Kafka answered for another topic: it may be older than 3.1')
      // The first batch may start before the offset that was asked for.
      const values = batches
        .filter(({ attributes }) => !(attributes & IS_CONTROL_BATCH))
        .flatMap(({ firstOffset, records }) =>
          records.flatMap(({ offsetDelta, value }) =>
            value?.length && firstOffset + BigInt(offsetDelta) >= partition.offset ? [value] : [],
          ),
        )
      const last = batches.at(-1)
      const offset = last ? last.firstOffset + BigInt(last.lastOffsetDelta + 1) : partition.offset
      return { partition, offset, values }
    }),
  )
}
