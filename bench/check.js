// Times whole checks by every method. At 10,000,000 rows it needs about 6 GB in the temporary folder.
import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { Argument, Command, InvalidArgumentError } from 'commander'
import { updateResults } from '../scripts/results-page.js'
import { runChild } from './check/child.js'
import { engines, runSql, stopServer } from './check/engines.js'
import { defaultsText, methodsText, report } from './check/report.js'
import { timeShadow } from './check/time-shadow.js'
import { timeSqldiff } from './check/time-sqldiff.js'
import { workFolder } from './check/work-folder.js'
import { FLOOD_ROWS, growth, MIN_ROWS, schema } from './check/workload.js'

const DEFAULT_SIZES = [MIN_ROWS, FLOOD_ROWS, 10_000_000]

function addSizes(text, sizes = []) {
  const more = text.split(',').map(Number)
  if (more.every((size) => Number.isInteger(size) && size >= MIN_ROWS)) return [...sizes, ...more]
  throw new InvalidArgumentError(`Give whole numbers from ${MIN_ROWS}.`)
}

const command = new Command('npm run bench --')
  .addArgument(new Argument('[engines...]', 'all, if none is named').choices(Object.keys(engines)))
  .option('--rows <sizes...>', `the sizes of the database (default: ${DEFAULT_SIZES.join(' ')})`, addSizes)
  .option('--quick', 'only the default methods on a million rows, and shadow mode on SQLite with WAL')
  .option('--docs', 'replace the tables in docs/results.md')
  .option('--scan-all', 'scan above a million rows too, which takes minutes')
  .option('--no-shadow', 'leave shadow mode out')
  .option('--no-flood', 'leave the million-row write out')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
const options = command.opts()
const sizes = [...new Set(options.rows ?? (options.quick ? [FLOOD_ROWS] : DEFAULT_SIZES))].sort(
  (a, b) => a - b,
)

const root = workFolder()

const results = { checks: [], floods: [], shadows: [] }
const progress = (text) => console.error(`${process.uptime().toFixed(0).padStart(4)} s  ${text}`)

async function benchEngine(engine, folder) {
  const { start, setup, series, beforeFill, afterFill, cases } = engines[engine]
  const place = await start(folder)
  await runSql(place.url, [...setup, ...schema])
  let [rows, serial] = [0, 0]
  const measure = async (list, one, what, run) => {
    progress(`${engine}, ${rows} rows, ${one.label}: ${what}`)
    await runSql(place.url, [one.prepare])
    const result = await run({ ...place, method: one.method, rows, serial })
    serial = result.serial
    if (result.ms !== undefined || list === results.shadows) list.push({ ...one, ...result, engine, rows })
  }
  const timeChecks = (job) => runChild('time-checks.js', job)
  const scans = ({ label }) =>
    results.checks.some((check) => check.engine === engine && check.label === label && check.name === 'scan')

  for (const size of sizes) {
    progress(`${engine}, ${size} rows: filling`)
    await runSql(place.url, [beforeFill, ...growth(series, rows, size), afterFill])
    rows = size
    const mayScan = rows <= FLOOD_ROWS || options.scanAll
    if (mayScan && !options.quick)
      await measure(results.checks, { label: 'scan', method: 'scan' }, 'checks', timeChecks)
    if (engine === 'sqlite' && !options.quick)
      await measure(results.checks, { label: 'sqldiff' }, 'copy and diff', timeSqldiff)
    for (const one of cases)
      if (mayScan || !scans(one)) await measure(results.checks, one, 'checks', timeChecks)
    if (rows !== FLOOD_ROWS) continue
    // A scan would hold each write for seconds.
    const shadowed = cases.filter((one) => !scans(one) && (!options.quick || one.label === 'WAL'))
    for (const one of options.shadow ? shadowed : []) {
      const shadowFolder = join(root, `shadow-${results.shadows.length}`)
      await measure(results.shadows, one, 'shadow mode', (job) =>
        timeShadow({ ...job, folder: shadowFolder }),
      )
    }
    for (const one of options.flood && !options.quick ? cases : []) {
      // The new comments hold no stamp to change. One comment comes, and the one draft that goes is counted once.
      const moved = rows - serial + 1
      await measure(results.floods, { ...one, moved }, 'a million-row write', (job) =>
        timeChecks({ ...job, isFlood: true }),
      )
    }
  }
}

for (const engine of command.args.length > 0 ? new Set(command.args) : Object.keys(engines)) {
  const folder = join(root, engine)
  mkdirSync(folder)
  await benchEngine(engine, folder)
  stopServer(folder)
  rmSync(folder, { recursive: true })
}
progress('done')
if (!report(results)) process.exitCode = 1
if (options.docs) updateResults('bench', defaultsText(results))
if (options.docs && !options.quick) updateResults('methods', methodsText(results))
