import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { expect, onTestFinished, test, vi } from 'vitest'
import { analyzeShadow } from '../../src/analyze/analyze.js'
import { openReview } from '../../src/analyze/review.js'
import { shopProject } from '../shadow/shop.js'
import { binary, project, readback } from '../support/cli.js'
import { decided, logText, ownWrite, sample, times } from './rows.js'

const folder = (stories, tail = '') => project({ 'events.jsonl': logText(stories) + tail })

test('shadow, review and analyze-shadow find a false allow of a real run', async () => {
  const { app, dir } = await shopProject()
  app.handle = (save, { ref }) => (ref === 'lost' ? undefined : save())
  const client = `for (const ref of ['A', 'B', 'lost'])
    await fetch(process.env.READBACK_PROXY_URL + '/shops/north/orders', { method: 'POST', body: JSON.stringify({ ref }) })`
  const run = (words, input) => readback(words, { cwd: dir, input })
  const node = [process.execPath, '--input-type=module', '-e', client]
  expect((await run(['shadow', '--config', 'shadow.yaml', '--out', 'out', '--', ...node])).code).toBe(0)

  const review = await run(['review', 'out'], 'y\nn\nn\n')
  expect(review.stdout).toMatch(
    /time +\d{4}-.*\n +kind +order\n +actor +7\n +method +POST\n +path +\/shops\/north\/orders/,
  )
  const gate = await run(['analyze-shadow', 'out', '--json', '--gate'])
  expect(gate).toMatchObject({ code: 1, stderr: expect.stringContaining('1 false allow') })
  expect(gate.json()).toMatchObject({
    grade: 'promotion',
    matrix: { 'allow|allow': 1, 'allow|deny': 1, 'deny|deny': 1 },
    candidates: [
      { candidate: { contractDigest: expect.stringMatching(/[0-9a-f]{64}/) }, floor: { qualifying: 3 } },
    ],
  })
})

test('what a reviewer sees does not depend on the verdict', async () => {
  const seen = (verdict) => readback(['review', '.'], { cwd: folder([ownWrite(verdict)]), input: 'y\n' })
  const [allow, deny] = await Promise.all([seen('allow'), seen('deny')])
  expect(allow.stdout).toContain('Recorded 1 answer')
  expect(allow.stdout + allow.stderr).toBe(deny.stdout + deny.stderr)
})

test('only a write with one result and no decision is offered', async () => {
  const [enrollment, result] = ownWrite('allow')
  const stories = [
    [enrollment],
    [enrollment, result, decided('denied')],
    [enrollment, result, result],
    ownWrite('defer'),
  ]
  expect((await openReview(folder(stories))).pending).toMatchObject([{ requestId: 'r3' }])
})

test('"cannot tell" records nothing, a typo stops a pipe, and a torn line swallows no answer', async () => {
  const log = folder(
    ['allow', 'deny', 'defer'].map((verdict) => ownWrite(verdict)),
    '{"timest',
  )
  const first = await readback(['review', log], { input: 'Cannot tell\r\nNO\r\nyse\r\ny\r\n' })
  expect(first).toMatchObject({ code: 2, stderr: expect.stringContaining('"yse" is no answer') })
  expect((await readback(['review', log], { input: 'yes' })).stdout).toContain('Recorded 1 answer; 1 left')
  const analysis = await analyzeShadow({ log })
  expect(analysis.matrix).toEqual({ 'allow|allow': 1, 'deny|deny': 1 })
  expect(analysis).toMatchObject({ missingDecision: 1, unreadableLines: 1 })
})

test('an answer is kept at once, and Ctrl-C leaves the rest for later', async () => {
  const log = folder(times(3, ownWrite('allow')))
  const child = spawn(process.execPath, [binary, 'review', log], { stdio: ['pipe', 'ignore', 'inherit'] })
  onTestFinished(() => void child.kill('SIGKILL'))
  child.stdin.write('y\n')
  await vi.waitFor(
    () => expect(readFileSync(join(log, 'events.jsonl'), 'utf8')).toContain('human_decided'),
    60_000,
  )
  child.kill('SIGINT')
  expect(await once(child, 'exit')).toEqual([0, null])
  expect((await openReview(log)).pending).toMatchObject([{ requestId: 'r1' }, { requestId: 'r2' }])
})

test("a log that is packed, or pi's, is not appended to", async () => {
  const packed = project({ 'events.jsonl': gzipSync(logText([ownWrite('allow')])) })
  await expect(openReview(packed)).rejects.toMatchObject({ code: 'file-encoding' })
  await expect(openReview(sample('coverage-gaps'))).rejects.toMatchObject({ code: 'not-a-shadow-log' })
})
