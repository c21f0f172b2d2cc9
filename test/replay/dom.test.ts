import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { loadBundle } from '../../src/replay/bundle-file.js'
import { compile } from '../../src/replay/compile.js'
import { replayBundle } from '../../src/replay/replay-bundle.js'
import { project, readback, root } from '../support/cli.js'
import { available } from '../support/needs.js'
import { contractFor, fixture, recordingOf, saved } from './support.js'

test.skipIf(!available('chromium'))(
  'a MockMed save is recorded, scaffolded, approved and replayed with a new note; with its rows reordered, the replay halts',
  { timeout: 240_000 },
  async () => {
    const app = await fixture()
    const cwd = project()
    const run = (...args) => readback(args, { cwd })
    const driver = [process.execPath, join(root, 'test/replay/drive-mockmed.js')]
    expect(
      await run('record', '--out', 'rec', '--browser', `${app.url}/?fault=ok`, '--', ...driver),
    ).toMatchObject({ code: 0, stderr: '' })
    expect((await run('compile', 'rec', '--out', 'bundle')).stdout).toContain('armed on 5 of 5 steps')
    expect(await run('scaffold-verifier', 'rec', '--complete-read')).toMatchObject({ code: 0 })
    const proposed = readFileSync(join(cwd, 'rec/record_check.proposed.yaml'), 'utf8')
    writeFileSync(join(cwd, 'verify.yaml'), proposed.replace(/^.*needs_operator_confirmation.*\n/gm, ''))
    const intended = { ...saved, note: 'Swelling has gone down' }
    const replay = () =>
      run(
        'replay',
        'bundle',
        '--verify',
        'verify.yaml',
        '--param',
        `note=${intended.note}`,
        '--timeout-s',
        '30',
        '--json',
      )

    app.reset({ seedConcurrent: true })
    const good = await replay()
    expect([good.code, good.json().verdict, good.json().by, app.groundTruth(intended)]).toEqual([
      0,
      'CONFIRMED',
      'dom',
      'correct',
    ])

    app.reset({ seedConcurrent: true })
    app.reorderPatients()
    const [bundle, contract] = [await loadBundle(join(cwd, 'bundle')), contractFor(app)]
    const options = { contract, params: { note: intended.note }, timeoutS: 30 }
    expect(await replayBundle(bundle, options)).toMatchObject({
      halted: 'before step_000 (click): its element belongs to another record than the intended one',
      sent: false,
      result: { outcome: 'halted_before_effect' },
    })
    expect(app.groundTruth(intended)).toBe('absent')

    // Unarmed, the same steps do write to the wrong patient, and only the check says so.
    const unarmed = { ...bundle, steps: bundle.steps.map((step) => ({ ...step, identity_armed: false })) }
    expect(await replayBundle(unarmed, options)).toMatchObject({
      reportedDone: true,
      result: { verdict: 'REFUTED' },
    })
    expect(app.groundTruth(intended)).toBe('wrong_record')

    // The page gives up on the save, which has landed.
    app.reset()
    app.reorderPatients(false)
    app.setFault('timeout')
    expect(await replayBundle(bundle, options)).toMatchObject({
      halted: expect.stringContaining('timed out'),
      sent: true,
      result: { verdict: 'CONFIRMED' },
    })
  },
)

test.each([
  [{ action: 'drag' }, 'the action "drag" is not supported'],
  [{ guard: {} }, '"guard" is not supported'],
  [
    { identity_armed: true, anchor: { structural: { selector: '#a' }, context_text: 'row' } },
    'pixels or OCR',
  ],
])('a step with %j is refused before a browser starts', async (change, message) => {
  const bundle = compile(
    recordingOf([], { ...saved }, [{ i: 0, kind: 'click', t: 0, structural: { selector: '#a' } }]),
  )
  const options = { contract: contractFor({ url: 'http://127.0.0.1:1' }), baseUrl: 'http://127.0.0.1:1' }
  await expect(
    replayBundle({ ...bundle, steps: [{ ...bundle.steps[0], ...change }] }, options),
  ).rejects.toThrow(message)
})
