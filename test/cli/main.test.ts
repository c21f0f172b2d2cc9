import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { project, readback } from '../support/cli.js'
import { shopProject } from './shop-project.js'

test('the demo confirms the good save, refutes the others with reasons, and cleans up', async () => {
  const temporary = project()
  const run = await readback(['demo'], { env: { TMPDIR: temporary } })
  expect(run.code).toBe(0)
  expect(run.stdout.match(/readback: CONFIRMED\n +\S/g)).toHaveLength(1)
  expect(run.stdout.match(/readback: REFUTED\n +\S/g)).toHaveLength(6)
  expect(readdirSync(temporary)).toEqual([])
})

test('diff prints a large result whole, with exact numbers', async () => {
  const { db, save } = await shopProject()
  const sql = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000)
    INSERT INTO history SELECT i, 9007199254740993 FROM n`
  const run = await readback(['diff', '--db', db.url, '--json', ...save(sql, 'console.log("noise")')])
  expect(run.code).toBe(0)
  expect(run.json()).toMatchObject({ method: expect.any(String), gaps: [], command: { exit_code: 0 } })
  expect(run.json().changes).toHaveLength(3000)
  expect(run.json().changes[0].after.order_id).toBe('9007199254740993')
})

test('diff exits 3 where the database is gone afterwards', async () => {
  const { db } = await shopProject()
  const run = await readback(['diff', '--db', db.url, '--', 'rm', db.url.slice('sqlite:'.length)])
  expect(run.code).toBe(3)
  expect(run.stdout).toContain('What could not be seen')
})

test('a command that cannot be started is refused', async () => {
  const { db } = await shopProject()
  const run = await readback(['diff', '--db', db.url, '--', './absent-program'])
  expect([run.code, run.stdout]).toEqual([2, ''])
  expect(run.stderr).toContain('cannot start "./absent-program"')
})

test.each([
  [[], /name a command/],
  [['dif'], /Did you mean diff/],
  [['diff', '--', 'true'], /--db/],
  [['diff', '--db', 'a.db'], /needs a COMMAND/],
  [['diff', '--db', 'a.db', 'true'], /goes after --/],
  [['diff', '--db', 'a.db', '--method', 'guess'], /auto, scan, log/],
  [['diff', '--db', 'a.db', '--bd=mysql://app:hunter2@127.0.0.1/app'], /unknown option/],
  [['demo', '--', 'true'], /runs no COMMAND/],
  [['verify-run', '--verify', 'absent.yaml', '--', 'true'], /absent\.yaml: cannot read/],
])('%j exits 2 with a message and no stack trace', async (args, message) => {
  const run = await readback(args)
  expect([run.code, run.stdout]).toEqual([2, ''])
  expect(run.stderr).toMatch(message)
  expect(run.stderr).not.toMatch(/^\s+at |hunter2/m)
})

const preloading = (script) => ({
  NODE_OPTIONS: `--import ${pathToFileURL(join(project({ 'preload.mjs': script }), 'preload.mjs'))}`,
})

test('a crash exits 3, which no caller takes for a verdict', async () => {
  const env = preloading(`const timer = setInterval(() => {
    if (process.listenerCount('beforeExit') === 0) return
    clearInterval(timer)
    Promise.reject(new Error('boom'))
  })`)
  const run = await readback(['demo', '--json'], { env })
  expect(run.code).toBe(3)
  expect(run.json().error).toMatchObject({ code: 'internal-error', message: 'internal error: boom' })
})

test.each([[['--help']], [['verify-run', '--help']]])('%j loads no parser and no driver', async (args) => {
  const env = preloading(`import { register } from 'node:module'
    register('data:text/javascript,' + encodeURIComponent(\`export function resolve(name, context, next) {
      if (/^(zod|yaml|undici|pg|mysql2|better-sqlite3)/.test(name)) throw new Error(name)
      return next(name, context)
    }\`))`)
  const run = await readback(args, { env })
  expect([run.code, run.stderr]).toEqual([0, ''])
  expect(run.stdout).toContain('Usage: readback')
})
