import { readFileSync } from 'node:fs'
import { get } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test, vi } from 'vitest'
import { parse } from 'yaml'
import { zstd } from '../proxy/zstd.js'
import { bundle, httpServer, reply } from '../support/http.js'
import {
  ALL_CAUGHT,
  approved,
  hasSamples,
  jsonApp,
  record,
  resultsOf,
  samples,
  scaffold,
  send,
  written,
} from './scaffolding.js'

const TOKEN = 'k3Jd8sLq0aZx7Vb2'
const SIGNED = { authorization: `Bearer ${TOKEN}` }
const completeRead = true

function withToken() {
  vi.stubEnv('READBACK_READ_TOKEN', TOKEN)
  onTestFinished(() => void vi.unstubAllEnvs())
}

const observation = (patient, note) => ({
  resourceType: 'Observation',
  status: 'final',
  category: [{ coding: [{ code: 'exam' }] }],
  code: { text: 'Clinical note' },
  subject: { reference: `Patient/${patient}` },
  valueString: note,
})

async function fhirServer() {
  const state = { fault: 'ok', resources: [], last: 100 }
  const add = (resource) =>
    state.resources.push({ id: `${++state.last}`, meta: { versionId: '1' }, ...resource })
  state.reset = () => {
    state.resources = []
    for (const patient of [41, 42, 43]) add(observation(patient, `Older note of ${patient}`))
  }
  state.reset()
  state.url = await jsonApp(({ method, url, body, headers }) => {
    if (headers.authorization !== SIGNED.authorization) return 401
    const of = (reference) => state.resources.filter(({ subject }) => subject.reference === reference)
    if (method === 'GET') {
      const found = of(`Patient/${url.searchParams.get('patient')}`)
      return bundle(found, { total: found.length })
    }
    const { fault } = state
    if (fault === 'lost update')
      state.resources = state.resources.filter((one) => !of(body.subject.reference).includes(one))
    if (fault === 'edit')
      Object.assign(of(body.subject.reference)[0], {
        effectiveDateTime: '2020-01-01',
        meta: { versionId: '2' },
      })
    if (fault === 'duplicate') add(body)
    const wrong = {
      partial: { valueString: undefined },
      'wrong patient': { subject: { reference: 'Patient/43' } },
    }
    if (fault !== 'phantom') add({ ...body, ...wrong[fault] })
    return 201
  })
  return state
}

test('a FHIR search is scoped by the patient param, and refutes each bad save of another patient', async () => {
  const server = await fhirServer()
  const save = (base, { patient_id, note }) =>
    send(`${base}/apis/default/fhir/Observation`, 'POST', observation(patient_id, note), SIGNED)
  const params = { patient_id: '41', note: 'Knee feels better today' }
  const visit = async (proxy) => {
    await save(proxy, params)
    await send(`${proxy}/apis/default/fhir/Observation?patient=41`, 'GET', undefined, SIGNED)
  }
  const output = await scaffold(await record(server.url, visit, { params }), { completeRead })

  expect(output.proof.misses).toEqual([])
  expect(resultsOf(output.proof)).toEqual(ALL_CAUGHT)
  expect(output.check.verifier.surfaces.Observation).toMatchObject({
    kind: 'fhir',
    base_url: `${server.url}/apis/default/fhir`,
    search_params: { patient: { param: 'patient_id' } },
    access_token_env: 'READBACK_READ_TOKEN',
  })
  expect(output.text.replaceAll(server.url, '')).not.toMatch(new RegExp(`41|Knee|${TOKEN}`))

  withToken()
  const judge = await approved(output)
  const next = { patient_id: '42', note: 'Cough has gone' }
  for (const fault of ['ok', 'partial', 'duplicate', 'phantom', 'wrong patient', 'lost update', 'edit']) {
    server.reset()
    server.fault = fault
    expect([fault, await judge(next, () => save(server.url, next))]).toEqual([
      fault,
      fault === 'ok' ? 'CONFIRMED' : 'REFUTED',
    ])
  }
})

const PATIENT = {
  email: 'ada@example.test',
  lname: 'Sample',
  title: 'Ms.',
  fname: 'Ada',
  DOB: '1985-03-14',
  sex: 'Female',
  street: '12 Test Lane',
  city: 'Boston',
  postal_code: '02110',
  phone_home: '555-0100',
  country_code: 'USA',
}

async function scaffoldOpenEmr() {
  const data = [
    { id: 1, pid: 1, uuid: 'u-1', ...PATIENT, email: 'old@example.test', fname: 'Old', state: 'NH' },
  ]
  const url = await jsonApp(({ method, body, headers }) => {
    if (headers.authorization !== SIGNED.authorization) return 401
    if (method === 'GET') return { validationErrors: [], internalErrors: [], data, links: [] }
    data.push({ id: data.length + 1, pid: data.length + 1, uuid: `u-${data.length + 1}`, ...body })
    return 201
  })
  const save = (base, patient) =>
    send(`${base}/apis/default/api/patient`, 'POST', { ...patient, state: 'MA' }, SIGNED)
  const visit = async (proxy) => {
    await save(proxy, PATIENT)
    await send(`${proxy}/apis/default/api/patient?_limit=1000`, 'GET', undefined, SIGNED)
  }
  const output = await scaffold(await record(url, visit, { params: PATIENT }), { completeRead })
  return { ...output, save: (patient) => save(url, patient) }
}

test("OpenEMR's Standard API gives its patient list, each typed field, and the state as sent", async () => {
  const output = await scaffoldOpenEmr()
  const { check, proof, save } = output
  expect(proof.misses).toEqual([])
  expect(Object.keys(check.verifier.surfaces)).toEqual(['patient', 'patient.content'])
  expect(check.verifier.surfaces.patient).toMatchObject({
    records_path: '/apis/default/api/patient?_limit=1000',
    records_key: 'data',
    auth: { bearer_env: 'READBACK_READ_TOKEN' },
  })
  const params = Object.keys(PATIENT).map((name) => [name, { param: name }])
  expect(check.effects[0].match).toEqual({ ...Object.fromEntries(params), state: 'MA' })

  withToken()
  const judge = await approved(output)
  const next = { ...PATIENT, email: 'bo@example.test', fname: 'Bo' }
  expect(await judge(next, () => save({ ...next, city: '' }))).toBe('REFUTED')
  expect(await judge(next, () => save(next))).toBe('CONFIRMED')
})

if (hasSamples) {
  test("the OpenEMR check has the read, key and fields of OpenAdapt's own", async () => {
    const sample = parse(readFileSync(join(samples, 'verify/openemr_local.verify.yaml'), 'utf8'))
    const { kind, records_path, records_key } = sample.system_of_record
    const fields = Object.entries(sample.record.fields).map(([field, value]) => [
      field,
      value.literal ?? { param: value },
    ])
    const { check } = await scaffoldOpenEmr()
    expect(check.verifier.surfaces.patient).toMatchObject({ kind, records_path, records_key })
    expect(check.effects[0].match).toEqual(Object.fromEntries(fields))
  })
}

const VISIT = { patient_id: 'p7', note: 'Rash on the left arm' }
const OLDER = { id: 1, patient_id: 'p7', note: 'An older visit' }
const SAVED = { id: 905, ...VISIT }
const POST = ['POST', '/api/visits', VISIT]
const LIST = ['GET', '/api/visits', { visits: [OLDER, SAVED] }]
const missesOf = async (requests, options) =>
  (await scaffold(written(requests, options), { completeRead })).proof.misses

test.each([
  ['bare', [OLDER, SAVED], null],
  ['nested', { result: { items: [OLDER, SAVED] } }, 'result.items'],
])('a %s list is found', async (_, reply, key) => {
  const { check, proof } = await scaffold(written([POST, ['GET', '/api/visits', reply]]), { completeRead })
  expect(proof.status).toBe('working')
  expect(check.verifier.surfaces.visits.records_key).toBe(key)
})

test('a read is scoped by the params in its path and query, and never by its paging or a cache buster', async () => {
  const sent = { ...VISIT, ward: 'north', dose: 1 }
  const list = [
    'GET',
    '/api/patients/p7/visits?ward=north&page=1&_=1767225600000',
    [{ id: 905, ...sent }],
    { auth: 'x-api-key' },
  ]
  const { check } = await scaffold(written([['POST', '/api/visits', sent], list]))
  expect(check.verifier.surfaces.visits).toMatchObject({
    records_path: '/api/patients/{patient_id}/visits?ward={ward}&page=1',
    path_params: { patient_id: { param: 'patient_id' }, ward: { param: 'ward' } },
    auth: { header: 'x-api-key', value_env: 'READBACK_READ_X_API_KEY' },
  })
})

test('stale is not credited to a selector that cannot tell records apart', async () => {
  const post = ['POST', '/api/visits', { patient_id: 'p7' }]
  for (const list of [LIST, ['GET', '/api/visits?patient=p7', [SAVED]]]) {
    const before = ['GET', list[1], list === LIST ? { visits: [OLDER] } : []]
    const { proof } = await scaffold(written([before, post, list]), { completeRead })
    expect([proof.status, resultsOf(proof).stale]).toEqual(['draft', 'MISSED'])
  }
})

test('a check that names no owner of the record misses the wrong one', async () => {
  const misses = await missesOf([['POST', '/api/visits', { note: VISIT.note }], LIST])
  expect(misses).toEqual([expect.stringMatching(/^wrong_record: .* another patient_id/)])
})

test('a text that was sent and is not read back is a miss', async () => {
  const { proof } = await scaffold(written([POST, ['GET', '/api/visits', [{ id: 905, patient_id: 'p7' }]]]), {
    completeRead,
  })
  expect(proof).toMatchObject({ status: 'draft', not_read_back: ['note'] })
})

test('another list of the reply is guarded against additions, edits and removals, with or without ids', async () => {
  const state = { visits: [OLDER], invoices: [{ id: 1, amount: 5 }], tags: [{ tag: 'a' }], refunds: [] }
  const url = await jsonApp(({ method, body }) =>
    method === 'GET' ? state : void state.visits.push({ id: state.visits.length + 1, ...body }),
  )
  const visit = async (proxy) => {
    await send(`${proxy}/api/visits`, 'POST', VISIT)
    await send(`${proxy}/api/state`)
  }
  const output = await scaffold(await record(url, visit), { completeRead })
  expect(output.proof.misses).toEqual([])
  const judge = await approved(output)
  const harms = [
    () => state.invoices[0].amount++,
    () => state.invoices.pop(),
    () => (state.tags[0].tag = 'b'),
    () => state.tags.pop(),
    () => state.refunds.push({ id: 1 }),
  ]
  const verdicts = []
  for (const harm of [() => {}, ...harms]) {
    verdicts.push(await judge(VISIT, () => send(`${url}/api/visits`, 'POST', VISIT).then(harm)))
  }
  expect(verdicts).toEqual(['CONFIRMED', ...harms.map(() => 'REFUTED')])
})

test('a second request of the save that no read covers keeps it a draft', async () => {
  const { proof } = await scaffold(
    written([POST, ['POST', '/api/invoices/88/lines', { amount: 40 }], LIST]),
    { completeRead },
  )
  expect(proof).toMatchObject({ status: 'draft', uncovered_write_targets: ['POST /api/invoices/*/lines'] })
})

test('two lists of one name are both kept', async () => {
  const other = ['GET', '/billing/visits', { visits: [{ id: 3, amount: 9 }] }]
  const { check, proof } = await scaffold(written([POST, LIST, other]), { completeRead })
  expect(proof.status).toBe('working')
  expect(check.verifier.surfaces).toMatchObject({
    visits: { records_path: '/api/visits' },
    visits_2: { records_path: '/billing/visits' },
  })
})

test("a read-back that precedes the Save event's timestamp is found", async () => {
  const events = [
    { kind: 'type', text: VISIT.note, param: 'note', t: 0.5 },
    { kind: 'click', x: 1, y: 1, t: 2.5 },
  ]
  expect(await missesOf([POST, LIST], { events, params: VISIT })).toEqual([])
})

test.each([
  ['a list', '/api/visits?id=905', [SAVED]],
  ['one record', '/api/visits/905', SAVED],
])('a read of %s by the demonstrated id is a draft', async (_, path, reply) => {
  expect(await missesOf([POST, ['GET', path, reply]])).toEqual([expect.stringMatching(/pins (an|its) id/)])
  expect(await missesOf([POST, ['GET', path, reply], LIST])).toEqual([])
})

test('a list that the server cut short is a draft', async () => {
  const misses = await missesOf([POST, ['GET', '/api/visits', { visits: [SAVED], total: 40 }]])
  expect(misses).toEqual([expect.stringContaining('the read is partial')])
})

test('a demonstration that itself saved twice proves nothing', async () => {
  const twice = ['GET', '/api/visits', [SAVED, { ...SAVED, id: 906 }]]
  const { proof } = await scaffold(written([POST, twice]), { completeRead })
  expect(resultsOf(proof)).toMatchObject({ ok: 'false stop', duplicate: 'untestable' })
})

test.each(['PATCH', 'DELETE'])(
  'a %s between two sights of a list gives a check that holds for another record',
  async (method) => {
    let rows = [11, 12, 13].map((id) => ({ id, title: `Task ${id}`, owner: 'al', version: 1 }))
    const url = await jsonApp((request) => {
      const id = Number(request.url.pathname.split('/').at(-1))
      if (request.method === 'GET') return rows
      const edited = (row) =>
        method === 'PATCH' ? { ...row, ...request.body, version: row.version + 1 } : []
      rows = rows.flatMap((row) => (row.id === id ? edited(row) : row))
    })
    const write = (base, id, title) =>
      send(`${base}/tasks/${id}`, method, method === 'PATCH' ? { title } : undefined)
    const visit = async (proxy) => {
      await send(`${proxy}/tasks`)
      await write(proxy, 11, 'Water the plants')
      await send(`${proxy}/tasks`)
    }
    const output = await scaffold(await record(url, visit), { completeRead })
    expect(output.proof.misses).toEqual([])
    expect(resultsOf(output.proof)).toEqual(ALL_CAUGHT)
    expect(output.shadow.routes[0].write).toBe(`${method} /tasks/(?<task_id>[^/]+)`)

    const judge = await approved(output)
    const params = { task_id: '12', ...(method === 'PATCH' && { title: 'Feed the cat' }) }
    expect(await judge(params, () => write(url, 13, params.title))).toBe('REFUTED')
    expect(await judge(params, () => write(url, 12, params.title))).toBe('CONFIRMED')
  },
)

test('a reply in zstd, which browsers ask for, is recorded', async () => {
  const server = await httpServer(({ method }) =>
    method === 'GET'
      ? reply(zstd(JSON.stringify([OLDER, SAVED])), { headers: { 'content-encoding': 'zstd' } })
      : {},
  )
  const visit = async (proxy) => {
    await send(`${proxy}/api/visits`, 'POST', VISIT)
    await text(await new Promise((resolve) => get(`${proxy}/api/visits`, resolve)))
  }
  expect((await scaffold(await record(server.url, visit), { completeRead })).proof.misses).toEqual([])
})

test('a reply that could not be recorded is named as the cause', async () => {
  const lost = [
    'GET',
    '/api/visits',
    undefined,
    { response_type: 'application/json', response_truncated: true },
  ]
  expect((await scaffold(written([POST, lost]))).proof.notes.join()).toMatch(/reply was not recorded/)
})

test.each([
  ['an unknown key', { visits: [OLDER, SAVED], resume: 'x' }, /"resume" beside/],
  [
    'a usual length',
    [SAVED, ...Array.from({ length: 19 }, (_, id) => ({ ...OLDER, id }))],
    /usual page size/,
  ],
])('a list with %s is a draft, though the read is declared complete', async (_, list, cause) => {
  expect(await missesOf([POST, ['GET', '/api/visits', list]])).toEqual([expect.stringMatching(cause)])
})

test.each([
  ['one line', ['A-1']],
  ['several lines', ['A-1', 'B-2']],
])('nested values are read back, in an order with %s', async (_, skus) => {
  const state = { orders: [], spoil: () => {} }
  const url = await jsonApp(({ method, body }) => {
    if (method === 'GET') return state.orders
    state.spoil(body)
    state.orders.push({
      id: state.orders.length + 1,
      ...body,
      lines: body.lines.map((line, id) => ({ id, ...line })),
    })
  })
  const order = (ref, city) => ({ ref, to: { city }, lines: skus.map((sku) => ({ sku: `${sku}${ref}` })) })
  const visit = async (proxy) => {
    await send(`${proxy}/orders`, 'POST', order('R1', 'Oslo'))
    await send(`${proxy}/orders`)
  }
  const output = await scaffold(await record(url, visit), { completeRead })
  expect(output.proof.misses).toEqual([])
  const judge = await approved(output)
  const spoils = [() => {}, (body) => (body.to.city = 'Rome'), (body) => (body.lines.at(-1).sku = 'Z')]
  const verdicts = []
  for (const [at, spoil] of spoils.entries()) {
    const next = order(`S${at}`, 'Bergen')
    const sku = next.lines.map((line) => line.sku)
    state.spoil = spoil
    const params = { ref: next.ref, city: 'Bergen', sku: sku.length > 1 ? sku : sku[0] }
    verdicts.push(await judge(params, () => send(`${url}/orders`, 'POST', next)))
  }
  expect(verdicts).toEqual(['CONFIRMED', 'REFUTED', 'REFUTED'])
})

test("an edit's own fields get a test each, or an open question", async () => {
  const task = {
    id: 11,
    title: 'Old',
    version: 1,
    at: '2020-01-01T00:00:00Z',
    etag: 'k3Jd8sLq0aZx',
    score: 5,
  }
  const url = await jsonApp(({ method, body }) => {
    if (method === 'GET') return [task]
    Object.assign(task, body, { version: 2, at: new Date().toISOString(), etag: 'Zx7Vb2k3Jd8s', score: 31 })
  })
  const visit = async (proxy) => {
    await send(`${proxy}/tasks`)
    await send(`${proxy}/tasks/11`, 'PATCH', { title: 'Water the plants' })
    await send(`${proxy}/tasks`)
  }
  const { check, proof } = await scaffold(await record(url, visit), { completeRead })
  expect(check.effects[0].columns).toEqual({
    title: { param: 'title' },
    version: { step: 1 },
    at: { is: 'clock', unit: 's' },
    etag: { is: 'fresh' },
    score: { open_question: 'tasks.score' },
  })
  expect([proof.status, resultsOf(proof).ok]).toEqual(['draft', 'clean pass'])
})

test('a FHIR search by a bare id takes it from the reference that was sent', async () => {
  const server = await fhirServer()
  const save = (base, patient, note) =>
    send(`${base}/Observation`, 'POST', observation(patient, note), SIGNED)
  const visit = async (proxy) => {
    await save(proxy, 41, 'Knee feels better today')
    await send(`${proxy}/Observation?patient=41`, 'GET', undefined, SIGNED)
  }
  const { check, proof } = await scaffold(await record(server.url, visit), { completeRead })
  expect(proof.misses).toEqual([])
  expect(check.verifier.surfaces.Observation.search_params).toEqual({
    patient: { param: 'reference', transform: { split: '/', take: 2 } },
  })
})

test("a new record's other fields are tested too, and a converted value is never called not stored", async () => {
  const orders = []
  const url = await jsonApp(({ method, body: { ref, price } }) => {
    if (method === 'GET') return orders
    orders.push({
      id: orders.length + 1,
      ref,
      cents: 100 * price.slice(1),
      state: 'open',
      at: new Date().toISOString(),
    })
  })
  const recordings = []
  for (const at of [1, 2]) {
    const visit = async (proxy) => {
      await send(`${proxy}/orders`, 'POST', { ref: `REF-${at}`, price: `$${at}7` })
      await send(`${proxy}/orders`)
    }
    recordings.push(await record(url, visit))
  }
  const { check, proof } = await scaffold(recordings, { completeRead })
  expect(check.effects[0].columns).toEqual({
    cents: { open_question: 'orders.cents' },
    state: 'open',
    at: { is: 'clock', unit: 's' },
  })
  expect([proof.status, check.not_stored]).toEqual(['draft', undefined])
})
