import { InputError } from '../../../model/errors.js'
import { settlesWithin } from '../../../model/settles-within.js'
import type { Post, PostOptions } from '../../guard/post.js'
import { type GuardOptions, type RunningGuard, startGuardAt } from '../../guard/start-guard.js'
import { type Fleet, fleetOf, shardOf, TIMING } from '../fleet.js'
import { claimTask } from './claim-task.js'
import { Link } from './link.js'
import { RemoteGuard } from './remote-guard.js'

/** Long enough for a worker to take over from one that was killed. */
const START_MS = 60_000

export interface FleetGuardOptions extends Omit<GuardOptions, 'evidence' | 'keepRecordings'> {
  /** Tells this run of the task from earlier ones. */
  readonly run?: string | undefined
}

/** Starts a guard whose writes the workers of a fleet judge. It reads no database. Throws `InputError`. */
export async function startFleetGuard(address: string, options: FleetGuardOptions): Promise<RunningGuard> {
  const fleet = await fleetOf(address, options.config)
  return startGuardAt((parts) => openRemotePost(fleet, parts, options.run ?? ''), options)
}

async function openRemotePost(fleet: Fleet, options: PostOptions, run: string): Promise<Post> {
  const { config, task, out } = options
  const first = config.routes.find(({ name }) => name === task?.entries[0]?.kind)
  const home = first && 'contract' in first ? shardOf(fleet, first.contract) : fleet.shards[0]!
  const link = new Link(fleet, options)
  const guard = new RemoteGuard(options, link, home)
  const close = (): Promise<unknown> => {
    guard.close()
    return link.close()
  }
  try {
    await link.open()
    requireKafka(link)
    if (task) await claimTask(fleet, task, run, out)
    await requireWorker(guard)
    await link.outputs.begin()
  } catch (error) {
    await close()
    throw error
  }
  return {
    guard,
    keepWatch: () => guard.keepWatch(),
    share: (event) => guard.share(event),
    vitals: () => ({
      pending: link.pending,
      databases: fleet.shards.map(({ identity }) => ({
        identity,
        isUp: guard.hasWorker && guard.isReadable,
        lagS: 0,
      })),
      isKafkaUp: link.answersWithin(TIMING.silenceMs),
    }),
    async end() {
      await guard.end()
      await link.finish()
    },
    close,
  }
}

function requireKafka(link: Link): void {
  if (!link.answersWithin(TIMING.silenceMs))
    throw new InputError(
      'fleet-unreachable',
      'its topics in Kafka cannot be written',
      'See that the brokers of --fleet run, and start a worker first.',
    )
}

async function requireWorker(guard: RemoteGuard): Promise<void> {
  const opening = guard.open()
  if (!(await settlesWithin(opening, START_MS)))
    throw new InputError(
      'fleet-unreachable',
      `no worker was ready within ${START_MS / 1000} s`,
      'Start "readback worker" with the same --fleet, and read its log.',
    )
  const problem = await opening
  if (problem)
    throw new InputError('fleet-differs', problem, 'A guard and its workers need the same checks and key.')
}
