// One case, in a process of its own, so that the peak memory is that of the case.
import { connect, openCheck, parseContract, resultText } from '../../dist/index.js'
import { finish, median } from './child.js'
import { connectApp } from './engines.js'
import * as workload from './workload.js'

const MAX_CHECKS = 41
const MIN_CHECKS = 3
const DEFAULT_CHECKS = 5
const WARM_UPS = 20
const BUDGET_MS = 5000
/** A check this slow is made once. */
const SLOW_MS = 30_000

const { url, readerUrl, method, rows, isFlood, ...job } = JSON.parse(process.argv[2])
let { serial } = job
const [withDefaults, withoutWaits] = [true, false].map((waits) =>
  parseContract(workload.contract(readerUrl, method, waits), { file: 'verify.yaml', env: {} }),
)
const app = await connectApp(url)
// An app's connection has been used, and so keeps SQLite's log in being.
await app.exec('SELECT 1 FROM clerks WHERE id = 1')
const database = await connect(readerUrl, { method })

/** On a busy machine, wall time says more about the neighbours, so this process's CPU time is shown too. */
function clocks() {
  const { user, system } = process.cpuUsage()
  return [performance.now(), (user + system) / 1000]
}

function movedRows({ periods: [{ changes, overflow }] }) {
  return overflow.reduce(
    (sum, { added, changed, removed }) => sum + added + changed + removed,
    changes.length,
  )
}

async function timedCheck(verdict, alsoSql, contract = withoutWaits) {
  const params = workload.paramsOf(++serial, rows)
  const start = clocks()
  let counted
  const onObservation = (observation) => (counted = movedRows(observation))
  const check = await openCheck(contract, { params, database, onObservation })
  const opened = clocks()
  if (alsoSql) await app.exec(alsoSql)
  await app.exec(workload.write(params))
  const written = clocks()
  const result = await check.finish()
  const [ms, cpuMs] = clocks().map((end, at) => opened[at] - start[at] + end - written[at])
  if (result.verdict !== verdict) throw new Error(`the check should be ${verdict}:\n${resultText(result)}`)
  return { ms, cpuMs, counted, result }
}

async function repeated(atLeast, atMost) {
  const checks = []
  for (let spent = 0; checks.length < atMost && spent < (checks.length < atLeast ? SLOW_MS : BUDGET_MS); ) {
    checks.push(await timedCheck('CONFIRMED'))
    spent += checks.at(-1).ms
  }
  return checks
}

async function measure() {
  if (isFlood) {
    const { ms, counted, result } = await timedCheck('REFUTED', workload.flood)
    return { ms, counted, name: result.method.name }
  }
  // The first check pays for the method's set-up. A scan has none.
  const first = method === 'scan' ? undefined : await timedCheck('CONFIRMED')
  if (first && first.result.method.name !== 'scan') await repeated(1, WARM_UPS)
  const checks = await repeated(MIN_CHECKS, method === 'scan' ? 5 : MAX_CHECKS)
  const name = [...new Set(checks.map(({ result }) => result.method.name))].join(', ')
  const [ms, cpuMs] = ['ms', 'cpuMs'].map((clock) => median(checks.map((check) => check[clock])))
  const waited = []
  while (method === 'auto' && waited.length < DEFAULT_CHECKS)
    waited.push((await timedCheck('CONFIRMED', undefined, withDefaults)).ms)
  return { ms, cpuMs, defaultMs: median(waited), firstMs: first?.ms, checks: checks.length, name }
}

const measured = await measure()
await database.close()
await app.close()
finish({ ...measured, serial })
