import { setTimeout as sleep } from 'node:timers/promises'
import type { Consumer, GroupPartitionsAssigner } from '@platformatic/kafka'
import { deferred } from '../../../model/deferred.js'
import { CONNECT_MS, within } from '../../../sources/server/limits.js'
import { type Fleet, TIMING } from '../fleet.js'
import { closeClient, kafkaProblem } from './client.js'

/**
 * Gives each topic to the member with the fewest, among those that read it. The library's own way depends on the order
 * in which they joined, and takes all to read the same topics, which they do not while a database is being added.
 */
const spread: GroupPartitionsAssigner = (_own, members) => {
  const shares = [...members.keys()].sort().map((memberId) => ({ memberId, assignments: new Map() }))
  for (const topic of [...new Set([...members.values()].flatMap(({ topics = [] }) => topics))].sort()) {
    const readers = shares.filter(({ memberId }) => members.get(memberId)!.topics?.includes(topic))
    const [idlest] = readers.sort((a, b) => a.assignments.size - b.assignments.size)
    idlest!.assignments.set(topic, { topic, partitions: [0] })
  }
  return shares
}

/** This worker's membership of the fleet's consumer group, through which Kafka gives it databases. */
export class Group {
  isJoined = false
  readonly #fleet: Fleet
  readonly #onAssigned: (topics: readonly string[]) => void
  readonly #onProblem: (problem: string) => void
  readonly #left = deferred<void>()
  #consumer: Consumer | undefined
  #hasLeft = false

  constructor(
    fleet: Fleet,
    onAssigned: (topics: readonly string[]) => void,
    onProblem: (problem: string) => void,
  ) {
    this.#fleet = fleet
    this.#onAssigned = onAssigned
    this.#onProblem = onProblem
    void this.#stay()
  }

  /** Each topic's offset, or a negative one where none was committed. */
  async committed(topics: readonly string[]): Promise<bigint[]> {
    const asked = topics.map((topic) => ({ topic, partitions: [0] }))
    const found = await within(CONNECT_MS, this.#consumer!.listCommittedOffsets({ topics: asked }))
    return topics.map((topic) => found.get(topic)?.[0] ?? -1n)
  }

  /** One that fails costs only a longer read after the next takeover. */
  async commit(offsets: readonly (readonly [topic: string, offset: bigint])[]): Promise<void> {
    if (!this.isJoined) return
    const list = offsets.map(([topic, offset]) => ({ topic, partition: 0, offset, leaderEpoch: -1 }))
    await within(CONNECT_MS, this.#consumer!.commit({ offsets: list })).catch(() => undefined)
  }

  async leave(): Promise<void> {
    this.#hasLeft = true
    this.#left.resolve()
    if (this.#consumer) await closeClient(this.#consumer)
  }

  /** The library gives up after one failed heartbeat, and never looks for a coordinator that has moved. */
  async #stay(): Promise<void> {
    while (!this.#hasLeft) {
      const consumer = this.#nextConsumer()
      const failed = deferred<unknown>()
      consumer.on('error', failed.resolve)
      consumer.on('consumer:heartbeat:error', ({ error }) => failed.resolve(error))
      consumer.on('consumer:group:join', ({ assignments }) => {
        if (consumer !== this.#consumer || this.#hasLeft) return
        this.isJoined = true
        this.#onAssigned(
          (assignments ?? []).flatMap(({ topic, partitions }) => (partitions.includes(0) ? topic : [])),
        )
      })
      consumer.joinGroup({}).catch(failed.resolve)
      const error = await Promise.race([failed.promise, this.#left.promise])
      this.isJoined = false
      if (this.#hasLeft) return
      this.#onProblem(kafkaProblem(error, `the group ${this.#fleet.name}`))
      await sleep(TIMING.retryMs)
    }
  }

  /** It goes on as the same member, so that a short outage moves no database to another worker. */
  #nextConsumer(): Consumer {
    const { kafka, name, shards } = this.#fleet
    const consumer = new kafka.library.Consumer({
      ...kafka.options,
      groupId: name,
      sessionTimeout: TIMING.silenceMs,
      rebalanceTimeout: TIMING.silenceMs,
      heartbeatInterval: TIMING.beatMs,
      partitionAssigner: spread,
    })
    consumer.topics.trackAll(...shards.map(({ writes }) => writes))
    if (this.#consumer) {
      consumer.memberId = this.#consumer.memberId
      this.#consumer.memberId = null
      void closeClient(this.#consumer)
    }
    return (this.#consumer = consumer)
  }
}
