// Takes one order through record, scaffold-verifier and shadow, and compares their CPU time as its lines grow tenfold.
import { execFile } from 'node:child_process'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { Argument, Command } from 'commander'
import { updateResults } from '../scripts/results-page.js'
import { engines, runSql, stopServer } from './check/engines.js'
import { workFolder } from './check/work-folder.js'
import { orderOf, schema, startShop } from './lines/shop.js'

const MOST_GROWTH = 15
/** An order this short shows what a command costs whatever its size. */
const FEW = 10
const BINARY = fileURLToPath(new URL('../bin/readback.js', import.meta.url))
const SAY_USAGE = `data:text/javascript,process.on('exit', () => console.error(JSON.stringify(process.resourceUsage())))`
const POST = `curl -fsS --noproxy '*' -H 'Content-Type: application/json' -d @order.json "$READBACK_PROXY_URL/orders"`

const command = new Command('npm run bench:lines --')
  .addArgument(new Argument('[engines...]', 'all, if none is named').choices(Object.keys(engines)))
  .option('--lines <count>', 'the lines of the longest order', Number, 10_000)
  .option('--docs', 'replace the figures in docs/results.md')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
const { lines, docs } = command.opts()
const sizes = [FEW, Math.round(lines / 10), lines]

const root = workFolder()

/** Runs the command, which must exit 0, and gives its CPU time and peak memory. */
async function measured(cwd, args) {
  const { stderr } = await promisify(execFile)(process.execPath, ['--import', SAY_USAGE, BINARY, ...args], {
    cwd,
  })
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(stderr.trim().split('\n').at(-1))
  return { cpuS: (userCPUTime + systemCPUTime) / 1e6, peakMiB: maxRSS / 1024 }
}

async function oneSize(cwd, shop, db, size) {
  const posting = (ref, args) => {
    writeFileSync(join(cwd, 'order.json'), orderOf(`${ref}-order-${size}`, size))
    return measured(cwd, [...args, '--upstream', shop, '--', 'sh', '-c', POST])
  }
  const [rec, out] = [`rec-${size}`, `shadow-${size}`]
  const record = await posting('recorded', ['record', '--out', rec, '--db', db, '--settle-s', '0.2'])
  const scaffold = await measured(cwd, ['scaffold-verifier', rec])
  const check = join(cwd, rec, 'record_check.proposed.yaml')
  writeFileSync(check, readFileSync(check, 'utf8').replace(/^ +needs_operator_confirmation.*\n/gm, ''))
  const shadow = await posting('judged', [
    'shadow',
    '--config',
    join(rec, 'shadow.proposed.yaml'),
    '--out',
    out,
  ])
  const [item] = JSON.parse(readFileSync(join(cwd, out, 'report.json'), 'utf8')).items
  if (item.final !== 'CONFIRMED') throw new Error(`${size} lines are ${item.final}: ${item.reasons[0]}`)
  return { record, scaffold, shadow }
}

const table = [
  `| Engine | Command | ${sizes.map((size) => `${size.toLocaleString('en')} lines`).join(' | ')} | Growth | Peak MiB |`,
  '|---|---|---|---|---|---|---|',
]
for (const engine of command.args.length > 0 ? new Set(command.args) : Object.keys(engines)) {
  const { start, setup, series } = engines[engine]
  const folder = join(root, engine)
  mkdirSync(folder)
  const { url, readerUrl } = await start(folder)
  const wal = engine === 'sqlite' && 'PRAGMA journal_mode = WAL'
  await runSql(url, [...setup, wal, ...schema(engine, series, lines)])
  const shop = await startShop(url)
  const runs = []
  for (const size of sizes) {
    console.error(`${engine}, ${size} lines`)
    runs.push(await oneSize(folder, shop.url, readerUrl, size))
  }
  await shop.stop()
  stopServer(folder)
  for (const name of Object.keys(runs[0])) {
    const [few, some, many] = runs.map((run) => run[name])
    const growth = many.cpuS / some.cpuS
    const times = [few, some, many].map(({ cpuS }) => cpuS.toFixed(1))
    table.push(`| ${[engine, name, ...times, growth.toFixed(1), many.peakMiB.toFixed(0)].join(' | ')} |`)
    if (growth > MOST_GROWTH) process.exitCode = 1
  }
}
console.log(table.join('\n'))
if (docs) updateResults('lines', table.join('\n'))
