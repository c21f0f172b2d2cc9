import { type ActorSetting, actorHeaders } from '../../contract/route-actor.js'
import { because } from '../../model/reason.js'
import type { Monitor } from '../../monitor/monitor.js'
import type { PendingWrite } from '../../monitor/pending-write.js'
import type { Exchange } from '../../proxy/exchange.js'
import type { BoundWrite } from './read-exchange.js'
import type { Intent } from './shadow-write.js'
import { tellActor } from './tell-actor.js'

/** What it takes to tell who sent a write. */
interface Teller {
  readonly actor: ActorSetting
  readonly monitor: Monitor
  readonly entry: PendingWrite
  /** The write was not held for its baseline. */
  readonly isSent: boolean
}

export type Told = Awaited<ReturnType<typeof tellActor>>

/** A request, as far as it shows who sent it. */
export interface Origin extends Pick<Exchange, 'headers'> {
  /** Set where a gateway has told the actor already, and has kept the credentials. */
  readonly told?: Told
}

/** What the judge is to be asked about a write, which these requests made. */
export async function intentOf(
  found: BoundWrite,
  requests: readonly Origin[],
  teller: Teller,
): Promise<Intent> {
  const { route } = found
  const told = await actorOf(requests, teller)
  const actor = 'actor' in told ? told.actor : undefined
  if ('problem' in found) return { ...found, actor }
  if ('problem' in told && !found.route.needsNoActor)
    return { route, problem: because('actor-unknown', told.problem) }
  const { params, sent, unsent, credentials, digest, identity } = found.binding
  const traces = new Set(
    requests.map(({ headers }) => /^[\da-f]{2}-([\da-f]{32})-/.exec(String(headers.traceparent))?.[1]),
  )
  const traceId = traces.size === 1 ? [...traces][0] : undefined
  const naming = actorHeaders(teller.actor)
  const headers = Object.fromEntries(
    Object.entries(found.binding.headers).filter(([name]) => !naming.includes(name)),
  )
  const write = { contract: found.route.contract, params, actor, sent, unsent, credentials, headers, traceId }
  return { route, actor, digest, identity, write }
}

async function actorOf(
  requests: readonly Origin[],
  { actor, monitor, entry, isSent }: Teller,
): Promise<Told> {
  const actors = new Set<string>()
  for (const { headers, told: known } of requests) {
    let told = known ?? (await tellActor(actor, headers, entry.baseline!))
    // A request that was not held for this baseline may come from a session that is younger.
    if (!known && 'problem' in told && (isSent || actors.size > 0) && monitor.isSound)
      told = await tellActor(actor, headers, await monitor.snapshot())
    if ('problem' in told) return told
    actors.add(told.actor)
  }
  const [one = '', other] = actors
  return other === undefined ? { actor: one } : { problem: "the save's requests came from different actors" }
}
