import net from 'node:net'
import { expect, test, vi } from 'vitest'
import { bodyOf, head, httpApp, listening, proxyTo, rawClient } from './wire.js'

const post = `${head('POST /visits HTTP/1.1', 'Host: a', 'Content-Length: 2')}hi`
const get = head('GET / HTTP/1.1', 'Host: a')

test('the app commits and drops the socket: the client sees the drop, and nothing is sent again', async () => {
  const committed = []
  const proxy = await proxyTo(
    await httpApp(async (request) => {
      committed.push(String(await bodyOf(request)))
      request.socket.destroy()
    }),
  )
  const client = rawClient(proxy.url)
  await client.send(post)
  expect(await client.closed).toBe('')
  expect(await proxy.exchanges[0].ended).toEqual({ error: 'the app gave no answer (ECONNRESET)' })
  await proxy.close()
  expect(committed).toEqual(['hi'])
})

/** Answers once on each connection, and has gone stale by its second request. */
async function staleApp() {
  const seen = []
  const server = net.createServer((socket) => {
    let answered = false
    socket.on('data', (chunk) => {
      const method = /^[A-Z]+(?= \/)/.exec(String(chunk))?.[0]
      if (!method) return
      seen.push(method)
      if (answered) socket.resetAndDestroy()
      else socket.write(`${head('HTTP/1.1 200 OK', 'Content-Length: 2')}#${seen.length}`)
      answered = true
    })
  })
  return { url: await listening(server), seen }
}

test('a stale keep-alive socket neither fails nor repeats a write', async () => {
  const app = await staleApp()
  const client = rawClient((await proxyTo(app.url)).url)
  for (const [index, request] of [get, post, post].entries()) {
    await client.send(request)
    expect(await client.until(`#${index + 1}`)).toContain(`#${index + 1}`)
  }
  expect(app.seen).toEqual(['GET', 'POST', 'POST'])
})

test.each([
  ['timeout=60', 1],
  ['timeout=0', 2],
])('with Keep-Alive: %s, two writes take %i connections', async (promise, count) => {
  const sockets = new Set()
  const app = await httpApp((request, response) => {
    sockets.add(request.socket)
    response.writeHead(200, { Connection: 'keep-alive', 'Keep-Alive': promise }).end(`#${request.url}`)
  })
  const client = rawClient((await proxyTo(app)).url)
  for (const path of ['/a', '/b']) {
    await client.send(head(`POST ${path} HTTP/1.1`, 'Host: app', 'Content-Length: 0'))
    await client.until(`#${path}`)
  }
  expect(sockets.size).toBe(count)
})

test("one client never inherits another's stale socket", async () => {
  const { url } = await proxyTo((await staleApp()).url)
  for (const answer of ['#1', '#2']) {
    const client = rawClient(url)
    await client.send(get)
    expect(await client.until(answer)).toContain(answer)
  }
})

test('an app that never answers: the connection is dropped, with no made-up status', async () => {
  const handler = vi.fn()
  const proxy = await proxyTo(await httpApp(handler), { upstreamTimeoutS: 0.5 })
  const client = rawClient(proxy.url)
  await client.send(post)
  expect(await client.closed).toBe('')
  expect((await proxy.exchanges[0].ended).error).toBe('the app gave no answer (timed out)')
  expect(handler).toHaveBeenCalledTimes(1)
})

test('an app that is down: 502, also for a large upload', async () => {
  const server = net.createServer()
  const url = await listening(server)
  const proxy = await proxyTo(url)
  server.close()
  const response = await fetch(proxy.url, { method: 'POST', body: Buffer.alloc(8 << 20) })
  expect(response.status).toBe(502)
  expect(await proxy.exchanges[0].ended).toEqual({ error: 'the app was not reached (ECONNREFUSED)' })
})

test('a handshake that never ends: 504', async () => {
  const url = await listening(net.createServer())
  const proxy = await proxyTo(url.replace('http:', 'https:'), { upstreamTimeoutS: 0.1 })
  expect((await fetch(proxy.url, { method: 'POST', body: 'hi' })).status).toBe(504)
})

test('an answer that is cut off reaches the client cut off', async () => {
  const proxy = await proxyTo(
    await httpApp((request, response) => response.write('half', () => request.socket.destroy())),
  )
  const client = rawClient(proxy.url)
  await client.send(get)
  expect(await client.closed).toMatch(/\r\n4\r\nhalf\r\n$/)
  expect(await proxy.exchanges[0].ended).toMatchObject({
    error: 'the answer was cut off',
    reply: { status: 200, body: { truncated: true } },
  })
})
