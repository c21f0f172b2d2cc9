// Shows tags on the Django admin, under OpenTelemetry's SQL comments. Several clients add groups at once through shadow,
// while a colleague renames others past it. Some requests also edit a user, in a transaction of their own.
import { execFile } from 'node:child_process'
import { mkdirSync, mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { Argument, Command } from 'commander'
import { updateResults } from '../results-page.js'
import { installApp, startApp, stopAppsOnSignal } from './app.js'
import description from './apps/django.js'
import { readback, whileListening } from './cli.js'
import { confirm, record, scaffold, SHADOW } from './steps.js'

const ENGINES = ['postgres', 'mariadb']
const [CLIENTS, WRITES, STRAY_EVERY] = [4, 100, 10]
const COLLEAGUE_PAUSE_MS = 300
const run = promisify(execFile)
const beside = (name) => fileURLToPath(new URL(`tags/${name}`, import.meta.url))

const command = new Command('npm run trial:tags --')
  .addArgument(new Argument('[engines...]', 'both, if none is named').choices(ENGINES))
  .option('--keep <dir>', 'keep the recordings, checks and reports here')
  .option('--docs', 'replace the figures in docs/results.md')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
const { keep, docs } = command.opts()
const scratch = mkdtempSync(join(tmpdir(), 'readback-tags-'))
process.on('exit', () => rmSync(scratch, { recursive: true, force: true }))
stopAppsOnSignal()

async function installTracing() {
  const python = join(scratch, 'venv/bin/python')
  await run('/usr/bin/python3', ['-m', 'venv', '--system-site-packages', join(scratch, 'venv')])
  await run(python, ['-m', 'pip', 'install', '--requirement', beside('requirements.txt')])
  process.env.DJANGO_LAUNCHER = `${python} -B ${beside('launch.py')}`
}

/** Gives a function that posts a group's form as that user. */
async function formsOf(app, user) {
  const cookie = readFileSync(join(app.dir, `${user}.cookie`), 'utf8')
  const page = await fetch(`${app.url}/admin/auth/group/add/`, { headers: { cookie } })
  const [, token] = /name="csrfmiddlewaretoken" value="(\w+)"/.exec(await page.text())
  return async (base, path, name, permissions) => {
    const body = new URLSearchParams({ csrfmiddlewaretoken: token, name })
    for (const permission of permissions) body.append('permissions', `${permission}`)
    const options = { method: 'POST', headers: { cookie }, body }
    const reply = await fetch(`${base}/admin/auth/group/${path}/`, { ...options, redirect: 'manual' })
    await reply.arrayBuffer()
    if (reply.status !== 302) throw new Error(`the app answered ${reply.status} to ${path}`)
  }
}

/** Returns shadow's items, and says of each whether its write had a stray transaction. */
async function crowd(app, folder, out, flags) {
  const [alice, bob] = [await formsOf(app, 'alice'), await formsOf(app, 'bob')]
  const strays = new Set()
  const args = ['shadow', '--config', SHADOW, '--actor', `${description.users.alice}`, '--out', out, ...flags]
  await whileListening(folder, args, async ({ url }) => {
    let [sent, turn] = [0, Promise.resolve()]
    const client = async () => {
      while (sent < WRITES) {
        // Requests set out a moment apart, so that shadow numbers them in the order of `sent`.
        await (turn = turn.then(() => sleep(30)))
        if (sent === WRITES) return
        const n = ++sent
        if (n % STRAY_EVERY === 5) strays.add(n)
        await alice(url, 'add', `Crew ${out} ${n}${strays.has(n) ? '!' : ''}`, [1 + (n % 8), 9 + (n % 7)])
      }
    }
    const colleague = async () => {
      for (let n = 0; sent < WRITES; n++) {
        await bob(app.url, `${1 + (n % 20)}/change`, `Renamed ${out} ${n}`, [4])
        await sleep(COLLEAGUE_PAUSE_MS)
      }
    }
    await Promise.all([colleague(), ...Array.from({ length: CLIENTS }, client)])
  })
  const { items } = JSON.parse(readFileSync(join(folder, out, 'report.json'), 'utf8'))
  return items.map((item) => ({ ...item, isStray: strays.has(item.writes[0].seq) }))
}

function rowOf(engine, label, items) {
  const [correct, stray] = [false, true].map((isStray) => items.filter((item) => item.isStray === isStray))
  const counts = (some) =>
    ['CONFIRMED', 'UNCERTAIN', 'REFUTED']
      .map((verdict) => some.filter(({ final }) => final === verdict).length)
      .join(' / ')
  const besideColleague = items.filter((item) => item.evidence?.set_aside?.tag > 0).length
  return `| ${[engine, label, counts(correct), counts(stray), besideColleague].join(' | ')} |`
}

const table = [
  '| Engine | Shadow | Correct writes | Writes with a stray transaction | Writes that set a tag aside |',
  '|---|---|---|---|---|',
]
await installApp('django')
await installTracing()
for (const engine of command.args.length > 0 ? new Set(command.args) : ENGINES) {
  const dir = join(keep ?? scratch, engine)
  mkdirSync(dir, { recursive: true })
  const app = await startApp('django', engine)
  try {
    const { tags } = JSON.parse((await readback(dir, ['doctor', '--db', app.dbUrl, '--json'])).stdout)
    if (engine === 'postgres')
      await run('psql', ['-X', '-v', 'ON_ERROR_STOP=1', '-c', tags.join('\n'), app.dbUrl])
    const trial = { app, description, name: 'group-create', kind: description.kinds['group-create'], dir }
    const { status } = await scaffold(trial, await record(trial, 3))
    if (status !== 'working') throw new Error(`the generated check is not working, but ${status}`)
    const folder = confirm(trial)
    table.push(rowOf(engine, 'as it is', await crowd(app, folder, 'plain', [])))
    const tagged = await crowd(app, folder, 'tagged', ['--add-traceparent'])
    table.push(rowOf(engine, '`--add-traceparent`', tagged))
    if (tagged.some(({ final, isStray }) => final !== (isStray ? 'REFUTED' : 'CONFIRMED')))
      process.exitCode = 1
  } finally {
    await app.stop()
  }
}
console.log(table.join('\n'))
if (docs) updateResults('tags', table.join('\n'))
