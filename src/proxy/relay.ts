import type { ClientRequest, IncomingMessage, ServerResponse } from 'node:http'
import type { Socket } from 'node:net'
import { PassThrough } from 'node:stream'
import { copyBody, NO_BODY } from './body-copy.js'
import type { BodyCopy, Exchange } from './exchange.js'
import type { ClientConnection } from './client-connection.js'
import { isWriteMethod } from './methods.js'
import { hasBody, headBytes, headersForApp, headersForClient, pairsOf } from './raw-headers.js'
import type { Upstream } from './upstream.js'

type Ending = Awaited<Exchange['ended']>

export interface RelaySettings {
  readonly upstream: Upstream
  readonly timeoutMs: number
  readonly keepRequestBytes: number
  readonly keepReplyBytes: number
}

/** How much of a held request is buffered. That much still reaches the app if the client disconnects. */
const READ_AHEAD = 1024 * 1024

/** Carries one request to the app, once, and its answer back. */
export class Relay {
  readonly body: Promise<BodyCopy>
  readonly ended: Promise<Ending>
  readonly #request: IncomingMessage
  readonly #response: ServerResponse
  readonly #client: Socket
  readonly #settings: RelaySettings
  readonly #upload: PassThrough | undefined
  readonly #arrivedAt = performance.now()
  #resolve!: (ending: Ending) => void
  #outgoing: ClientRequest | undefined
  #timer: NodeJS.Timeout | undefined
  #heldMs = 0
  #leftAt: number | undefined
  #stage: 'connecting' | 'sent' | 'answering' | 'ended' = 'connecting'

  constructor(request: IncomingMessage, response: ServerResponse, settings: RelaySettings) {
    this.#request = request
    this.#response = response
    this.#client = request.socket
    this.#settings = settings
    this.ended = new Promise((resolve) => {
      this.#resolve = resolve
    })
    if (hasBody(request)) {
      this.#upload = request.pipe(new PassThrough({ highWaterMark: READ_AHEAD }))
      this.body = copyBody(request, settings.keepRequestBytes, this.ended)
    } else {
      request.resume()
      this.body = Promise.resolve(NO_BODY)
    }
    this.#client.once('close', this.#clientLeft)
  }

  send(target: string, connection: ClientConnection): void {
    if (this.#stage === 'ended') return
    this.#heldMs = performance.now() - this.#arrivedAt
    const { upstream, timeoutMs } = this.#settings
    const { method = 'GET' } = this.#request
    try {
      this.#outgoing = upstream.transport.request({
        host: upstream.hostname,
        port: upstream.port,
        method,
        path: target === '*' ? target : upstream.basePath + target,
        headers: headersForApp(this.#request, upstream),
        agent: connection.agentFor(isWriteMethod(method)),
        maxHeaderSize: MAX_HEADER_BYTES,
      })
    } catch (error) {
      this.#fail(codeOf(error))
      return
    }
    this.#timer = setTimeout(() => this.#fail('timed out', 504), timeoutMs)
    this.#listen(this.#outgoing.once('response', (reply) => connection.answered(reply)))
    this.#sendBody(this.#outgoing)
    if (this.#leftAt !== undefined) this.#leaveToo(this.#leftAt)
  }

  /** Gives up on the request, whatever its stage. */
  abort(error: string): void {
    this.#outgoing?.destroy()
    if (this.#stage !== 'answering') this.#end({ error })
  }

  #listen(outgoing: ClientRequest): void {
    outgoing.maxHeadersCount = 0
    outgoing.on('error', (error) => this.#fail(codeOf(error)))
    outgoing.on('socket', (socket) => {
      const reached = (): void => {
        if (this.#stage === 'connecting') this.#stage = 'sent'
      }
      if (outgoing.reusedSocket) reached()
      else socket.once('encrypted' in socket ? 'secureConnect' : 'connect', reached)
    })
    outgoing.on('information', ({ statusCode, statusMessage, rawHeaders }) => {
      if (this.#request.httpVersion === '1.0') return
      if (statusCode === 100) this.#response.writeContinue()
      else this.#response.socket?.write(headBytes(`HTTP/1.1 ${statusCode} ${statusMessage}`, rawHeaders))
    })
    outgoing.on('response', (reply) => this.#answer(reply))
    outgoing.on('upgrade', (reply, app, head) => this.#tunnel(reply, app, head))
  }

  #sendBody(outgoing: ClientRequest): void {
    if (!this.#upload) {
      outgoing.end()
      return
    }
    // An empty write sends the head at once. `flushHeaders` would re-encode bytes outside ASCII.
    outgoing.write(NO_BODY.bytes)
    this.#upload.pipe(outgoing, { end: false })
    this.#upload.on('data', () => this.#timer?.refresh())
    this.#upload.on('end', () => {
      outgoing.addTrailers(pairsOf(this.#request.rawTrailers))
      outgoing.end()
    })
  }

  #answer(reply: IncomingMessage): void {
    const response = this.#response
    const { statusCode: status = 502, headers } = reply
    this.#stopTimer()
    try {
      response.sendDate = false
      response.useChunkedEncodingByDefault = false
      if (headers.connection === undefined && response.shouldKeepAlive) response.removeHeader('connection')
      response.writeHead(status, reply.statusMessage, headersForClient(reply, this.#request))
    } catch (error) {
      this.#fail(codeOf(error))
      return
    }
    this.#stage = 'answering'
    const hasLeft = this.#leftAt !== undefined
    if (!hasLeft) reply.pipe(response, { end: false })
    // A stream of events may send its head long before its first byte.
    setImmediate(() => reply.readableDidRead || reply.complete || response.write(NO_BODY.bytes))
    reply.once('end', () => {
      response.addTrailers(pairsOf(reply.rawTrailers))
      response.end()
    })
    void copyBody(reply, this.#settings.keepReplyBytes).then((body) => {
      const cutOff = !reply.readableEnded
      if (cutOff) this.#client.destroySoon()
      const error = cutOff ? 'the answer was cut off' : hasLeft && 'the client left'
      this.#end({ reply: { status, headers, body }, ...(error && { error }) })
    })
  }

  #tunnel(reply: IncomingMessage, app: Socket, head: Buffer): void {
    const client = this.#client
    this.#end({ reply: { status: 101, headers: reply.headers, body: NO_BODY } })
    client.write(Buffer.concat([headBytes(`HTTP/1.1 101 ${reply.statusMessage}`, reply.rawHeaders), head]))
    app.on('error', () => client.destroy()).on('close', () => client.destroySoon())
    client.on('close', () => app.destroySoon())
    if (client.destroyed) app.destroy()
    else app.pipe(client).pipe(app)
  }

  #fail(cause: string, status = 502): void {
    if (this.#stage === 'answering' || this.#stage === 'ended') return
    const reached = this.#stage === 'sent'
    const error = reached ? `the app gave no answer (${cause})` : `the app was not reached (${cause})`
    this.abort(error)
    // The write may have landed, and a made-up status would tell the client something that nobody knows.
    if (reached) this.#client.destroy()
    else this.#response.writeHead(status, { 'Content-Type': 'text/plain' }).end(`readback: ${error}\n`)
  }

  readonly #clientLeft = (): void => {
    this.#leftAt = performance.now()
    if (this.#outgoing) this.#leaveToo(this.#leftAt)
  }

  /** The app gets all that the client sent, and as much time to act on it as it would have had without the hold. */
  #leaveToo(leftAt: number): void {
    const leave = (): void => this.abort('the client left')
    const whole = !this.#upload || this.#request.readableEnded
    const waitMs = Math.max(0, leftAt + this.#heldMs - performance.now())
    if (!whole || this.#outgoing?.writableFinished) setTimeout(leave, waitMs).unref()
    else this.#outgoing?.once('finish', () => setTimeout(leave, waitMs).unref())
  }

  #stopTimer(): void {
    clearTimeout(this.#timer)
    this.#timer = undefined
  }

  #end(ending: Ending): void {
    if (this.#stage === 'ended') return
    this.#stage = 'ended'
    this.#stopTimer()
    this.#client.off('close', this.#clientLeft)
    this.#finishUpload()
    this.#resolve(ending)
  }

  /** An app may answer before an upload ends. The rest is forwarded while it listens, so the client never stalls. */
  #finishUpload(): void {
    const upload = this.#upload
    const outgoing = this.#outgoing
    if (!upload || upload.readableEnded) return
    const discard = (): void => void upload.unpipe().resume()
    if (!outgoing || outgoing.destroyed) discard()
    else outgoing.once('close', discard).socket?.on('drain', () => outgoing.emit('drain'))
  }
}

export const MAX_HEADER_BYTES = 1024 * 1024

/** The code alone, as a message may quote a header or a path. */
function codeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException).code ?? 'unknown error'
}
