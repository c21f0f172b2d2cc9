import { setTimeout as sleep } from 'node:timers/promises'
import { expect, test } from 'vitest'
import { DAMAGE, ORDER } from '../monitor/shop.js'
import { shopProject } from './shop-project.js'

const CAPTURE = ['--capture-baseline', 'before.json', '--json']
const FINISH = ['--baseline', 'before.json', '--json']
const files = {
  'run.json': '{"executor_kind": "agent", "executor_id": "7", "executor_build": "b1"}',
  'self.json': '{"kind": "human", "id": "7", "policy_ref": "p1"}',
}

test("a baseline with no actor takes the run record's, and works once", async () => {
  const { db, verifyRun } = await shopProject({}, files)
  const captured = await verifyRun(...CAPTURE)
  expect(captured.code).toBe(0)
  await db.exec(ORDER)
  const finish = () => verifyRun(...FINISH, '--run-record', 'run.json', '--authorization-ref', 'ticket-1')
  const run = await finish()
  expect(run.code).toBe(0)
  expect(run.json()).toMatchObject({
    receipt: { execution_id: captured.json().execution_id, executor_kind: 'agent', outcome: 'verified' },
    evidence: { authorization: { ref: 'ticket-1' } },
  })
  const again = await finish()
  expect([again.code, again.json().error.code]).toEqual([2, 'baseline-used'])
})

test('another actor or other params are refused, and do not use the baseline up', async () => {
  const { db, verifyRun } = await shopProject({}, files)
  await verifyRun(...CAPTURE, '--actor', '8')
  await db.exec(`INSERT INTO orders VALUES (1, 'ref-zebra', 8); ${DAMAGE}`)
  for (const flags of [
    ['--run-record', 'run.json'],
    ['--actor', '8', '--param', 'ref=other'],
  ]) {
    const run = await verifyRun(...FINISH, ...flags)
    expect([run.code, run.json().error.code]).toEqual([2, 'baseline-mismatch'])
  }
  const run = await verifyRun(...FINISH, '--actor', '8')
  expect(run.code).toBe(1)
  expect(run.json().evidence.frame.moves).toMatchObject([{ table: 'staff', columns: ['title'] }])
})

test('a baseline replaces an earlier one or an empty file, and no other', async () => {
  const { verifyRun } = await shopProject({}, { ...files, 'before.json': '' })
  expect([(await verifyRun(...CAPTURE)).code, (await verifyRun(...CAPTURE)).code]).toEqual([0, 0])
  const slip = await verifyRun('--capture-baseline', 'run.json', '--json')
  expect([slip.code, slip.json().error.code]).toEqual([2, 'file-exists'])
  const run = await verifyRun(...FINISH, '--run-record', 'run.json')
  expect(run.json().receipt.executor_kind).toBe('agent')
})

test('a write that its executor approved is rejected', async () => {
  const { db, verifyRun } = await shopProject({}, files)
  await verifyRun(...CAPTURE, '--actor', '7')
  await db.exec(ORDER)
  const run = await verifyRun(...FINISH, '--run-record', 'run.json', '--approver', 'self.json')
  expect([run.code, run.json().outcome]).toEqual([1, 'rejected_policy'])
})

test('an expired baseline is undecided', async () => {
  const { db, verifyRun } = await shopProject({ top: { max_execution_window_s: 1 } })
  await verifyRun(...CAPTURE, '--actor', '7')
  await db.exec(ORDER)
  await sleep(1000)
  const run = await verifyRun(...FINISH, '--actor', '7')
  expect(run.code).toBe(3)
  expect(run.json().reasons[0]).toMatch(/expired/)
})

test('with neither a command nor a baseline, both ways are offered', async () => {
  const run = await (await shopProject()).verifyRun('--actor', '7')
  expect(run.code).toBe(2)
  expect(run.stderr).toMatch(/-- COMMAND.*--capture-baseline/)
})
