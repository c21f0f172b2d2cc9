import type { IncomingMessage } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseContentType } from '../../proxy/content-type.js'
import { pairsOf, without } from '../../proxy/raw-headers.js'
import type { Upstream } from '../../proxy/upstream.js'

export interface Outgoing {
  readonly upstream: Upstream
  readonly method: string | undefined
  readonly path: string
  /** Names and values in turn, with none that frames the body. */
  readonly headers: readonly string[]
  readonly body: Buffer
}

/** The server is sure not to have seen the request. */
export class NotReached extends Error {}

const MAX_REDIRECTS = 5
const DEFAULT_RETRY_MS = 1000

/**
 * Follows a redirect to another path of the same server, such as from `/mcp` to `/mcp/`. A client that followed it
 * would make its call twice, or past the gateway.
 */
export async function send(outgoing: Outgoing, redirects = MAX_REDIRECTS): Promise<IncomingMessage> {
  const reply = await sendOnce(outgoing)
  const path = redirects > 0 ? movedTo(reply, outgoing) : undefined
  if (path === undefined) return reply
  reply.destroy()
  return send({ ...outgoing, path }, redirects - 1)
}

function sendOnce({ upstream, method, path, headers, body }: Outgoing): Promise<IncomingMessage> {
  const framed = [...headers, 'Content-Length', String(body.length)]
  const target = { host: upstream.hostname, port: upstream.port, method, path, headers: framed, agent: false }
  return new Promise((resolve, reject) => {
    let wasReached = false
    upstream.transport
      .request(target, resolve)
      .once('socket', (socket) =>
        socket.once('encrypted' in socket ? 'secureConnect' : 'connect', () => (wasReached = true)),
      )
      .on('error', (error) => reject(wasReached ? error : new NotReached()))
      .end(body)
  })
}

function movedTo({ statusCode, headers: { location } }: IncomingMessage, sent: Outgoing): string | undefined {
  if ((statusCode !== 307 && statusCode !== 308) || location === undefined) return undefined
  const [, host] = pairsOf(sent.headers).find(([name]) => /^host$/i.test(name)) ?? []
  const to = URL.parse(location, `http://${sent.upstream.host}${sent.path}`)
  if (!to || ![sent.upstream.host, host].includes(to.host)) return undefined
  const path = to.pathname + to.search
  return path === sent.path ? undefined : path
}

export function isStream({ statusCode, headers }: IncomingMessage): boolean {
  return statusCode === 200 && parseContentType(headers['content-type']).media === 'text/event-stream'
}

/**
 * Each event of a reply, whole. A server may close the stream of a slow call, and send the rest to whoever asks with
 * the last event's id. That is done until `signal` aborts.
 */
export async function* eventsOf(
  first: IncomingMessage,
  outgoing: Outgoing,
  signal: AbortSignal,
): AsyncGenerator<string> {
  let lastId: string | undefined
  let retryMs = DEFAULT_RETRY_MS
  for (let reply = first; ; ) {
    for await (const event of untilClosed(reply)) {
      lastId = fieldOf(event, 'id').at(-1) ?? lastId
      retryMs = Number(fieldOf(event, 'retry').at(-1)) || retryMs
      yield event
    }
    if (!lastId) return
    await sleep(retryMs, undefined, { signal, ref: false })
    const headers = [...without(outgoing.headers, 'content-type', 'last-event-id'), 'Last-Event-ID', lastId]
    reply = await send({ ...outgoing, method: 'GET', headers, body: Buffer.alloc(0) })
    if (!isStream(reply)) return void reply.destroy()
  }
}

async function* untilClosed(reply: IncomingMessage): AsyncGenerator<string> {
  let rest = ''
  try {
    for await (const chunk of reply.setEncoding('utf8') as AsyncIterable<string>) {
      const events = (rest + chunk).split(/(?<=\n\r?\n)/)
      rest = /\n\r?\n$/.test(events.at(-1)!) ? '' : events.pop()!
      yield* events
    }
  } catch {
    // A stream that breaks is resumed like one that ends.
  }
}

export function fieldOf(event: string, name: 'data' | 'id' | 'retry'): string[] {
  return [...event.matchAll(new RegExp(`(?:^|\\n)${name}: ?([^\\r\\n]*)`, 'g'))].map(([, line = '']) => line)
}
