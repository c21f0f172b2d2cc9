// What the guard adds to a write, at default settings on a million rows. It exits 1 above the target.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { Agent, request } from 'node:http'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { Argument, Command } from 'commander'
import { updateResults } from '../scripts/results-page.js'
import { BIN } from '../scripts/trials/cli.js'
import { markdownTable } from '../scripts/trials/markdown.js'
import { quantile, startChild } from './check/child.js'
import { engines, runSql, stopServer } from './check/engines.js'
import { workFolder } from './check/work-folder.js'
import { contract, FLOOD_ROWS, growth, paramsOf, schema } from './check/workload.js'

const TARGET_MS = 25
const [WRITES, PAUSE_MS] = [100, 100]

const command = new Command('npm run bench:guard --')
  .addArgument(new Argument('[engines...]', 'all, if none is named').choices(Object.keys(engines)))
  .option('--docs', 'replace the table in docs/results.md')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()

const agent = new Agent({ keepAlive: true })
let serial = 0

/** The median time of a write. */
async function timed(base) {
  const times = []
  while (times.length < WRITES) {
    const startedAt = performance.now()
    const options = { method: 'POST', agent, headers: { 'content-type': 'application/json' } }
    const [reply] = await once(
      request(`${base}/save`, options).end(JSON.stringify(paramsOf(++serial, FLOOD_ROWS))),
      'response',
    )
    const text = Buffer.concat(await reply.toArray())
    if (reply.statusCode !== 200) throw new Error(`a write got ${reply.statusCode}: ${text}`)
    times.push(performance.now() - startedAt)
    await sleep(PAUSE_MS)
  }
  return quantile(times, 0.5)
}

async function guarded(cwd, readerUrl, upstream) {
  const writes = Array.from({ length: WRITES }, (_, at) => ({
    kind: 'save',
    params: paramsOf(serial + 1 + at, FLOOD_ROWS),
  }))
  writeFileSync(join(cwd, 'task.yaml'), JSON.stringify({ writes }))
  writeFileSync(join(cwd, 'verify.yaml'), contract(readerUrl, 'auto'))
  writeFileSync(join(cwd, 'shadow.yaml'), 'routes: [{name: save, write: POST /save, contract: verify.yaml}]')
  const args = [
    BIN,
    'guard',
    '--config',
    'shadow.yaml',
    '--task',
    'task.yaml',
    '--upstream',
    upstream,
    '--listen',
    '0',
  ]
  const child = spawn(process.execPath, args, { cwd, stdio: ['ignore', 'pipe', 'ignore'] })
  const exited = once(child, 'exit')
  const [first] = await Promise.race([once(createInterface(child.stdout), 'line'), exited])
  const ms = await timed(/Listening on (\S+),/.exec(first)[1]).finally(() => child.kill('SIGINT'))
  if ((await exited)[0] !== 0) throw new Error('the task was not CONFIRMED')
  return ms
}

const root = workFolder()
const rows = []
for (const engine of command.args.length > 0 ? command.args : Object.keys(engines)) {
  const { start, setup, series, beforeFill, afterFill, cases } = engines[engine]
  const folder = join(root, engine)
  mkdirSync(folder)
  const { url, readerUrl } = await start(folder)
  const { prepare } = cases.find(({ isLog }) => isLog)
  await runSql(url, [...setup, ...schema, beforeFill, ...growth(series, 0, FLOOD_ROWS), afterFill, prepare])
  const app = startChild('app.js', { url })
  const upstream = (await app.answer()).url
  const proxy = startChild('../load/bare-proxy.js', { upstream })
  const [straight, bare] = [await timed(upstream), await timed((await proxy.answer()).url)]
  const ours = await guarded(folder, readerUrl, upstream)
  proxy.stop()
  app.stop()
  await app.ended
  stopServer(folder)
  if (ours - straight > TARGET_MS) process.exitCode = 1
  rows.push([
    engines[engine].name,
    ...[straight, bare, ours, ours - straight, ours / bare].map((one) => one.toFixed(1)),
  ])
}
const text = markdownTable(
  ['Engine', 'Straight', 'Bare proxy', 'Guard', 'The guard adds', 'Guard ÷ bare proxy'],
  rows,
)
console.log(text)
if (command.opts().docs) updateResults('guard speed', text)
