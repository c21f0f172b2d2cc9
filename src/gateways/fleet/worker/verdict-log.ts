import { setTimeout as sleep } from 'node:timers/promises'
import type { Producer } from '@platformatic/kafka'
import type { Kafka } from '../../../sources/debezium/kafka-client.js'
import { TIMING } from '../fleet.js'
import { Client, kafkaProblem } from '../kafka/client.js'
import { batchOf } from '../kafka/outbox.js'
import { TopicReader } from '../kafka/topic-reader.js'
import { parseMessage, SCHEMAS, type Verdict } from '../messages.js'

/** The verdicts of this long share a transaction. */
const GATHER_MS = 100
/** Without these, the library would ask to go on as the producer 0. */
const ANY_PRODUCER = { producerId: -1n, producerEpoch: -1 }

interface Queued {
  verdict: Verdict
  value: Buffer
  /** A commit that seemed to fail has gone through. */
  isThere?: boolean
  readonly settled: (isOurs: boolean) => void
}

/**
 * Publishes each request's verdict once. All workers use one transactional id for a topic, so Kafka refuses any but the
 * latest to connect. That one first reads what the others have committed, and leaves it out.
 */
export class VerdictLog {
  readonly #reader: TopicReader
  readonly #writes: TopicReader
  readonly #producer: Client<Producer>
  readonly #onProblem: (problem: string) => void
  /** The verdicts that were read on connecting, by request. */
  readonly #judged = new Map<string, Buffer>()
  readonly #queue: Queued[] = []
  #floor: bigint
  /** No write from this offset on had a verdict when this worker last connected. Unset while it is not connected. */
  #unjudgedFrom: bigint | undefined
  #isClosed = false

  /** `from` is an offset below which lies no verdict for a write that `writes` is yet to read. */
  constructor(
    kafka: Kafka,
    topic: string,
    from: bigint,
    writes: TopicReader,
    onProblem: (problem: string) => void,
  ) {
    const options = {
      idempotent: true,
      transactionalId: topic,
      retries: 40,
      retryDelay: 25,
      timeout: TIMING.silenceMs,
    }
    this.#producer = new Client(() => new kafka.library.Producer({ ...kafka.options, ...options }))
    this.#reader = Object.assign(new TopicReader(kafka, topic), { position: from })
    this.#floor = from
    this.#writes = writes
    this.#onProblem = onProblem
  }

  get backlog(): number {
    return this.#queue.length
  }

  /** An offset below which lies no verdict for the write at `offset`, or a later one. Ask in the order of reading. */
  floorFor(offset: bigint): bigint {
    if (this.#unjudgedFrom !== undefined && offset >= this.#unjudgedFrom) this.#floor = this.#reader.position
    return this.#floor
  }

  /** Whether the topic held a verdict for this request on connecting. Ask once. */
  takeJudged(id: string): boolean {
    return this.#judged.delete(id)
  }

  async connect(): Promise<void> {
    await this.#producer.use(async (producer) => (await producer.beginTransaction(ANY_PRODUCER)).cancel())
    await this.#reader.readToEnd(({ value }) => {
      for (const id of parseMessage<Verdict>(SCHEMAS.verdicts, value)?.requests ?? [])
        this.#judged.set(id, value)
    })
    this.#unjudgedFrom = await this.#writes.end()
  }

  /** Resolves once the topic holds a verdict for each of its requests, and says whether that is this one. */
  add(verdict: Verdict): Promise<boolean> {
    return new Promise((settled) => {
      if (this.#queue.push({ verdict, value: encoded(verdict), settled }) === 1) void this.#flush()
    })
  }

  async close(): Promise<void> {
    this.#isClosed = true
    await Promise.all([this.#producer.close(), this.#reader.close()])
  }

  async #flush(): Promise<void> {
    await sleep(GATHER_MS)
    while (this.#queue.length > 0 && !this.#isClosed) {
      const batch = batchOf(this.#queue, ({ value, verdict }) => value.length + verdict.item.id.length)
      try {
        if (this.#unjudgedFrom === undefined) await this.connect()
        const fresh = batch.filter((one) => this.#trim(one))
        if (fresh.length > 0) await this.#commit(fresh)
        for (const one of this.#queue.splice(0, batch.length))
          one.settled(fresh.includes(one) || one.isThere === true)
      } catch (error) {
        if (this.#isClosed) return
        this.#unjudgedFrom = undefined
        this.#onProblem(kafkaProblem(error, this.#reader.topic))
        await this.#producer.close()
        await sleep(TIMING.retryMs)
      }
    }
  }

  /** Leaves out the requests that have a verdict, and says whether any is left. */
  #trim(queued: Queued): boolean {
    const { requests: all, item } = queued.verdict
    queued.isThere ||= this.#judged.get(item.id)?.equals(queued.value)
    const requests = all.filter((id) => !this.takeJudged(id))
    if (requests.length === all.length) return all.length > 0
    queued.verdict = { ...queued.verdict, requests, item: { ...item, id: requests[0] ?? item.id } }
    queued.value = encoded(queued.verdict)
    return requests.length > 0
  }

  async #commit(batch: readonly Queued[]): Promise<void> {
    const { topic } = this.#reader
    const messages = batch.map(({ verdict, value }) => ({
      topic,
      partition: 0,
      key: Buffer.from(verdict.item.id),
      value,
    }))
    const { offsets } = await this.#producer.use(async (producer) => {
      const transaction = await producer.beginTransaction(ANY_PRODUCER)
      const sent = await transaction.send({ messages })
      await transaction.commit()
      return sent
    })
    const first = offsets?.[0]?.offset ?? -1n
    if (first >= 0n) this.#reader.position = first + BigInt(batch.length)
  }
}

function encoded(verdict: Verdict): Buffer {
  return Buffer.from(JSON.stringify({ schema: SCHEMAS.verdicts, ...verdict }))
}
