import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { loadRecording } from '../../src/recording/load-recording.js'
import { loadBundle } from '../../src/replay/bundle-file.js'
import { compile } from '../../src/replay/compile.js'
import { isRightRecord } from '../../src/replay/identity.js'
import { identityCoverage, writeIdentityProposal } from '../../src/replay/identity-coverage.js'
import { wayOf } from '../../src/replay/replay-bundle.js'
import { project, root } from '../support/cli.js'
import { recordingOf } from './support.js'

const click = (i, more) => ({ i, kind: 'click', t: i, x: 1, y: 1, ...more })
const recording = recordingOf([], { mrn: 'MRN-1041' }, [
  click(0, { structural: { selector: '#a' }, structured_identity: 'Patient AMRN-1041Knee' }),
  click(1, { structural: { selector: '#b', role: 'option', name: 'Ward north' } }),
  click(2, { structural: { selector: '#c', role: 'button', name: 'Save' }, title_before: 'Chart MRN-1041' }),
  { i: 3, kind: 'scroll', t: 3, x: 1, y: 1 },
])
const bundle = compile(recording)
const unarmed = { ...bundle, steps: bundle.steps.map((step) => ({ ...step, identity_armed: false })) }

test('a compiled step knows its record by a hash, in which a param stands for its value', () => {
  const isRight = (identity, mrn) => isRightRecord(bundle.steps[0], { identity }, bundle.params, { mrn })
  expect(JSON.stringify(bundle.steps[0])).not.toContain('Knee')
  expect(isRight(' PATIENT\n aMRN-1041knee', 'MRN-1041')).toBe(true)
  expect(isRight('Patient AMRN-1014Knee', 'MRN-1041')).toBe(false)
  expect(isRight('Patient AMRN-1014Knee', 'MRN-1014')).toBe(true)
  expect(isRight('Patient AMRN-1041Knee', 'MRN-1014')).toBe(false)
  expect(isRight(undefined, 'MRN-1041')).toBe(false)
})

test('only what the replayer checks is proposed, and the text stays out of the summary', () => {
  const { summary, proposals } = identityCoverage(unarmed, recording)
  expect(summary).toMatchObject({
    applicable: 3,
    armed_before: 0,
    armed_after: 2,
    seen_not_checkable: [{ step_id: 'step_002', basis: 'title' }],
    still_unarmed: ['step_002'],
  })
  expect(JSON.stringify(summary)).not.toMatch(/Patient|Ward|1041/)
  expect(proposals.map(({ contains_params }) => contains_params)).toEqual([['mrn'], []])
  const option = { id: 'step_001', action: 'click', anchor: { structured_identity: proposals[1].value } }
  expect(
    ['Ward north', 'Ward south'].map((name) => isRightRecord(option, { role: 'option', name }, {}, {})),
  ).toEqual([true, false])
  expect(identityCoverage({ ...unarmed, surface: 'windows' }, recording).proposals).toEqual([])
})

test('the proposal is private, and is written only if there is one', async () => {
  const dir = project()
  await writeIdentityProposal(dir, [])
  expect(readdirSync(dir)).toEqual([])
  const file = await writeIdentityProposal(dir, identityCoverage(unarmed, recording).proposals)
  expect(statSync(file).mode & 0o777).toBe(0o600)
  expect(JSON.parse(readFileSync(file, 'utf8'))).toMatchObject({ approved: false, proposals: { length: 2 } })
})

const samples = join(root, '../shared/samples/openadapt')
if (existsSync(samples)) {
  const load = async (name) => [
    await loadBundle(join(samples, 'bundles', name)),
    await loadRecording(join(samples, 'recordings', name)),
  ]

  test.each([
    ['mockmed-triage-v3', 5, 5],
    ['showcase', 8, 0],
    ['showcase-openemr', 9, 3],
  ])("OpenAdapt's %s has %i steps that could be armed, and %i that are", async (name, applicable, armed) => {
    expect(identityCoverage(...(await load(name))).summary).toMatchObject({
      applicable,
      armed_before: armed,
      armed_after: armed,
    })
  })

  test("OpenAdapt's own hashes fit the text that it recorded", async () => {
    const [{ steps, params }, { events }] = await load('mockmed-triage-v3')
    const fits = (at, from) =>
      isRightRecord(steps[at], { identity: events[from].structured_identity }, params, params)
    expect([fits(0, 0), fits(5, 5), fits(0, 5)]).toEqual([true, true, false])
  })

  test('a program is refused for replay, and still has a coverage', async () => {
    const loop = await loadBundle(join(samples, 'bundles/showcase-encounter-loop'))
    expect(() => wayOf(loop, 'dom')).toThrow('"program" is not supported')
    expect(identityCoverage(loop, { events: [] }).summary.applicable).toBe(0)
  })
}
