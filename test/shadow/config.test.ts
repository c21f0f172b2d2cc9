import { expect, test } from 'vitest'
import { parseContract } from '../../src/contract/parse-contract.js'
import { matchRoute } from '../../src/contract/route.js'
import { maskedPath } from '../../src/contract/route-mask.js'
import { bindParams } from '../../src/contract/route-params.js'
import { parseShadowConfig } from '../../src/contract/shadow-config.js'

const ROUTE = '{write: POST /orders, contract: c.yaml}'
const parse = (lines, routes = ROUTE) =>
  parseShadowConfig(`upstream: http://127.0.0.1:4100\nroutes: [${routes}]\n${lines}`, 'shadow.yaml')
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
    quietS: 5,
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
])('%j with the route %s is refused', (lines, route, message) => {
  expect(() => parse(lines, route)).toThrow(message)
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
  expect(bind(route, request('/t/x%20y', { a: 'body' })).params).toEqual({ a: 'x y' })
  expect(bind(route, request('/t', { a: null }, { a: 'query' })).params).toEqual({ a: null })
  expect(bind(route, request('/t', { z: ['1', '2'] }, { a: 'query' }))).toEqual({
    params: { a: 'query' },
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
