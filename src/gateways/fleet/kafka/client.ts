import type { Admin } from '@platformatic/kafka'
import { UnreadableError } from '../../../model/errors.js'
import { codesIn } from '../../../sources/debezium/kafka-client.js'
import { CONNECT_MS, GRACE_MS, within } from '../../../sources/server/limits.js'

interface Closable {
  close(): Promise<void>
}

/** One of the library's clients. It is made anew after a failure, since it would not find a leader that has moved. */
export class Client<T extends Closable> {
  readonly #make: () => T
  #client: T | undefined

  constructor(make: () => T) {
    this.#make = make
  }

  async use<R>(work: (client: T) => Promise<R>): Promise<R> {
    const client = (this.#client ??= this.#make())
    try {
      return await within(CONNECT_MS, work(client))
    } catch (error) {
      if (client === this.#client) void this.close()
      throw error
    }
  }

  async close(): Promise<void> {
    const client = this.#client
    this.#client = undefined
    if (client) await closeClient(client)
  }
}

/** A broker that does not answer must not keep the process alive. */
export async function closeClient(client: Closable): Promise<void> {
  await within(GRACE_MS, client.close()).catch(() => undefined)
}

/** What went wrong with a topic. It gives the innermost code, and none of the client's own text. */
export function kafkaProblem(error: unknown, topic: string): string {
  if (process.env.READBACK_DEBUG) console.error(error)
  if (error instanceof Error && error.message.startsWith('Unknown topic'))
    return `Kafka has no topic ${topic}: start a worker with the same routes and database URLs, which creates it`
  const code = error instanceof UnreadableError ? 'no answer' : (codesIn(error).at(-1) ?? 'unknown cause')
  return `Kafka failed for ${topic} (${code})`
}

/** Creates those that are missing, with one partition and the cluster's own number of replicas. */
export async function createTopics(
  admin: Admin,
  wanted: ReadonlyMap<string, Readonly<Record<string, string>>>,
): Promise<void> {
  const present = await admin.listTopics()
  for (const [topic, settings] of wanted) {
    if (present.includes(topic)) continue
    const configs = Object.entries(settings).map(([name, value]) => ({ name, value }))
    await admin
      .createTopics({ topics: [topic], partitions: 1, replicas: -1, configs })
      .catch((error: unknown) => {
        if (!codesIn(error).includes('TOPIC_ALREADY_EXISTS')) throw error
      })
  }
}
