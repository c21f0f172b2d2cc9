import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { saveRecording } from '../../src/recording/save-recording.js'
import { loadBundle, saveBundle } from '../../src/replay/bundle-file.js'
import { compile } from '../../src/replay/compile.js'
import { planReplay, replayBundle } from '../../src/replay/replay-bundle.js'
import { requestReplayer } from '../../src/replay/request-replayer.js'
import { project, readback } from '../support/cli.js'
import { contractFor, contractText, fixture, post, recordingOf, saved, server } from './support.js'

const recorded = (app, body = saved, params = {}) =>
  recordingOf([post(`${app.url}/api/encounter?fault=ok`, body)], params)
const params = { patient_id: 'p1', note: 'A new note' }

describe('against MockMed', () => {
  test.each([
    ['ok', 'CONFIRMED', undefined],
    ['idempotent', 'CONFIRMED', undefined],
    ['no_persist', 'REFUTED', undefined],
    ['partial', 'REFUTED', undefined],
    ['duplicate', 'REFUTED', undefined],
    ['wrong_record', 'REFUTED', undefined],
    ['stale', 'REFUTED', undefined],
    ['optimistic', 'REFUTED', 'the app answered the save with HTTP 409'],
    ['session', 'REFUTED', 'the app answered the save with HTTP 401'],
    ['timeout', 'CONFIRMED', 'the save timed out after 2 s'],
  ])('%s is %s', async (fault, verdict, halted) => {
    const app = await fixture()
    app.setFault(fault)
    const timeoutS = fault === 'timeout' ? 2 : 20
    const replay = await replayBundle(compile(recorded(app)), {
      contract: contractFor(app),
      params,
      timeoutS,
    })
    expect([replay.result.verdict, replay.halted, replay.reportedDone]).toEqual([verdict, halted, !halted])
    expect(app.groundTruth({ ...saved, ...params }) === 'correct').toBe(verdict === 'CONFIRMED')
  })

  test.each([[{}], [{ key: 'c1a7e3f0-52b4-4c1d-9f00-7d1e2a3b4c5d' }]])(
    'each replay has a new idempotency key (declared: %j)',
    async (declared) => {
      const app = await fixture()
      const bundle = compile(
        recorded(app, { ...saved, key: 'c1a7e3f0-52b4-4c1d-9f00-7d1e2a3b4c5d' }, declared),
      )
      for (const note of ['one', 'two']) {
        expect(
          (await replayBundle(bundle, { contract: contractFor(app), params: { note } })).result.verdict,
        ).toBe('CONFIRMED')
      }
    },
  )

  test('a key that could be data stays, with a warning, and its no-op is REFUTED', async () => {
    const app = await fixture()
    const bundle = compile(recorded(app, { ...saved, key: 'demo' }))
    expect(bundle.warnings.join()).toContain('idempotency key')
    const replay = async () => (await replayBundle(bundle, { contract: contractFor(app) })).result.verdict
    expect([await replay(), await replay()]).toEqual(['CONFIRMED', 'REFUTED'])
  })

  test('a value that would go nowhere is refused before anything is sent', async () => {
    const app = await fixture()
    const bundle = compile(recorded(app, saved, { ward: 'north' }))
    const replay = (given) => replayBundle(bundle, { contract: contractFor(app), params: given })
    await expect(replay({ ntoe: 'x' })).rejects.toMatchObject({ code: 'param-unknown' })
    await expect(replay({ ward: 'south' })).rejects.toMatchObject({ code: 'param-not-settable' })
    expect(app.groundTruth(saved)).toBe('absent')
  })

  test('nothing is sent if the records cannot be read', async () => {
    const [app, down] = [await fixture(), await server((response) => response.writeHead(503).end())]
    const replay = await replayBundle(compile(recorded(app)), { contract: contractFor(down) })
    expect(replay).toMatchObject({ sent: false, reportedDone: false, result: { verdict: 'INDETERMINATE' } })
    expect(app.groundTruth(saved)).toBe('absent')
  })

  test('the commands: confirmed, timed out but landed, and not approved', async () => {
    const app = await fixture()
    const draft = contractText(app, '    needs_operator_confirmation: true')
    const cwd = project({ 'verify.yaml': contractText(app), 'draft.yaml': draft })
    await saveRecording(join(cwd, 'rec'), recorded(app))
    expect(await readback(['compile', 'rec', '--out', 'bundle'], { cwd })).toMatchObject({ code: 0 })
    const replay = (...more) => readback(['replay', 'bundle', '--json', ...more], { cwd })

    expect((await replay('--verify', 'draft.yaml')).json().error.code).toBe('check-not-approved')
    const good = await replay('--verify', 'verify.yaml', '--param', 'note=Private words', '--out', 'out')
    expect([good.code, good.json().verdict]).toEqual([0, 'CONFIRMED'])
    expect(app.groundTruth({ ...saved, note: 'Private words' })).toBe('correct')
    expect(good.stdout + readFileSync(join(cwd, 'out/effect-receipt.json'))).not.toContain('Private')

    app.setFault('timeout')
    const late = await replay('--verify', 'verify.yaml', '--timeout-s', '2')
    expect([late.code, late.json().verdict, late.json().reported_done]).toEqual([3, 'CONFIRMED', false])
    expect(late.stderr).toContain('The record is there')
  })
})

describe('what is sent', () => {
  async function resend(make, { declared = {}, given = {}, env = {}, answer } = {}) {
    const app = await server(answer)
    const dir = project()
    await saveBundle(dir, compile(recordingOf([make('http://127.0.0.1:1')].flat(), declared)))
    const bundle = await loadBundle(dir)
    const save = async () =>
      requestReplayer(bundle, { params: { ...bundle.params, ...given }, env, baseUrl: app.url }).save()
    return { error: await save().catch((error) => error), got: app.got, bundle, dir }
  }

  test('JSON keeps its types and its digits, and the path and query take params', async () => {
    const body =
      '{"issue":{"subject":"Old","points":3,"big":9007199254740993,"tags":["a"],"of":"Patient/41"}}'
    const { got, dir } = await resend((url) => post(`${url}/projects/alpha/issues?notify=no`, body), {
      declared: { project: 'alpha', patient: '41' },
      given: { project: 'b/c', subject: 'Say "hi"', points: '5', tags: 'z', notify: 'yes', patient: '7' },
    })
    expect(got).toMatchObject([
      {
        url: '/projects/b%2Fc/issues?notify=yes',
        body: '{"issue":{"subject":"Say \\"hi\\"","points":5,"big":9007199254740993,"tags":["z"],"of":"Patient/7"}}',
      },
    ])
    expect(statSync(join(dir, 'workflow.json')).mode & 0o777).toBe(0o600)
  })

  test('a short value binds only the field of its name', async () => {
    const { got } = await resend((url) => post(url, { count: 1, priority: 1 }), {
      declared: { count: '1' },
      given: { count: '2' },
    })
    expect(got[0].body).toBe('{"count":2,"priority":1}')
  })

  test.each(['application/x-www-form-urlencoded', 'multipart/form-data; boundary=aa'])(
    'a form as %s',
    async (type) => {
      const form = [
        ['issue[subject]', 'Old'],
        ['ids[]', '1'],
        ['ids[]', '2'],
        ['csrf', '<session:csrftoken>'],
      ]
      const { got, error } = await resend(
        (url) => post(url, form, { request_type: type, status: 302, auth: 'cookie' }),
        {
          given: { subject: 'é & ü', ids: ['3'] },
          env: { READBACK_REPLAY_HEADER_COOKIE: 'sid=s; csrftoken=abc' },
          answer: (response) => response.writeHead(302, { location: '/issues/9' }).end(),
        },
      )
      const [{ body, headers }] = got
      expect([error, headers.cookie]).toEqual([undefined, 'sid=s; csrftoken=abc'])
      expect([...(await new Response(body, { headers }).formData())]).toEqual([
        ['issue[subject]', 'é & ü'],
        ['ids[]', '3'],
        ['csrf', 'abc'],
      ])
    },
  )

  test.each([
    [{ auth: 'bearer' }, {}, 'READBACK_REPLAY_HEADER_AUTHORIZATION'],
    [{ auth: 'x-api-key' }, {}, 'READBACK_REPLAY_HEADER_X_API_KEY'],
    [{}, { password: '<secret>' }, 'OPENADAPT_FLOW_SECRET_PASSWORD'],
  ])('a missing credential is refused: %j %j', async (more, body, variable) => {
    const make = (url) => post(`${url}/users`, body, more)
    expect(await resend(make)).toMatchObject({ got: [], error: { hint: expect.stringContaining(variable) } })
    expect(JSON.stringify((await resend(make, { env: { [variable]: 'opensesame' } })).got)).toContain(
      'opensesame',
    )
  })

  test.each([
    ['a dropped socket', (response) => response.destroy()],
    ['a 503', (response) => response.writeHead(503).end()],
    ['a 307', (response) => response.writeHead(307, { location: '/again' }).end()],
    ['a redirect to sign in', (response) => response.writeHead(302, { location: '/login?next=/' }).end()],
  ])('after %s, nothing more is sent', async (_, answer) => {
    const { got, error } = await resend(
      (url) => [post(`${url}/a`, {}, { method: 'PUT', status: 302 }), post(`${url}/b`, {})],
      { answer },
    )
    expect([got.length, error.message]).toEqual([1, expect.stringContaining('the save')])
  })

  test('signing in, a refused try, a repeat and another origin are left out', async () => {
    const { got } = await resend((url) => [
      post(`${url}/login`, { password: '<secret>' }),
      post('http://127.0.0.1:2/collect', {}),
      post(`${url}/notes`, { text: '' }, { status: 422 }),
      post(`${url}/notes`, { text: 'hi' }),
      post(`${url}/notes`, { text: 'hi' }),
      post(`${url}/logout`, {}),
    ])
    expect(got).toMatchObject([{ url: '/notes', body: '{"text":"hi"}' }])
  })

  test.each([
    [
      'an id from an earlier answer',
      (url) => [post(`${url}/notes`, {}, { response_text: '{"id":7}' }), post(`${url}/notes/7/sign`, {})],
    ],
    ['not recorded whole', (url) => post(url, '', { body_omitted: true })],
  ])('refused: %s', async (_, make) => {
    expect(await resend(make)).toMatchObject({ got: [], error: { code: 'bundle-not-replayable' } })
  })
})

test('a recording that only reads is refused', () => {
  expect(() => compile(recordingOf([{ method: 'GET', url: 'http://127.0.0.1:1/', status: 200 }]))).toThrow(
    'holds no save',
  )
})

test.each([
  ['{"schema_version": 2, "steps": [', 'broken-bundle'],
  ['{"schema_version": 2, "steps": [{"id": 1}]}', 'broken-bundle'],
  ['{"schema_version": 3}', 'bundle-version'],
  ['{"schema_version": 2, "readback": {"schema": "readback.bundle/2"}}', 'bundle-version'],
])('the bundle %s is refused', async (text, code) => {
  await expect(loadBundle(project({ 'workflow.json': text }))).rejects.toMatchObject({ code })
})

test('an id in the path is refused until a param holds it, so that no replay lands on the recorded record', async () => {
  const app = await fixture()
  const { patient_id, ...body } = saved
  const requests = [post(`${app.url}/patients/41/encounters`, body)]
  const plan = (declared) =>
    planReplay(compile(recordingOf(requests, declared)), {
      contract: contractFor(app),
      params: { patient_id: '42', note: patient_id },
    })
  expect(() => plan({})).toThrow(
    expect.objectContaining({ hint: expect.stringContaining('--param patient_id=') }),
  )
  expect(plan({ patient_id: '41' }).write.params.patient_id).toBe('42')
})

test('a new value that the contract does not read is refused, and a recorded one is only sent', async () => {
  const app = await fixture()
  const bundle = compile(recordingOf([post(`${app.url}/api/encounter`, saved)]))
  const contract = contractFor(app)
  const unpinned = { ...contract, accounts: { ...contract.accounts, pinned: {} } }
  const plan = (params) => planReplay(bundle, { contract: unpinned, params })
  expect(() => plan({ type: 'Consult' })).toThrow(expect.objectContaining({ code: 'param-unread' }))
  expect(Object.keys(plan({}).write.params).sort()).toEqual(['note', 'patient_id'])
})
