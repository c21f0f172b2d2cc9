// Stands between readback and the app, and holds back an answer while SQL spoils its write.
// So a fault lies inside the write's window however busy the machine is.
import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { buffer } from 'node:stream/consumers'
import { portOf } from '../port.js'

/**
 * `beforeAnswer({ method, path, body })` is awaited for each write. It may return another status to answer with.
 * `beforeSending(body)` is awaited before the app sees a write, and may give it another body of the same length.
 */
export async function startRelay(upstream, beforeAnswer, beforeSending = (body) => body) {
  async function pass(incoming, outgoing) {
    const { method, url: path, rawHeaders: headers } = incoming
    const body = await buffer(incoming)
    const sent = method === 'GET' ? body : ((await beforeSending(body)) ?? body)
    const [reply] = await once(
      request(upstream, { method, path, headers, agent: false }).end(sent),
      'response',
    )
    const answer = await buffer(reply)
    const status = method === 'GET' ? undefined : await beforeAnswer({ method, path, body })
    outgoing.writeHead(status ?? reply.statusCode, reply.rawHeaders).end(answer)
  }
  const server = createServer(
    (incoming, outgoing) => void pass(incoming, outgoing).catch(() => outgoing.destroy()),
  )
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${portOf(server)}`,
    stop() {
      server.close()
      server.closeAllConnections()
    },
  }
}
