import { setTimeout as sleep } from 'node:timers/promises'
import type { Producer } from '@platformatic/kafka'
import { codesIn, type Kafka } from '../../../sources/debezium/kafka-client.js'
import { TIMING } from '../fleet.js'
import { MAX_BYTES } from '../messages.js'
import { closeClient, kafkaProblem } from './client.js'

/** With these, Kafka no longer knows the producer, and would refuse it for ever. */
const FORGOTTEN = /SEQUENCE|PRODUCER/
/** What a record takes in a batch, besides its value. */
const RECORD_BYTES = 20

export interface OutboxOptions {
  readonly kafka: Kafka
  readonly topic: string
  readonly schema: string
  readonly from: string
  readonly onProblem: (problem: string) => void
}

/** Takes as many from the front as fit in one batch, and at least one. */
export function batchOf<T>(queue: readonly T[], bytesOf: (item: T) => number): T[] {
  let bytes = 0
  const end = queue.findIndex((item) => (bytes += bytesOf(item) + RECORD_BYTES) > MAX_BYTES)
  return queue.slice(0, end < 0 ? undefined : Math.max(1, end))
}

/** Publishes one sender's messages to one topic, in order, and tries until all replicas have each. */
export class Outbox<News extends object> {
  /** The size of the messages that Kafka has not taken yet. */
  bytes = 0
  readonly #options: OutboxOptions
  readonly #queue: { readonly value: Buffer; readonly taken: () => void }[] = []
  #producer: Producer | undefined
  #count = 0
  #waitingSince: number | undefined
  #hasFailed = false
  #isClosed = false

  constructor(options: OutboxOptions) {
    this.#options = options
  }

  /** The latest try did not fail, and no batch has waited for longer than this. */
  answersWithin(ms: number): boolean {
    return !this.#hasFailed && performance.now() - (this.#waitingSince ?? Infinity) < ms
  }

  /** Resolves once Kafka has it. It never rejects. */
  send(news: News): Promise<void> {
    const { schema, from } = this.#options
    const value = Buffer.from(JSON.stringify({ schema, from, n: ++this.#count, ...news }))
    this.bytes += value.length
    return new Promise((taken) => {
      if (this.#queue.push({ value, taken }) === 1) void this.#flush()
    })
  }

  async close(): Promise<void> {
    this.#isClosed = true
    if (this.#producer) await closeClient(this.#producer)
  }

  async #flush(): Promise<void> {
    // The messages of this turn of the event loop go together.
    await new Promise(setImmediate)
    while (this.#queue.length > 0 && !this.#isClosed) {
      const batch = batchOf(this.#queue, ({ value }) => value.length)
      this.#waitingSince = performance.now()
      while (!(await this.#publish(batch))) {
        if (this.#isClosed) return
        await sleep(TIMING.retryMs)
      }
      this.#waitingSince = undefined
      for (const { value, taken } of this.#queue.splice(0, batch.length)) {
        this.bytes -= value.length
        taken()
      }
    }
  }

  /** The same producer tries the same batch again, so that Kafka can tell if it has that already. */
  async #publish(batch: readonly { readonly value: Buffer }[]): Promise<boolean> {
    const { kafka, topic, onProblem } = this.#options
    if (this.#isClosed) return false
    // The library takes fewer than two retries to mean no end of them.
    const producer = (this.#producer ??= new kafka.library.Producer({
      ...kafka.options,
      idempotent: true,
      retries: 2,
      retryDelay: 20,
      requestTimeout: TIMING.silenceMs,
    }))
    try {
      await producer.send({ messages: batch.map(({ value }) => ({ topic, partition: 0, value })) })
      this.#hasFailed = false
    } catch (error) {
      this.#hasFailed = true
      if (!this.#isClosed) onProblem(kafkaProblem(error, topic))
      producer.clearMetadata()
      if (codesIn(error).some((code) => FORGOTTEN.test(code))) {
        this.#producer = undefined
        void closeClient(producer)
      }
    }
    return !this.#hasFailed
  }
}
