// Busy traffic through shadow and the library, at default settings. It needs Linux, and exits 1 if a target is missed.
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { Argument, Command, Option } from 'commander'
import { updateResults } from '../scripts/results-page.js'
import { quantile, runChild, startChild } from './check/child.js'
import { engines, runSql, stopServer } from './check/engines.js'
import { workFolder } from './check/work-folder.js'
import { shadowed } from './load/shadowed.js'
import { schema } from './load/shop.js'
import { orders, otherWriters } from './load/traffic.js'

const CALM = { rate: 20, seconds: 20, hasBad: true }

/** Each gives its rows of the table, as `[label, text, isMet]`. */
const cases = {
  async calm(place) {
    const [plain, shared, slow] = [
      await shadowed(place, (proxy) => orders(proxy, CALM)),
      await shadowed({ ...place, declaresOthers: true }, async (proxy) => {
        const [sent] = await Promise.all([orders(proxy, CALM), otherWriters(place.app, CALM.seconds)])
        return sent
      }),
      await shadowed(place, (proxy) => orders(proxy, { ...CALM, delayMs: 1000 })),
    ]
    place.calmCpuMs = plain.cpuMs
    return [
      verdictRow('20 a second', plain),
      verdictRow('The same, beside other writers', shared),
      verdictRow('The same, taking 1 s each', slow),
    ]
  },
  async busy(place) {
    const run = await shadowed(place, (proxy) => orders(proxy, { rate: 200, seconds: 60, hasBad: true }))
    const cpu = `${run.cpuMs.toFixed(1)}, against ${place.calmCpuMs?.toFixed(1) ?? '?'} at 20`
    return [
      verdictRow('200 a second for a minute', run),
      ['Its peak MiB', run.peakMiB.toFixed(0), run.peakMiB < 300],
      ['Its CPU ms for a write', cpu, !(run.cpuMs > 1.5 * place.calmCpuMs)],
    ]
  },
  async latency(place) {
    const p95 = (sent) =>
      quantile(
        sent.slice(1000).map(({ wayMs }) => wayMs),
        0.95,
      )
    const send = (base, kind = 'orders') => orders(base, { rate: 100, seconds: 25, kind })
    const proxy = startChild('../load/bare-proxy.js', { upstream: place.app })
    const { url } = await proxy.answer()
    const inTurn = [await send(place.app), await send(url), (await shadowed(place, send)).judged].map(p95)
    let atOnce = []
    await shadowed(place, async (shadow) => {
      atOnce = await Promise.all([send(place.app, 'drafts'), send(url, 'drafts'), send(shadow)])
      return atOnce[2]
    })
    proxy.stop()
    const row = (label, direct = NaN, bare = NaN, ours = NaN) => [
      label,
      `${(ours - direct).toFixed(1)}, against ${(bare - direct).toFixed(1)}`,
      ours - direct <= 2 * (bare - direct),
    ]
    return [
      row('Added ms at 100 a second, against a bare proxy: in turn', ...inTurn),
      row('The same, both at once', ...atOnce.map(p95)),
    ]
  },
  async workers({ url, app }) {
    const checking = [1, 2, 3, 4].map((clerk) => runChild('../load/worker.js', { url, clerk, checks: 25 }))
    const [results] = await Promise.all([Promise.all(checking), otherWriters(app, 30)])
    const confirmed = results.flatMap(({ verdicts }) => verdicts).filter((one) => one === 'CONFIRMED').length
    return [['Four `verify()` processes, beside other writers', `${confirmed} of 100`, confirmed >= 99]]
  },
  async overload(place) {
    const { judged, lateS, peakMiB } = await shadowed(place, (proxy) =>
      orders(proxy, { rate: 600, seconds: 60, hasBad: true }),
    )
    const count = (verdict) => judged.filter((one) => one.verdict === verdict).length
    const wrong = judged.filter(({ isBad, verdict }) => verdict === (isBad ? 'CONFIRMED' : 'REFUTED')).length
    const text = `${count('UNCERTAIN')} of ${judged.length} UNCERTAIN, ${wrong} wrong, ${peakMiB.toFixed(0)} MiB, done ${lateS.toFixed(0)} s later`
    return [['Overload: 600 a second for a minute', text, wrong === 0 && peakMiB < 400 && lateS < 60]]
  },
}

function verdictRow(label, { judged }) {
  const [good, bad] = [false, true].map((isBad) => judged.filter((one) => one.isBad === isBad))
  const count = (some, verdict) => some.filter((one) => one.verdict === verdict).length
  const [confirmed, refuted] = [count(good, 'CONFIRMED'), count(bad, 'REFUTED')]
  const isMet = confirmed >= 0.99 * good.length && count(good, 'REFUTED') === 0 && refuted === bad.length
  return [label, `${confirmed} of ${good.length}; ${refuted} of ${bad.length}`, isMet]
}

const command = new Command('npm run bench:load --')
  .addArgument(new Argument('[engines...]', 'all, if none is named').choices(Object.keys(engines)))
  .addOption(new Option('--only <cases...>', 'all, if none is named').choices(Object.keys(cases)))
  .option('--docs', 'replace the table in docs/results.md')
  .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
  .parse()
const { only = Object.keys(cases), docs } = command.opts()
const chosen = command.args.length > 0 ? command.args : Object.keys(engines)

const root = workFolder()

const table = new Map()
let misses = 0
for (const engine of chosen) {
  const folder = join(root, engine)
  mkdirSync(folder)
  const { url } = await engines[engine].start(folder)
  await runSql(url, schema(engine))
  const app = startChild('../load/app.js', { url })
  const place = { url, app: (await app.answer()).url }
  for (const name of only) {
    for (const [label, text, isMet] of await cases[name](place)) {
      const cell = isMet ? text : `**${text}**`
      console.error(`${engines[engine].name}: ${label}: ${cell}`)
      table.set(label, [...(table.get(label) ?? []), cell])
      if (!isMet) misses++
    }
  }
  app.stop()
  await app.ended
  stopServer(folder)
}
const rows = [
  ['', ...chosen.map((one) => engines[one].name)],
  ['---', ...chosen.map(() => '---')],
  ...[...table].map((row) => row.flat()),
]
const text = rows.map((row) => `| ${row.join(' | ')} |`).join('\n')
console.log(text)
if (docs) updateResults('load', text)
process.exit(misses > 0 ? 1 : 0)
