// Measures the CPU time of whole `verify-run` processes: how soon one starts, and two steps beside one.
import { spawnSync } from 'node:child_process'
import { mkdirSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { Argument, Command } from 'commander'
import { updateResults } from '../scripts/results-page.js'
import { median } from './check/child.js'
import { engines, runSql, stopServer } from './check/engines.js'
import { workFolder } from './check/work-folder.js'
import { contract, FLOOD_ROWS, growth, paramsOf, schema, write } from './check/workload.js'

const BIN = fileURLToPath(new URL('../bin/readback.js', import.meta.url))
const ENGINES = new URL('check/engines.js', import.meta.url).href
const REPORT_CPU = `process.on('exit', () => require('fs').writeSync(3, JSON.stringify(process.cpuUsage())))`

const command = new Command('npm run bench:cold --')
  .addArgument(
    new Argument('[engines...]', 'PostgreSQL and MariaDB, if none is named').choices(Object.keys(engines)),
  )
  .option('--rows <count>', 'the size of the database', Number, FLOOD_ROWS)
  .option('--docs', 'replace the figures in docs/results.md')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
const { rows, docs } = command.opts()
const root = workFolder()
const [preload, contractFile, baseline] = ['cpu.cjs', 'verify.yaml', 'before.json'].map((name) =>
  join(root, name),
)
writeFileSync(preload, `if (require('worker_threads').isMainThread) ${REPORT_CPU}`)

/** The seconds of one Node process, by its threads' CPU and by the clock. Its children are not counted. */
function timeNode(args, expected = 0) {
  const start = performance.now()
  const { status, output } = spawnSync(process.execPath, ['--require', preload, ...args], {
    stdio: ['ignore', 'pipe', 'pipe', 'pipe'],
    encoding: 'utf8',
  })
  if (status !== expected) throw new Error(`it exited ${status}: ${output[1]}${output[2]}`)
  const { user, system } = JSON.parse(output[3])
  return { cpu: (user + system) / 1e6, clock: (performance.now() - start) / 1000 }
}

function verifyRun(params, args, expected = 0) {
  const flags = Object.entries(params).flatMap(([name, value]) => ['--param', `${name}=${value}`])
  return timeNode([BIN, 'verify-run', '--verify', contractFile, ...flags, ...args], expected)
}

/** A run with no baseline has loaded its code and its contract when it is refused. */
function startText() {
  writeFileSync(contractFile, contract(`sqlite:${join(root, 'none.db')}`, 'auto'))
  const pairs = Array.from({ length: 15 }, () => [
    timeNode(['--eval', '0']),
    verifyRun(paramsOf(1, rows), ['--baseline', baseline], 2),
  ])
  const told = (measure) => {
    const [bare, own] = [0, 1].map((side) => 1000 * median(pairs.map((pair) => pair[side][measure])))
    return `${own.toFixed(0)} ms, or ${(own / bare).toFixed(1)} times a bare Node`
  }
  return `\`verify-run\` starts in ${told('clock')}. Its CPU time is ${told('cpu')}.`
}

async function stepsRow(engine, folder) {
  const { name, start, setup, series, beforeFill, afterFill } = engines[engine]
  const { url, readerUrl } = await start(folder)
  await runSql(url, [...setup, ...schema, beforeFill, ...growth(series, 0, rows), afterFill])
  writeFileSync(contractFile, contract(readerUrl, 'auto'))
  const [first, second] = [paramsOf(1, rows), paramsOf(2, rows)]
  const script = `await (await import('${ENGINES}')).runSql(process.argv[1], [process.argv[2]])`
  const one = verifyRun(first, [
    '--',
    process.execPath,
    '--input-type=module',
    '-e',
    script,
    url,
    write(first),
  ])
  const capture = verifyRun(second, ['--capture-baseline', baseline])
  await runSql(url, [write(second)])
  const judge = verifyRun(second, ['--baseline', baseline])
  const seconds = [one, capture, judge].map(({ cpu, clock }) => `${cpu.toFixed(2)} (${clock.toFixed(1)})`)
  const ratio = ((capture.cpu + judge.cpu) / one.cpu).toFixed(1)
  return `| ${[name, ...seconds, ratio, (statSync(baseline).size / 1e6).toFixed(0)].join(' | ')} |`
}

const lines = [
  startText(),
  '',
  `| ${rows.toLocaleString('en')} rows | One step | Capture | Judge | Two steps over one | Baseline, MB |`,
  '|---|---|---|---|---|---|',
]
for (const engine of command.args.length > 0 ? new Set(command.args) : ['postgres', 'mysql']) {
  const folder = join(root, engine)
  mkdirSync(folder)
  lines.push(await stepsRow(engine, folder))
  stopServer(folder)
}
console.log(lines.join('\n'))
if (docs) updateResults('cold', lines.join('\n'))
