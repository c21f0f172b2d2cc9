import { gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { head, proxyTo, rawApp, rawClient } from './wire.js'

const KEEP = 'Connection: keep-alive'
const get = (target = '/', ...more) => head(`GET ${target} HTTP/1.1`, 'Host: app.test', KEEP, ...more)
const ok = (...more) => `${head('HTTP/1.1 200 OK', 'Content-Length: 2', ...more)}ok`
const zipped = gzipSync('hello').toString('latin1')
const chunked = 'Transfer-Encoding: chunked'

test.each([
  ['two cookies stay two lines', get(), ok('Set-Cookie: sid=1', 'X-Between: y', 'set-cookie: csrf=2')],
  ['order, case and repeats', get('/', 'x-a: 1', 'Cookie: a=1', 'X-A: 2', 'Cookie: b=2'), ok('v: 1', 'V: 2')],
  ['a raw path', get('//a/../b/%2e%2E/c%2Fd;e?x=%zz&&y=a+b'), ok()],
  ['header bytes outside ASCII', get('/', 'X-Name: Zo\xc3\xab'), ok('X-Name: Zo\xeb')],
  ['a large cookie', get('/', `Cookie: a=${'x'.repeat(40_000)}`), ok(`Set-Cookie: a=${'y'.repeat(40_000)}`)],
  ['OPTIONS *', head('OPTIONS * HTTP/1.1', 'Host: a', KEEP), ok()],
  ['a redirect', get(), head('HTTP/1.1 302 Go There', 'Location: /next', 'Content-Length: 0')],
  ['HEAD', head('HEAD / HTTP/1.1', 'Host: a', KEEP), head('HTTP/1.1 200 OK', 'Content-Length: 99')],
  ['204', get(), head('HTTP/1.1 204 No Content')],
  ['304', get(), head('HTTP/1.1 304 Not Modified', 'ETag: "a"', 'Content-Length: 99')],
  ['early hints', get(), head('HTTP/1.1 103 Early Hints', 'Link: </a.css>') + ok()],
  [
    'a compressed answer',
    get('/', 'Accept-Encoding: gzip'),
    head('HTTP/1.1 200 OK', 'Content-Encoding: gzip', `Content-Length: ${zipped.length}`) + zipped,
  ],
  [
    'a binary body',
    `${head('POST / HTTP/1.1', 'Host: a', KEEP, 'X-Name: Zo\xeb', 'content-length: 3')}\x00\xff\x80`,
    ok(),
  ],
  [
    'trailers',
    `${head('POST / HTTP/1.1', 'Host: a', KEEP, chunked, 'Trailer: Sum')}2\r\nhi\r\n0\r\nSum: 1\r\n\r\n`,
    `${head('HTTP/1.1 200 OK', chunked, 'Trailer: Sum')}2\r\nok\r\n0\r\nSum: 2\r\nsum: 3\r\n\r\n`,
  ],
])('%s: the same bytes both ways, twice on one connection', async (_, request, reply) => {
  const app = await rawApp(reply, request.slice(-12))
  const client = rawClient((await proxyTo(app.url)).url)
  for (const times of [1, 2]) {
    await client.send(request)
    expect(await client.until(reply.repeat(times))).toBe(reply.repeat(times))
    expect(app.got).toBe(request.repeat(times))
  }
})

test('a file name outside ASCII keeps its bytes', async () => {
  const disposition = 'Content-Disposition: attachment; filename="\xe6\x97\xa5.txt"'
  const client = rawClient((await proxyTo((await rawApp(ok(disposition))).url)).url)
  await client.send(get())
  expect(await client.until('\r\n\r\nok')).toContain(disposition)
})

test('a POST with no body is not sent in chunks', async () => {
  const app = await rawApp(ok())
  const client = rawClient((await proxyTo(app.url)).url)
  await client.send(head('POST / HTTP/1.1', 'Host: a', KEEP))
  await client.until('ok')
  expect(app.got).toBe(head('POST / HTTP/1.1', 'Host: a', KEEP, 'Content-Length: 0'))
})

test('an HTTP/1.0 client gets no chunks', async () => {
  const app = await rawApp(`${head('HTTP/1.1 200 OK', chunked)}2\r\nok\r\n0\r\n\r\n`)
  const client = rawClient((await proxyTo(app.url)).url)
  await client.send(head('GET / HTTP/1.0'))
  expect(await client.closed).toBe(`${head('HTTP/1.1 200 OK', 'Connection: close')}ok`)
})
