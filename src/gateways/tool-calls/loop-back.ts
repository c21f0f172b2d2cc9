import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, request, type Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'

export interface CallReply {
  readonly status: number
  readonly body: string
  /** What a guard says of the write. */
  readonly verdict?: string
}

/** Its name makes it plumbing to the proxy, and so no sent value. */
const TICKET = 'x-readback-request-id'

/** Stands for the app behind a proxy. It serves only the calls that `send` has put into that proxy, and each once. */
export class LoopBack {
  readonly url: string
  readonly #waiting = new Map<string, () => Promise<CallReply>>()

  private constructor(server: Server) {
    this.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
    server.on('request', (incoming, response) => {
      const ticket = String(incoming.headers[TICKET])
      const work = this.#waiting.get(ticket) ?? (async () => ({ status: 404, body: '{}' }))
      this.#waiting.delete(ticket)
      incoming.resume().once('end', () => {
        void work().then(({ status, body }) =>
          response.writeHead(status, { 'Content-Type': 'application/json' }).end(body),
        )
      })
    })
  }

  static async start(): Promise<LoopBack> {
    const server = createServer({ requestTimeout: 0 }).unref()
    await once(server.listen(0, '127.0.0.1'), 'listening')
    return new LoopBack(server)
  }

  /** Posts `body` to the proxy. If the proxy lets it through, `work` gives the app's reply. It never rejects. */
  async send(
    url: string,
    headers: IncomingHttpHeaders,
    body: string,
    work: () => Promise<CallReply>,
  ): Promise<CallReply | undefined> {
    const ticket = randomUUID()
    this.#waiting.set(ticket, work)
    const all = { ...headers, 'content-type': 'application/json', [TICKET]: ticket }
    return new Promise<CallReply>((resolve, reject) => {
      request(url, { method: 'POST', headers: all, agent: false }, (reply) => {
        text(reply).then(
          (whole) =>
            resolve({
              status: reply.statusCode ?? 502,
              body: whole,
              verdict: String(reply.headers['readback-verdict']),
            }),
          reject,
        )
      })
        .on('error', reject)
        .end(body)
    })
      .catch(() => undefined)
      .finally(() => this.#waiting.delete(ticket))
  }
}
