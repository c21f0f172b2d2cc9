import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { shellWords } from '../../src/infer/learn/proposal-markdown.js'
import { fixture, recordEncounter } from '../scaffold/scaffolding.js'
import { binary, project, root } from '../support/cli.js'
import { available } from '../support/needs.js'
import { runProgram } from '../support/programs.js'
import { database } from '../support/databases.js'

const CLEAR_LINE = '\r\u001b[K'

/** Runs Node on a pseudo-terminal. `steps` are the lines that were drawn and erased, and `screen` is what stays. */
async function onTerminal(args, { cwd = root, before = '', after = '', TERM = 'xterm' } = {}) {
  const line = `${before} TERM=${TERM} NO_COLOR=1 ${shellWords([process.execPath, ...args])} ${after}`
  const { code, output } = await runProgram(
    'script',
    ['--quiet', '--return', '--command', line, '/dev/null'],
    { cwd },
  )
  const rows = output.split('\r\n').map((row) => row.split(CLEAR_LINE))
  const steps = rows.flatMap((row) => row.slice(0, -1)).filter(Boolean)
  return { code, steps, screen: rows.map((row) => row.at(-1)).join('\n') }
}

const named = (steps) => [...new Set(steps.map((step) => step.replace(/…( \d+ s)?$/, '')))]
const working = (work) => [
  '--input-type=module',
  '--eval',
  `import { withProgress } from './dist/cli/progress.js'
   await withProgress('Working', ${work}).catch(({ message }) => console.error(message))`,
]

describe.runIf(process.platform === 'linux' && available('script'))('on a terminal', () => {
  test('the line counts the seconds, fits the width, and is gone before an error', async () => {
    const work = `async (say) => {
      await new Promise((resolve) => setTimeout(resolve, 1300))
      say('\\u001b[2J' + 'x'.repeat(50))
      throw new Error('it failed') }`
    const { steps, screen } = await onTerminal(working(work), { before: 'stty columns 20;' })
    expect(steps).toEqual(expect.arrayContaining(['Working…', expect.stringMatching(/^Working… \d+ s$/)]))
    expect([steps.at(-1), screen]).toEqual(['\\u001b[2Jxxxxxxxxxx', 'it failed\n'])
  })

  test.each([
    ['stderr is a pipe', [], { after: '2>&1 | cat' }],
    ['the terminal is dumb', [], { TERM: 'dumb' }],
    ['only stdout is redirected', ['Working'], { after: '>/dev/null' }],
  ])('where %s, the steps shown are %j', async (_name, expected, options) => {
    const { steps, screen } = await onTerminal(working('async () => {}'), options)
    expect([named(steps), screen]).toEqual([expected, ''])
  })

  test('scaffold-verifier names each step of its proof', async () => {
    const recording = await recordEncounter(await fixture('mockmed'), ['/api/db'])
    const { steps, screen } = await onTerminal([
      binary,
      'scaffold-verifier',
      recording,
      '--prove=mockmed',
      '--complete-read',
    ])
    expect(named(steps).slice(0, 4)).toEqual([
      'Reading the recordings',
      'Finding the rules',
      'Trying faults on recording 1 of 1',
      expect.stringMatching(/^Proving on mockmed: \w+, 1 of \d+$/),
    ])
    expect(screen).toMatch(/^WORKING/)
  })

  test("qualify names each step of a trial, and leaves the command's output whole", async () => {
    const { url } = await database('sqlite', 'CREATE TABLE notes (text)')
    const cwd = project({
      'verify.yaml': `verifier: {kind: database, url: "${url}"}
effects: [{kind: record_written, table: notes, match: {text: a}, timeout_s: 0.01}]
frame: {database: {settle_s: 0.01}}
campaign: {trials: 1}`,
    })
    const words = 'qualify --verify verify.yaml --out out -- echo saved'.split(' ')
    const { steps, screen } = await onTerminal([binary, ...words], { cwd })
    expect(named(steps)).toEqual(
      ['Reading the records', 'Judging the write', 'Trying faults'].map((step) => `Trial 1 of 1: ${step}`),
    )
    expect(screen).toMatch(/^saved\nTrial 1: REFUTED\n/)
  })

  test("diff and verify-run name their steps around the command's output", async () => {
    const { url } = await database('sqlite', 'CREATE TABLE notes (text)')
    const cwd = project({
      'verify.yaml': `verifier: {kind: database, url: "${url}"}
effects: [{kind: record_written, table: notes, match: {text: a}, timeout_s: 0.01}]
frame: {database: {settle_s: 0.01}}`,
    })
    const diff = await onTerminal([binary, 'diff', '--db', url, '--', 'echo', 'saved'])
    expect([named(diff.steps), diff.screen]).toEqual([
      ['Reading the database', 'Finding the rows that moved'],
      'saved\nNo row moved.\n',
    ])
    const run = await onTerminal([binary, ...'verify-run --verify verify.yaml -- echo saved'.split(' ')], {
      cwd,
    })
    expect(named(run.steps)).toEqual(['Reading the records', 'Judging the write'])
    expect(run.screen).toMatch(/^saved\nREFUTED/)
  })

  test('analyze-shadow says that it is reading', async () => {
    const log = join(root, 'test/analyze/logs/table-round-1.jsonl')
    const { steps, screen } = await onTerminal([binary, 'analyze-shadow', log])
    expect([steps[0], screen]).toEqual(['Reading the log…', expect.stringMatching(/^DIAGNOSTIC/)])
  })
})
