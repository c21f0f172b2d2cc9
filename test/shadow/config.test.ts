import { expect, test } from 'vitest'
import { parseContract } from '../../src/contract/parse-contract.js'
import { candidateRoutes, matchRoute, pathOf } from '../../src/contract/route.js'
import { credentialOf } from '../../src/contract/route-actor.js'
import { maskedPath } from '../../src/contract/route-mask.js'
import { bindParams } from '../../src/contract/route-params.js'
import { parseShadowConfig } from '../../src/contract/shadow-config.js'
import { thrownBy } from '../contract/support.js'

const ROUTE = '{write: POST /orders, contract: c.yaml}'
const parse = (lines, routes = ROUTE, overrides = {}) =>
  parseShadowConfig(
    `upstream: http://127.0.0.1:4100\nroutes: [${routes}]\n${lines}`,
    'shadow.yaml',
    overrides,
  )
const request = (path, body = {}, query = {}) => ({ method: 'POST', path, body, query })

function bind(route, sent) {
  const contract = parseContract(
    `verifier: {kind: database, url: "sqlite:app.db"}
effects: [{kind: record_written, table: t, match: {a: {param: a}, b: {param: b, default: none}}}]`,
    { file: 'c.yaml', env: {} },
  )
  return bindParams({ ...parse('', route).routes[0], contract }, sent)
}

test('the defaults', () => {
  expect(parse('mode: sql')).toMatchObject({
    listen: 9670,
    actor: 'agent',
    holdMs: 2000,
    quietS: undefined,
    maxGroupS: 30,
    upstreamTimeoutS: 300,
    receipts: false,
    routes: [{ name: 'POST /orders' }],
  })
})

test.each([
  ['mode: fhir\nrecheck_s: 3', ROUTE, 'shadow.yaml:3: mode: mode fhir is not supported'],
  ['mode: db', ROUTE, 'mode db is not supported'],
  ['quiet: 1', ROUTE, 'the key "quiet" is not supported'],
  ['listen: 0.0.0.0:80', ROUTE, 'not a port on loopback'],
  ['actor: {cookie: sid}', ROUTE, 'may hold a credential'],
  ['actor: {header: X-User, pattern: abc}', ROUTE, 'the pattern has no group'],
  [
    'actor: {header: X-User, lookup: a.id, where: {b: {param: c}}}',
    ROUTE,
    'must use the value that the request sent',
  ],
  ['', '{write: "POST /(", contract: c.yaml}', 'not a regular expression'],
  ['', '{write: /orders, contract: c.yaml}', 'it would fit no write'],
  ['', '{write: POST /a}', 'either "contract" or "ignore"'],
  ['', '{write: POST /a, contract: c.yaml, params: {a: {path: id}}}', 'no group named "id"'],
  ['', '{write: POST /a, contract: c.yaml, params: {a: {body: a, query: a}}}', 'exactly one source'],
  ['', '{write: POST /a, contract: c, params: {a: {default: a}}}', 'exactly one source'],
  ['', '{write: POST /a, contract: c, params: {a: {literal: a, default: b}}}', 'exactly one source'],
  ['', '{write: POST /a, contract: c, params: {a: {path: id}}}', 'Add (?<id>[^/]+) to "write".'],
  ['', '{write: "POST /(?<ids>.)", contract: c, params: {a: {path: id}}}', 'Did you mean "ids"?'],
  ['', '{write: POST /a, contract: c, ignore: true}', 'either "contract" or "ignore"'],
  ['', '{write: POST /a, params: {a: a}, ignore: true}', 'either "contract" or "ignore"'],
  ['', '{write: POST /a, ignore: false}', 'either "contract" or "ignore"'],
  ['', '{write: POST /a, contract: c, wen: {a: b}}', 'Did you mean "when"?'],
  ['', '{write: POST /a, contract: c, when: {a: {}}}', 'a value is required'],
  ['', '{write: ^GET /a, contract: c}', '.write: it would fit no write'],
  ['', '{write: "POST /(", contract: c}', 'not a regular expression: Unterminated group'],
  ['', '', 'a list of 1 or more'],
  ...['65536', '80x', 'x80', '123456'].map((port) => [`listen: ${port}`, ROUTE, 'listen: not a port']),
  ['hold_ms: 600001', ROUTE, 'at most 600000'],
  ['max_group_s: 0', ROUTE, 'above 0'],
  ['actor: []', ROUTE, 'a list of 1 or more'],
  ['actor: {pattern: (a)}', ROUTE, 'one header or one cookie'],
  ['actor: {header: a, cookie: b}', ROUTE, 'one header or one cookie'],
  ['actor: {header: X-Api-KEY}', ROUTE, 'the header X-Api-KEY may hold a credential'],
  ['actor: {header: a, map: {a: b}, lookup: a.b}', ROUTE, 'exclude each other'],
  ['actor: {header: a, where: {a: b}}', ROUTE, '"where" goes with "lookup"'],
  ['actor: {header: a, map: {}}', ROUTE, 'an id for each value'],
  ['actor: {header: a, map: {a: 1, hunter2: }}', ROUTE, /^(?!.*hunter2).*an id for each value/],
  ['actor: {header: a, lookup: a.id, where: {b: c}}', ROUTE, 'must use the value'],
  [
    'actor: {header: a, lookup: a.id, where: {b: {param: credential}, c: {param: c}}}',
    ROUTE,
    'no other param',
  ],
  [
    'actor: {header: a, lookup: a.id, where: {b: {is: actor}}}',
    ROUTE,
    "cannot stand in a lookup in the actor's lookup",
  ],
])('%j with the route %s is refused', (lines, route, message) => {
  expect(thrownBy(() => parse(lines, route)).text).toMatch(message)
})

test('the first route that fits the whole line and the body wins', () => {
  const { routes } = parse(
    '',
    `{name: close, write: POST /rpc, when: {op: close, id: {present: true}}, contract: c},
     {name: seven, write: POST /rpc, when: {n: 7, on: true}, contract: c},
     {name: other, write: POST /rpc|POST /x, ignore: true}`,
  )
  const nameOf = (...sent) => matchRoute(routes, request(...sent))?.name
  expect(nameOf('/rpc', { op: 'close', id: '' })).toBe('close')
  expect(nameOf('/rpc', { op: 'close' })).toBe('other')
  expect(nameOf('/rpc', { n: { num: '7' }, on: true })).toBe('seven')
  expect(nameOf('/rpc/more')).toBeUndefined()
})

test('an unlisted param comes from the path, else the body, else the query', () => {
  const route = "{write: 'POST /t(/(?P<a>.+))?', contract: c}"
  expect(bind(route, request('/t/x%20y', { a: 'body' })).params).toEqual({ a: 'x y', 'body:a': 'body' })
  expect(bind(route, request('/t', { a: null }, { a: 'query' })).params).toEqual({
    a: null,
    'query:a': 'query',
  })
  expect(bind(route, request('/t', { z: ['1', '2'] }, { a: 'query' }))).toMatchObject({
    params: { a: 'query', z: ['1', '2'] },
    missing: [],
    sent: ['1', '2', 'query'],
  })
  expect(bind(route, request('/t')).missing).toEqual(['a'])
})

test('a listed param comes from its own source alone', () => {
  const params = '{a: order.ref, b: {body: tags, default: []}, c: {literal: 7}, d: {query: q}}'
  const route = `{write: POST /t, contract: c, params: ${params}}`
  expect(bind(route, request('/t', { 'order.ref': 'A', q: 'body' }, { q: 'query' })).params).toEqual({
    a: 'A',
    b: [],
    c: { num: '7' },
    d: 'query',
    q: 'body',
  })
  expect(bind(route, request('/t', { a: 'A' })).missing).toEqual(['a'])
})

test('a masked path shows only group names and the words of routes', () => {
  const { routes } = parse('', "{write: 'POST /shops/(?<shop>[^/]+)/orders/\\w+\\.json', contract: c}")
  expect(maskedPath(routes, routes[0], 'POST', '/shops/orders/orders/w.json')).toBe(
    '/shops/{shop}/orders/*.json',
  )
  expect(maskedPath(routes, undefined, 'PUT', '/api/shops/alice/7')).toBe('/api/shops/*/*')
})

test.each(['', 'upstream: ftp://h', 'upstream: "x:http://h"', 'upstream: "http://"'])(
  '%j names no upstream',
  (line) => {
    expect(thrownBy(() => parseShadowConfig(`${line}\nroutes: [${ROUTE}]`, 's')).text).toContain(
      'upstream: an http or https URL',
    )
  },
)

test('settings come from the file, and flags go over them', () => {
  const lines = `schema_version: openadapt.shadow/v1\nlisten: localhost:65535\nactor: 007\nhold_ms: 1\nquiet_s: 2
max_group_s: 3\nupstream_timeout_s: 4\nreceipts: yes`
  const settings = {
    listen: 65_535,
    actor: '007',
    holdMs: 1,
    quietS: 2,
    maxGroupS: 3,
    upstreamTimeoutS: 4,
    receipts: true,
  }
  expect(parse(lines)).toMatchObject({ ...settings, file: 'shadow.yaml', upstream: 'http://127.0.0.1:4100' })
  const flags = { ...settings, upstream: 'https://127.0.0.1:1', listen: 0, holdMs: 0 }
  expect(parse('listen: 127.0.0.1:80', ROUTE, flags)).toMatchObject(flags)
})

test.each(['007', '1.10', 'no', '1e3', '0x10', '2027-02-03'])('%s stays as typed', (typed) => {
  const params = `{a: {literal: ${typed}}, b: {body: b, default: [${typed}]}}`
  const route = `{name: ${typed}, write: POST /t, when: {n: ${typed}}, contract: c, params: ${params}}`
  const { routes, actor } = parse(`actor: {cookie: s, map: {${typed}: ${typed}}}`, route)
  expect(matchRoute(routes, request('/t', { n: typed })).name).toBe(typed)
  for (const n of ['7', '1.1', false, '1000', '16'])
    expect(matchRoute(routes, request('/t', { n }))).toBeUndefined()
  expect(actor[0].map).toEqual({ [typed]: typed })
  const value = typed === '1.10' ? { num: typed } : typed
  expect(bind(route, request('/t')).params).toEqual({ a: value, b: [value] })
})

test.each([
  ['null', null, true],
  ['null', undefined, false],
  ['null', 'null', false],
  ['false', false, true],
  ['false', true, false],
  ['a', ['b', 'a'], true],
  ['a', ['b'], false],
  ['{present: false}', undefined, true],
  ['{present: no}', '', false],
])('when: %s fits the sent %j: %s', (wanted, n, fits) => {
  const { routes } = parse('', `{write: POST /t, when: {n: ${wanted}}, contract: c}`)
  expect(matchRoute(routes, request('/t', { n })) !== undefined).toBe(fits)
})

test('the routes that may fit end at the first that needs no body', () => {
  const { routes } = parse(
    '',
    `{write: POST /a, contract: c}, {write: POST .*, when: {a: b}, contract: c},
     {write: POST /b, ignore: true}, {write: "GET /c|POST /[ab]", ignore: reads}`,
  )
  const fitting = (path) => candidateRoutes(routes, 'POST', path).map((route) => routes.indexOf(route))
  expect(['/a', '/b', '/c'].map(fitting)).toEqual([[0], [1, 2], [1]])
  expect(routes.map(({ ignore }) => ignore)).toEqual([undefined, undefined, true, 'reads'])
  expect(['/a?b=/c', '/a#bc'].map(pathOf)).toEqual(['/a', '/a'])
})

test('a param with a default is still taken from the request, and what no rule uses keeps its own name', () => {
  const route = "{write: 'POST /(?<id>[^/]+)/(?<c>.+)', contract: c, params: {a: {path: id}}}"
  expect(bind(route, request('/100%/x', { b: 'sent', z: 'unused' })).params).toEqual({
    a: '100%',
    b: 'sent',
    c: 'x',
    z: 'unused',
  })
})

test.each([
  ['{header: X-User}', { 'x-user': '7' }, '7'],
  ['{header: X-User}', { 'x-user': ['7', '8'] }, '7; 8'],
  ['{header: X-User}', { cookie: 'X-User=7' }, undefined],
  ["{header: Authorization, pattern: 'Bearer (.+)', map: {a: 7}}", { authorization: 'Bearer a' }, 'a'],
  ["{header: Authorization, pattern: 'Bearer (.+)', map: {a: 7}}", { authorization: 'Basic a' }, undefined],
  ['{cookie: sid, map: {a: 7}}', { cookie: 'xsid=1; sid2=2; sid="a%20b"' }, 'a b'],
  ['{cookie: sid, map: {a: 7}}', { cookie: 'sid=a"b"' }, 'a"b"'],
  ['{cookie: sid, map: {a: 7}}', { cookie: 'sid="a"b' }, '"a"b'],
  ['{cookie: sid, map: {a: 7}}', { cookie: 'other=1' }, undefined],
])('the actor rule %s takes from %j the value %j', (rule, headers, value) => {
  expect(credentialOf(parse(`actor: ${rule}`).actor[0], headers)).toBe(value)
})

test('actor rules keep their order, and a lookup names what it reads', () => {
  const where = '{hash: {template: "v1:{credential_sha256}"}, kind: {one_of: [web]}}'
  const [plain, session] = parse(
    `actor: [{header: X-User}, {cookie: sid, lookup: sessions.uid, where: ${where}}]`,
  ).actor
  expect(plain).toEqual({ from: 'header', name: 'X-User', mentions: [] })
  expect(session).toMatchObject({
    lookup: { is: 'lookup', table: 'sessions', column: 'uid' },
    mentions: [{ column: 'uid' }, { column: 'hash' }, { column: 'kind' }],
  })
  expect(parse('actor: {cookie: s, lookup: a.b, where: {c: {param: credential}}}').actor).toHaveLength(1)
})

test.each([
  ['POST /api/\\w+', '/api/users', '/api/*'],
  ['POST /a(/(?<id>\\d+))?/b', '/a/b', '/a/b'],
  ['POST /(?<outer>x(?<inner>\\d+))/b', '/x1/b', '/{outer}/b'],
  ['POST /(?<name>x)/\\w+', '/x/name', '/{name}/*'],
  ['POST /[a-z\\]]{1,9}/[ab]+/z', '/a-z/ab/z', '/*/*/z'],
  ['POST /sign-in_2/\\w+', '/sign-in_2/sign', '/sign-in_2/*'],
  ['(?<all>POST /\\w+)', '/alice', '{all}'],
])('under the route %s, the path %s shows as %s', (write, path, masked) => {
  const { routes } = parse('', `{write: '${write}', contract: c}`)
  expect(maskedPath(routes, routes[0], 'POST', path)).toBe(masked)
})

test('a path that fits no route shows the words that most apps use', () => {
  expect(maskedPath([], undefined, 'POST', '/v1/users/alice/login')).toBe('/v1/users/*/login')
})
