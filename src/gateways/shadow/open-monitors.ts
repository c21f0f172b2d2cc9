import type { Contract, DatabaseFrame } from '../../contract/contract.js'
import type { ShadowConfig } from '../../contract/shadow-config.js'
import { skippedTables } from '../../judge/left-out.js'
import { InputError } from '../../model/errors.js'
import { Feed } from '../../monitor/feed.js'
import { Monitor, type MonitorOptions } from '../../monitor/monitor.js'
import { problemOf } from '../../monitor/problem-of.js'
import { openFrameDatabase, requireMentions } from '../../monitor/requirements.js'
import { requireSecrets } from '../../sources/read-surface.js'
import type { Database } from '../../sources/source.js'

/** A database's monitor, and the contracts that it judges. */
export interface Watched {
  readonly monitor: Monitor
  readonly contracts: readonly Contract[]
  readonly database: Database | undefined
}

/** One monitor for each database, and one for the contracts that read none. An unreachable database is no error. */
export async function openMonitors(config: ShadowConfig, options: MonitorOptions): Promise<Watched[]> {
  const contracts = new Set(config.routes.flatMap((route) => ('contract' in route ? [route.contract] : [])))
  if (contracts.size === 0) {
    throw new InputError('invalid-route', 'no route has a contract', 'Add one that has.', {
      file: config.file,
    })
  }
  const byDatabase = new Map<string, Contract[]>()
  for (const contract of contracts) {
    for (const surface of Object.values(contract.surfaces)) requireSecrets(surface)
    const identity = contract.database ? (await openFrameDatabase(contract.database)).identity : ''
    byDatabase.set(identity, [...(byDatabase.get(identity) ?? []), contract])
  }
  const all: Watched[] = []
  try {
    for (const group of byDatabase.values()) {
      const watched = await watch(group, options)
      all.push(watched)
      await requireNames(watched, config).catch((error: unknown) => {
        if (error instanceof InputError) throw error
        options.onFailure?.(error)
      })
    }
    return all
  } catch (error) {
    await closeMonitors(all)
    throw error
  }
}

/** A guard's client waits for each verdict. */
export function openGuardMonitors(
  config: ShadowConfig,
  onProblem: (problem: string) => void,
): Promise<Watched[]> {
  const { quietS, maxGroupS } = config
  const onFailure = (error: unknown): void => onProblem(problemOf(error))
  return openMonitors(config, { quietS, maxGroupS, isResident: true, isUrgent: true, onFailure })
}

export async function closeMonitors(all: readonly Watched[]): Promise<void> {
  await Promise.allSettled(
    all.map(({ monitor, database }) => monitor.close().finally(() => database?.close())),
  )
}

/** The feed shows all that any of the contracts needs. */
async function watch(contracts: readonly Contract[], options: MonitorOptions): Promise<Watched> {
  const frames = contracts.flatMap(({ database }): DatabaseFrame[] => (database ? [database] : []))
  const method =
    (['scan', 'log'] as const).find((one) => frames.some((frame) => frame.method === one)) ?? 'auto'
  const schemas = [...new Set(frames.flatMap((frame) => frame.schemas))]
  const skipTables = contracts
    .map(skippedTables)
    .reduce((all, some) => all.filter((table) => some.includes(table)))
  const database = frames[0] && (await openFrameDatabase({ ...frames[0], method, schemas }))
  const feed = new Feed(database && (() => database.watch({ skipTables })))
  return { monitor: new Monitor(feed, options), contracts, database }
}

async function requireNames({ monitor, contracts, database }: Watched, config: ShadowConfig): Promise<void> {
  const { actor, file } = config
  const mentions = typeof actor === 'string' ? [] : actor.flatMap((rule) => rule.mentions)
  const snapshot = await monitor.snapshot()
  for (const contract of contracts) {
    if (!database && mentions.length > 0) {
      const problem = `the actor is looked up in the contract's database, and ${contract.file} reads none`
      throw new InputError('needs-database', problem, 'Use "map", or give the contract a database.', { file })
    }
    if (database)
      for (const named of [contract, { ...contract, file, mentions }])
        await requireMentions(named, database, snapshot.tables)
  }
}
