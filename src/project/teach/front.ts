import { once } from 'node:events'
import { Agent, createServer, type IncomingMessage, request as send, type ServerResponse } from 'node:http'
import { type AddressInfo, connect } from 'node:net'
import { pipeline, Readable } from 'node:stream'
import { decodedBody } from '../../proxy/decoded-body.js'
import { isWriteMethod } from '../../proxy/methods.js'
import { headBytes, pairsOf, without } from '../../proxy/raw-headers.js'
import { cookieForProxy, type Translate, translator } from './translate.js'

export interface FrontSettings {
  readonly upstream: string
  /** The proxy that records, to which every request goes on. */
  readonly inner: string
  readonly port: number
  /** Shared between threads: how many reads have begun, and how many have been answered. */
  readonly reads: Int32Array
}

const MAX_TEXT_BYTES = 32 * 2 ** 20
const MAX_HEADER_BYTES = 2 ** 20
const TEXT =
  /^(text\/(html|css|javascript|xml)|application\/([\w.-]+\+)?(json|xml|javascript|x-www-form-urlencoded)|multipart\/form-data)\s*(;|$)/i
const NAMES_AN_ADDRESS =
  /^(location|content-location|refresh|link|origin|referer|content-security-policy.*|access-control-allow-origin|hx-.*|x-.*(location|redirect|url))$/i

/** The proxy that people and their tests talk to. It keeps a browser on its own address. Returns that address. */
export async function startFront({ upstream, inner, port, reads }: FrontSettings): Promise<string> {
  const [app, next] = [new URL(upstream), new URL(inner)]
  const base = app.pathname.replace(/\/+$/, '')
  const agent = new Agent({ keepAlive: true })

  function inbound(request: IncomingMessage) {
    const own = URL.parse(`http://${request.headers.host}`) ?? new URL(url)
    const [toApp, toClient] = [translator(own, app), translator(app, own)]
    const raw = pairsOf(without(request.rawHeaders, 'host', 'expect', 'accept-encoding'))
    const headers = raw.flatMap(([name, value]) => [name, NAMES_AN_ADDRESS.test(name) ? toApp(value) : value])
    const [, path = '/', query = ''] = /^(?:https?:\/\/[^/]*)?([^?]+)?(.*)$/s.exec(request.url ?? '') ?? []
    // The app's own links hold its base path, which the inner proxy adds again.
    const target = (`${path}/`.startsWith(`${base}/`) ? path.slice(base.length) || '/' : path) + toApp(query)
    return { toApp, toClient, target, headers: ['Host', app.host, ...headers] }
  }

  async function pass(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { method = 'GET' } = request
    const { toApp, toClient, target, headers } = inbound(request)
    const sent = await translated(request, headers, toApp)
    const outgoing = send({
      host: next.hostname,
      port: next.port,
      method,
      path: target,
      headers: sent.headers,
      agent,
      maxHeaderSize: MAX_HEADER_BYTES,
    })
    response.once('close', () => response.writableFinished || outgoing.destroy())
    const isRead = !isWriteMethod(method)
    if (isRead) Atomics.add(reads, 0, 1)
    pipeline(sent.body, outgoing, () => undefined)
    const [reply] = (await once(outgoing, 'response').finally(() => isRead && Atomics.add(reads, 1, 1))) as [
      IncomingMessage,
    ]
    const { statusCode = 502, statusMessage } = reply
    const own = pairsOf(without(reply.rawHeaders, 'strict-transport-security', 'transfer-encoding')).flatMap(
      ([name, value]) => {
        if (/^set-cookie$/i.test(name)) return [name, cookieForProxy(value)]
        return [
          name,
          NAMES_AN_ADDRESS.test(name) ? toClient(value).replace(/upgrade-insecure-requests;?/i, '') : value,
        ]
      },
    )
    const isWhole = method !== 'HEAD' && ![204, 206, 304].includes(statusCode)
    const answer = isWhole ? await translated(reply, own, toClient) : { headers: own, body: reply }
    response.sendDate = false
    response.writeHead(statusCode, statusMessage, answer.headers)
    if (/event-stream/.test(reply.headers['content-type'] ?? '')) response.flushHeaders()
    pipeline(answer.body, response, () => undefined)
  }

  const server = createServer({
    maxHeaderSize: MAX_HEADER_BYTES,
    requestTimeout: 0,
    keepAliveTimeout: 0,
    noDelay: true,
  })
  // If the app gave no answer, the write may have landed: a made-up status would say something that nobody knows.
  server.on('request', (request, response) => void pass(request, response).catch(() => response.destroy()))
  server.on('upgrade', (request, client, head) => {
    const { target, headers } = inbound(request)
    const tunnel = connect(Number(next.port), next.hostname)
    // An offer of HTTP/2 is dropped further on, and the connection then closes so that no later request passes untranslated.
    const own = /^h2c$/i.test(request.headers.upgrade ?? '')
      ? [...without(headers, 'connection', 'upgrade'), 'Connection', 'close']
      : headers
    tunnel.write(Buffer.concat([headBytes(`${request.method} ${target} HTTP/1.1`, own), head]))
    pipeline(client, tunnel, client, () => undefined)
  })
  await once(server.listen(port, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return url
}

/** The message with the addresses in its text translated. Anything else, and a very long text, passes as it is. */
async function translated(
  message: IncomingMessage,
  headers: string[],
  translate: Translate,
): Promise<{ headers: string[]; body: Readable }> {
  if (!TEXT.test(message.headers['content-type'] ?? '')) return { headers, body: message }
  const chunks: Buffer[] = []
  let length = 0
  for await (const chunk of message.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    chunks.push(chunk)
    if ((length += chunk.length) <= MAX_TEXT_BYTES) continue
    message.unshift(Buffer.concat(chunks))
    return { headers, body: message }
  }
  const bytes = Buffer.concat(chunks)
  // Latin-1 gives each byte back as it came, whatever the text's own encoding.
  const text =
    decodedBody({ bytes, truncated: false }, message.headers, MAX_TEXT_BYTES)?.toString('latin1') ?? ''
  const own = translate(text)
  if (own === text) return { headers, body: Readable.from([bytes]) }
  const framing = ['content-length', 'content-encoding', 'transfer-encoding', 'content-md5', 'digest']
  return {
    headers: [...without(headers, ...framing), 'Content-Length', String(own.length)],
    body: Readable.from([Buffer.from(own, 'latin1')]),
  }
}
