import { readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { verify, writeReceipt } from '../../src/index.js'
import { digestOf } from '../../src/model/digest.js'
import { project } from '../support/cli.js'
import { DAMAGE, ORDER, params, shop } from './shop.js'

async function resultOf(sql, changes = {}, provenance = {}) {
  const { db, contract } = await shop(changes)
  return verify(contract, { params, actor: 7, provenance }, () => db.exec(sql))
}

test('the file holds a receipt that binds its evidence, and the salt stays private', async () => {
  const [result, out] = [await resultOf(ORDER), project()]
  const text = readFileSync(await writeReceipt(out, result), 'utf8')
  const { schema_version, receipt, evidence } = JSON.parse(text)
  expect(schema_version).toBe('openadapt.effect-receipt/v1')
  expect(receipt).toMatchObject({
    outcome: 'verified',
    evidence_digest: digestOf(evidence),
    verification_tier: 'independent_readback',
    checked_how: 'system_of_record',
    checked: { delta: 'held', frame: 'held', source: 'instruction' },
  })
  expect(evidence.readback.effects).toMatchObject([
    { observed_effect: 'present', observed_count: 1, expected_count: 1 },
  ])
  expect(evidence.frame).not.toHaveProperty('moves')
  expect(evidence.unchecked.join()).toMatch(/\bid\b/)
  expect(text).not.toContain(result.salt)
  expect(statSync(join(out, 'effect-receipt.salt')).mode & 0o777).toBe(0o600)
  expect(evidence.contract.params_sha256).toBe(digestOf({ salt: result.salt, value: params }))
})

test('equal params and actors hash differently in each receipt', async () => {
  const [first, second] = [await resultOf(ORDER), await resultOf(ORDER)]
  expect(first.evidence.contract.params_sha256).not.toBe(second.evidence.contract.params_sha256)
  expect(first.receipt.executor_ref_sha256).not.toBe(second.receipt.executor_ref_sha256)
})

test('collateral rows are listed by names only', async () => {
  const result = await resultOf(`${ORDER}; ${DAMAGE}; UPDATE staff SET visits = 1 WHERE id = 7`)
  const move = {
    row: true,
    table: 'staff',
    change: 'changed',
    target: false,
    attribution: 'unattributed',
    sent_columns: [],
  }
  expect(result.evidence.frame.moves).toHaveLength(2)
  expect(result.evidence.frame.moves).toContainEqual({
    ...move,
    columns: ['title'],
    actor_columns: [],
    shapes: {},
  })
  expect(result.evidence.frame.moves).toContainEqual({
    ...move,
    columns: ['visits'],
    actor_columns: ['id'],
    shapes: { visits: 'step' },
  })
  expect(JSON.stringify(result)).not.toMatch(/zebra|walrus|owner/)
})

test('after 50 moves comes a mark', async () => {
  const rows = Array.from({ length: 60 }, (_, n) => `(${n + 1})`)
  const { frame } = (await resultOf(`${ORDER}; INSERT INTO log VALUES ${rows.join()}`)).evidence
  expect(frame.collateral_count).toBe(60)
  expect(frame.moves.slice(50)).toEqual([{ truncated: true }])
})

test('the excuses that were used are named, with their proposal', async () => {
  const excuse = { table: 'staff', change: 'changed', relation: 'actor_row', actor_column: 'id' }
  const learned = {
    excuses: [
      { ...excuse, columns: ['title'] },
      { ...excuse, columns: ['visits'] },
    ],
    proposal_sha256: `sha256:${'a'.repeat(64)}`,
    approved_by: 'reviewer',
    approved_at: '2026-01-01T00:00:00Z',
  }
  const result = await resultOf(`${ORDER}; UPDATE staff SET visits = 1 WHERE id = 7`, { frame: { learned } })
  expect(result.verdict).toBe('CONFIRMED')
  expect(result.evidence.frame.learned).toMatchObject({
    proposal_sha256: learned.proposal_sha256,
    excuses: 2,
    used: [{ index: 1, table: 'staff', columns: ['visits'] }],
  })
})

test.each([
  [ORDER, '7', 'rejected_policy'],
  [ORDER, '8', 'verified'],
  [`${ORDER}; ${DAMAGE}`, '7', 'reconciliation_required'],
])('%s, approved by %s, is %s', async (sql, id, outcome) => {
  const result = await resultOf(sql, {}, { approver: { kind: 'human', id } })
  expect([result.outcome, result.receipt.outcome]).toEqual([outcome, outcome])
})
