import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from 'node:zlib'
import { afterEach, expect, test, vi } from 'vitest'
import { readSurface, requireSecrets } from '../../../src/sources/read-surface.js'
import { zstd } from '../../proxy/zstd.js'
import { httpServer, redirect, reply } from '../../support/http.js'
import { read, records, restSurface } from './read.js'

afterEach(() => vi.unstubAllEnvs())

const list = { records: records('a') }
const encoded = (data, encoding) => reply(data, { headers: { 'content-encoding': encoding } })

test('values keep their type and precision', async () => {
  const text =
    '\uFEFF[{"id":9007199254740993,"price":2.50,"code":"007","no":null,"ok":true,"o":{"b":1.10,"a":2}}]'
  expect((await read(text, { recordsKey: null })).rows).toEqual([
    {
      id: { num: '9007199254740993' },
      price: { num: '2.50' },
      code: '007',
      no: null,
      ok: true,
      o: { json: '{"a":2,"b":1.10}' },
    },
  ])
})

test('a reply in a declared character set is decoded', async () => {
  const headers = { 'content-type': 'application/json; charset=iso-8859-1' }
  expect((await read(reply(Buffer.from('{"records":[{"id":"é"}]}', 'latin1'), { headers }))).ids).toEqual([
    'é',
  ])
})

test.each([
  ['gzip', gzipSync],
  ['br', brotliCompressSync],
  ['deflate', deflateSync],
  ['deflate', deflateRawSync],
  ['zstd', zstd],
])('a %s reply is read', async (encoding, compress) => {
  expect((await read(encoded(compress(JSON.stringify(list)), encoding))).ids).toEqual(['a'])
})

test.each([
  ['a 401', reply({ records: [] }, { status: 401 }), /401.*expired/],
  ['a 500', reply({ records: [], why: 'private' }, { status: 500 }), /500/],
  ['a 202', reply({ records: [] }, { status: 202 }), /not ready/],
  ['a login page', '<!doctype html><form>private</form>', /login page/],
  ['cut JSON', '{"records":[{"id":"private"', /not valid JSON/],
  ['a key with two values', '{"records":[{"private":1,"private":2}]}', /not valid JSON/],
  ['bad UTF-8', Buffer.from('{"records":[{"id":"\xff"}]}', 'latin1'), /not valid text/],
  ['a missing key', { data: [] }, /no list under the key "records"/],
  ['a null list', { records: null }, /no list/],
  ['a bare list', [], /records_key to null/],
  ['an item that is no object', { records: [{ id: 1 }, 'private'] }, /not an object/],
  ['a number as an item', { records: [7] }, /not an object/],
  ['a failure under status 200', { records: [], error: 'private' }, /failure/],
  ['a cached reply', reply(list, { headers: { age: '30' } }), /cache/],
  ['damaged gzip', encoded(gzipSync(JSON.stringify(list)).subarray(0, 20), 'gzip'), /damaged/],
  ['deflate of one byte', encoded('x', 'deflate'), /damaged/],
  ['an unknown compression', encoded('x', 'compress'), /not supported/],
  ['endless redirects', redirect('/list'), /redirected more than/],
])('%s is a gap that quotes no value', async (_name, answer, cause) => {
  const { gap } = await read(answer, { recordsPath: '/list?q={q}' }, { q: 'private' })
  expect(gap).toMatch(cause)
  expect(gap).not.toContain('private')
})

test('a reply over the size limit is a gap, compressed or not', async () => {
  const huge = Buffer.alloc(65 * 1024 * 1024, ' ')
  expect((await read(huge)).gap).toMatch(/larger than 64 MB/)
  expect((await read(encoded(gzipSync(huge, { level: 1 }), 'gzip'))).gap).toMatch(/larger than 64 MB/)
})

test('the timeout covers a body that never ends', async () => {
  const { gap } = await read((_request, response) => void response.write('{"records":['), { timeoutS: 0.2 })
  expect(gap).toMatch(/timed out after 0.2 s/)
})

test('a dropped connection is a gap', async () => {
  const answer = (_request, response) => void response.write(JSON.stringify(list), () => response.destroy())
  expect((await read(answer)).gap).toMatch(/request to 127.0.0.1:\d+ failed/)
})

test('a server that has stopped is a gap', async () => {
  const server = await httpServer(() => list)
  await server.close()
  expect((await readSurface(restSurface(server.url), {})).gap).toMatch(/ECONNREFUSED/)
})

test.each([
  [{ kind: 'bearer' }, { authorization: 'Bearer me:pw' }],
  [{ kind: 'basic' }, { authorization: 'Basic bWU6cHc=' }],
  [{ kind: 'header', header: 'X-Key' }, { 'x-key': 'me:pw' }],
])('%o is sent, also after a redirect within the origin', async (auth, headers) => {
  vi.stubEnv('READ_SECRET', 'me:pw')
  const answer = ({ url }) => (url.pathname === '/list' ? redirect('/moved') : list)
  const { ids, requests } = await read(answer, { auth: { ...auth, env: 'READ_SECRET' } })
  expect(ids).toEqual(['a'])
  const sent = { method: 'GET', headers: { ...headers, 'cache-control': 'no-cache' } }
  expect(requests).toMatchObject([sent, sent])
})

test('another origin gets no request', async () => {
  const other = await httpServer(() => list)
  expect((await read(redirect(other.url))).gap).toMatch(/redirect leads to another origin/)
  expect((await read({ ...list, next: other.url })).gap).toMatch(/link leads to another origin/)
  expect(other.requests).toEqual([])
})

test.each([
  [undefined, /READ_SECRET is not set/],
  ['', /READ_SECRET is empty/],
])('a secret that is %o is refused', (value, problem) => {
  vi.stubEnv('READ_SECRET', value)
  const env = 'READ_SECRET'
  expect(() => requireSecrets({ kind: 'rest', auth: { kind: 'bearer', env } })).toThrow(problem)
  expect(() => requireSecrets({ kind: 'fhir', accessTokenEnv: env, accessToken: 'x' })).toThrow(problem)
  expect(() => requireSecrets({ kind: 'sql', connection: { passwordEnv: env } })).toThrow(problem)
})

test('a path param stays inside its path segment', async () => {
  const server = await httpServer(() => list)
  const surface = restSurface(`${server.url}/api/`, { recordsPath: '/p/{id}/notes?q={q}' })
  await readSurface(surface, { id: 'a/b ?#', q: 'x&y=1' })
  for (const id of ['..', '', null]) expect((await readSurface(surface, { id, q: '' })).gap).toMatch(/\{id\}/)
  expect(server.requests.map(({ url }) => url.pathname + url.search)).toEqual([
    '/api/p/a%2Fb%20%3F%23/notes?q=x%26y%3D1',
  ])
})

test.each([
  ['x-cache-status', 'HIT', 'MISS'],
  ['x-cache-status', 'STALE', 'REVALIDATED'],
  ['cf-cache-status', 'UPDATING', 'DYNAMIC'],
  ['x-cache', 'MISS, HIT', 'RefreshHit from cloudfront'],
  ['x-cache', 'TCP_MEM_HIT from edge', 'TCP_MISS from edge'],
  ['x-proxy-cache', 'HIT', 'BYPASS'],
  ['cache-status', 'Origin; fwd=miss, "Edge"; hit; ttl=30', 'Edge; fwd=stale; fwd-status=304'],
  ['x-rack-cache', 'fresh', 'miss, store'],
  ['server-timing', 'cdn-cache; desc=HIT', 'cdn-cache; desc=MISS'],
  ['x-varnish', '32770 3', '32770'],
  ['x-cache-hits', '0, 2', '0, 0'],
  ['warning', '110 - "Response is Stale"', '299 - "Deprecated"'],
])('%s: %s is a stale read, and %s is not', async (name, stale, fresh) => {
  expect((await read(reply(list, { headers: { [name]: stale } }))).gap).toMatch(/cache/)
  expect((await read(reply(list, { headers: { [name]: fresh } }))).ids).toEqual(['a'])
})

test.each([
  [429, () => '1'],
  [503, () => new Date(Date.now() + 2000).toUTCString()],
])('a %i is asked again when its Retry-After is over', async (status, after) => {
  const times = []
  const answer = () =>
    times.push(performance.now()) === 1 ? reply({}, { status, headers: { 'retry-after': after() } }) : list
  expect((await read(answer)).ids).toEqual(['a'])
  expect(times).toHaveLength(2)
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(1000)
})

test('a Retry-After past the timeout is a gap, and later reads keep to it', async () => {
  const server = await httpServer(() => reply({}, { status: 429, headers: { 'retry-after': '3' } }))
  for (const _ of [1, 2, 3])
    expect((await readSurface(restSurface(server.url, { timeoutS: 1 }), {})).gap).toMatch(/429.*s more/)
  expect(server.requests).toHaveLength(1)
})

test('records_flatten gives each nested value a field', async () => {
  const record = {
    id: 'a',
    to: { city: 'Oslo', tags: ['x'] },
    lines: [
      { sku: 'A', n: { max: 2 } },
      { sku: 'B', n: {} },
    ],
  }
  expect((await read({ records: [record] }, { flatten: true })).rows).toEqual([
    {
      id: 'a',
      'to.city': 'Oslo',
      'to.tags': { json: '["x"]' },
      'lines.*.sku': { json: '["A","B"]' },
      'lines.*.n.max': { json: '[2,null]' },
    },
  ])
  expect((await read({ records: [{ 'a.b': 1, a: { b: 2 } }] }, { flatten: true })).gap).toMatch(/same path/)
})
