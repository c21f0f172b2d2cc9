import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { loadRecording } from '../../src/index.js'
import { findSave } from '../../src/infer/scaffold/find-save.js'
import { shadowText } from '../../src/infer/scaffold/shadow-proposal.js'
import { paramsAt, writeKind } from '../../src/infer/scaffold/write-kind.js'
import { parseShadowConfig } from '../../src/contract/shadow-config.js'
import { project, readback } from '../support/cli.js'
import { outputOf, scaffold, written } from './scaffolding.js'

async function kindOf(...dirs) {
  const demonstrations = await Promise.all(dirs.map(async (dir) => findSave(await loadRecording(dir))))
  return { demonstrations, kind: writeKind(demonstrations) }
}

const form = (path, fields) => ['POST', path, undefined, { form: fields, status: 302 }]
const SIGN_IN = form('/login', [
  ['username', 'al'],
  ['password', '<secret>'],
])

test('params are named by the last part of their field, and secrets are left out', async () => {
  const fields = [
    ['issue[subject]', 'Jam'],
    ['issue[name]', 'a'],
    ['project[name]', 'b'],
    ['issue[custom][3]', 'c'],
    ['issue[watcher_ids][]', '4'],
    ['authenticity_token', '<secret>'],
  ]
  const { kind } = await kindOf(written([SIGN_IN, form('/projects/acme/issues.json?notify=1', fields)]))
  expect(paramsAt(kind.params, 0)).toEqual({
    subject: 'Jam',
    issue_name: 'a',
    project_name: 'b',
    custom_3: 'c',
    watcher_ids: ['4'],
    notify: '1',
    segment_2: 'acme',
    segment_3: 'issues',
  })
})

test('the objects of a JSON list are params by position where there is always one, and else across', async () => {
  const order = (...skus) => written([['POST', '/orders', { lines: skus.map((sku) => ({ sku })) }]])
  expect(paramsAt((await kindOf(order('a'), order('b'))).kind.params, 1)).toEqual({ sku: 'b' })
  expect(paramsAt((await kindOf(order('a'), order('b', 'c'))).kind.params, 1)).toEqual({ sku: ['b', 'c'] })
})

test('beside declared params, a field is a constant unless it differs between the recordings', async () => {
  const save = (text, room) =>
    written([['POST', '/visits', { body: text, type: 'Triage', room }]], { params: { note: text } })
  const { kind } = await kindOf(save('One text', 'A'), save('Another', 'B'))
  expect(kind.params).toMatchObject([
    { name: 'note', carrier: { from: 'body', name: 'body' } },
    { name: 'room' },
  ])
  expect(kind.constants).toEqual([{ name: 'type', value: 'Triage' }])
})

test('the route captures used segments, skips other varying ones, and defaults what a form may leave out', async () => {
  const save = (board, id, more) =>
    written([
      form(`/v1.0/boards/${board}/tasks/${id}/`, [['_method', 'patch'], ['title', `T${id}`], ...more]),
    ])
  const found = await kindOf(
    save(1, 7, [
      ['done', 'on'],
      ['tags', 'a'],
      ['tags', 'b'],
    ]),
    save(2, 8, []),
  )
  const used = { title: 'title', done: 'done', tags: 'tags', segment_5: 'task_id' }
  const [route] = parseShadowConfig(
    shadowText({ ...found, used, accounted: used, name: 'edit', contractFile: 'c.yaml' }),
    'shadow.yaml',
  ).routes

  expect({ ...route.write.exec('POST /v1.0/boards/9/tasks/31/').groups }).toEqual({ task_id: '31' })
  expect(route.write.test('POST /v1x0/boards/9/tasks/31/')).toBe(false)
  expect(route.when).toEqual({ _method: { equals: 'patch' } })
  expect(route.params).toEqual({
    title: { from: 'body', name: 'title' },
    done: { from: 'body', name: 'done', default: '' },
    tags: { from: 'body', name: 'tags', default: [] },
    task_id: { from: 'path', name: 'task_id' },
  })
})

test("an RPC's method picks the route, and a payment's is a param", async () => {
  const rpc = await kindOf(written([['POST', '/api', { jsonrpc: '2.0', method: 'task.create' }]]))
  const payment = await kindOf(written([['POST', '/payments', { method: 'card' }]]))
  expect([rpc.kind.when, payment.kind.when]).toEqual([{ method: 'task.create' }, {}])
})

test.each([
  ['method', ['PUT', '/tasks/1/notes', {}]],
  ['path', ['POST', '/tasks/1/labels', {}]],
  ['path', ['POST', '/boards/1/notes', {}]],
  ['path', ['POST', '/tasks/1', {}]],
  ['field _method', ['POST', '/tasks/2/notes', { _method: 'delete' }]],
])('recordings that differ in their %s are refused', async (what, other) => {
  const dirs = [['POST', '/tasks/1/notes', {}], other].map((request) => written([request]))
  await expect(scaffold(dirs)).rejects.toMatchObject({
    code: 'different-kinds',
    message: expect.stringContaining(`differ in their ${what}`),
  })
})

test('the save is the write that carries the values, whatever comes after it', async () => {
  const requests = [
    SIGN_IN,
    ['POST', '/visits', { note: 'Sore throat' }],
    ['POST', '/seen', { a: 1, b: 2, c: 3 }],
    ['POST', '/logout', {}],
  ]
  const { demonstrations } = await kindOf(written(requests, { params: { note: 'Sore throat' } }))
  expect(demonstrations[0]).toMatchObject({
    save: { request: { path: '/visits' } },
    others: [{ request: { path: '/seen' } }],
  })
})

test.each([
  ['it only reads', [['GET', '/visits', []]]],
  ['it only signs in and reads', [SIGN_IN, ['GET', '/visits', []]]],
  ['the app refused', [['POST', '/visits', { note: 'x' }, { status: 422 }]]],
  ['it has no requests', []],
])('a recording is refused where %s', async (why, requests) => {
  const dir = written(requests)
  await expect(scaffold(dir)).rejects.toMatchObject({
    code: 'no-write',
    message: expect.stringContaining(why),
  })
  expect(existsSync(join(dir, 'record_check.proposed.yaml'))).toBe(false)
})

test('a form that creates a user is a save, though it holds a password', async () => {
  const user = form('/admin/auth/user/add/', [
    ['username', 'bo'],
    ['password1', '<secret>'],
    ['password2', '<secret>'],
  ])
  const { kind } = await kindOf(written([SIGN_IN, user]))
  expect(kind.params.filter(({ after }) => after === undefined)).toMatchObject([
    { name: 'username', values: ['bo'] },
  ])
})

test('a check that was edited in place is kept when the scaffold runs again', async () => {
  const dir = written([
    ['POST', '/visits', { note: 'Sore throat' }],
    ['GET', '/visits', [{ id: 1, note: 'Sore throat' }]],
  ])
  const { file, text } = await scaffold(dir)
  const edited = `${text.replace(/^.*needs_operator_confirmation.*\n/gm, '')}not_stored: [tab]\n`
  writeFileSync(file, edited)
  await scaffold(dir)
  expect((await scaffold(dir)).text).toBe(text)
  expect(readFileSync(join(dir, 'record_check.proposed.yaml.earlier-1'), 'utf8')).toBe(edited)
})

test('a broken capture is refused with its line, and no check', async () => {
  const dir = written([['POST', '/visits', { note: 'x' }]])
  const file = join(dir, 'network.jsonl')
  writeFileSync(file, readFileSync(file, 'utf8').slice(0, -9))
  expect(await readback(['scaffold-verifier', dir])).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/network.jsonl:2: the capture is broken/),
  })
  expect(existsSync(join(dir, 'record_check.proposed.yaml'))).toBe(false)
})

test('--bundle counts the armed steps, and keeps their text in one private file', async () => {
  const events = [
    {
      kind: 'click',
      x: 1,
      y: 1,
      t: 2,
      structural: { selector: '#open' },
      structured_identity: 'Jane Sample',
    },
  ]
  const dir = written(
    [
      ['POST', '/visits', { note: 'Sore throat' }],
      ['GET', '/visits', [{ id: 1, note: 'Sore throat' }]],
    ],
    { events },
  )
  const steps = [{ id: 'step_000', action: 'click', anchor: { structural: { selector: '#open' } } }]
  const bundle = project({ 'workflow.json': JSON.stringify({ schema_version: 2, name: 'visit', steps }) })
  const run = await readback(['scaffold-verifier', dir, '--bundle', bundle])
  const { proof, text } = outputOf(dir)

  expect(proof.identity).toMatchObject({ applicable: 1, armed_before: 0, armed_after: 1, approved: false })
  expect(run.stdout).toContain('0 of 1 step armed; 1 with the proposed evidence')
  expect(run.stdout + text + JSON.stringify(proof)).not.toContain('Jane')
  expect(readFileSync(join(dir, 'identity.proposed.json'), 'utf8')).toContain('Jane Sample')
  expect(statSync(join(dir, 'identity.proposed.json')).mode & 0o777).toBe(0o600)
})

async function fromHar(post, content) {
  const entry = (method, second, request, reply) => ({
    startedDateTime: `2027-01-01T00:00:0${second}Z`,
    request: { method, url: 'http://127.0.0.1:9/visits', headers: [], ...request },
    response: { status: 200, headers: [], content: { mimeType: 'application/json', ...reply } },
  })
  const entries = [entry('POST', 1, post, { text: '{}' }), entry('GET', 2, {}, content)]
  const cwd = project({ 'save.har': JSON.stringify({ log: { version: '1.2', entries } }) })
  const recorded = await readback(['record', '--har', 'save.har', '--out', 'rec'], { cwd })
  const run = await readback(['scaffold-verifier', 'rec', '--complete-read'], { cwd })
  return { recorded, run, ...outputOf(join(cwd, 'rec')) }
}

const LISTED = '[{"id":7,"note":"hi"}]'

test('a HAR that lacks the body of the save gives a draft that says so', async () => {
  const { run, text } = await fromHar(
    { bodySize: 31, headers: [{ name: 'Content-Length', value: '31' }] },
    { text: LISTED },
  )
  expect(run.code).toBe(1)
  expect(text).toMatch(/^# DRAFT[^]*\n {2}miss_1: "the body of POST \/visits was not recorded/)
})

test('a HAR whose reply is base64, or only says so, gives the same check', async () => {
  const post = { postData: { mimeType: 'application/json', text: '{"note":"hi"}' } }
  const texts = [Buffer.from(LISTED).toString('base64'), LISTED]
  const [encoded, mislabelled] = await Promise.all(
    texts.map((text) => fromHar(post, { encoding: 'base64', text })),
  )
  expect([encoded.run.code, mislabelled.run.code]).toEqual([0, 0])
  expect(mislabelled.check).toEqual(encoded.check)
  expect(mislabelled.recorded.stdout + mislabelled.recorded.stderr).toContain('base64')
})

test('a multipart save gives the same check and params under any boundary', async () => {
  const post = (boundary) => ({
    postData: {
      mimeType: `multipart/form-data; boundary=${boundary}`,
      text: `--${boundary}\r\nContent-Disposition: form-data; name="note"\r\n\r\nhi\r\n--${boundary}--\r\n`,
    },
  })
  const [aa, bb] = await Promise.all(
    ['aa', 'bb'].map((boundary) => fromHar(post(boundary), { text: LISTED })),
  )
  expect(aa.check.effects[0].match).toEqual({ note: { param: 'note' } })
  expect([bb.text, bb.shadow]).toEqual([aa.text, aa.shadow])
})
