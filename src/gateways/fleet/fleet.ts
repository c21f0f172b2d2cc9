import type { Contract } from '../../contract/contract.js'
import type { ShadowConfig } from '../../contract/shadow-config.js'
import { groupBy } from '../../model/collections.js'
import { sha256 } from '../../model/digest.js'
import { InputError } from '../../model/errors.js'
import { hasSurfaces } from '../../monitor/read-surfaces.js'
import { type Kafka, loadKafka } from '../../sources/debezium/kafka-client.js'
import { identityOf } from '../../sources/open-database.js'
import { parseAddress } from './address.js'
import { KEY_VARIABLE, Seal } from './seal.js'

/** One database, and its topics. Each has one partition, so one worker judges it at a time. */
export interface Shard {
  readonly identity: string
  readonly contracts: readonly Contract[]
  /** From the gateways to the worker. */
  readonly writes: string
  readonly verdicts: string
  /** From the worker to the guards. */
  readonly orders: string
}

/** What the gateways and workers of one fleet have in common. */
export interface Fleet {
  readonly name: string
  readonly kafka: Kafka
  readonly seal: Seal
  readonly shards: readonly Shard[]
  /** The topic that says which guard has which task. */
  readonly tasks: string
}

export const TIMING = {
  /** How often a gateway or a worker says that it lives. */
  beatMs: 1000,
  /** After this long with no word, it is taken for dead. */
  silenceMs: 10_000,
  retryMs: 500,
}

/** Does not connect. Throws `InputError`. */
export async function fleetOf(address: string, config: ShadowConfig): Promise<Fleet> {
  const { name, ...settings } = parseAddress(address)
  const seal = new Seal(process.env[KEY_VARIABLE])
  const contracts = [
    ...new Set(config.routes.flatMap((route) => ('contract' in route ? route.contract : []))),
  ]
  if (contracts.length === 0)
    throw new InputError('invalid-route', 'no route has a contract', 'Add one that has.', {
      file: config.file,
    })
  const unfit = contracts.find((contract) => !contract.database || hasSurfaces(contract))
  if (unfit) {
    const hint = 'A fleet reads only databases. Judge this kind of write without --fleet.'
    const problem = 'it reads a REST or FHIR API, or a query, which must be read just before each write'
    throw new InputError('unsupported', problem, hint, { file: unfit.file })
  }
  const groups = groupBy(contracts, ({ database }) => identityOf(database!.connection))
  const shards = [...groups].map(([identity, own]): Shard => {
    const word = identity.split('/').at(-1)!.replace(/\W/g, '_').slice(0, 40)
    const topic = (holds: string): string => `${name}-${holds}-${word}-${sha256(identity).slice(0, 8)}`
    return {
      identity,
      contracts: own,
      writes: topic('writes'),
      verdicts: topic('verdicts'),
      orders: topic('orders'),
    }
  })
  return { name, kafka: await loadKafka(settings), seal, shards, tasks: `${name}-tasks` }
}

export function shardOf({ shards }: Fleet, contract: Contract): Shard {
  return shards.find(({ contracts }) => contracts.includes(contract))!
}
