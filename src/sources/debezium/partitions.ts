// Reads partitions by offset, with no consumer group. Kafka's transactions are left to the caller.
import type { Consumer, RecordsBatch } from '@platformatic/kafka'
import { groupBy } from '../../model/collections.js'
import { UnreadableError } from '../../model/errors.js'
import { codesIn } from './kafka-client.js'

export const [EARLIEST, LATEST] = [-2n, -1n]
export const [IS_TRANSACTIONAL, IS_CONTROL] = [1 << 4, 1 << 5]
const READ_UNCOMMITTED = 0
const PARTITION_BYTES = 1024 * 1024

export interface Place {
  readonly topicId: string
  readonly index: number
  /** The next one to fetch. */
  readonly offset: bigint
}

export interface Stored {
  readonly offset: bigint
  /** Empty for a tombstone. */
  readonly value: Buffer
}

/** By topic, each partition's `EARLIEST` or `LATEST` offset. */
export function offsetsAt(
  consumer: Consumer,
  topics: string[],
  timestamp: bigint,
): Promise<Map<string, bigint[]>> {
  return consumer.listOffsets({ topics, timestamp, isolationLevel: READ_UNCOMMITTED })
}

/** The next batches at each place, from the broker `node`, which leads them all. */
export async function fetchBatches<P extends Place>(
  consumer: Consumer,
  places: readonly P[],
  options: { readonly node: number; readonly maxWaitTime: number; readonly maxBytes: number },
): Promise<{ place: P; batches: RecordsBatch[] }[]> {
  const byTopic = groupBy(places, ({ topicId }) => topicId)
  const { responses } = await consumer.fetch({
    ...options,
    isolationLevel: READ_UNCOMMITTED,
    topics: [...byTopic].map(([topicId, own]) => ({
      topicId,
      partitions: own.map(({ index, offset }) => ({
        partition: index,
        fetchOffset: offset,
        partitionMaxBytes: PARTITION_BYTES,
        currentLeaderEpoch: -1,
        lastFetchedEpoch: -1,
      })),
    })),
  })
  return responses.flatMap(({ topicId, partitions }) =>
    partitions.map(({ partitionIndex, records }) => {
      const place = byTopic.get(topicId)?.find(({ index }) => index === partitionIndex)
      if (!place) throw new UnreadableError('Kafka answered for another topic: it may be older than 3.1')
      return { place, batches: records ?? [] }
    }),
  )
}

/** Whether a fetch failed because its messages have been deleted. */
export function isOutOfRange(error: unknown): boolean {
  return codesIn(error).includes('OFFSET_OUT_OF_RANGE')
}

/** The first batch may start before the offset that was asked for. */
export function messagesFrom({ firstOffset, records }: RecordsBatch, from: bigint): Stored[] {
  return records.flatMap(({ offsetDelta, value }) => {
    const offset = firstOffset + BigInt(offsetDelta)
    return offset >= from ? { offset, value: value ?? Buffer.alloc(0) } : []
  })
}

export function offsetAfter({ firstOffset, lastOffsetDelta }: RecordsBatch): bigint {
  return firstOffset + BigInt(lastOffsetDelta + 1)
}
