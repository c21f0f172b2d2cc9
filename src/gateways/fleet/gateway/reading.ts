import type { IncomingHttpHeaders } from 'node:http'
import type { Route } from '../../../contract/route.js'
import { type ActorSetting, actorHeaders } from '../../../contract/route-actor.js'
import type { BoundRequest } from '../../../contract/route-params.js'
import { because } from '../../../model/reason.js'
import type { Origin } from '../../shadow/intent.js'
import type { BoundWrite } from '../../shadow/read-exchange.js'
import { tellActor } from '../../shadow/tell-actor.js'
import { type Kind, MAX_BYTES, type Reading } from '../messages.js'
import type { Seal } from '../seal.js'

const NO_DATABASE = { tables: [], read: async () => ({ gap: 'a gateway reads no database' }) }

export const TOO_LARGE = because(
  'request-unreadable',
  'its values are too large for one Kafka message, of 1 MB',
)

export function kindOf(route: Route): Kind {
  return { name: route.name, digest: 'contract' in route ? route.contract.digest : undefined }
}

/** Who sent a request. A credential goes with it only where a worker must look that up in the database. */
export async function originOf(actor: ActorSetting, all: IncomingHttpHeaders): Promise<Origin> {
  const { traceparent } = all
  if (typeof actor === 'string' || actor.every(({ lookup }) => !lookup))
    return { headers: { traceparent }, told: await tellActor(actor, all, NO_DATABASE) }
  const isRead = (cookie: string): boolean =>
    actor.some(({ from, name }) => from === 'cookie' && cookie.trim().startsWith(`${name}=`))
  const cookie = all.cookie?.split(';').filter(isRead).join(';')
  return {
    headers: {
      traceparent,
      cookie,
      ...Object.fromEntries(actorHeaders(actor).map((name) => [name, all[name]])),
    },
  }
}

/** The header that names the actor is no value of the write, and may be a credential. */
export function withoutActor(binding: BoundRequest, actor: ActorSetting): BoundRequest {
  const naming = actorHeaders(actor)
  return {
    ...binding,
    headers: Object.fromEntries(Object.entries(binding.headers).filter(([name]) => !naming.includes(name))),
  }
}

export async function readingOf(
  found: BoundWrite,
  path: string,
  requests: readonly { readonly headers: IncomingHttpHeaders }[],
  { actor, seal }: { readonly actor: ActorSetting; readonly seal: Seal },
): Promise<Reading> {
  const kind = found.route && kindOf(found.route)
  if ('problem' in found) return { kind, problem: found.problem }
  const origins = await Promise.all(requests.map(({ headers }) => originOf(actor, headers)))
  const values = seal.close({ path, binding: withoutActor(found.binding, actor), origins })
  return values.length > MAX_BYTES ? { kind, problem: TOO_LARGE } : { kind, values }
}
