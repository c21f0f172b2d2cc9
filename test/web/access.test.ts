import { request } from 'node:http'
import { expect, test } from 'vitest'
import { startPage } from '../../src/web/start-page.js'
import { shopWithPage } from './shop.js'

const RELEASE = { method: 'POST', body: JSON.stringify({ by: 'the agent', status: 'stopped' }) }

function ask(url, path, { method = 'GET', headers, body } = {}) {
  return new Promise((resolve, reject) => {
    const options = {
      path,
      method,
      headers: { 'content-type': 'application/json', ...headers },
      agent: false,
    }
    request(url, options, async (reply) => {
      const text = Buffer.concat(await reply.toArray()).toString()
      resolve({ status: reply.statusCode, headers: reply.headers, text })
    })
      .on('error', reject)
      .end(body)
  })
}

async function stoppedShop(options) {
  const shop = await shopWithPage(options)
  shop.guard.now = { status: 'stopped' }
  return shop
}

test('nothing is served or done without the token', async () => {
  const { origin, token, guard, order } = await stoppedShop()
  const { id } = await order('Ada-17')
  const near = `${token.slice(0, -1)}x`
  const paths = [
    '/',
    '/?token=',
    `/?token=${near}`,
    '/main.js',
    `/api/write?id=${id}`,
    `/${near}/api/write?id=${id}`,
    '//api/overview',
    `/${token}/../api/overview`,
  ]
  for (const path of paths)
    expect(await ask(origin, path), path).toMatchObject({
      status: 401,
      text: expect.stringMatching(/^Open the whole link/),
    })
  expect((await ask(origin, `/${near}/api/release`, RELEASE)).status).toBe(401)
  expect(guard.releases).toEqual([])

  expect((await ask(origin, `/${token}/api/write?id=${id}`)).text).toContain('Ada-17')
  const shell = await ask(origin, `/?token=${token}`)
  expect(shell.headers).toMatchObject({ 'cache-control': 'no-store', 'referrer-policy': 'same-origin' })
  expect(shell.headers['content-security-policy']).toMatch(/default-src 'none'.*frame-ancestors 'none'/)
  expect(shell.headers['set-cookie']).toBeUndefined()
})

test('even with the token, another host name or origin is refused', async () => {
  const { origin, host, token, guard, shadow } = await stoppedShop()
  for (const headers of [
    { host: host.replace('127.0.0.1', 'shop.test') },
    { host: '127.0.0.1' },
    { origin: 'http://shop.test' },
    { origin: 'null' },
    { origin: shadow.url },
    { 'sec-fetch-site': 'same-site' },
  ]) {
    expect((await ask(origin, `/${token}/api/overview`, { headers })).status).toBe(403)
    expect((await ask(origin, `/${token}/api/release`, { ...RELEASE, headers })).status).toBe(403)
  }
  const asForm = { ...RELEASE, headers: { 'content-type': 'text/plain' } }
  expect((await ask(origin, `/${token}/api/release`, asForm)).status).toBe(400)
  expect(guard.releases).toEqual([])
  expect((await ask(origin, `/${token}/api/release`, { ...RELEASE, headers: { origin } })).status).toBe(200)
  expect(guard.releases).toEqual(['the agent'])
})

test("through the proxy's port, a request reaches the app or nothing", async () => {
  const { origin, host, token, guard, shadow, app } = await stoppedShop()
  app.handle = () => 418
  for (const path of [
    `/${token}/api/release`,
    `${origin}/${token}/api/release`,
    `//${host}/${token}/api/release`,
  ])
    expect([418, 421]).toContain((await ask(shadow.url, path, { ...RELEASE, headers: { host } })).status)
  expect((await ask(shadow.url, `/?token=${token}`, { headers: { host } })).text).toBe('[]')
  expect(guard.releases).toEqual([])
})

test('it listens on 127.0.0.1 alone, and says so if its port is taken', async () => {
  const { origin } = await stoppedShop()
  await expect(ask(origin.replace('127.0.0.1', '127.0.0.2'), '/')).rejects.toThrow('ECONNREFUSED')
  const port = Number(new URL(origin).port)
  await expect(startPage({ mode: 'shadow', port })).rejects.toMatchObject({
    hint: expect.stringContaining('--page-port'),
  })
})

test('a release of a stop that was not the one shown is refused', async () => {
  const { origin, token, guard } = await stoppedShop()
  guard.now = { status: 'stopped', writeId: 'a later write' }
  expect(await ask(origin, `/${token}/api/release`, RELEASE)).toMatchObject({
    status: 400,
    text: expect.stringContaining('moved on'),
  })
  expect(guard.releases).toEqual([])
})

test('a page for blind review alone gives no verdict', async () => {
  const { origin, token, order } = await stoppedShop({ mode: 'review', guard: undefined })
  const { id } = await order('Ada-17', 'UPDATE users SET credit = 0')
  const replies = await Promise.all(
    ['overview', 'review', 'causes', 'writes', `write?id=${id}`].map((path) =>
      ask(origin, `/${token}/api/${path}`),
    ),
  )
  expect(replies.map(({ status }) => status)).toEqual([200, 200, 404, 404, 404])
  expect(replies[1].text).toContain('Ada-17')
  expect(replies.map(({ text }) => text).join()).not.toMatch(/REFUTED|stray|explain/i)
})
