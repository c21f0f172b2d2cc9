import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest'
import { freePortPair } from '../../scripts/trials/app.js'
import { commandsOf } from '../docs/pages.js'
import { shopProject } from '../cli/shop-project.js'
import { root } from '../support/cli.js'
import { runProgram } from '../support/programs.js'
import { DAMAGE, ORDER } from '../monitor/shop.js'

const SLOW = 600_000
const SOURCES = [
  'bin',
  'scripts/bundle.js',
  'src',
  'examples',
  'schemas',
  'package.json',
  'package-lock.json',
  'tsconfig.json',
  '.gitignore',
]
const tool = (name) => join(root, 'node_modules/.bin', name)

// better-sqlite3 takes minutes to compile. npm runs every script through this shell, which gives that one
// package the checkout's binary, and runs all others, our `prepare` among them, as they are.
const SHELL = `#!/bin/sh
[ "$npm_package_name" = better-sqlite3 ] || exec /bin/sh "$@"
mkdir -p build/Release && cp "$BUILT_SQLITE" build/Release/
`

const USE = `import { loadContract, type Verdict, verify } from 'readback'
import { matchers } from 'readback/playwright'

const run = { params: { ref: 'ref-absent' }, actor: 7 }
const verdict: Verdict = (await verify(await loadContract('verify.yaml'), run, () => {})).verdict
// @ts-expect-error
const wrong: number = verdict
console.log(verdict, Object.keys(matchers).join())`

let work
let source

async function succeed(cwd, file, ...args) {
  const env = {
    npm_config_script_shell: join(work, 'shell'),
    npm_config_prefer_offline: 'true',
    npm_config_audit: 'false',
    BUILT_SQLITE: join(root, 'node_modules/better-sqlite3/build/Release/better_sqlite3.node'),
  }
  const { code, stdout, output } = await runProgram(file, args, { cwd, env })
  expect(code, output).toBe(0)
  return stdout
}

// A copy with no dist/, so that the package has to build itself, and not under the other tests.
beforeAll(async () => {
  work = mkdtempSync(join(tmpdir(), 'readback-package-'))
  source = join(work, 'source')
  writeFileSync(join(work, 'shell'), SHELL, { mode: 0o755 })
  for (const path of [...SOURCES, 'README.md', 'LICENSE'])
    cpSync(join(root, path), join(source, path), { recursive: true })
  const settings = ['user.name=test', 'user.email=test@example.com', 'commit.gpgsign=false']
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'Copy the sources']])
    await succeed(source, 'git', ...settings.flatMap((setting) => ['-c', setting]), ...args)
})
afterAll(() => rmSync(work, { recursive: true, force: true }))

async function packed() {
  symlinkSync(join(root, 'node_modules'), join(source, 'node_modules'))
  await succeed(source, 'npm', 'pack', '--pack-destination', work)
  const tarball = join(
    work,
    readdirSync(work).find((name) => name.endsWith('.tgz')),
  )
  await succeed(work, tool('publint'), 'run', tarball, '--strict')
  return tarball
}

/** The tutorial starts by installing the packed file. */
async function followTutorial(cwd) {
  const port = await freePortPair()
  onTestFinished(() => fetch(`http://127.0.0.1:${port}/`, { method: 'DELETE' }).catch(() => {}))
  const settings = [`PACKED=${await packed()}`, `PORT=${port}`, 'NO_COLOR=1']
  const printed = await succeed(cwd, 'env', ...settings, 'bash', '-euc', commandsOf('tutorial.md'))
  const outcomes =
    /^(CONFIRMED|REFUTED|UNCERTAIN|INDETERMINATE|Approved \d kinds?: .*|.* with exit code \d)/gm
  expect(printed.match(outcomes)).toEqual([
    'Approved 2 kinds: create-comment, create-ticket.',
    'CONFIRMED',
    'REFUTED',
    'CONFIRMED',
    'REFUTED',
    'stopped with exit code 1',
    'stale, with exit code 1',
    'Approved 1 kind: create-comment.',
  ])
  expect(printed).toContain('through sessions.user_id')
}

test.for([
  ['npm pack, as the tutorial says', followTutorial],
  // npm installs every development dependency for this, which takes minutes.
  ...(process.env.READBACK_LONG
    ? [['a git URL', (cwd) => succeed(cwd, 'npm', 'install', `git+file://${source}`)]]
    : []),
])('installed from %s, it runs, and imports with types', { timeout: SLOW }, async ([, install]) => {
  const { cwd, save } = await shopProject({}, { 'package.json': '{"private": true}', 'use.mts': USE })
  await install(cwd)
  const installed = (path) => existsSync(join(cwd, 'node_modules', path))
  expect(
    ['readback/schemas/verify.schema.json', 'readback/src', 'vitest', '@playwright'].filter(installed),
  ).toEqual(['readback/schemas/verify.schema.json'])
  expect(installed('readback/dist/web/browser/main.js')).toBe(true)

  const command = join(cwd, 'node_modules/.bin/readback')
  expect(await succeed(cwd, command, 'demo')).toMatch(/CONFIRMED.*REFUTED/s)
  const verifyRun = ['verify-run', '--verify', 'verify.yaml', '--params', 'params.json', '--actor', '7']
  expect(await succeed(cwd, command, ...verifyRun, ...save(ORDER))).toMatch(/^CONFIRMED/)
  expect((await runProgram(command, [...verifyRun, ...save(DAMAGE)], { cwd })).code).toBe(1)

  // With no skipLibCheck, so that a type from a package that users do not get is an error.
  const types = ['--types', 'node', '--typeRoots', join(root, 'node_modules/@types'), '--lib', 'es2023,dom']
  await succeed(cwd, tool('tsc'), '--strict', '--module', 'nodenext', ...types, 'use.mts')
  expect(await succeed(cwd, process.execPath, 'use.mjs')).toBe('REFUTED toWrite,toWriteNothing\n')
})
