import type { IncomingMessage } from 'node:http'
import { copyBody } from '../../proxy/body-copy.js'
import { MAX_DECODED_BYTES } from '../../proxy/decoded-body.js'
import type { Reply } from '../../proxy/exchange.js'
import { FRAMING, headersForApp, without } from '../../proxy/raw-headers.js'
import { MAX_HEADER_BYTES } from '../../proxy/relay.js'
import type { Upstream } from '../../proxy/upstream.js'
import type { Answer } from './refusal.js'

export type Delivery =
  | { readonly reply: Reply; readonly answer: Answer }
  /** Unless it `wasReached`, the app is sure not to have seen the request. */
  | { readonly error: string; readonly wasReached: boolean }

/** Sends a request that was read whole, once and on a connection of its own, and reads the whole reply. It never rejects. */
export function deliver(
  request: IncomingMessage,
  { url, body }: { readonly url: string; readonly body: Buffer },
  upstream: Upstream,
  timeoutMs: number,
): Promise<Delivery> {
  return new Promise((resolve) => {
    let wasReached = false
    const fail = (error: unknown): void => {
      const cause = (error as NodeJS.ErrnoException).code ?? 'unknown error'
      resolve({
        wasReached,
        error: `the app ${wasReached ? 'gave no whole answer' : 'was not reached'} (${cause})`,
      })
    }
    try {
      const outgoing = upstream.transport.request({
        host: upstream.hostname,
        port: upstream.port,
        method: request.method,
        path: upstream.basePath + url,
        headers: [
          ...without(headersForApp(request, upstream), ...FRAMING),
          'Content-Length',
          String(body.length),
        ],
        agent: false,
        maxHeaderSize: MAX_HEADER_BYTES,
      })
      const timer = setTimeout(
        () => outgoing.destroy(Object.assign(new Error(), { code: 'timed out' })),
        timeoutMs,
      )
      outgoing.on('error', fail).once('close', () => clearTimeout(timer))
      outgoing.once('socket', (socket) =>
        socket.once('encrypted' in socket ? 'secureConnect' : 'connect', () => (wasReached = true)),
      )
      outgoing.once('response', (reply) => {
        const { statusCode: status = 502, headers, rawHeaders } = reply
        void copyBody(reply, MAX_DECODED_BYTES).then((copy) => {
          if (copy.truncated) return fail({ code: 'it was cut off, or too long' })
          // Only the guard may give a verdict.
          const kept = without(rawHeaders, ...FRAMING, 'readback-verdict', 'readback-write')
          resolve({
            reply: { status, headers, body: copy },
            answer: { status, headers: kept, body: copy.bytes },
          })
        })
      })
      outgoing.end(body)
    } catch (error) {
      fail(error)
    }
  })
}
