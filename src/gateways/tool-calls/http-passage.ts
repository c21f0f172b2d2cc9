import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http'
import { buffer, text as textOf } from 'node:stream/consumers'
import { FRAMING, headersForApp, pairsOf, without } from '../../proxy/raw-headers.js'
import type { Upstream } from '../../proxy/upstream.js'
import { eventsOf, fieldOf, isStream, NotReached, type Outgoing, send } from './http-server-side.js'
import { readResponse } from './read-message.js'
import type { Passage } from './tool-gateway.js'

interface Posted {
  readonly request: IncomingMessage
  readonly response: ServerResponse
  readonly url: string
  readonly bytes: Buffer
  readonly upstream: Upstream
  readonly isUnclear: boolean
}

/** A server answers a POST with one JSON message, or with a stream of events of which the response is one. */
export class HttpPassage implements Passage {
  readonly #posted: Posted
  readonly #outgoing: Outgoing
  readonly #answered = new AbortController()
  #reply: IncomingMessage | undefined
  #held: Buffer | string | undefined
  #wasAsked = false

  constructor(posted: Posted) {
    const { request, url: path, bytes: body, upstream } = (this.#posted = posted)
    const headers = without(headersForApp(request, upstream), ...FRAMING, 'accept-encoding')
    this.#outgoing = { upstream, method: request.method, path, headers, body }
  }

  get session(): string {
    return String(this.#posted.request.headers['mcp-session-id'])
  }

  get headers(): IncomingHttpHeaders {
    const isOwn = ([name]: [string, unknown]): boolean =>
      !FRAMING.includes(name) && !/^(mcp-|host$|accept)/.test(name)
    return Object.fromEntries(Object.entries(this.#posted.request.headers).filter(isOwn))
  }

  get query(): string {
    return /\?.*/.exec(this.#posted.url)?.[0] ?? ''
  }

  pass(): void {
    const { response } = this.#posted
    send(this.#outgoing).then(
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
      const reply = (this.#reply = await send(this.#outgoing))
      if (isStream(reply)) return await this.#stream(reply, id)
      this.#held = await buffer(reply)
      const text = this.#held.toString()
      // A refusal by HTTP, such as one for an expired token, is a refusal of the call.
      const isRefused = !readResponse(text) && /^4(?!08)/.test(String(reply.statusCode))
      return isRefused ? refusal(`HTTP ${reply.statusCode}`) : text
    } catch (error) {
      return error instanceof NotReached ? refusal('readback: the MCP server was not reached') : undefined
    }
  }

  async list(id: string, request: string): Promise<string | undefined> {
    // Newer versions of the protocol repeat a message's method, tool and arguments in its headers.
    const headers = pairsOf(this.#outgoing.headers).flatMap(([name, value]) =>
      /^mcp-(name$|param-)/i.test(name) ? [] : [name, /^mcp-method$/i.test(name) ? 'tools/list' : value],
    )
    const outgoing = { ...this.#outgoing, headers, body: Buffer.from(request) }
    const reply = await send(outgoing)
    if (!isStream(reply)) return textOf(reply)
    for await (const event of eventsOf(reply, outgoing, this.#answered.signal))
      if (readResponse(dataOf(event))?.id === id) return dataOf(event)
    return undefined
  }

  answer(message?: string): void {
    const { response, isUnclear } = this.#posted
    this.#answered.abort()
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
    for await (const event of eventsOf(reply, this.#outgoing, this.#answered.signal)) {
      if (readResponse(dataOf(event))?.id === id) return dataOf((this.#held = event))
      if (!response.writableEnded) response.write(event)
    }
    return undefined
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

function dataOf(event: string): string {
  return fieldOf(event, 'data').join('\n')
}

function refusal(message: string): string {
  return JSON.stringify({ error: { code: -32_000, message } })
}
