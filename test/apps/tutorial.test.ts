import { execFile, execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { expect, onTestFinished, test } from 'vitest'
import { freePortPair } from '../../scripts/trials/app.js'
import { commandsOf } from '../docs/pages.js'
import { project, root } from '../support/cli.js'
import { available } from '../support/needs.js'

test('the guide to a first verdict does what it says', { timeout: 120_000 }, async () => {
  const env = { ...process.env, WORK: project(), NO_COLOR: '1' }
  const { stdout } = await promisify(execFile)('bash', ['-euc', commandsOf('first-verdict.md')], {
    cwd: root,
    env,
  })

  expect(stdout).toContain('1 row moved in 1 table')
  expect(stdout.match(/^(CONFIRMED|REFUTED|INDETERMINATE|exit code \d)/gm)).toEqual([
    'CONFIRMED',
    'REFUTED',
    'exit code 1',
    'REFUTED',
    'exit code 1',
  ])
})

test.runIf(process.env.READBACK_LONG && available('gitea'))(
  'the guide to the separate steps does what it says',
  { timeout: 400_000 },
  async () => {
    const script = commandsOf('step-by-step.md')
    const work = project()
    onTestFinished(
      () => void execFileSync(join(root, 'scripts/apps/gitea/app.sh'), ['down', join(work, 'gitea')]),
    )
    const env = { ...process.env, WORK: work, PORT: String(await freePortPair()), NO_COLOR: '1' }
    const { stdout } = await promisify(execFile)('bash', ['-euc', script], { cwd: root, env })

    expect(stdout).toMatch(/\d+ rows moved in 5 tables/)
    const verdicts = stdout.match(/^(WORKING|DRAFT|CONFIRMED|REFUTED|UNCERTAIN|INDETERMINATE)\b/gm)
    expect(verdicts).toEqual(['WORKING', 'CONFIRMED', 'CONFIRMED', 'REFUTED'])
    expect(stdout).toMatch(/content is not as intended[^]*stopped with exit code 1/)
  },
)
