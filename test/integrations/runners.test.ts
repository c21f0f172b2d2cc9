import { cpSync, mkdirSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { findChromium } from '../../src/recording/browser/launch.js'
import { project, root } from '../support/cli.js'
import { httpServer, reply } from '../support/http.js'
import { available } from '../support/needs.js'
import { runProgram } from '../support/programs.js'
import { DAMAGE, ORDER, shop } from '../monitor/shop.js'

/** A user's project. readback is copied into it, since Playwright compiles what lies outside node_modules. */
function consumer(files) {
  const cwd = project(files)
  const installed = join(cwd, 'node_modules/readback')
  for (const path of ['dist', 'package.json'])
    cpSync(join(root, path), join(installed, path), { recursive: true })
  symlinkSync(join(root, 'node_modules'), join(installed, 'node_modules'))
  for (const name of ['vitest', '@playwright/test', '@types/node', 'better-sqlite3']) {
    const link = join(cwd, 'node_modules', name)
    mkdirSync(dirname(link), { recursive: true })
    symlinkSync(join(root, 'node_modules', name), link)
  }
  return (program, ...args) => runProgram(join(root, 'node_modules/.bin', program), args, { cwd })
}

const PAGE = ['save', 'cancel', 'damage']
  .map((id) => `<form method="post" action="/${id}"><button id="${id}">${id}</button></form>`)
  .join('')

const SPEC = `
import { expect as baseExpect, test } from '@playwright/test'
import { matchers } from 'readback/playwright'

const expect = baseExpect.extend(matchers)
const order = ['verify.yaml', { ref: 'ref-zebra' }, { actor: 7 }] as const
test.beforeEach(({ page }) => page.goto('/'))

test('save', async ({ page }) => {
  await expect(() => page.click('#save')).toWrite(...order)
})
test('cancel', async ({ page }) => {
  await expect(() => page.click('#cancel')).toWriteNothing('DB_URL')
})
test('damage', async ({ page }) => {
  await expect(() => page.click('#damage')).toWriteNothing('DB_URL')
})
test('no such button', async ({ page }) => {
  await expect(() => page.click('#absent', { timeout: 100 })).not.toWrite(...order)
})
const watched = test.extend<{ reads: void }>({
  reads: [({}, use) => expect(use).toWriteNothing('DB_URL'), { auto: true }],
})
watched('inside a fixture', ({ page }) => page.click('#cancel'))
test('not awaited', ({ page }) => {
  expect(() => page.click('#cancel')).toWrite(...order)
})`

if (available('chromium'))
  test('Playwright Test judges clicks in Chromium', { timeout: 240_000 }, async () => {
    const { db, text } = await shop({ effect: { timeout_s: 2 } })
    const app = await httpServer(async ({ url }) => {
      const sql = { '/save': ORDER, '/damage': DAMAGE }[url.pathname]
      if (sql) await db.exec(sql)
      return reply(PAGE, { headers: { 'content-type': 'text/html' } })
    })
    const config = {
      timeout: 0,
      use: { baseURL: app.url, launchOptions: { executablePath: findChromium() } },
    }
    const run = consumer({
      'verify.yaml': text,
      'shop.spec.ts': SPEC.replaceAll('DB_URL', db.url),
      'playwright.config.ts': `export default ${JSON.stringify(config)}`,
    })
    const { stdout } = await run('playwright', 'test', '--reporter=json')
    const { suites, errors } = JSON.parse(stdout)
    expect(errors).toEqual([])
    const results = suites[0].specs.map(({ title, tests }) => [
      title,
      tests[0].results[0].error?.message ?? 'passed',
    ])
    expect(Object.fromEntries(results)).toEqual({
      save: 'passed',
      cancel: 'passed',
      damage: expect.stringContaining('"owner" → "title-walrus"'),
      'no such button': expect.stringContaining('The write threw'),
      'inside a fixture': 'passed',
      'not awaited': expect.stringContaining('Await the assertion'),
    })
  })

const VITEST_SPEC = `
import Sqlite from 'better-sqlite3'
import { aroundEach, describe, expect, test } from 'vitest'
import { matchers } from 'readback/vitest'

expect.extend(matchers)
const order = (ref) => ['verify.yaml', { ref }, { actor: 7 }]
const save = (ref) => Sqlite('DB_FILE').prepare('INSERT INTO orders VALUES (NULL, ?, 7)').run(ref)

test('hangs', { timeout: 1000 }, () => expect(() => new Promise(() => {})).toWrite(...order('A')))
test('stores the order of the test that hung too', () =>
  expect(() => [save('A'), save('B')]).toWrite(...order('B')))
test('correct', () => expect(() => save('C')).toWrite(...order('C')))
describe('', () => {
  aroundEach((run) => expect(run).toWriteNothing('DB_FILE', { settleS: 0 }))
  test('inside a hook', () => {})
})
describe.concurrent('', () => {
  test('slower neighbour', () => expect(() => {}).toWriteNothing('DB_FILE'))
  test('faster neighbour', () => {})
})
test('not awaited', () => void expect(() => save('D')).toWriteNothing('DB_FILE'))`

test('in Vitest a check does not outlive its test', { timeout: 240_000 }, async () => {
  const { db, text } = await shop()
  await db.exec('PRAGMA journal_mode = WAL')
  const run = consumer({
    'verify.yaml': text,
    'shop.test.js': VITEST_SPEC.replaceAll('DB_FILE', db.url.slice('sqlite:'.length)),
  })
  const { stdout } = await run('vitest', 'run', '--reporter=json', '--testTimeout=60000')
  const results = JSON.parse(stdout).testResults[0].assertionResults
  expect(Object.fromEntries(results.map((one) => [one.title, one.failureMessages[0] ?? one.status]))).toEqual(
    {
      hangs: expect.not.stringMatching(/^passed/),
      'stores the order of the test that hung too': expect.stringContaining('REFUTED'),
      correct: 'passed',
      'inside a hook': 'passed',
      'slower neighbour': 'passed',
      'faster neighbour': 'passed',
      'not awaited': expect.stringContaining('Await the assertion'),
    },
  )
})

const TYPED_USE = `
const save = async () => 1
const done: Promise<void> = expect(save).toWrite('verify.yaml', { ref: 'a' }, { actor: 7 })
await expect(save).not.toWrite(await loadContract('verify.yaml'))
await expect(save).toWriteNothing(await connect('sqlite:app.db'), { settleS: 0 })
// @ts-expect-error
await expect(save).toWrite(42)
// @ts-expect-error
await expect(save).toWriteNothing()
// @ts-expect-error
await expect(save()).toWrite('verify.yaml')`

test('the matchers are typed in both runners', { timeout: 240_000 }, async () => {
  const imports = (runner) =>
    `import { connect, loadContract } from 'readback'\nimport { matchers } from 'readback/${runner}'\n`
  const run = consumer({
    'a.mts': `${imports('vitest')}import { expect } from 'vitest'\nexpect.extend(matchers)${TYPED_USE}`,
    'b.mts': `${imports('playwright')}import { expect as base } from '@playwright/test'
      const expect = base.extend(matchers)${TYPED_USE}`,
  })
  const flags = '--noEmit --strict --skipLibCheck --module nodenext --types node'.split(' ')
  expect(await run('tsc', ...flags, 'a.mts', 'b.mts')).toMatchObject({ code: 0, output: '' })
})
