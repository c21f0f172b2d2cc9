import type { Contract, DatabaseFrame } from '../../contract/contract.js'
import type { ShadowConfig } from '../../contract/shadow-config.js'
import { InputError } from '../../model/errors.js'
import { requireSecrets } from '../../sources/read-surface.js'
import { openFrameDatabase, requireMentions, skippedTables } from '../../monitor/window.js'
import { Images } from './images.js'
import { Lane } from './lane.js'
import { type LaneEvents, problemOf } from './lane-events.js'

/** One lane for each database, and one for the contracts that read none. An unreachable database is no error. */
export async function openLanes(config: ShadowConfig, events: LaneEvents): Promise<Lane[]> {
  const contracts = new Set(config.routes.flatMap((route) => ('contract' in route ? [route.contract] : [])))
  if (contracts.size === 0) {
    throw new InputError('invalid-route', 'no route has a contract', 'Add one that has.', {
      file: config.file,
    })
  }
  const byDatabase = new Map<string, Contract[]>()
  for (const contract of contracts) {
    for (const surface of Object.values(contract.surfaces)) requireSecrets(surface)
    const database = contract.database && (await openFrameDatabase(contract.database))
    await database?.close()
    const identity = database?.identity ?? ''
    byDatabase.set(identity, [...(byDatabase.get(identity) ?? []), contract])
  }
  const lanes: Lane[] = []
  try {
    for (const group of byDatabase.values()) {
      const lane = new Lane(await imagesFor(group), group, config, events)
      lanes.push(lane)
      await requireNames(lane, config).catch((error: unknown) => {
        if (error instanceof InputError) throw error
        events.failed(problemOf(error))
      })
      lane.tick()
    }
    return lanes
  } catch (error) {
    await Promise.all(lanes.map((lane) => lane.close()))
    throw error
  }
}

/** Images that show all that any of the contracts needs. */
async function imagesFor(contracts: readonly Contract[]): Promise<Images> {
  const frames = contracts.flatMap(({ database }): DatabaseFrame[] => (database ? [database] : []))
  const [first] = frames
  if (!first) return new Images(undefined, [])
  const method =
    (['scan', 'log'] as const).find((one) => frames.some((frame) => frame.method === one)) ?? 'auto'
  const schemas = [...new Set(frames.flatMap((frame) => frame.schemas))]
  const skipped = contracts
    .map(skippedTables)
    .reduce((all, some) => all.filter((table) => some.includes(table)))
  return new Images(await openFrameDatabase({ ...first, method, schemas }), skipped)
}

async function requireNames({ images, contracts }: Lane, { actor, file }: ShadowConfig): Promise<void> {
  const mentions = typeof actor === 'string' ? [] : actor.flatMap((rule) => rule.mentions)
  await images.next()
  for (const contract of contracts) {
    if (!contract.database && mentions.length > 0) {
      const problem = `the actor is looked up in the contract's database, and ${contract.file} reads none`
      throw new InputError('needs-database', problem, 'Use "map", or give the contract a database.', { file })
    }
    for (const named of contract.database ? [contract, { ...contract, file, mentions }] : [])
      await requireMentions(named, images.tables, async () => (await images.next()).gaps)
  }
}
