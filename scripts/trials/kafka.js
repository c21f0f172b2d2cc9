// Steady orders through shadow over Debezium's feed, while the connector and then the broker are killed. It needs Linux.
// It exits 1 if a bad write is CONFIRMED, a correct one is REFUTED, or a sound feed confirms under 99% of correct ones.
import { execFileSync } from 'node:child_process'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { Argument, Command } from 'commander'
import { startChild } from '../../bench/check/child.js'
import { engines, runSql, stopServer } from '../../bench/check/engines.js'
import { workFolder } from '../../bench/check/work-folder.js'
import { shadowed } from '../../bench/load/shadowed.js'
import { BEAT, schema } from '../../bench/load/shop.js'
import { orders, otherWriters } from '../../bench/load/traffic.js'
import { connectorSettings, startKafka } from '../kafka/kafka.js'

const KINDS = { postgres: 'postgres', mysql: 'mariadb', oracle: 'mysql' }
const DOWN_S = 15
const RECOVERY_S = 15

const command = new Command('npm run trial:kafka --')
  .addArgument(new Argument('[engines...]', 'all, if none is named').choices(Object.keys(KINDS)))
  .option('--rate <number>', 'orders a second', '20')
  .option('--seconds <number>', 'the length of each stage with a sound feed', '30')
  .option('--port <number>', 'the first of three free ports', '23192')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
const [rate, seconds, port] = ['rate', 'seconds', 'port'].map((name) => Number(command.opts()[name]))

/** The account has no right to read the log. */
async function prepare(engine, url) {
  const account =
    engine === 'postgres'
      ? engines.postgres.setup
      : [
          "CREATE USER reader@'127.0.0.1'",
          "GRANT SELECT ON app.* TO reader@'127.0.0.1'",
          "GRANT REPLICATION CLIENT ON *.* TO reader@'127.0.0.1'",
        ]
  const gtids = ['OFF_PERMISSIVE', 'ON_PERMISSIVE', 'ON'].map((mode) => `SET GLOBAL gtid_mode = ${mode}`)
  await runSql(url, [
    ...account,
    ...(engine === 'oracle' ? ['SET GLOBAL enforce_gtid_consistency = ON', ...gtids] : []),
    ...schema(engine),
  ])
}

async function traffic(kafka, connector, proxy, app) {
  const sent = []
  const send = async (stage, isSound, length) => {
    const [some] = await Promise.all([
      orders(proxy, { rate, seconds: length, hasBad: true }),
      otherWriters(app, length),
    ])
    sent.push(...some.map((one) => ({ ...one, stage, isSound })))
  }
  await send('Steady', true, seconds)
  for (const [part, name] of [
    ['connect', 'connector'],
    ['broker', 'broker'],
  ]) {
    // A write's window stays open for a while, and must not reach into the next outage.
    await sleep(8000)
    const outage = { isOver: false }
    const killing = async () => {
      await sleep(2000)
      kafka.signal(part, 'SIGKILL')
      await sleep(1000 * DOWN_S)
      await kafka.start(part)
      const startedAt = performance.now()
      await kafka.untilTelling(connector)
      if (part === 'connect')
        console.error(
          `The connector took ${Math.round((performance.now() - startedAt) / 1000)} s to go on, once its worker answered.`,
        )
      await sleep(1000 * RECOVERY_S)
      outage.isOver = true
    }
    const sending = async () => {
      while (!outage.isOver) await send(`The ${name} is killed, and started again`, false, 5)
    }
    await Promise.all([killing(), sending()])
    await send(`Once the ${name} is back`, true, seconds)
  }
  return sent
}

function tally(some) {
  return ['CONFIRMED', 'UNCERTAIN', 'REFUTED'].map(
    (verdict) => some.filter((one) => one.verdict === verdict).length,
  )
}

const root = workFolder()
const kafkaDir = join(root, 'kafka')
process.prependListener('exit', () =>
  execFileSync(fileURLToPath(new URL('../kafka/kafka.sh', import.meta.url)), ['down', kafkaDir]),
)
const kafka = await startKafka(kafkaDir, [port, port + 1, port + 2])
let misses = 0
console.log(
  '| Database | Stage | Correct writes: CONFIRMED, UNCERTAIN, REFUTED | Bad writes: the same |\n| --- | --- | --- | --- |',
)
for (const engine of command.args.length > 0 ? command.args : Object.keys(KINDS)) {
  const folder = join(root, engine)
  mkdirSync(folder)
  const { url, readerUrl } = await engines[engine].start(folder)
  await prepare(engine, url)
  const query = await kafka.addConnector(connectorSettings(KINDS[engine], url, engine, kafka.broker), () =>
    runSql(url, [BEAT]),
  )
  const child = startChild('../load/app.js', { url })
  const app = (await child.answer()).url
  const place = { url: `${readerUrl}?${query}`, app, declaresOthers: true }
  const { judged } = await shadowed(place, (proxy) => traffic(kafka, engine, proxy, app))
  for (const stage of new Set(judged.map((one) => one.stage))) {
    const own = judged.filter((one) => one.stage === stage)
    const [good, bad] = [false, true].map((isBad) => tally(own.filter((one) => one.isBad === isBad)))
    if (bad[0] > 0 || good[2] > 0 || (own[0].isSound && good[0] < 0.99 * (good[0] + good[1]))) misses++
    console.log(`| ${engines[engine].name} | ${stage} | ${good.join(', ')} | ${bad.join(', ')} |`)
  }
  child.stop()
  await kafka.removeConnector(engine)
  stopServer(folder)
}
process.exit(misses > 0 ? 1 : 0)
