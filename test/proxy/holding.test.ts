import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test, vi } from 'vitest'
import { bodyOf, head, httpApp, proxyTo, rawClient } from './wire.js'

const post = (body, length = body.length) =>
  head('POST / HTTP/1.1', 'Host: a', `Content-Length: ${length}`) + body
const soon = (check) => vi.waitFor(check, { timeout: 30_000 })

async function heldApp() {
  const got = []
  let release
  const held = new Promise((resolve) => {
    release = resolve
  })
  const app = await httpApp(async (request, response) => {
    got.push(await bodyOf(request).then(String, () => 'aborted'))
    response.end(`got ${got.at(-1)}`)
  })
  const proxy = await proxyTo(app, { onExchange: ({ seq }) => (seq === 1 ? held : undefined) })
  return { got, release, proxy, client: rawClient(proxy.url) }
}

test('a held write waits, and other clients do not', async () => {
  const { got, release, proxy, client } = await heldApp()
  await client.send(post('first'))
  await soon(() => expect(proxy.exchanges).toHaveLength(1))
  await fetch(proxy.url, { method: 'POST', body: 'second' })
  release()
  await client.until('got first')
  expect(got).toEqual(['second', 'first'])
})

test('a pipelined request does not overtake a held one', async () => {
  const { got, release, client } = await heldApp()
  await client.send(post('first') + post('second'))
  await sleep(100)
  release()
  await client.until('got second')
  expect(got).toEqual(['first', 'second'])
})

test('a write whose client left during the hold still lands', async () => {
  const { got, release, proxy, client } = await heldApp()
  client.socket.end(post('whole'))
  await client.closed
  release()
  await proxy.exchanges[0].ended
  await soon(() => expect(got).toEqual(['whole']))
})

test('an upload that the client gave up never looks whole to the app', async () => {
  let arrived
  const proxy = await proxyTo(
    await httpApp((request) => {
      arrived = bodyOf(request)
      client.socket.destroy()
    }),
  )
  const client = rawClient(proxy.url)
  await client.send(post('half', 8))
  await client.closed
  await expect(arrived).rejects.toThrow('aborted')
  expect(await proxy.exchanges[0].ended).toEqual({ error: 'the client left' })
  expect((await proxy.exchanges[0].body).truncated).toBe(true)
})

test.each([
  ['throws', () => JSON.parse('{')],
  ['rejects', () => Promise.reject(new Error('broken'))],
])('an observer that %s stops no traffic', async (_, onExchange) => {
  const proxy = await proxyTo(await httpApp((_, response) => response.end('ok')), { onExchange })
  expect(await (await fetch(proxy.url, { method: 'POST' })).text()).toBe('ok')
})

test('closing lets a write in flight end, and cuts an endless stream', async () => {
  const open = {}
  const proxy = await proxyTo(
    await httpApp((request, response) => {
      open[request.method] = response
      response.write('start ')
    }),
  )
  const [write] = await Promise.all([fetch(proxy.url, { method: 'POST' }), fetch(proxy.url)])
  const cut = once(open.GET, 'close')
  const closed = proxy.close()
  await sleep(1100)
  open.POST.end('end')
  expect(await write.text()).toBe('start end')
  await Promise.all([closed, cut])
})
