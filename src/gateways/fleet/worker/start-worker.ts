import { setTimeout as sleep } from 'node:timers/promises'
import { InputError } from '../../../model/errors.js'
import { openFrameDatabase } from '../../../monitor/requirements.js'
import { Run, type ShadowOptions } from '../../shadow/run.js'
import type { ShadowSummary } from '../../shadow/shadow-report.js'
import { type Vitals, vitalsOf } from '../../shadow/vitals.js'
import { type Fleet, fleetOf, TIMING } from '../fleet.js'
import { Client, createTopics, kafkaProblem } from '../kafka/client.js'
import { Group } from '../kafka/group.js'
import { Assignment } from './assignment.js'

export interface WorkerOptions
  extends Pick<ShadowOptions, 'config' | 'out' | 'maxMb' | 'evidence' | 'onChecked' | 'onError'> {
  /** As `--fleet` takes it. */
  readonly fleet: string
  /** Is given the identities of this worker's databases, whenever they change. */
  readonly onAssigned?: (databases: readonly string[]) => void
}

export interface Worker {
  vitals(): Vitals
  whyNotReady(): string | undefined
  /** Gives the open writes their verdicts, and leaves the group. */
  finish(): Promise<ShadowSummary>
}

/** Further writes keep coming while it drains, so there is no moment at which none is open. */
const DRAIN_MS = 30_000
const DRAIN_POLL_MS = 50
/** A guard's journal entry grows with the rows that its write has moved. */
const LARGE = { 'max.message.bytes': String(64 * 2 ** 20) }

/** Judges the writes of those databases that Kafka gives it. Throws `InputError`. */
export async function startWorker(options: WorkerOptions): Promise<Worker> {
  const { config, out } = options
  const fleet = await fleetOf(options.fleet, config)
  // It does not connect, but finds a password that is missing.
  for (const { contracts } of fleet.shards) await (await openFrameDatabase(contracts[0]!.database!)).close()
  await prepareTopics(fleet)
  const run = new Run(options)
  await run.outputs.begin()
  const assignments = new Map<string, Assignment>()
  const closing = new Set<Promise<unknown>>()
  const revoke = (topic: string): void => {
    const closed: Promise<unknown> = assignments
      .get(topic)!
      .close()
      .then(() => closing.delete(closed))
    closing.add(closed)
    assignments.delete(topic)
  }
  let announced: string | undefined
  const assign = (topics: readonly string[]): void => {
    for (const topic of assignments.keys()) if (!topics.includes(topic)) revoke(topic)
    for (const shard of fleet.shards)
      if (topics.includes(shard.writes) && !assignments.has(shard.writes))
        assignments.set(shard.writes, new Assignment({ fleet, config, out, group, run }, shard))
    const databases = [...assignments.values()].map(({ shard }) => shard.identity).sort()
    if (announced !== databases.join()) options.onAssigned?.(databases)
    announced = databases.join()
  }
  const group: Group = new Group(fleet, assign, (problem) => run.failed(problem))
  const all = (): Assignment[] => [...assignments.values()]
  const checkpoint = (): Promise<unknown> => Promise.all(all().map((one) => one.checkpoint()))
  const checkpoints = setInterval(() => void checkpoint(), TIMING.beatMs)
  const isKafkaUp = (): boolean => group.isJoined && all().every((one) => one.isKafkaUp)

  async function end(): Promise<ShadowSummary> {
    const open = all().flatMap((one) => [...one.intake.open.keys()].map((id) => ({ one, id })))
    const isOwed = ({ one, id }: (typeof open)[number]): boolean =>
      all().includes(one) && one.intake.open.has(id)
    for (const until = performance.now() + DRAIN_MS; open.some(isOwed) && performance.now() < until; )
      await sleep(DRAIN_POLL_MS)
    clearInterval(checkpoints)
    await checkpoint()
    for (const topic of assignments.keys()) revoke(topic)
    await group.leave()
    await run.drain()
    await Promise.all(closing)
    return run.end()
  }
  let finished: Promise<ShadowSummary> | undefined
  return {
    vitals: () => ({
      ...vitalsOf(
        all().flatMap(({ watcher }) => watcher.watched ?? []),
        all().reduce((sum, { intake }) => sum + intake.open.size, 0),
      ),
      isKafkaUp: isKafkaUp(),
    }),
    whyNotReady() {
      if (!isKafkaUp()) return 'it has not joined its group, or cannot reach Kafka'
      return all().some(({ watcher }) => watcher.doubt)
        ? 'it has no baseline of one of its databases'
        : undefined
    },
    finish: () => (finished ??= end()),
  }
}

async function prepareTopics({ kafka, name, shards, tasks }: Fleet): Promise<void> {
  const wanted = new Map<string, Record<string, string>>([[tasks, { 'retention.ms': '-1' }]])
  for (const { writes, verdicts, orders } of shards)
    wanted
      .set(verdicts, LARGE)
      .set(orders, { ...LARGE, 'retention.ms': '3600000' })
      .set(writes, LARGE)
  const admin = new Client(() => new kafka.library.Admin({ ...kafka.options, retries: 3 }))
  try {
    await admin.use((one) => createTopics(one, wanted))
  } catch (error) {
    const hint =
      'See that the brokers of --fleet run, and that the account may create the topics, or create them yourself.'
    throw new InputError('fleet-unreachable', kafkaProblem(error, `the topics ${name}-*`), hint)
  } finally {
    await admin.close()
  }
}
