import { readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { project, readback } from '../support/cli.js'
import {
  ALL_CAUGHT,
  ENCOUNTER,
  fixture,
  hasSamples,
  outputOf,
  recordEncounter,
  resultsOf,
  samples,
  scaffold,
} from './scaffolding.js'

const runsOf = ({ live }) => Object.fromEntries(live.runs.map(({ scenario, result }) => [scenario, result]))
const STOPPED = Object.fromEntries(
  ['no_persist', 'partial', 'duplicate', 'double', 'wrong_record', 'stale', 'optimistic', 'session'].map(
    (name) => [name, 'caught'],
  ),
)
const TIMEOUT = { timeout: 'stopped, record is there' }

test('effect-e2e by REST alone catches all but the stray billing row, and is a draft', async () => {
  const dir = await recordEncounter(await fixture('effect-e2e'), ['/api/ui/last-save', '/api/records'])
  const run = await readback(['scaffold-verifier', dir, '--prove', 'effect-e2e'])
  const { text, check, proof } = outputOf(dir)

  expect(run.code).toBe(1)
  expect(text).toMatch(/^# DRAFT/)
  expect(check.open_questions).toEqual({
    miss_1: expect.stringMatching(/^collateral_unaudited: /),
    miss_2: expect.stringMatching(/^collateral_unaudited, end to end/),
  })
  expect(run.stdout).toContain('MISS: collateral_unaudited')
  expect(Object.keys(check.verifier.surfaces)).toEqual(['records', 'records.content'])
  expect(check.verifier.surfaces['records.content']).toMatchObject({
    records_path: '/api/records',
    records_drop_fields: ['id'],
  })
  expect(proof).toMatchObject({ status: 'draft', approved: false, closed_world: null })
  expect(resultsOf(proof)).toEqual({ ...ALL_CAUGHT, collateral_unaudited: 'caught, MISSED' })
  expect(runsOf(proof)).toEqual({ ok: 'clean pass', ...STOPPED, ...TIMEOUT, collateral_unaudited: 'MISSED' })
})

test.each(['recorded', 'derived'])(
  'effect-e2e with its database (%s) stops every bad write end to end',
  async (baseline) => {
    const app = await fixture('effect-e2e')
    const dir = await recordEncounter(app, [], baseline === 'recorded' ? { db: app.databaseUrl } : {})
    const db = baseline === 'derived' ? ['--db', app.databaseUrl] : []
    const run = await readback(['scaffold-verifier', dir, ...db, '--prove', 'effect-e2e', '--json'])
    const proof = run.json()

    expect(proof).toMatchObject({
      status: 'working',
      closed_world: 'database',
      misses: [],
      live: { passed: true },
    })
    expect(run.code).toBe(0)
    expect(proof.reads).toContainEqual(
      expect.objectContaining({ surface: 'encounters', role: 'record', baseline }),
    )
    expect(resultsOf(proof)).toEqual(ALL_CAUGHT)
    expect(runsOf(proof)).toEqual({
      ok: 'clean pass',
      ...STOPPED,
      ...TIMEOUT,
      collateral_unaudited: 'caught',
    })
    expect(proof.live.runs.at(-1)).toMatchObject({
      scenario: 'timeout',
      ground_truth: 'correct',
      reported_done: false,
      effect_verified: true,
    })
    expect(run.stdout + run.stderr).not.toMatch(/fever|colleague|Triage/)
  },
)

test('MockMed is a draft until its read is declared complete, and then stops every fault end to end', async () => {
  const dir = await recordEncounter(await fixture('mockmed'), ['/api/db'])
  expect((await scaffold(dir)).proof).toMatchObject({
    status: 'draft',
    misses: [expect.stringContaining('no read covers')],
  })

  const { proof, text } = await scaffold(dir, { completeRead: true, prove: 'mockmed' })
  expect(proof).toMatchObject({ status: 'working', closed_world: 'declared' })
  expect(text).toContain('--complete-read declares')
  expect(resultsOf(proof)).toEqual(ALL_CAUGHT)
  expect(runsOf(proof)).toEqual({ ok: 'clean pass', idempotent: 'clean pass', ...STOPPED, ...TIMEOUT })
})

test('a declaration that is false fails the proof end to end', async () => {
  const dir = await recordEncounter(await fixture('effect-e2e'), ['/api/records'])
  const { proof } = await scaffold(dir, { completeRead: true, prove: 'effect-e2e' })
  expect(proof.misses).toEqual([expect.stringContaining('the store shows collateral_write')])
})

test('a note that is no param is frozen, and fails on fresh text', async () => {
  const dir = await recordEncounter(await fixture('mockmed'), ['/api/db'], { params: { patient_id: 'p1' } })
  const { proof } = await scaffold(dir, { completeRead: true, prove: 'mockmed' })
  expect(proof.misses[0]).toContain('the demonstrated value of note is frozen')
  expect(runsOf(proof)).toMatchObject({ ok: 'false stop', partial: 'untestable' })
})

test('verify-run and shadow refuse the proposal until its marks are removed, and then both run', async () => {
  const app = await fixture('effect-e2e')
  const { dir, file, text } = await scaffold(await recordEncounter(app, [], { db: app.databaseUrl }))
  const post = `fetch((process.env.READBACK_PROXY_URL ?? '${app.url}') + '/api/encounter', {method: 'POST', body: '{"patient_id":"p3","type":"Consult","note":"Other words"}'})`
  const command = ['--', process.execPath, '-e', post]
  const params = ['patient_id=p3', 'type=Consult', 'note=Other words'].flatMap((param) => ['--param', param])
  const cwd = project()
  const verifyRun = () => readback(['verify-run', '--verify', file, ...params, ...command], { cwd })
  const shadow = () =>
    readback(
      [
        'shadow',
        '--config',
        join(dir, 'shadow.proposed.yaml'),
        '--out',
        'out',
        '--quiet-s',
        '0.2',
        ...command,
      ],
      { cwd },
    )

  for (const refused of await Promise.all([verifyRun(), shadow()])) {
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('still awaits approval') })
  }
  expect(statSync(file).mode & 0o777).toBe(0o600)
  writeFileSync(file, text.replaceAll('    needs_operator_confirmation: true\n', ''))
  app.reset()
  expect(await verifyRun()).toMatchObject({ code: 0 })
  app.reset()
  await shadow()
  expect(JSON.parse(readFileSync(join(cwd, 'out/report.json'), 'utf8')).counts).toMatchObject({
    CONFIRMED: 1,
  })
})

test('--prove refuses a check that the fixture cannot serve', async () => {
  const app = await fixture('effect-e2e')
  const dir = await recordEncounter(app, [], { db: app.databaseUrl, params: ENCOUNTER })
  await expect(scaffold(dir, { prove: 'mockmed' })).rejects.toMatchObject({ code: 'prove-mismatch' })
})

if (hasSamples) {
  test("OpenAdapt's MockMed recording gives a check from its noted records, and its bundle's coverage", async () => {
    const out = project()
    const args = [
      'scaffold-verifier',
      join(samples, 'recordings/mockmed-triage-v3'),
      '--out',
      out,
      '--complete-read',
    ]
    const bundle = ['--bundle', join(samples, 'bundles/mockmed-triage-v3')]
    expect((await readback(args)).stdout).toContain('MISS: the read records failed: it was never run')

    const run = await readback([...args, ...bundle, '--prove', 'mockmed'])
    const { proof, check } = outputOf(out)
    expect(proof.misses).toEqual([])
    expect(check.effects[0].match).toEqual({ note: { param: 'note' }, patient_id: 'p1' })
    expect(proof.identity.applicable).toBeGreaterThan(0)
    expect(run.stdout).toContain(`${proof.identity.armed_before} of ${proof.identity.applicable} steps armed`)
  })
}
