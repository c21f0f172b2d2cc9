import { createServer } from 'node:http'
import { createServer as createTlsServer } from 'node:https'
import { onTestFinished } from 'vitest'

class Reply {
  constructor(body, { status = 200, headers = {} } = {}) {
    Object.assign(this, { body, status, headers })
  }
}

/** An answer with a status or headers. Text and bytes are sent as they are, anything else as JSON. */
export const reply = (body, options) => new Reply(body, options)

export const redirect = (location) => reply('', { status: 302, headers: { location } })

/**
 * A loopback server, closed after the test. `answer({url, headers}, response)` returns a body or a
 * `reply`, or returns nothing and uses `response` itself. `requests` lists what was asked.
 */
export async function httpServer(answer, tls) {
  const requests = []
  const listener = async (incoming, response) => {
    const request = { url: new URL(url + incoming.url), method: incoming.method, headers: incoming.headers }
    requests.push(request)
    const result = await answer(request, response)
    if (result === undefined) return
    const { body, status, headers } = result instanceof Reply ? result : reply(result)
    response.writeHead(status, { 'content-type': 'application/json', ...headers })
    response.end(typeof body === 'string' || body instanceof Uint8Array ? body : JSON.stringify(body))
  }
  const server = tls ? createTlsServer(tls, listener) : createServer(listener)
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  const url = `${tls ? 'https' : 'http'}://127.0.0.1:${server.address().port}`
  const close = () => {
    server.closeAllConnections()
    return new Promise((resolve) => server.close(() => resolve()))
  }
  onTestFinished(close)
  return { url, requests, close }
}

/** The answer to a FHIR search. */
export function bundle(resources, { self, next, ...rest } = {}) {
  const link = Object.entries({ self, next }).flatMap(([relation, url]) => (url ? [{ relation, url }] : []))
  const entry = resources.map((resource) => ({ resource }))
  return { resourceType: 'Bundle', type: 'searchset', link, entry, ...rest }
}
