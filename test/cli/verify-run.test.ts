import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { binary, project, readback } from '../support/cli.js'
import { httpServer } from '../support/http.js'
import { DAMAGE, ORDER, orderContract } from '../monitor/shop.js'
import { shopProject } from './shop-project.js'

test('a good write exits 0, with one JSON object on stdout and the receipt in --out', async () => {
  const { cwd, save, verifyRun } = await shopProject()
  const ids = ['--remediates', 'receipt-1', '--correlation-id', 'job-1']
  const run = await verifyRun(
    '--actor',
    '7',
    '--out',
    'out',
    '--json',
    ...ids,
    ...save(ORDER, 'console.log("Saved")'),
  )
  expect(run.code).toBe(0)
  expect(run.stderr).toContain('Saved')
  const { receipt, evidence } = JSON.parse(readFileSync(join(cwd, 'out/effect-receipt.json'), 'utf8'))
  expect(run.json()).toMatchObject({
    verdict: 'CONFIRMED',
    outcome: 'verified',
    reasons: [],
    receipt,
    evidence,
  })
  expect(receipt).toMatchObject({ remediates: 'receipt-1', correlation_id: 'job-1' })
})

test('damage exits 1 and is named in plain text; with no --out nothing is written', async () => {
  const { cwd, save, verifyRun } = await shopProject()
  const run = await verifyRun('--actor', '7', ...save(`${ORDER}; ${DAMAGE}`))
  expect(run.code).toBe(1)
  expect(run.stdout).toMatch(/^REFUTED.*What landed.*What else moved.*staff.*title.*What was not checked/s)
  expect(run.stdout).not.toMatch(/zebra|walrus/)
  expect(run.stdout).not.toContain('\u001b')
  expect(readdirSync(cwd).sort()).toEqual(['params.json', 'verify.yaml'])
})

test('the command gets every param in a private file, which is then removed', async () => {
  const { save, verifyRun } = await shopProject(
    { top: { not_stored: ['big'] } },
    { 'params.json': '{"ref": "old", "big": 9007199254740993}' },
  )
  const show = `const file = process.env.READBACK_PARAMS
    console.log([file, fs.statSync(file).mode & 0o777, fs.readFileSync(file)].join('\\n'))`
  const run = await verifyRun('--actor', '7', '--param', 'ref=ref-zebra', ...save(ORDER, show))
  const [file, mode, content] = run.stdout.split('\n')
  expect([run.code, Number(mode), content]).toEqual([0, 0o600, '{"ref":"ref-zebra","big":9007199254740993}'])
  expect(existsSync(file)).toBe(false)
})

test('a run that is refused leaves no earlier receipt under its name', async () => {
  const cwd = project({ 'out/effect-receipt.json': '{}', 'again/effect-receipt.json': '{}' })
  expect(
    (await readback(['verify-run', '--verify', 'no.yaml', '--out', 'out', '--', 'true'], { cwd })).code,
  ).toBe(2)
  expect((await readback(['replay', 'bundle', '--verify', 'no.yaml', '--out', 'again'], { cwd })).code).toBe(
    2,
  )
  for (const out of ['out', 'again']) expect(existsSync(join(cwd, out, 'effect-receipt.json'))).toBe(false)
})

test('a command that fails is still judged', async () => {
  const { save, verifyRun } = await shopProject()
  const run = await verifyRun('--actor', '7', '--json', ...save(ORDER, 'process.exit(9)'))
  expect(run.code).toBe(0)
  expect(run.json()).toMatchObject({ verdict: 'CONFIRMED', command: { exit_code: 9, timed_out: false } })
  expect(run.stderr).toContain('exited with code 9')
})

test('a command that times out is stopped with its children, and judged', async () => {
  const { verifyRun } = await shopProject()
  // A sleep that survived would hold the output open, and this call would not return.
  const run = await verifyRun(
    '--actor',
    '7',
    '--json',
    '--timeout-s',
    '0.2',
    '--',
    'sh',
    '-c',
    'sleep 600 & wait',
  )
  expect(run.code).toBe(1)
  expect(run.json()).toMatchObject({
    outcome: 'reconciliation_required',
    reason_codes: ['record-missing'],
    command: { timed_out: true },
  })
})

test('a child of the command is stopped though it is in another group, as all are on a terminal', async () => {
  const { verifyRun } = await shopProject()
  const script = "child_process.spawn('sleep', ['30'], { detached: true, stdio: 'inherit' })"
  const began = Date.now()
  await verifyRun('--actor', '7', '--timeout-s', '2', '--', process.execPath, '-e', script)
  // The sleep holds the output open while it lives.
  expect(Date.now() - began).toBeLessThan(30_000)
})

test('an unreachable server exits 3, runs nothing and prints no password', async () => {
  const server = await httpServer(() => ({}))
  await server.close()
  const url = `postgres://app:hunter2@127.0.0.1:${new URL(server.url).port}/app`
  const { cwd, verifyRun } = await shopProject({}, { 'verify.yaml': orderContract(url) })
  const run = await verifyRun('--actor', '7', '--json', '--', 'touch', 'ran')
  expect(run.code).toBe(3)
  expect(run.json()).toMatchObject({ verdict: 'INDETERMINATE', write_skipped: true })
  expect(run.stdout + run.stderr).not.toContain('hunter2')
  expect(existsSync(join(cwd, 'ran'))).toBe(false)
})

test.each([
  [['--out', 'params.json'], /params\.json: cannot write/],
  [['--run-record', 'run.json'], /run\.json: its executor_id is not/],
  [['--run-record', 'params.json'], /params\.json: the run record lacks executor_kind/],
  [['--approver', 'verify.yaml'], /the approver file lacks kind/],
  [['--check', 'receipt.json'], /unknown option '--check'/],
  [['--baseline', 'b.json'], /cannot be used together/],
  [['--timeout-s', 'soon'], /--timeout-s/],
])('%j is refused before the write', async (flags, message) => {
  const { cwd, verifyRun } = await shopProject(
    {},
    { 'run.json': '{"executor_kind": "agent", "executor_id": 8}' },
  )
  const run = await verifyRun('--actor', '7', '--json', ...flags, '--', 'touch', 'ran')
  expect(run.code).toBe(2)
  expect(run.stderr).toMatch(message)
  expect(run.json().error.hint).not.toBe('')
  expect(existsSync(join(cwd, 'ran'))).toBe(false)
})

test('SIGTERM ends the command, leaves no working files and gives no verdict', async () => {
  const [{ cwd }, temporary] = [await shopProject(), project()]
  const flags = ['--verify', 'verify.yaml', '--params', 'params.json', '--actor', '7']
  const args = [binary, 'verify-run', ...flags, '--', 'sh', '-c', 'echo $$; exec sleep 600']
  const child = spawn(process.execPath, args, { cwd, env: { ...process.env, TMPDIR: temporary } })
  const [pid] = await once(child.stdout, 'data')
  expect(readdirSync(temporary)).not.toEqual([])
  child.kill('SIGTERM')
  expect(await once(child, 'exit')).toEqual([143, null])
  expect(() => process.kill(Number(pid), 0)).toThrow('ESRCH')
  expect(readdirSync(temporary)).toEqual([])
})
