import { createHash, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import http from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { bodyOf, head, httpApp, proxyTo, rawClient } from './wire.js'

const sha = (bytes) => createHash('sha256').update(bytes).digest('hex')

test('a large body passes whole in both directions, and only its start is copied', async () => {
  const body = randomBytes(24 << 20)
  const proxy = await proxyTo(await httpApp((request, response) => request.pipe(response)))
  const [reply] = await once(http.request(proxy.url, { method: 'PUT' }).end(body), 'response')
  expect(sha(await bodyOf(reply))).toBe(sha(body))
  const copy = { bytes: body.subarray(0, 1024), truncated: true }
  expect(await proxy.exchanges[0].body).toEqual(copy)
  expect((await proxy.exchanges[0].ended).reply.body).toEqual(copy)
})

test('an app that answers at once still gets all of an upload', async () => {
  let received
  const app = await httpApp((request, response) => {
    received = bodyOf(request)
    response.end('accepted')
  })
  const client = rawClient((await proxyTo(app)).url)
  await client.send(head('PUT / HTTP/1.1', 'Host: a', `Content-Length: ${16 << 20}`))
  await client.until('accepted')
  await client.send('x'.repeat(16 << 20))
  expect((await received).length).toBe(16 << 20)
})

test('each side gets a piece before the other has sent the next', async () => {
  const proxy = await proxyTo(await httpApp((request, response) => request.pipe(response)))
  const client = rawClient(proxy.url)
  await client.send(head('POST / HTTP/1.1', 'Host: a', 'Transfer-Encoding: chunked'))
  for (const piece of ['one', 'two']) {
    await client.send(`3\r\n${piece}\r\n`)
    expect(await client.until(piece)).toContain(piece)
  }
  await client.send('0\r\n\r\n')
  expect(await proxy.exchanges[0].body).toEqual({ bytes: Buffer.from('onetwo'), truncated: false })
})

test('server-sent events: the head comes first, and the timeout does not end the stream', async () => {
  let stream
  const app = await httpApp((_, response) => {
    stream = response.writeHead(200, { 'Content-Type': 'text/event-stream' })
    stream.flushHeaders()
  })
  const client = rawClient((await proxyTo(app, { upstreamTimeoutS: 1 })).url)
  await client.send(head('GET / HTTP/1.1', 'Host: a'))
  expect(await client.until('\r\n\r\n')).toContain('text/event-stream')
  await sleep(1100)
  stream.write('data: late\n\n')
  expect(await client.until('late')).toContain('data: late')
  client.socket.destroy()
  await once(stream, 'close')
})

/** Writes until the reader has taken nothing for a while, and says how many MiB that was. */
async function mebibytesUntilStalled(stream) {
  const chunk = Buffer.alloc(1 << 20)
  stream.on('error', () => {})
  for (let written = 1; written < 256; written++) {
    const taken = new Promise((resolve) => stream.write(chunk, () => resolve(true)))
    if (!(await Promise.race([taken, sleep(300, false)]))) return written
  }
  return 256
}

test('a client that does not read slows the app down', async () => {
  let answer
  const written = new Promise((resolve) => {
    answer = (_, response) => resolve(mebibytesUntilStalled(response))
  })
  const client = rawClient((await proxyTo(await httpApp(answer))).url)
  client.socket.pause()
  await client.send(head('GET / HTTP/1.1', 'Host: a'))
  expect(await written).toBeLessThan(128)
})

test('an app that does not read slows the client down', async () => {
  let answer
  const app = await httpApp((_, response) => {
    answer = response
  })
  const client = rawClient((await proxyTo(app)).url)
  await client.send(head('PUT / HTTP/1.1', 'Host: a', `Content-Length: ${256 << 20}`))
  expect(await mebibytesUntilStalled(client.socket)).toBeLessThan(128)
  answer.destroy()
})
