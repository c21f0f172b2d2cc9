import { once } from 'node:events'
import http from 'node:http'
import { expect, test } from 'vitest'
import { head, httpApp, listening, proxyTo, rawClient } from './wire.js'

const offer = head('GET /live HTTP/1.1', 'Host: a', 'Connection: Upgrade', 'Upgrade: websocket')
const accepted = head('HTTP/1.1 101 Switching Protocols', 'Upgrade: websocket', 'Connection: Upgrade')

test('a WebSocket carries bytes both ways, and ends with its client', async () => {
  let tunnel
  const server = http.createServer().on('upgrade', (_, socket) => {
    tunnel = socket
    socket.write(`${accepted}\x81\x02hi`, 'latin1')
    socket.pipe(socket)
  })
  const proxy = await proxyTo(await listening(server))
  const client = rawClient(proxy.url)
  await client.send(offer)
  await client.until('hi')
  await client.send('\x82\x03\xff\x00!')
  expect(await client.until('!')).toBe(`${accepted}\x81\x02hi\x82\x03\xff\x00!`)
  expect((await proxy.exchanges[0].ended).reply.status).toBe(101)
  client.socket.destroy()
  await once(tunnel, 'close')
})

test('a refused upgrade gets its refusal, and opens no tunnel', async () => {
  const app = await httpApp((_, response) => response.writeHead(403).end('no'.repeat(100_000)))
  const client = rawClient((await proxyTo(app)).url)
  await client.send(offer)
  expect(await client.closed).toMatch(/^HTTP\/1.1 403.*nono\r\n0\r\n\r\n$/s)
})

test('writes that offer HTTP/2, as Java sends them, are all seen', async () => {
  const proxy = await proxyTo(await httpApp((request, response) => request.pipe(response)))
  const client = rawClient(proxy.url)
  const h2c = ['Connection: Upgrade, HTTP2-Settings', 'Upgrade: h2c', 'HTTP2-Settings: AAEAAEAA']
  for (const body of ['one!', 'two!']) {
    await client.send(head('POST / HTTP/1.1', 'Host: a', ...h2c, 'Content-Length: 4') + body)
    await client.until(body)
  }
  const bodies = await Promise.all(proxy.exchanges.map(({ body }) => body))
  expect(bodies.map(({ bytes }) => String(bytes))).toEqual(['one!', 'two!'])
})

test.each([
  ['pipelined behind', false],
  ['sent after', true],
])('an upgrade %s another request is answered in order', async (_, waits) => {
  const app = await httpApp((request, response) => response.end(`<${request.url}>`))
  const client = rawClient((await proxyTo(app)).url)
  const first = head('GET /first HTTP/1.1', 'Host: a')
  if (waits) await client.send(first).then(() => client.until('</first>'))
  await client.send(waits ? offer : first + offer)
  expect(await client.closed).toMatch(/<\/first>.*<\/live>$/s)
})
