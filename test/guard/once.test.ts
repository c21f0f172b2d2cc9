import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { gate } from '../shadow/shop.js'
import { binary, readback } from '../support/cli.js'
import { agentOf, deskProject, guarded, guardOf, LANDED, OPEN_A, OPEN_B } from './desk.js'

const NOTE = { kind: 'note', params: { ticket: 1 }, free: ['body'], max: 5 }
const move = (state) => ({ kind: 'move', params: { ticket: 1, state } })

test("retries in flight, after a timeout and after the landing all get the first one's reply", async () => {
  const { guard, open, app } = await guarded([{ kind: 'open', free: ['title'], max: 3 }])
  const { open: letGo, opened } = gate()
  app.handle = (save) => opened.then(() => save())
  const impatient = new AbortController()
  const first = open('A', { nonce: 1 }, [], impatient.signal).catch(() => 'gave up')
  await vi.waitUntil(() => app.received.length === 1, 30_000)
  expect(guard.state().status).toBe('holding')
  impatient.abort()
  const retries = [2, 3].map((nonce) => open('A', { nonce }, ['Idempotency-Key', `k${nonce}`]))
  expect(await first).toBe('gave up')
  letGo()
  const answers = [...(await Promise.all(retries)), await open('A')]
  expect(answers).toMatchObject(Array(3).fill({ ...LANDED, text: 'reply 1' }))
  expect([app.received.length, (await guard.finish()).verdict]).toEqual([1, 'CONFIRMED'])
})

test('the same write passes twice if the task has an entry for each', async () => {
  const { guard, send, app } = await guarded([move('closed'), move('open'), move('closed')])
  for (const state of ['closed', 'open', 'closed', 'closed'])
    expect(await send('PATCH /tickets/1', { state })).toMatchObject(LANDED)
  expect([app.received.length, (await guard.finish()).verdict]).toEqual([3, 'CONFIRMED'])
})

test('a repeat of a write that a later one has undone is neither sent nor called CONFIRMED', async () => {
  const { send, app } = await guarded()
  const to = (state, headers) => send('PATCH /tickets/1', { state }, headers)
  expect([await to('closed'), await to('open'), await to('closed')]).toMatchObject([
    LANDED,
    LANDED,
    { status: 409, code: 'repeat', verdict: undefined },
  ])
  expect(app.received).toHaveLength(2)
  expect(await to('closed', ['Idempotency-Key', 'again'])).toMatchObject(LANDED)
})

test.each([
  ['drops the connection', (_, response) => void response.destroy()],
  ['answers 504', () => 504],
])(
  'if the app %s and nothing has landed, the write may still land, and is not sent again',
  async (_, handle) => {
    const { guard, open, app } = await guarded([OPEN_A])
    app.handle = handle
    const stop = { status: 409, verdict: 'INDETERMINATE', error: expect.stringMatching(/may still land/) }
    expect([await open('A'), await open('A')]).toMatchObject([stop, stop])
    expect([app.received.length, (await guard.finish()).verdict]).toEqual([1, 'INDETERMINATE'])
  },
)

test('a write that lands is CONFIRMED whatever the app answers, and one that half lands is no refusal', async () => {
  const { guard, open, app } = await guarded([OPEN_A, OPEN_B, { kind: 'open', params: { title: 'C' } }])
  app.handle = (save, response) => save().then(() => void response.destroy())
  expect(await open('A')).toMatchObject({ status: 200, verdict: 'CONFIRMED' })
  app.handle = (save) => save().then(() => 500)
  expect(await open('B')).toMatchObject({ status: 500, verdict: 'CONFIRMED' })
  app.handle = (save) => save({ title: 'half' }).then(() => 500)
  expect([(await open('C')).status, (await guard.finish()).verdict]).toEqual([409, 'REFUTED'])
})

test('a write that found the app down may be tried again', async () => {
  const { guard, open, app } = await guarded([OPEN_A])
  await app.close()
  expect([await open('A'), await open('A')]).toMatchObject(Array(2).fill({ status: 502, code: 'app-down' }))
  expect(await guard.finish()).toMatchObject({ verdict: 'REFUTED', writes: [], missing: { length: 1 } })
})

test('with the database down no write passes, and reads do', async () => {
  const desk = await deskProject([OPEN_A], { url: () => 'postgres://reader@127.0.0.1:1/desk' })
  const { guard, open, send, app } = await guardOf(desk)
  const down = { status: 503, code: 'database-down' }
  expect([await open('A'), await send('POST /login', ''), await send('GET /')]).toMatchObject([
    down,
    down,
    { status: 200 },
  ])
  expect([app.received, (await guard.finish()).verdict]).toEqual([[], 'INDETERMINATE'])
})

async function startCommand({ dir }, ...flags) {
  const args = [
    binary,
    'guard',
    '--config',
    'shadow.yaml',
    '--task',
    'task.yaml',
    '--out',
    'out',
    '--json',
    ...flags,
  ]
  const child = spawn(process.execPath, args, { cwd: dir })
  onTestFinished(() => void child.kill('SIGKILL'))
  let said = ''
  child.stderr.on('data', (chunk) => (said += chunk))
  const [printed, exited] = [child.stdout.toArray(), once(child, 'exit')]
  const [, url] = await vi.waitUntil(() => /Listening on (\S+),/.exec(said), 60_000)
  const end = async (signal) => {
    child.kill(signal)
    const [code] = await exited
    return { code, ...JSON.parse(Buffer.concat(await printed).toString() || '{}') }
  }
  return { ...agentOf(url), end, said: () => said }
}

test.each(['with the app', 'committed', 'answered', 'judged'])(
  'killed when a write is %s, the guard does not send it again, and does not confirm the task',
  async (step) => {
    const desk = await deskProject([NOTE])
    const before = await startCommand(desk)
    const note = (agent, body) => agent.send('POST /tickets/1/notes', { body })
    const killed = gate()
    const kill = () => before.end('SIGKILL').then(killed.open)
    if (step === 'with the app') desk.app.handle = (save) => kill().then(() => save())
    if (step === 'committed') desk.app.handle = (save) => save().then(kill)
    const wasAnswered = await note(before, 'once').then(Boolean, () => false)
    if (step === 'judged') await vi.waitUntil(() => before.said().includes('CONFIRMED'), 30_000)
    await (wasAnswered ? kill() : killed.opened)
    desk.app.handle = (save) => save()

    const after = await startCommand(desk)
    const expected = wasAnswered ? { ...LANDED, text: 'reply 1' } : { status: 409, verdict: 'INDETERMINATE' }
    expect(await note(after, 'once')).toMatchObject(expected)
    expect((await note(after, 'next')).status).toBe(wasAnswered ? 201 : 409)
    const { code, verdict, writes } = await after.end('SIGINT')
    expect([code, verdict]).toEqual([3, 'INDETERMINATE'])
    if (step !== 'answered') expect(writes[0].verdict).toBe(step === 'judged' ? 'CONFIRMED' : 'INDETERMINATE')
    expect(await desk.db.query("SELECT id FROM notes WHERE body = 'once'")).toHaveLength(1)
  },
)

test('a stop outlives a restart, and keeps another task and a second guard out of its folder', async () => {
  const first = await guarded([OPEN_A, OPEN_B])
  await expect(guardOf(first)).rejects.toMatchObject({ code: 'guard-running' })
  first.app.handle = () => 201
  expect((await first.open('A')).verdict).toBe('REFUTED')
  await first.guard.finish()
  first.app.handle = (save) => save()
  await expect(guardOf({ ...first, task: undefined })).rejects.toMatchObject({ code: 'other-task' })
  const again = await guardOf(first)
  expect((await again.open('B')).code).toBe('stopped')
  await again.guard.finish()
  const released = await startCommand(first, '--release', 'the operator')
  expect([await released.open('B'), await released.open('A')]).toMatchObject([LANDED, { verdict: 'REFUTED' }])
  expect((await released.end('SIGTERM')).code).toBe(1)
})

test('the command runs an agent, and leaves a verdict, JUnit and a signed chain, with no value outside the journal', async () => {
  const { dir, out } = await deskProject([{ kind: 'open', params: { title: 'Leaking roof' } }])
  const run = (...args) => readback(args, { cwd: dir })
  expect((await run('make-key', 'guard.key')).code).toBe(0)
  const agent = `fetch(process.env.READBACK_PROXY_URL + '/tickets', {method: 'POST', headers: {'x-clerk': '7'},
    body: new URLSearchParams({title: 'Leaking roof', source: 'web'})}).then(() => console.log('chatter'))`
  const flags = [
    '--config',
    'shadow.yaml',
    '--task',
    'task.yaml',
    '--out',
    'out',
    '--sign-key',
    'guard.key',
    '--json',
  ]
  const done = await run('guard', ...flags, '--junit', 'ci/guard.xml', '--', process.execPath, '-e', agent)
  expect([done.code, done.json()]).toMatchObject([
    0,
    { verdict: 'CONFIRMED', writes: [{ kind: 'open', entry: 1 }], refused: [], missing: [] },
  ])
  expect(readFileSync(join(dir, 'ci/guard.xml'), 'utf8')).toContain('tests="2" failures="0" errors="0"')
  const checked = await run('check-receipt', 'out/receipts.dsse.jsonl', '--key', 'guard.key.pub', '--json')
  expect([checked.code, checked.json()]).toMatchObject([
    0,
    { verdict: 'CONFIRMED', receipts: [{ receipt: { outcome: 'verified' } }, done.json()] },
  ])
  const published = ['task.json', 'junit.xml', 'report.json', 'events.jsonl'].map((file) =>
    readFileSync(join(out, file), 'utf8'),
  )
  expect([checked.stdout, ...published].join()).not.toContain('Leaking')
  expect(statSync(join(out, 'guard-journal.db')).mode & 0o777).toBe(0o600)
  expect(readFileSync(join(out, 'guard-journal.db'), 'latin1')).not.toContain('sid=secret')
  // The database may have been reset since, so the old verdict cannot stand for this run.
  expect((await run('guard', ...flags, '--', process.execPath, '-e', agent)).code).toBe(3)
})
