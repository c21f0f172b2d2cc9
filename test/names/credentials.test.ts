import { afterEach, describe, expect, test, vi } from 'vitest'
import { resetApp } from '../../src/prove/qualify/reset-app.js'
import { compile, loadRecording, parseContract, replayBundle, verify } from '../../src/index.js'
import { written } from '../scaffold/scaffolding.js'
import { database } from '../support/databases.js'
import { bundle, httpServer, reply } from '../support/http.js'

afterEach(() => vi.unstubAllEnvs())

const moved = (status, location) => reply('', { status, headers: { location } })
const READS = {
  rest: { kind: 'rest', records_path: '/list', auth: { header: 'X-Key', value_env: 'READ_SECRET' } },
  fhir: { kind: 'fhir', access_token_env: 'READ_SECRET' },
}
const page = { rest: (next) => ({ records: [], next }), fhir: (next) => bundle([], { next }) }

/** Judges a write by an app that gives `answer(the other origin, the request)`. */
async function readFrom(kind, answer) {
  vi.stubEnv('READ_SECRET', 'hush')
  const other = await httpServer(() => page[kind]())
  const app = await httpServer((request) => answer(new URL(other.url), request))
  const verifier = { ...READS[kind], base_url: app.url }
  const effects = [{ kind: 'record_written', match: { id: 'a' }, count: 0, timeout_s: 0.01 }]
  const contract = parseContract(JSON.stringify({ verifier, effects }), { file: 'verify.yaml', env: {} })
  const { verdict, reasons } = await verify(contract, {}, () => {})
  expect(JSON.stringify(app.requests[0].headers)).toContain('hush')
  return { verdict, why: reasons.join(), elsewhere: other.requests }
}

describe.each(['rest', 'fhir'])('a %s read', (kind) => {
  const refused = { verdict: 'INDETERMINATE', why: expect.stringContaining('another origin'), elsewhere: [] }

  test('follows a redirect and a next link within its origin', async () => {
    const answer = (_, { url }) =>
      url.pathname === '/last'
        ? page[kind]()
        : url.pathname === '/first'
          ? page[kind]('/last')
          : moved(302, '/first')
    expect((await readFrom(kind, answer)).verdict).toBe('CONFIRMED')
  })

  test.each([301, 302, 303, 307, 308])('follows no %i to another origin', async (status) => {
    expect(await readFrom(kind, (other) => moved(status, other.href))).toEqual(refused)
  })

  describe.each([
    ['in full', (other) => other.href],
    ['with no scheme', (other) => `//${other.host}/`],
    ['with a backslash', (other) => `/\\${other.host}/`],
    ["behind the app's own name", (other, { url }) => `http://${url.host}@${other.host}/`],
  ])('where the other origin is written %s', (_name, link) => {
    test('follows no next link', async () => {
      expect(await readFrom(kind, (...given) => page[kind](link(...given)))).toEqual(refused)
    })

    test('follows no redirect from a later page', async () => {
      const answer = (other, request) =>
        request.url.pathname === '/last' ? moved(302, link(other, request)) : page[kind]('/last')
      expect(await readFrom(kind, answer)).toEqual(refused)
    })
  })
})

test('a REST read follows no Link header to another origin', async () => {
  const answer = (other) => reply({ records: [] }, { headers: { link: `<${other.href}>; rel="next"` } })
  expect(await readFrom('rest', answer)).toMatchObject({ verdict: 'INDETERMINATE', elsewhere: [] })
})

test("FHIR's read by id follows no redirect to another origin", async () => {
  const asked = []
  const answer = (other, { url }) => {
    asked.push(url.pathname)
    return url.pathname === '/Observation'
      ? bundle([{ resourceType: 'Observation', id: 'b' }])
      : moved(307, other.href)
  }
  expect((await readFrom('fhir', answer)).elsewhere).toEqual([])
  expect(asked).toContain('/Observation/b')
})

/** An app that sends every request on to another origin. */
async function forwarding(status) {
  const other = await httpServer(() => ({}))
  return { other, app: await httpServer(() => moved(status, other.url)) }
}

async function replayed(urls, baseUrl) {
  const db = await database('sqlite', 'CREATE TABLE notes (text)')
  const effects = [
    { kind: 'record_written', table: 'notes', match: { text: { param: 'text' } }, timeout_s: 0.01 },
  ]
  const data = {
    verifier: { kind: 'database', url: db.url },
    effects,
    frame: { database: { settle_s: 0.01 } },
  }
  const contract = parseContract(JSON.stringify(data), { file: 'verify.yaml', env: {} })
  const params = { text: 'A note of some length' }
  const requests = urls.map((url) => ['POST', url, params, { auth: 'bearer', status: 302 }])
  const env = { READBACK_REPLAY_HEADER_AUTHORIZATION: 'Bearer hush' }
  return replayBundle(compile(await loadRecording(written(requests, { params }))), { contract, baseUrl, env })
}

test.each([302, 307])('a replay follows no %i', async (status) => {
  const { app, other } = await forwarding(status)
  await replayed([`${app.url}/notes`])
  expect([app.requests.map(({ headers }) => headers.authorization), other.requests]).toEqual([
    ['Bearer hush'],
    [],
  ])
})

test.each([302, 307])("qualify's reset follows no %i", async (status) => {
  const { app, other } = await forwarding(status)
  const failure = await resetApp({ url: app.url, reset: { http: { url: '/reset', body: { key: 'hush' } } } })
  expect([failure, other.requests]).toEqual([`The app answered with HTTP ${status}.`, []])
})
