// Steady orders through three gateways to two workers and two databases, while each part is killed in turn. It needs Linux.
// It exits 1 if a write that reached the app has no verdict or two, a bad one is CONFIRMED, a correct one is REFUTED,
// or a whole fleet confirms under 99% of the correct ones. With --rates it measures one worker instead.
import { execFileSync } from 'node:child_process'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { Command } from 'commander'
import { engines, runSql } from '../../bench/check/engines.js'
import { workFolder } from '../../bench/check/work-folder.js'
import { BEAT, CLERKS, FAULTS, SHOPS, schema } from '../../bench/load/shop.js'
import { arrivals } from '../../bench/load/traffic.js'
import { balanced, fleetAt, order, startShop, until, writeChecks } from '../kafka/fleet.js'
import { connectorSettings, startKafka } from '../kafka/kafka.js'

const BAD_EVERY = 25
const DOWN_S = 15
/** A write's window stays open for a while, and must not reach into the next outage. */
const PAUSE_S = 6

const options = new Command('npm run trial:fleet --')
  .option('--rate <number>', 'orders a second, over all gateways', '30')
  .option('--seconds <number>', 'the length of each stage with a whole fleet', '20')
  .option(
    '--rates <list>',
    "kill nothing, and send these rates to one worker and PostgreSQL's log, as in 100,200,400",
  )
  .option('--port <number>', 'the first of three free ports', '23195')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
  .opts()
const [seconds, port] = [Number(options.seconds), Number(options.port)]

const root = workFolder()
const kafkaDir = join(root, 'kafka')
process.prependListener('exit', () =>
  execFileSync(fileURLToPath(new URL('../kafka/kafka.sh', import.meta.url)), ['down', kafkaDir]),
)
const kafka = await startKafka(kafkaDir, [port, port + 1, options.rates ? undefined : port + 2])
const [urls, readerUrls] = /** @type {Record<string, string>[]} */ ([{}, {}])
for (const name of options.rates ? ['postgres'] : ['postgres', 'mysql']) {
  mkdirSync(join(root, name))
  ;({ url: urls[name], readerUrl: readerUrls[name] } = await engines[name].start(join(root, name)))
  await runSql(urls[name], [...engines[name].setup, ...schema(name)])
}
if (options.rates) await runSql(urls.postgres, ['ALTER ROLE reader REPLICATION'])
else {
  const settings = connectorSettings('postgres', urls.postgres, 'shop', kafka.broker)
  readerUrls.postgres += `?${await kafka.addConnector(settings, () => runSql(urls.postgres, [BEAT]))}`
}
const names = Object.keys(urls)
const shop = await startShop(urls)
writeChecks(root, readerUrls)
const fleet = fleetAt(root, kafka.broker, 'trial', shop.url)
process.prependListener('exit', fleet.kill)
const workers = await Promise.all(names.map(() => fleet.start('worker')))
await balanced(workers, names.length)
const gateways = await Promise.all([1, 2, 3].map(() => fleet.start('shadow')))

const sent = []
const upTo = (count) => 1 + Math.floor(Math.random() * count)

/** Other clerks write past the gateways meanwhile. */
function send(stage, isWhole, length, rate = Number(options.rate)) {
  const one = (base, ref, more) =>
    order(base, names[upTo(names.length) - 1], ref, { shop: `S${upTo(SHOPS)}`, cents: upTo(9999), ...more })
  return Promise.all([
    arrivals(5, length, () => one(shop.url, `other-${upTo(1e12)}`, { clerk: 100 + upTo(CLERKS) })),
    arrivals(rate, length, () => {
      const n = sent.length
      const fault = n % BAD_EVERY === 12 ? FAULTS[Math.floor(n / BAD_EVERY) % FAULTS.length] : ''
      sent.push({ ref: `order-${n}`, stage, isWhole, isBad: fault !== '' })
      return one(gateways[n % gateways.length].url, `order-${n}`, {
        clerk: upTo(CLERKS),
        fault,
        delayMs: 20 + upTo(180),
      })
    }),
  ])
}

/** Each kills a part under traffic, and resolves once it is back. */
const outages = {
  async 'a worker'() {
    workers[0].signal('SIGKILL')
    await sleep(1000 * DOWN_S)
    workers[0] = await fleet.start('worker')
    await balanced(workers, names.length)
  },
  async 'a gateway'() {
    gateways[0].signal('SIGKILL')
    gateways[0] = await fleet.start('shadow')
    await sleep(1000 * DOWN_S)
  },
  'the connector': () => restart('connect'),
  'the broker': () => restart('broker'),
}

async function restart(part) {
  kafka.signal(part, 'SIGKILL')
  await sleep(1000 * DOWN_S)
  await kafka.start(part)
  await kafka.untilTelling('shop')
  await sleep(1000 * DOWN_S)
  await balanced(workers, names.length)
}

async function killEach() {
  await send('Steady', true, seconds)
  for (const [part, outage] of Object.entries(outages)) {
    await sleep(1000 * PAUSE_S)
    const state = { isOver: false }
    const killing = sleep(2000)
      .then(outage)
      .finally(() => (state.isOver = true))
    while (!state.isOver) await send(`While ${part} is killed, and started again`, false, 4)
    await killing
    await sleep(1000 * PAUSE_S)
    await send(`Once ${part} is back`, true, seconds)
  }
}

async function measure(rates) {
  const cpuMs = (members) => members.reduce((sum, one) => sum + one.cpuMs(), 0)
  const judged = () => workers[0].log.filter(({ event }) => event === 'verdict').length
  await send('Warming up', false, 5, rates[0])
  console.log(
    '| Offered a second | Sent a second | CPU a write: worker | gateway | Last verdict after |\n| --- | --- | --- | --- | --- |',
  )
  for (const rate of rates) {
    await until(
      'the worker has caught up',
      () => judged() >= shop.seen.filter((ref) => ref.startsWith('order')).length,
    )
    const [before, count, startedAt] = [[workers, gateways].map(cpuMs), sent.length, performance.now()]
    await send(`${rate} a second`, false, seconds, rate)
    const [writes, endedAt] = [sent.length - count, performance.now()]
    await until(
      'the worker has caught up',
      () => judged() >= shop.seen.filter((ref) => ref.startsWith('order')).length,
    )
    const costs = [workers, gateways].map(
      (members, at) => `${((cpuMs(members) - before[at]) / writes).toFixed(2)} ms`,
    )
    const late = ((performance.now() - endedAt) / 1000).toFixed(1)
    console.log(
      `| ${rate} | ${Math.round((1000 * writes) / (endedAt - startedAt))} | ${costs.join(' | ')} | ${late} s |`,
    )
  }
  console.log()
}

await (options.rates ? measure(options.rates.split(',').map(Number)) : killEach())
await Promise.all(gateways.map((one) => one.stop()))
await Promise.all(workers.map((one) => one.stop()))

const [verdicts, reached] = [await fleet.verdicts(), new Set(shop.seen)]
const finalOf = ({ ref }) => verdicts.get(ref)?.[0].final
const tally = (some) =>
  ['CONFIRMED', 'UNCERTAIN', 'REFUTED'].map((one) => some.filter((write) => finalOf(write) === one).length)
let misses = 0
console.log(
  '| Stage | Correct writes: CONFIRMED, UNCERTAIN, REFUTED | Bad writes: the same | No verdict | Two |\n| --- | --- | --- | --- | --- |',
)
for (const stage of new Set(sent.map((one) => one.stage))) {
  const own = sent.filter((one) => one.stage === stage && reached.has(one.ref))
  const [good, bad] = [false, true].map((isBad) => tally(own.filter((one) => one.isBad === isBad)))
  const [lost, doubled] = [
    own.filter((one) => !finalOf(one)),
    own.filter(({ ref }) => verdicts.get(ref)?.length > 1),
  ]
  const isShort = own[0].isWhole && good[0] < 0.99 * (good[0] + good[1])
  if (bad[0] + good[2] + lost.length + doubled.length > 0 || isShort) misses++
  console.log(`| ${stage} | ${good.join(', ')} | ${bad.join(', ')} | ${lost.length} | ${doubled.length} |`)
  const causes = own
    .filter((one) => !one.isBad && finalOf(one) !== 'CONFIRMED')
    .map(({ ref }) => verdicts.get(ref)?.[0].reasons[0])
  for (const cause of new Set(causes))
    console.error(`  ${causes.filter((one) => one === cause).length}: ${cause}`)
}
process.exit(misses > 0 ? 1 : 0)
