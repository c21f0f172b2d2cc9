import { execFileSync } from 'node:child_process'
import { describe, expect, test } from 'vitest'
import { readSurface } from '../../../src/sources/read-surface.js'
import { bundle, httpServer, reply } from '../../support/http.js'

const note = (id, fields = {}) => ({
  resourceType: 'Observation',
  id,
  subject: { reference: 'Patient/7' },
  valueString: 'calm',
  ...fields,
})
const outcome = (severity, code) => ({ resourceType: 'OperationOutcome', issue: [{ severity, code }] })
const notFound = reply(outcome('error', 'not-found'), { status: 404 })

async function read(search, { other = () => notFound, values = { patient: '7' }, tls, ...keys } = {}) {
  const server = await httpServer(({ url }) => {
    if (url.pathname !== '/fhir/Observation') return other(url.pathname.split('/').at(-1))
    return typeof search === 'function' ? search(url) : search
  }, tls)
  const surface = {
    kind: 'fhir',
    baseUrl: `${server.url}/fhir`,
    resourceType: 'Observation',
    searchParams: {},
    verifyTls: true,
    fieldPaths: { note: 'valueString' },
    timeoutS: 30,
    dropFields: [],
    ...keys,
  }
  const result = await readSurface(surface, values)
  return { ...result, ids: result.rows?.map((row) => row.id), requests: server.requests }
}

test('a search is strict and uncached, and follows its next links', async () => {
  const search = (url) =>
    url.searchParams.has('page')
      ? bundle([note('b')], { total: 2, self: url.href })
      : bundle([note('a')], { total: 2, self: url.href, next: `${url.origin}${url.pathname}?page=2` })
  const { ids, requests } = await read(search, { accessToken: 'token' })
  expect(ids).toEqual(['a', 'b'])
  expect(requests[0].url.search).toBe('?patient=7')
  expect(requests[0].headers).toMatchObject({
    authorization: 'Bearer token',
    prefer: 'handling=strict',
    'cache-control': 'no-cache',
  })
})

test('a Bundle with no entry is an empty list', async () => {
  expect((await read({ resourceType: 'Bundle', type: 'searchset', total: 0 })).rows).toEqual([])
})

test('field paths take first items, filter, and leave out what they do not find', async () => {
  const resource = note('a', {
    name: [{ given: ['Al', 'Bo'] }, { given: ['Cy'] }],
    telecom: [
      { system: 'phone', value: '1' },
      { system: 'fax', value: '2' },
    ],
    identifier: [{ system: 'urn:x' }, { system: 'http://a.example/mrn', value: 'm', type: { text: 'MR' } }],
    valueQuantity: { value: 2.5 },
  })
  const fieldPaths = {
    given: 'name.given',
    second: 'name[1].given',
    all: 'name[*].given[*]',
    fax: 'telecom[system=fax].value',
    mrn: 'identifier[system^=http://a.example].value',
    typed: 'identifier[type.text=MR].value',
    dose: 'valueQuantity.value',
    email: 'telecom[system=email].value',
    mistyped: 'valueStrng',
    inherited: 'constructor',
  }
  expect((await read(bundle([resource]), { fieldPaths, flatten: false })).rows).toStrictEqual([
    {
      id: 'a',
      given: 'Al',
      second: 'Cy',
      all: { json: '["Al","Bo","Cy"]' },
      fax: '2',
      mrn: 'm',
      typed: 'm',
      dose: { num: '2.5' },
    },
  ])
  expect((await read(bundle([]), { fieldPaths: { x: 'telecom[fax' } })).gap).toMatch(/malformed/)
})

test("separators in a param are escaped, and the contract's own are not", async () => {
  const param = { is: 'param', name: 'p' }
  const literal = (value) => ({ is: 'literal', value })
  const searchParams = {
    name: param,
    code: param,
    status: literal('final,amended'),
    identifier: { is: 'template', parts: [literal('mrn|'), param] },
  }
  const values = { name: 'a,b|c$\\ &', code: 'urn:x|1', status: 'final,amended', identifier: 'mrn|1,2' }
  const { requests } = await read(bundle([]), { searchParams, values })
  expect(Object.fromEntries(requests[0].url.searchParams)).toEqual({
    name: 'a\\,b\\|c\\$\\\\ &',
    code: 'urn:x|1',
    status: 'final,amended',
    identifier: 'mrn|1\\,2',
  })
})

test.each([
  ['a 401', reply(outcome('error', 'login'), { status: 401 }), /401/],
  ['an OperationOutcome', outcome('error', 'invalid'), /OperationOutcome/],
  ['another kind of Bundle', bundle([], { type: 'history' }), /not a searchset/],
  ['an error among the entries', bundle([outcome('error', 'exception')]), /failed or is partial/],
  [
    'a warning of an ignored parameter',
    bundle([outcome('warning', 'not-supported')]),
    /failed or is partial/,
  ],
  ['a total that is not met', bundle([note('a')], { total: 2 }), /total/],
  ['a repeated id', bundle([note('a'), note('a')]), /repeated id/],
  ['an entry with no resource', bundle([], { entry: [{}] }), /no resource/],
  ['entries that are no list', bundle([], { entry: {} }), /not a list/],
  ['a resource with no id', bundle([note(undefined)]), /no id/],
  ['a match of another type', bundle([{ resourceType: 'Patient', id: 'p' }]), /no Observation/],
  ['a next link with no URL', bundle([], { link: [{ relation: 'next' }] }), /no URL/],
  ['a self link that lacks a parameter', bundle([], { self: 'Observation?_count=20' }), /ignored.*"patient"/],
  ['a cached search', reply(bundle([]), { headers: { 'x-cache': 'HIT from fhir' } }), /cache/],
])('%s is a gap', async (_name, answer, cause) => {
  expect((await read(answer)).gap).toMatch(cause)
})

test('an empty search value is a gap, and is never sent', async () => {
  expect(await read(bundle([]), { values: { patient: '' } })).toMatchObject({
    gap: expect.stringMatching(/"patient" has no value/),
    requests: [],
  })
})

test('a page as long as _count is a gap, and the self link need not repeat _count', async () => {
  const counted = bundle([note('a')], { total: 1, self: 'Observation?patient=Patient%2F7' })
  for (const page of [bundle([note('a')]), counted])
    expect((await read(page, { values: { patient: '7', _count: '1' } })).gap).toMatch(/as long as _count/)
  expect((await read(counted, { values: { patient: '7', _count: '2' } })).ids).toEqual(['a'])
})

test("a page as long as the server's own _count needs a total", async () => {
  const self = 'Observation?patient=7&_count=1'
  expect((await read(bundle([note('a')], { self }))).gap).toMatch(/as long as _count/)
  expect((await read(bundle([note('a')], { self, total: 1 }))).ids).toEqual(['a'])
})

test('included resources and notices are no records', async () => {
  const entry = [
    { resource: note('a'), search: { mode: 'match' } },
    { resource: note('b'), search: { mode: 'include' } },
    { resource: outcome('information', 'informational'), search: { mode: 'outcome' } },
  ]
  expect((await read(bundle([], { entry, total: 1 }))).ids).toEqual(['a'])
})

describe('read by id', () => {
  const found = bundle([note('a', { meta: { versionId: '1' } }), note('b')])
  const capabilities = { rest: [{ resource: [{ type: 'Observation', interaction: [{ code: 'read' }] }] }] }

  test.each([
    ['another value', (id) => note(id, { valueString: 'edited' })],
    ['another version', (id) => note(id, { meta: { versionId: '2' } })],
    ['a deleted resource', () => reply({}, { status: 410 })],
    ['one resource missing', (id) => (id === 'a' ? note(id) : notFound)],
    ['all missing, where read is offered', (id) => (id === 'metadata' ? capabilities : notFound)],
  ])('%s shows a stale search', async (_name, other) => {
    expect((await read(found, { other })).gap).toMatch(/search and a read by id disagree/)
  })

  test.each([
    ['agrees', (id) => note(id)],
    ['has no such route', () => notFound],
    ['forbids it', () => reply({}, { status: 403 })],
    ['answers every path with the search', () => found],
  ])('a server that %s is read', async (_name, other) => {
    expect((await read(found, { other })).ids).toEqual(['a', 'b'])
  })

  test('only the five newest are checked', async () => {
    const dated = (day) => note(`d${day}`, { meta: { lastUpdated: `2026-01-0${day}T00:00:00Z` } })
    const { requests } = await read(bundle([7, 1, 6, 2, 5, 3, 4].map(dated)), { other: (id) => note(id) })
    const asked = requests.slice(1).map(({ url }) => url.pathname.slice(-2))
    expect(asked.sort()).toEqual(['d3', 'd4', 'd5', 'd6', 'd7'])
  })
})

test('a self-signed certificate needs verify_tls: false', async () => {
  const command = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -keyout -'
  const pem = execFileSync('openssl', command.split(' '), { stdio: 'pipe' })
  const tls = { key: pem, cert: pem }
  expect((await read(bundle([note('a')]), { tls })).gap).toMatch(/SELF_SIGNED/)
  expect((await read(bundle([note('a')]), { tls, verifyTls: false })).ids).toEqual(['a'])
})

test('a usual page size needs a total', async () => {
  const twenty = Array.from({ length: 20 }, (_, at) => note(`n${at}`))
  expect((await read(bundle(twenty))).gap).toMatch(/usual page size/)
  expect((await read(bundle(twenty, { total: 20 }))).rows).toHaveLength(20)
  expect((await read(bundle(twenty), { complete: true })).rows).toHaveLength(20)
})

describe("OpenEMR's collection, whose self link has no query", () => {
  const collection = (found) =>
    bundle(found, { type: 'collection', total: found.length, self: '/fhir/Observation' })
  const values = { category: 'exam' }

  test('is read where each match holds the searched value', async () => {
    expect((await read(collection([note('a')]))).ids).toEqual(['a'])
  })

  test('is read where another value finds nothing, or is refused', async () => {
    for (const nothing of [collection([]), reply({}, { status: 400 })]) {
      const search = (url) =>
        url.searchParams.get('category') === 'exam' ? collection([note('a')]) : nothing
      expect((await read(search, { values })).ids).toEqual(['a'])
    }
  })

  test('is a gap where the server ignores a parameter, as is a searchset with no self link', async () => {
    const others = [note('a'), note('b', { subject: { reference: 'Patient/8' } })]
    for (const answer of [collection(others), bundle(others)])
      expect((await read(answer)).gap).toMatch(/ignored the search parameter "patient"/)
  })

  test('is a gap where it is as long as _count, since its total counts only the page', async () => {
    expect((await read(collection([note('a')]), { values: { _count: '1' } })).gap).toMatch(/_count/)
  })
})
