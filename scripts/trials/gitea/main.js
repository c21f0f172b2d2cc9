// npm run gitea -- [--verbose] [sqlite|postgres|mariadb]...
import { installApp, stopAppsOnSignal } from '../app.js'
import { FAULTS } from './faults.js'
import { CORRECT_WRITES, ENGINES, KINDS, runKind } from './trial.js'

const args = process.argv.slice(2)
const verbose = args.includes('--verbose')
const chosen = args.filter((arg) => arg !== '--verbose')
if (!chosen.every((arg) => ENGINES.includes(arg))) {
  console.error(`Usage: npm run gitea -- [--verbose] [${ENGINES.join('|')}]...`)
  process.exit(2)
}

function log({ engine, kind, n, fault, user, way, verdict, reasons, right }) {
  if (right && !verbose) return
  const write = `${engine} ${kind} ${n} (${fault ?? 'correct'}, ${user}, ${way})`
  console.error([`${right ? 'ok  ' : 'MISS'} ${write}: ${verdict}`, ...reasons].join('\n       '))
}

function table(engine, results) {
  const cell = (kind, fault) => {
    const own = results.filter((result) => result.kind === kind && result.fault === fault)
    if (own.length === 0) return 'not run'
    if (fault) return own[0].right ? own[0].verdict : `MISS: ${own[0].verdict}`
    return `${own.filter((result) => result.right).length}/${CORRECT_WRITES} CONFIRMED`
  }
  const lines = [undefined, ...FAULTS].map((fault) => [
    fault ?? 'correct writes',
    ...KINDS.map((kind) => cell(kind, fault)),
  ])
  return [[engine, ...KINDS], ...lines]
    .map((line) =>
      line
        .map((text, column) => text.padEnd(column ? 21 : 24))
        .join('')
        .trimEnd(),
    )
    .join('\n')
}

stopAppsOnSignal()
await installApp('gitea')
for (const engine of chosen.length > 0 ? chosen : ENGINES) {
  console.error(`Starting ${KINDS.length} copies of Gitea on ${engine}; this takes a few minutes.`)
  const runs = await Promise.allSettled(KINDS.map((kind) => runKind(engine, kind, log)))
  for (const run of runs) if (run.status === 'rejected') console.error(run.reason)
  const results = runs.flatMap((run) => run.value ?? [])
  console.log(`\n${table(engine, results)}\n`)
  if (runs.some((run) => run.status === 'rejected') || results.some((result) => !result.right))
    process.exitCode = 1
}
