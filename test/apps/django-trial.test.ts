import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { describe, expect, test } from 'vitest'
import { faultsOf } from '../../scripts/trials/sql-faults.js'
import { totals, trialText } from '../../scripts/trials/table.js'
import { choose } from '../../scripts/trials/trial.js'
import { project, root } from '../support/cli.js'
import { available } from '../support/needs.js'

const run = promisify(execFile)
const trial = (...args) => run(process.execPath, [join(root, 'scripts/trials/main.js'), ...args])

describe.runIf(available('django'))('Django admin, with no hand-written YAML', () => {
  test('correct writes are confirmed, and each fault is refuted', { timeout: 480_000 }, async () => {
    const keep = project()

    const { stdout } = await trial('django/user-edit', 'django/group-create', '--keep', keep)

    const report = JSON.parse(readFileSync(join(keep, 'trial.json'), 'utf8'))
    expect(report.totals).toMatchObject({ kinds: 2, passed: 2, refuted: 20, uncertain: 0, confirmed: 0 })
    expect(stdout).toContain('| django/group-create | 10 | 10 | 0 | 0 | 1 | working, ')
  })
})

test("the trial describes each kind that an app's script can write, with every fault", async () => {
  for (const { description, kinds } of await choose([])) {
    const { stdout } = await run(join(root, 'scripts/apps', description.name, 'app.sh'), ['kinds'])

    expect(kinds).toEqual(stdout.trim().split('\n'))
    for (const kind of kinds) expect(faultsOf(description, description.kinds[kind])).toHaveLength(11)
  }
})

test('a confirmed bad write is counted and named, and a fault with no meaning is no pass', () => {
  const faults = [
    { fault: 'undone', verdict: 'CONFIRMED' },
    { fault: 'wrong counter', verdict: 'n/a' },
  ]
  const scaffold = { status: 'working', seconds: 1, unchecked: [], optIn: [], questions: [] }
  const results = [{ app: 'shop', kind: 'order', scaffold, runs: [{ excuses: [], correct: [], faults }] }]

  expect(totals(results)).toMatchObject({ passed: 0, refuted: 0, confirmed: 1 })
  expect(trialText(results, 3)).toContain('- shop/order, "undone" CONFIRMED')
})

test('an unknown kind is refused, with the kinds that there are', async () => {
  await expect(trial('django/user-rename')).rejects.toMatchObject({
    code: 2,
    stderr: expect.stringContaining('Choose from user-create, user-edit'),
  })
})
