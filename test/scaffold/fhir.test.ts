import { randomUUID } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { project, readback } from '../support/cli.js'
import { medplum } from './medplum.js'
import { outputOf } from './scaffolding.js'

const HEART_RATE = { code: '8867-4', text: 'Heart rate', unit: 'beats/minute' }
const BREATHING = { code: '9279-1', text: 'Respiratory rate', unit: 'breaths/minute' }

const observation = (reference, value, { code, text, unit } = HEART_RATE) => ({
  resourceType: 'Observation',
  status: 'final',
  code: { coding: [{ system: 'http://loinc.org', code }], text },
  subject: { reference },
  valueQuantity: { value, unit, system: 'http://unitsofmeasure.org', code: '/min' },
})
const patient = (n) => ({
  resourceType: 'Patient',
  identifier: [{ system: 'http://clinic.example/mrn', value: `MRN-${n}` }],
  name: [{ family: `Sample${'abcdefghij'[n % 10]}`, given: ['Ada', 'Bo', 'Cy'].slice(n % 2) }],
})
const transaction = (...entry) => ({ resourceType: 'Bundle', type: 'transaction', entry })
const posted = (resource, fullUrl = `urn:uuid:${randomUUID()}`) => ({
  fullUrl,
  resource,
  request: { method: 'POST', url: resource.resourceType },
})

/** A command that sends each `[method, path, body]` to the proxy. */
const sending = (requests) => [
  process.execPath,
  '--input-type=module',
  '-e',
  `for (const [method, path, body] of ${JSON.stringify(requests)}) {
    const headers = { 'content-type': 'application/fhir+json' }
    const reply = await fetch(process.env.READBACK_PROXY_URL + '/fhir' + path, { method, headers, body: JSON.stringify(body) })
    if (!reply.ok) throw new Error(await reply.text())
    await reply.text()
  }`,
]

/** Records each visit, scaffolds a check and approves it, as a user does. */
async function teach(server, visits) {
  const dir = project()
  const recordings = visits.map((_, at) => join(dir, `rec${at}`))
  for (const [at, out] of recordings.entries()) {
    const recorded = await readback([
      'record',
      '--out',
      out,
      '--upstream',
      server.url,
      '--',
      ...sending(visits[at]),
    ])
    expect(recorded.code, recorded.stderr).toBe(0)
  }
  await readback(['scaffold-verifier', ...recordings, '--complete-read'])
  const output = outputOf(recordings[0])
  writeFileSync(output.file, output.text.replace(/^.*needs_operator_confirmation.*\n/gm, ''))
  const config = join(output.dir, 'shadow.proposed.yaml')
  writeFileSync(config, `${readFileSync(config, 'utf8')}quiet_s: 0.1\n`)
  const judge = async (request, spoil = () => {}) => {
    const out = join(project(), 'out')
    server.spoil = spoil
    const run = await readback([
      'shadow',
      '--config',
      config,
      '--out',
      out,
      '--hold-ms',
      '30000',
      '--',
      ...sending([request]),
    ])
    server.spoil = () => {}
    expect(run.code, run.stderr).not.toBe(2)
    const [{ final, reasons }] = JSON.parse(readFileSync(join(out, 'report.json'), 'utf8')).items
    return `${final} ${reasons.join(' | ')}`
  }
  return { ...output, judge }
}

async function clinic() {
  const server = await medplum()
  const patients = []
  for (const n of [1, 2, 3, 4]) {
    const reference = `Patient/${(await server.repo.createResource(patient(n))).id}`
    patients.push({ reference, older: await server.repo.createResource(observation(reference, 50 + n)) })
  }
  return { server, patients }
}

/** The check confirms the write, and refutes each way of storing its Observations wrongly. */
async function expectSharp({ proof, text, judge }, write, stranger, only = () => true) {
  expect(proof.misses, text).toEqual([])
  expect(proof.params.join()).not.toContain('resourceType')
  expect(await judge(await write(0))).toMatch(/^CONFIRMED/)
  const faults = {
    value: (resource) => (resource.valueQuantity.value *= 10),
    unit: (resource) => (resource.valueQuantity.unit = 'mmHg'),
    status: (resource) => (resource.status = 'preliminary'),
    link: (resource) => (resource.subject.reference = stranger),
  }
  const additions = {
    element: (resource) => (resource.valueQuantity.comparator = '<'),
    item: (resource) => resource.code.coding.push({ code: '8310-5' }),
  }
  for (const [at, [name, fault]] of Object.entries({ ...faults, ...additions }).entries()) {
    const spoil = (resource) =>
      resource.resourceType === 'Observation' &&
      only(resource) &&
      resource.valueQuantity.value < 100 &&
      fault(resource)
    expect(`${name}: ${await judge(await write(at + 1), spoil)}`).toMatch(
      name in faults ? /^\w+: REFUTED/ : /^\w+: (REFUTED|UNCERTAIN) .*(comparator|coding\[1\])/,
    )
  }
}

test.each([1, 3])('a create, from %i recording(s)', async (count) => {
  const { server, patients } = await clinic()
  const visits = patients.slice(0, count).map(({ reference }, at) => [
    ['POST', '/Observation', observation(reference, 60 + at)],
    ['GET', `/Observation?patient=${reference}`],
  ])
  const write = (at) => ['POST', '/Observation', observation(patients[3].reference, 72 + at)]
  await expectSharp(await teach(server, visits), write, patients[0].reference)
})

test.each([
  ['with', true],
  ['without', false],
])('an update, %s a search before it', async (_, searchesFirst) => {
  const { server, patients } = await clinic()
  const amended = (older, value) => [
    'PUT',
    `/Observation/${older.id}`,
    { ...older, status: 'amended', valueQuantity: { ...older.valueQuantity, value } },
  ]
  const visits = patients.slice(0, 3).map(({ reference, older }, at) => {
    const search = ['GET', `/Observation?subject=${reference}`]
    return [...(searchesFirst ? [search] : []), amended(older, 60 + at), search]
  })
  const write = async (at) =>
    amended(await server.repo.createResource(observation(patients[3].reference, 40)), 72 + at)
  await expectSharp(await teach(server, visits), write, patients[0].reference)
})

const admission = (n, value) => {
  const link = `urn:uuid:${randomUUID()}`
  const entries = [
    posted(observation(link, value)),
    posted(patient(n), link),
    posted(observation(link, value - 50, BREATHING)),
  ]
  return ['POST', '', transaction(...entries)]
}

test.each([
  ['first', HEART_RATE],
  ['last', BREATHING],
])('a transaction Bundle with a new patient, faulty in its %s entry', async (_, { text }) => {
  const { server, patients } = await clinic()
  const visits = [11, 12, 13].map((n) => [
    admission(n, 50 + n),
    ['GET', `/Patient?identifier=http://clinic.example/mrn|MRN-${n}`],
    ['GET', '/Observation'],
  ])
  const check = await teach(server, visits)
  await expectSharp(
    check,
    (at) => admission(20 + at, 72),
    patients[0].reference,
    ({ code }) => code.text === text,
  )
  const misnamed = (resource) => resource.name?.[0].given.splice(1)
  expect(await check.judge(admission(30, 72), misnamed)).toMatch(/^REFUTED/)
})

test('a transaction Bundle that creates one resource and updates another', async () => {
  const { server, patients } = await clinic()
  const visit = (older, value) => {
    const resource = { ...older, status: 'amended' }
    const request = { method: 'PUT', url: `Observation/${older.id}` }
    return [
      'POST',
      '',
      transaction(posted(observation(older.subject.reference, value)), { resource, request }),
    ]
  }
  const visits = patients.slice(0, 3).map(({ reference, older }, at) => {
    const search = ['GET', `/Observation?patient=${reference}`]
    return [search, visit(older, 60 + at), search]
  })
  const write = async (at) =>
    visit(await server.repo.createResource(observation(patients[3].reference, 40)), 72 + at)
  await expectSharp(
    await teach(server, visits),
    write,
    patients[0].reference,
    ({ status }) => status === 'amended',
  )
})

test('a Bundle with an entry that no search shows is a draft', async () => {
  const { server } = await clinic()
  const { proof } = await teach(server, [[admission(11, 61), ['GET', '/Patient?identifier=MRN-11']]])
  expect(proof.misses.join()).toMatch(/entry 1 of the Bundle: search for its Observation.*entry 3/)
})

/** What a server adds to every resource by itself. */
function embellish(resource) {
  resource.language = 'en'
  resource.text = { status: 'generated', div: `<div>${randomUUID()}</div>` }
  resource.meta = { ...resource.meta, source: `#${randomUUID()}` }
  resource.extension = [{ url: 'http://clinic.example/saved', valueInstant: new Date().toISOString() }]
}

test.each([
  ['a create', 'POST', false],
  ['an update', 'PUT', true],
  ['an update with no search before it', 'PUT', false],
])('%s is confirmed with what the server adds, and with nothing more', async (_, method, searchesFirst) => {
  const server = await medplum()
  const phone = (value) => ({ system: 'phone', value })
  const write = async (n, older = {}) => {
    const resource = { ...patient(n), telecom: [phone(`555-99${n}`)] }
    if (method === 'POST') return ['POST', '/Patient', resource]
    const { id } = await server.repo.createResource({ ...resource, telecom: [phone(`555-01${n}`)], ...older })
    return ['PUT', `/Patient/${id}`, { ...resource, id }]
  }
  const visits = []
  for (const n of [11, 12, 13]) {
    const search = ['GET', `/Patient?family=${patient(n).name[0].family}`]
    visits.push([...(searchesFirst ? [search] : []), await write(n), search])
  }
  server.spoil = embellish
  const { proof, text, judge } = await teach(server, visits)
  expect(proof.misses, text).toEqual([])
  const adding = (more) => (resource) => {
    embellish(resource)
    Object.assign(resource, more)
  }
  expect(await judge(await write(14), embellish)).toMatch(/^CONFIRMED/)
  expect(await judge(await write(15), adding({ deceasedBoolean: false }))).toMatch(
    /^(REFUTED|UNCERTAIN) .*deceasedBoolean/,
  )
  if (method === 'POST') return
  const left = adding({ telecom: [phone('555-9916'), phone('555-0000')] })
  expect(await judge(await write(16, { telecom: [phone('555-0116'), phone('555-0000')] }), left)).toMatch(
    /^UNCERTAIN .*has telecom\[1\]/,
  )
  expect(await judge(await write(17, { gender: 'other' }), embellish)).toMatch(/^UNCERTAIN .*lost gender/)
})

test("a reference that the server adds is the recorded one, and a version is nobody's", async () => {
  const { server } = await clinic()
  const managedBy = (id) => (resource) =>
    (resource.managingOrganization = { reference: `Organization/${id}` })
  server.spoil = managedBy(1)
  const visits = [5, 6, 7].map((n) => [
    ['POST', '/Patient', patient(n)],
    ['GET', '/Patient'],
  ])
  const { proof, text, judge } = await teach(server, visits)
  expect(proof.misses, text).toEqual([])
  expect(await judge(['POST', '/Patient', patient(8)], managedBy(1))).toMatch(/^CONFIRMED/)
  expect(await judge(['POST', '/Patient', patient(11)], managedBy(2))).toMatch(/^UNCERTAIN/)
})

test('a create is not confirmed without what the server always added', async () => {
  const server = await medplum()
  let issued = 100
  const numbering =
    (fault = () => {}) =>
    (resource) => {
      resource.active = true
      resource.identifier.push({ system: 'http://clinic.example/card', value: `C${issued++}` })
      fault(resource)
    }
  const write = (n) => ['POST', '/Patient', patient(n)]
  server.spoil = numbering()
  const { proof, text, judge } = await teach(
    server,
    [11, 12, 13].map((n) => [write(n), ['GET', '/Patient']]),
  )
  expect(proof.misses, text).toEqual([])
  expect(await judge(write(14), numbering())).toMatch(/^CONFIRMED/)
  const faults = [
    [(resource) => (resource.active = false), /active/],
    [(resource) => delete resource.identifier[1].value, /lacks identifier\[1\].value/],
    [(resource) => (resource.identifier[1].value = 'C100'), /repeats another record's identifier\[1\].value/],
  ]
  for (const [at, [fault, reason]] of faults.entries()) {
    const verdict = await judge(write(15 + at), numbering(fault))
    expect(verdict).toMatch(/^UNCERTAIN/)
    expect(verdict).toMatch(reason)
  }
})
