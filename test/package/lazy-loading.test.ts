import { join } from 'node:path'
import { expect, test } from 'vitest'
import { binary, project, root } from '../support/cli.js'
import { runProgram } from '../support/programs.js'

const HEAVY =
  /^(playwright.*|@playwright|@platformatic|@modelcontextprotocol|@?vitest|better-sqlite3|pg|mysql2|undici|prom-client)$/

// A hook sees what is imported, and the cache what is required.
const HOOKS = `import { writeSync } from 'node:fs'
  export function load(url, context, next) {
    writeSync(2, url + '\\n')
    return next(url, context)
  }`
const PRELOAD = `import { writeSync } from 'node:fs'
  import { createRequire, register } from 'node:module'
  register('./hooks.mjs', import.meta.url)
  process.on('exit', () => writeSync(2, Object.keys(createRequire(import.meta.url).cache).join('\\n')))`

async function packagesLoadedBy(...args) {
  const preload = join(project({ 'hooks.mjs': HOOKS, 'preload.mjs': PRELOAD }), 'preload.mjs')
  const { code, output } = await runProgram(process.execPath, ['--import', preload, ...args], { cwd: root })
  expect(code, output).toBe(0)
  return [...new Set(output.match(/(?<=node_modules\/)[^/]+/g))]
}

test.each([[['--help']], [['mcp', '--help']]])('%j loads nothing heavy', async (args) => {
  const loaded = await packagesLoadedBy(binary, ...args)
  expect(loaded.filter((name) => name !== 'picocolors')).toEqual(['commander'])
})

test('verify-run comes from one file, and loads no driver before it needs one', async () => {
  expect(await packagesLoadedBy(binary, 'verify-run', '--help')).toEqual([])
})

test('the library and the matchers load no browser driver, MCP SDK, test runner or database driver', async () => {
  const script = "import 'readback'; import 'readback/vitest'; import 'readback/playwright'"
  const loaded = await packagesLoadedBy('--input-type=module', '-e', script)
  expect(loaded).toContain('zod')
  expect(loaded.filter((name) => HEAVY.test(name))).toEqual([])
})
