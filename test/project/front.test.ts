import { text } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import { expect, onTestFinished, test } from 'vitest'
import { startFrontThread } from '../../src/project/teach/front-thread.js'
import { cookieForProxy, translator } from '../../src/project/teach/translate.js'
import { withKey } from '../../src/project/yaml-keys.js'
import { httpServer, reply } from '../support/http.js'

test.for([
  ['https://app.example/a', 'http://127.0.0.1:9670/a'],
  ['"https:\\/\\/app.example\\/a"', '"http:\\/\\/127.0.0.1:9670\\/a"'],
  ['?next=https%3A%2F%2Fapp.example%2Fa', '?next=http%3A%2F%2F127.0.0.1%3A9670%2Fa'],
  ['src="//app.example:443/a.js"', 'src="//127.0.0.1:9670/a.js"'],
  ['wss://app.example/live', 'ws://127.0.0.1:9670/live'],
  ['https://app.example.org/ https://app.example:8443/ ftp://app.example me@app.example'],
])('the address in %s is translated if it is the app', ([given, expected = given]) => {
  expect(translator(new URL('https://app.example'), new URL('http://127.0.0.1:9670'))(given)).toBe(expected)
})

test('a cookie is made to come back to the proxy', () => {
  expect(cookieForProxy('sid=1; Domain=.app.example; Secure; SameSite=None; Path=/')).toBe(
    'sid=1; SameSite=Lax; Path=/',
  )
  expect(cookieForProxy('__Host-sid=1; Secure; Path=/')).toBe('__Host-sid=1; Secure; Path=/')
})

test('the browser sees only the proxy, and the app only itself', async () => {
  const sent = []
  const app = await httpServer(async ({ method, headers }, response) => {
    if (method === 'GET')
      return reply(gzipSync(`<a href="${app.url}/café">`), {
        headers: { 'content-type': 'text/html', 'content-encoding': 'gzip' },
      })
    sent.push({ host: headers.host, origin: headers.origin, body: await text(response.req) })
    return reply('', {
      status: 303,
      headers: { location: `${app.url.replace('127.0.0.1', 'localhost')}/done` },
    })
  })
  const front = await startFrontThread({
    upstream: app.url,
    inner: app.url,
    port: 0,
    reads: new Int32Array(new SharedArrayBuffer(8)),
  })
  onTestFinished(front.close)

  expect(await (await fetch(front.url)).text()).toBe(`<a href="${front.url}/café">`)
  const body = new URLSearchParams({ link: `${front.url}/café` })
  const answer = await fetch(front.url, {
    method: 'POST',
    body,
    headers: { origin: front.url },
    redirect: 'manual',
  })
  expect(answer.headers.get('location')).toBe(`${front.url}/done`)
  const own = String(new URLSearchParams({ link: `${app.url}/café` }))
  expect(sent).toEqual([{ host: new URL(app.url).host, origin: app.url, body: own }])
})

test.for([
  ['a: 1 # one\nb:\n  - x\n# about c\nc: 3\n', 'a: 1 # one\nb: 2\n# about c\nc: 3\n'],
  ['a: 007\r\nb: {x: 1}\r\nc: 3', 'a: 007\r\nb: 2\r\nc: 3'],
  ['a: 1', 'a: 1\n\nb: 2\n'],
  ['b:\nc: 3\n', 'b: 2\nc: 3\n'],
  ['{"a": "1"}', '"a": "1"\n\nb: 2\n'],
])('setting a key leaves the rest of %j as it was', ([given, expected]) => {
  expect(withKey(given, 'b', 2)).toBe(expected)
})
