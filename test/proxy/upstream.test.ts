import net from 'node:net'
import { expect, test, vi } from 'vitest'
import { head, httpApp, listening, proxyTo, rawClient } from './wire.js'

const echo = () => httpApp((request, response) => response.end(`${request.headers.host} ${request.url}.`))

test("a local app gets the client's Host, and its base path before the request's", async () => {
  const proxy = await proxyTo(`${await echo()}/app/`)
  expect(await (await fetch(`${proxy.url}/a?b=1`)).text()).toBe(`${new URL(proxy.url).host} /app/a?b=1.`)
  expect(proxy.exchanges[0].url).toBe('/a?b=1')
})

test.each([
  ['a full URL', (host) => `POST http://${host}/ HTTP/1.1`, 421],
  ['CONNECT', (host) => `CONNECT ${host} HTTP/1.1`, 405],
])('%s does not lead to another server', async (_, line, status) => {
  const reached = vi.fn()
  const other = new URL(await listening(net.createServer(reached))).host
  const proxy = await proxyTo(await listening(net.createServer(reached)))
  const client = rawClient(proxy.url)
  await client.send(head(line(other), `Host: ${other}`))
  expect(await client.until('\r\n')).toContain(`HTTP/1.1 ${status}`)
  expect(reached).not.toHaveBeenCalled()
})

test('a full URL that names the upstream is passed as its path', async () => {
  const app = await echo()
  const client = rawClient((await proxyTo(app)).url)
  await client.send(head(`GET ${app}/a?b HTTP/1.1`, 'Host: app'))
  expect(await client.until('?b.')).toContain('app /a?b.')
})

test('a taken port is refused', async () => {
  const app = await echo()
  const port = Number(new URL(await echo()).port)
  await expect(proxyTo(app, { port })).rejects.toMatchObject({ name: 'InputError', code: 'port-taken' })
})

test.each(['', '127.0.0.1:3000', 'ftp://127.0.0.1', 'http://u:hunter2@127.0.0.1', 'http://127.0.0.1/?a'])(
  'the upstream "%s" is refused',
  async (upstream) => {
    const error = await proxyTo(upstream).catch((error) => error)
    expect(error).toMatchObject({ name: 'InputError', code: 'bad-upstream' })
    expect(error.message).not.toContain('hunter2')
  },
)
