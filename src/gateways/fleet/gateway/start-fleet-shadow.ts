import type { ShadowOptions } from '../../shadow/run.js'
import type { ShadowSummary } from '../../shadow/shadow-report.js'
import { type Shadow, startShadowProxy } from '../../shadow/start-shadow.js'
import { fleetOf, TIMING } from '../fleet.js'
import { Forwarder } from './forwarder.js'
import { Link, type LinkOptions } from './link.js'

/** Starts a proxy whose writes the workers of a fleet judge. It reads no database, and starts even if Kafka is down. */
export async function startFleetShadow(
  address: string,
  options: LinkOptions & Pick<ShadowOptions, 'bind'>,
): Promise<Shadow> {
  const { config } = options
  const link = new Link(await fleetOf(address, config), options)
  const forwarder = new Forwarder(config, link)
  await link.open()
  const proxy = await startShadowProxy(options, {
    passesCrowds: () => false,
    onExchange: (exchange) => forwarder.admit(exchange),
  }).catch(async (error: unknown) => {
    await link.close()
    throw error
  })
  await link.outputs.begin().catch(async (error: unknown) => {
    await Promise.all([proxy.close(), link.close()])
    throw error
  })
  let finished: Promise<ShadowSummary> | undefined
  const finish = (): Promise<ShadowSummary> =>
    (finished ??= proxy
      .close()
      .then(() => forwarder.settled())
      .then(() => link.finish()))
  return {
    url: proxy.url,
    get idleS() {
      return forwarder.idleS
    },
    get untold() {
      return link.untold
    },
    vitals: () => ({ pending: link.pending, databases: [], isKafkaUp: link.answersWithin(TIMING.silenceMs) }),
    finish,
    stop: async () => ({ ...(await finish()), items: await link.outputs.files.items() }),
  }
}
