import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { pathToFileURL } from 'node:url'
import { expect, onTestFinished, test } from 'vitest'
import { binary, project } from '../support/cli.js'
import { shopProject } from './shop-project.js'

/** Preloaded into the command. When it first renames a draft, it does `work`, which never ends. */
const stuckIn = (work) => `
  import { execFileSync } from 'node:child_process'
  import fs from 'node:fs'
  import { syncBuiltinESMExports } from 'node:module'
  fs.promises.rename = async () => {
    fs.writeSync(2, 'stuck\\n')
    ${work}
  }
  syncBuiltinESMExports()`

async function interrupted(work, presses = 1) {
  const { cwd } = await shopProject()
  const temporary = project()
  const preload = pathToFileURL(join(project({ 'stuck.mjs': stuckIn(work) }), 'stuck.mjs')).href
  const args = 'verify-run --verify verify.yaml --params params.json --actor 7 --out out --json'.split(' ')
  const child = spawn(process.execPath, ['--import', preload, binary, ...args, '--', 'true'], {
    cwd,
    env: { ...process.env, TMPDIR: temporary },
  })
  onTestFinished(() => child.kill('SIGKILL'))
  const said = { stdout: '', stderr: '' }
  for (const name of ['stdout', 'stderr']) child[name].on('data', (text) => (said[name] += text))
  const closed = once(child, 'close')
  await expect.poll(() => said.stderr, { timeout: 30_000 }).toBe('stuck\n')
  expect(readdirSync(temporary)).not.toEqual([])
  for (let press = 0; press < presses; press++) {
    child.kill('SIGINT')
    await sleep(5)
  }
  const [code, signal] = await closed
  return { code, signal, ...said, left: [...readdirSync(temporary), ...readdirSync(join(cwd, 'out'))] }
}

test.each([
  ['computes', 'for (;;);', 1],
  ['computes, and the key press arrives twice', 'for (;;);', 2],
  ['waits', 'await new Promise(() => setInterval(() => {}, 1000))', 1],
])('Ctrl-C ends a command that %s, and leaves nothing', async (_, work, presses) => {
  const run = await interrupted(work, presses)
  expect(run).toMatchObject({ code: 130, left: [] })
  expect(run.stderr).toMatch(/^stuck\nreadback: interrupted\nThere is no verdict\..*\n$/)
  expect(JSON.parse(run.stdout).error.code).toBe('interrupted')
})

test('Ctrl-C kills a command that is stuck outside JavaScript', async () => {
  const run = await interrupted(`execFileSync('cat', [], { stdio: ['inherit', 'ignore', 'ignore'] })`)
  expect(run.signal).toBe('SIGKILL')
})
