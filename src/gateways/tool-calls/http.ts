import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { copyBody } from '../../proxy/body-copy.js'
import { parseContentType } from '../../proxy/content-type.js'
import type { Proxy } from '../../proxy/exchange.js'
import { isWriteMethod } from '../../proxy/methods.js'
import { FRAMING, headersForApp, without } from '../../proxy/raw-headers.js'
import { startProxy } from '../../proxy/start-proxy.js'
import { parseUpstream, type Upstream } from '../../proxy/upstream.js'
import { MAX_BODY_BYTES } from '../shadow/read-exchange.js'
import { type ClientMessage, readMessage, readResponse } from './read-message.js'
import type { Passage, ToolGateway } from './tool-gateway.js'

export interface HttpFrontOptions {
  /** The server's MCP endpoint. */
  readonly upstream: string
  readonly port: number
  readonly bind?: string | undefined
  readonly isGuard: boolean
}

/** Stands for a server on streamable HTTP. The URL that it gives is that of its own MCP endpoint. */
export async function serveHttp(gateway: ToolGateway, options: HttpFrontOptions): Promise<Proxy> {
  const { origin, pathname } = new URL(options.upstream)
  const upstream = parseUpstream(origin)
  const isEndpoint = (url: string): boolean => url.replace(/\/$/, '') === pathname.replace(/\/$/, '')

  async function take(request: IncomingMessage, response: ServerResponse, url: string): Promise<void> {
    if (request.headers.expect !== undefined) response.writeContinue()
    const { bytes, truncated } = await copyBody(request, MAX_BODY_BYTES)
    if (truncated)
      return void response.writeHead(413).end(`readback: the limit is ${MAX_BODY_BYTES / 2 ** 20} MiB\n`)
    const { charset = 'utf-8' } = parseContentType(request.headers['content-type'])
    const isPlain = request.method === 'POST' && isEndpoint(url) && /^utf-?8$/i.test(charset)
    const message: ClientMessage = isPlain
      ? readMessage(bytes)
      : { is: 'unclear', why: `it is no POST in UTF-8 to ${pathname}` }
    gateway.take(
      message,
      new HttpPassage({ request, response, url, bytes, upstream, isUnclear: message.is === 'unclear' }),
    )
  }

  const proxy = await startProxy({
    upstream: origin,
    port: options.port,
    bind: options.bind,
    keepRequestBytes: 0,
    keepReplyBytes: 0,
    onExchange: () => undefined,
    takesOver(request, response, url) {
      const { method = '', headers } = request
      const isPost = method === 'POST' && isEndpoint(url)
      // A DELETE ends a session.
      const mayWrite =
        headers.upgrade !== undefined || (isWriteMethod(method) && !(method === 'DELETE' && isEndpoint(url)))
      const isTaken = isPost || (options.isGuard && mayWrite)
      if (isTaken) void take(request, response, url)
      return isTaken
    },
  })
  return { url: proxy.url + pathname, close: () => gateway.drained().then(proxy.close) }
}

interface Posted {
  readonly request: IncomingMessage
  readonly response: ServerResponse
  readonly url: string
  readonly bytes: Buffer
  readonly upstream: Upstream
  readonly isUnclear: boolean
}

/** A server answers a POST with one JSON message, or with a stream of events of which the response is one. */
class HttpPassage implements Passage {
  readonly #posted: Posted
  #reply: IncomingMessage | undefined
  #held: Buffer | string | undefined
  #wasAsked = false

  constructor(posted: Posted) {
    this.#posted = posted
  }

  get session(): string {
    return String(this.#posted.request.headers['mcp-session-id'])
  }

  get headers(): IncomingHttpHeaders {
    const isOwn = ([name]: [string, unknown]): boolean =>
      !FRAMING.includes(name) && !/^(mcp-|host$|accept)/.test(name)
    return Object.fromEntries(Object.entries(this.#posted.request.headers).filter(isOwn))
  }

  pass(): void {
    const { response } = this.#posted
    this.#forward().then(
      (reply) => {
        this.#sendHead(reply)
        response.once('close', () => reply.destroy())
        reply.on('error', () => response.destroy()).pipe(response)
      },
      () => this.#fail(),
    )
  }

  async ask(id: string): Promise<string | undefined> {
    this.#wasAsked = true
    try {
      const reply = (this.#reply = await this.#forward())
      if (parseContentType(reply.headers['content-type']).media === 'text/event-stream')
        return await this.#stream(reply, id)
      this.#held = await buffer(reply)
      const text = this.#held.toString()
      // A refusal by HTTP, such as one for an expired token, is a refusal of the call.
      const isRefused = !readResponse(text) && /^4(?!08)/.test(String(reply.statusCode))
      return isRefused
        ? JSON.stringify({ error: { code: -32_000, message: `HTTP ${reply.statusCode}` } })
        : text
    } catch {
      return undefined
    }
  }

  answer(message?: string): void {
    const { response, isUnclear } = this.#posted
    if (response.headersSent)
      response.end(message === undefined ? this.#held : `event: message\ndata: ${message}\n\n`)
    else if (message !== undefined)
      response.writeHead(isUnclear ? 400 : 200, { 'Content-Type': 'application/json' }).end(message)
    else if (this.#reply && this.#held) this.#sendHead(this.#reply).end(this.#held)
    else if (this.#wasAsked) this.#fail()
    else response.writeHead(202).end()
  }

  /** Passes on the events before the response, such as progress and questions to the user. */
  async #stream(reply: IncomingMessage, id: string): Promise<string | undefined> {
    const response = this.#sendHead(reply)
    let rest = ''
    for await (const chunk of reply.setEncoding('utf8') as AsyncIterable<string>) {
      const events = (rest + chunk).split(/(?<=\n\r?\n)/)
      rest = /\n\r?\n$/.test(events.at(-1)!) ? '' : events.pop()!
      for (const event of events) {
        const data = [...event.matchAll(/(?:^|\n)data: ?([^\r\n]*)/g)].map(([, line]) => line).join('\n')
        if (readResponse(data)?.id !== id) {
          response.write(event)
          continue
        }
        this.#held = event
        return data
      }
    }
    return undefined
  }

  #forward(): Promise<IncomingMessage> {
    const { request, url, bytes, upstream } = this.#posted
    const headers = [
      ...without(headersForApp(request, upstream), ...FRAMING, 'accept-encoding'),
      'Content-Length',
      String(bytes.length),
    ]
    const target = {
      host: upstream.hostname,
      port: upstream.port,
      method: request.method,
      path: url,
      headers,
      agent: false,
    }
    return new Promise((resolve, reject) =>
      upstream.transport.request(target, resolve).on('error', reject).end(bytes),
    )
  }

  #sendHead({ statusCode = 502, rawHeaders }: IncomingMessage): ServerResponse {
    const { response } = this.#posted
    response.writeHead(statusCode, without(rawHeaders, ...FRAMING)).flushHeaders()
    return response
  }

  #fail(): void {
    this.#posted.response
      .writeHead(502, { 'Content-Type': 'text/plain' })
      .end('readback: the MCP server gave no answer\n')
  }
}
