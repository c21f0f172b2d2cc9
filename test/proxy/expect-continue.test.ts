import http from 'node:http'
import { expect, test } from 'vitest'
import { head, listening, proxyTo, rawClient } from './wire.js'

async function ask(onContinue) {
  const app = await listening(http.createServer().on('checkContinue', onContinue))
  const proxy = await proxyTo(app)
  const client = rawClient(proxy.url)
  await client.send(head('PUT / HTTP/1.1', 'Host: a', 'Expect: 100-continue', 'Content-Length: 4'))
  return { client, proxy }
}

test("the app's own 100 Continue lets the body go", async () => {
  const { client } = await ask((request, response) => {
    response.writeContinue()
    request.pipe(response)
  })
  expect(await client.until('\r\n\r\n')).toBe(head('HTTP/1.1 100 Continue'))
  await client.send('body')
  expect(await client.until('body')).toMatch(/^HTTP\/1.1 100 Continue\r\n\r\nHTTP\/1.1 200 OK.*body/s)
})

test('an app that refuses the body is never overruled', async () => {
  const { client, proxy } = await ask((_, response) => response.writeHead(413).end())
  expect(await client.until('\r\n\r\n')).toMatch(/^HTTP\/1.1 413/)
  expect(await proxy.exchanges[0].body).toEqual({ bytes: Buffer.alloc(0), truncated: true })
})
