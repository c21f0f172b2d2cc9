import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { expect, onTestFinished, test, vi } from 'vitest'
import { Outputs } from '../../src/gateways/shadow/outputs.js'
import { agentOf, deskProject, OPEN_A, OPEN_B } from '../guard/desk.js'
import { binary, project, readback } from '../support/cli.js'
import { gate } from './shop.js'

async function operated(desk, ...words) {
  const flags = ['--config', 'shadow.yaml', '--metrics', '0', '--log-format', 'json']
  const child = spawn(process.execPath, [binary, ...words, ...flags], { cwd: desk.dir })
  onTestFinished(() => child.kill('SIGKILL'))
  const [log, exited] = [[], once(child, 'close')]
  createInterface(child.stdout).on('line', (line) => log.push(JSON.parse(line)))
  const logged = (count) => vi.waitUntil(() => log[count - 1], 60_000)
  const { url, metrics } = await logged(1)
  const get = (path) => fetch(metrics + path).then(async (reply) => `${reply.status} ${await reply.text()}`)
  return { child, log, logged, exited, get, metrics, ...agentOf(url) }
}

test('shadow counts its verdicts, logs them as JSON, and on SIGTERM judges the write in flight', async () => {
  const desk = await deskProject()
  const { child, log, logged, exited, get, open } = await operated(desk, 'shadow')
  expect([await get('/healthz'), await get('/readyz')]).toEqual(['200 ok\n', '200 ok\n'])
  desk.app.handle = (save) => save({ state: 'lost' })
  await open('Leaking roof')
  await logged(2)

  const { open: letGo, opened } = gate()
  desk.app.handle = (save) => opened.then(() => save())
  const answer = open('B')
  await vi.waitUntil(() => desk.app.received.length === 2, 30_000)
  const text = await get('/metrics')
  expect(text.match(/^readback_(verdicts|writes|database|lag|\w+_count).*/gm)).toEqual([
    'readback_verdicts_total{kind="open",verdict="REFUTED",reason="value-differs"} 1',
    'readback_verdict_delay_seconds_count 1',
    'readback_hold_seconds_count 1',
    'readback_writes_pending 1',
    expect.stringMatching(/^readback_database_up\{database="sqlite:.*"\} 1$/),
    expect.stringMatching(/^readback_lag_seconds.* 0$/),
  ])
  child.kill('SIGTERM')
  await expect.poll(() => get('/readyz'), { timeout: 30_000 }).toBe('503 it is draining\n')
  letGo()
  expect([(await answer).status, await exited]).toEqual([201, [0, null]])
  expect(log).toMatchObject([
    { event: 'listening' },
    { event: 'verdict', level: 'error', verdict: 'REFUTED', kind: 'open' },
    { event: 'verdict', level: 'info', verdict: 'CONFIRMED' },
    { event: 'finished', counts: { CONFIRMED: 1, REFUTED: 1, PENDING: 0 } },
  ])
  expect(text + JSON.stringify(log)).not.toMatch(/Leaking|token/)
})

test('a guard counts its refusals, and is not ready once it has stopped', async () => {
  const desk = await deskProject([OPEN_A, OPEN_B])
  const { child, log, exited, get, open, metrics } = await operated(desk, 'guard', '--task', 'task.yaml')
  await open('C')
  expect([await get('/readyz'), await get('/metrics')]).toEqual([
    '200 ok\n',
    expect.stringContaining('readback_refusals_total{code="differs-from-task"} 1'),
  ])
  const second = ['shadow', '--config', 'shadow.yaml', '--metrics', new URL(metrics).port]
  expect(await readback(second, { cwd: desk.dir })).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/is in use\n.*--metrics/),
  })
  desk.app.handle = (save) => save({ state: 'lost' })
  await open('A')
  expect(await get('/readyz')).toMatch(/^503 it has stopped/)
  child.kill('SIGTERM')
  expect([await exited, log.map(({ event }) => event)]).toEqual([
    [1, null],
    ['listening', 'refused', 'verdict', 'finished'],
  ])
})

test.each([0.5, undefined])('with a bound of %s MB, only the oldest verdicts are removed', async (maxMb) => {
  const folder = project({ 'notes.txt.earlier-1': 'kept' })
  writeFileSync(join(folder, 'report.json.earlier-1'), '{"items": []}')
  const progress = () => ({ writesSeen: 0, pending: 0, rechecksPending: 0 })
  const outputs = new Outputs({
    folder,
    maxMb,
    upstream: 'http://app',
    progress,
    onError: expect.unreachable,
  })
  await outputs.begin()
  await outputs.flushed()
  const base = {
    kind: 'open',
    name: 'open',
    at: new Date().toISOString(),
    verdict: 'CONFIRMED',
    final: 'CONFIRMED',
  }
  const rest = {
    reasons: [],
    reason_codes: [],
    records: [],
    writes: [],
    sent: { params: [], values: 0 },
    evidence: null,
  }
  for (let id = 0; id < 100; id++) {
    outputs.event(`${id} ${'x'.repeat(10_000)}\n`)
    await new Promise((resolve) => outputs.item({ id: `${id}`, ...base, ...rest }, [], resolve))
  }
  expect((await outputs.end()).checks).toBe(100)
  const files = readdirSync(folder)
  const texts = (name) =>
    files.filter((one) => one.startsWith(name)).map((one) => readFileSync(join(folder, one), 'utf8'))
  const sorted = (ids) => ids.map(Number).sort((a, b) => a - b)
  const ids = sorted(texts('report.json').flatMap((text) => JSON.parse(text).items.map(({ id }) => id)))
  expect(ids).toEqual(Array.from({ length: 100 }, (_, id) => id).slice(-ids.length))
  expect(sorted(texts('events.jsonl').join('').match(/^\d+/gm))).toEqual(ids)
  const bytes = files.reduce((sum, one) => sum + statSync(join(folder, one)).size, 0)
  if (maxMb) expect([bytes < 520_000, ids.length > 15]).toEqual([true, true])
  else expect(ids).toHaveLength(100)
  expect([files.includes('notes.txt.earlier-1'), files.includes('report.json.earlier-1')]).toEqual([
    true,
    !maxMb,
  ])
})
