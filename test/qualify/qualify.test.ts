import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { qualify } from '../../src/prove/qualify/qualify.js'
import { saveBundle } from '../../src/replay/bundle-file.js'
import { compile } from '../../src/replay/compile.js'
import { junitXml } from '../../src/render/junit.js'
import { contractText, fixture, post, recordingOf, saved, server } from '../replay/support.js'
import { project, readback, root } from '../support/cli.js'

const appSection = (app, reset = '{http: {url: /api/reset, body: {seed_concurrent: true}}}') =>
  `app: {name: MockMed, version: 1.10, url: "${app.url}", reset: ${reset}}\n`
const ONCE = 'campaign: {trials: 1}\n'

async function setUp(app, contract, files = {}) {
  const cwd = project({ 'verify.yaml': contract, ...files })
  await saveBundle(join(cwd, 'bundle'), compile(recordingOf([post(`${app.url}/api/encounter`, saved)])))
  return { cwd, verify: join(cwd, 'verify.yaml'), bundle: join(cwd, 'bundle') }
}
const records = async (app) => (await (await fetch(`${app.url}/api/db`)).json()).records
const byCommand = (app, ...more) => [
  process.execPath,
  join(root, 'test/qualify/save.js'),
  `${app.url}/api/encounter`,
  ...more,
]

test('a bundle passes three trials, and its reports hold no record value', { timeout: 60_000 }, async () => {
  const app = await fixture()
  const { cwd } = await setUp(app, contractText(app, appSection(app)))
  const { code } = await readback(
    ['qualify', 'bundle', '--verify', 'verify.yaml', '--out', 'out', '--junit', 'out/junit.xml'],
    { cwd },
  )
  const read = (name) => readFileSync(join(cwd, 'out', name), 'utf8')
  const result = JSON.parse(read('result.json'))
  expect(result).toMatchObject({
    status: 'pass',
    app: { version: '1.10' },
    fresh_params: ['note'],
    counts: { trials: 3, confirmed: 3, missed: 0 },
  })
  expect(code).toBe(0)
  const caught = result.trials[2].faults
    .filter((fault) => fault.result === 'caught')
    .map(({ fault }) => fault)
  expect(caught).toEqual(
    expect.arrayContaining([
      'no_persist',
      'partial',
      'duplicate',
      'wrong_record',
      'stale',
      'changed',
      'deleted',
    ]),
  )
  expect(read('QUALIFICATION.md')).toContain('a stray write to anything that the reads do not show')
  expect(read('junit.xml')).toContain('failures="0" errors="0"')
  const files = [
    'result.json',
    'qualification/result.json',
    'campaign-summary.json',
    'QUALIFICATION.md',
    'junit.xml',
  ]
  expect(files.map(read).join()).not.toMatch(/knee|colleague|\bp[12]\b/)
  expect(await records(app)).toMatchObject([
    { source: 'other' },
    { note: expect.stringMatching(/Monday [a-z]{6}$/) },
  ])
})

test('a command passes under a database contract, with one set of params for each trial', async () => {
  const app = await fixture('effect-e2e')
  const contract = `verifier: {kind: database, url: "${app.databaseUrl}"}
effects:
  - {kind: record_written, table: encounters, count_new_only: true,
     match: {patient_id: {param: patient_id}, type: Triage, note: {param: note}, source: replay}}
frame: {database: {settle_s: 0.05, allow_tables: [{table: banner, mode: skip, reason: It is the screen.}]}}
inputs: {source: file, file: runs.jsonl}
campaign: {trials: 2}`
  const { verify } = await setUp(app, contract, {
    'runs.jsonl': '{"patient_id":"p1","note":"a"}\n{"patient_id":"p3","note":"b"}\n',
  })
  const result = await qualify({ verify, command: byCommand(app) })
  expect(result).toMatchObject({ failures: [], writer: 'command', counts: { confirmed: 2 } })
  expect(result.trials[1].faults).toContainEqual(
    expect.objectContaining({ fault: 'collateral_unaudited', result: 'caught' }),
  )
  const { records: rows } = await (await fetch(`${app.url}/api/records`)).json()
  expect(rows.slice(1).map(({ note }) => note)).toEqual(['a', 'b'])
})

test('a contract that does not check the note fails', async () => {
  const app = await fixture()
  const result = await qualify(
    await setUp(app, contractText(app, `${ONCE}not_stored: [note]`).replace(', note: {param: note}', '')),
  )
  expect(result).toMatchObject({ status: 'fail', counts: { confirmed: 1 } })
  expect(result.failures.join()).toContain('MISSED partial')
})

test('a contract that froze the recorded note fails', async () => {
  const app = await fixture()
  const contract = contractText(app, `${ONCE}not_stored: [note]`).replace('{param: note}', saved.note)
  expect(await qualify(await setUp(app, contract))).toMatchObject({
    status: 'fail',
    trials: [{ verdict: 'REFUTED' }],
  })
})

test('a command that froze its note fails', async () => {
  const app = await fixture()
  const { verify } = await setUp(app, contractText(app, ONCE))
  const result = await qualify({ verify, params: saved, command: byCommand(app, JSON.stringify(saved)) })
  expect(result).toMatchObject({ status: 'fail', trials: [{ verdict: 'REFUTED' }], counts: { caught: 0 } })
})

test.each([
  ['before the save', () => true],
  ['after the save', (got) => got.length > 0],
])('a read that fails %s is neither empty nor a caught fault', async (_, fails) => {
  const app = await server((response, { method }) =>
    method === 'GET' && fails(app.got)
      ? response.writeHead(401).end('{"records":[]}')
      : response.end('{"records":[]}'),
  )
  const result = await qualify(await setUp(app, contractText(app, ONCE)))
  expect(result).toMatchObject({
    status: 'fail',
    trials: [{ verdict: 'INDETERMINATE' }],
    counts: { caught: 0, missed: 0 },
  })
})

test('a save that timed out fails its trial, though its record is there', async () => {
  const app = await fixture()
  app.setFault('timeout')
  const result = await qualify({ ...(await setUp(app, contractText(app, ONCE))), timeoutS: 2 })
  expect(result).toMatchObject({
    status: 'fail',
    trials: [{ verdict: 'CONFIRMED', halted: 'the save timed out after 2 s' }],
  })
})

test('after a reset that fails, nothing is written', async () => {
  const app = await fixture()
  const result = await qualify(await setUp(app, contractText(app, appSection(app, '{command: exit 4}'))))
  expect(result.failures).toEqual(['trial 1 stopped: app.reset failed. The command exited with code 4.'])
  expect(app.groundTruth(saved)).toBe('absent')
})

test('all problems of the setup are listed before anything runs', { timeout: 60_000 }, async () => {
  const app = await fixture()
  const more = `    needs_operator_confirmation: true
app: {name: MockMed, url: "${app.url}", reset: {python: "hooks:reset"}}
save_step: step_099
inputs: {unique: [email]}
campaign: {trials: 0}`
  const { cwd } = await setUp(app, contractText(app, more))
  const { code, stderr } = await readback(['qualify', 'bundle', '--verify', 'verify.yaml', '--out', 'out'], {
    cwd,
  })
  expect(code).toBe(2)
  for (const problem of [
    'awaits approval',
    'app.version',
    'app.reset.python: is not supported',
    'step_099',
    '"email"',
    'campaign.trials',
  ]) {
    expect(stderr).toContain(problem)
  }
  expect([existsSync(join(cwd, 'out')), app.groundTruth(saved)]).toEqual([false, 'absent'])
})

test('JUnit XML counts its cases, and escapes any name', () => {
  const cases = [
    { name: 'a<b\u0000', status: 'passed', seconds: 1.5 },
    { name: 'c', status: 'failure', reasons: ['"x" & y', 'z'] },
  ]
  expect(junitXml('run', [{ name: 'one', cases }])).toBe(`<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="run" tests="2" failures="1" errors="0" skipped="0">
  <testsuite name="one" tests="2" failures="1" errors="0" skipped="0">
    <testcase classname="one" name="a&#60;b\\u0000" time="1.500"/>
    <testcase classname="one" name="c" time="0.000"><failure message="&#34;x&#34; &#38; y">&#34;x&#34; &#38; y&#10;z</failure></testcase>
  </testsuite>
</testsuites>
`)
})
