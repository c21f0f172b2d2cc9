// The page with 200 kinds and 100,000 verdicts, which are copies of the demo's. Usage: npm run bench:page [-- --docs]
import { cpSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Project } from '../dist/kinds/project.js'
import { launchBrowser } from '../dist/recording/browser/launch.js'
import { demoProject } from '../dist/web/demo.js'
import { startPage } from '../dist/web/start-page.js'
import { updateResults } from '../scripts/results-page.js'
import { quantile } from './check/child.js'

const [KINDS, VERDICTS, ROUNDS] = [200, 100_000, 7]

const demo = await demoProject(() => undefined)
const { project, evidence, out } = demo.sources
const own = await project.checkNames()
const names = Array.from({ length: KINDS - own.length }, (_, at) => `visit-${at}`)
for (const name of names) {
  cpSync(await project.checkPath('create-visit'), await project.checkPath(name))
  cpSync(join(project.privateDir, 'kinds/create-visit'), join(project.privateDir, 'kinds', name), {
    recursive: true,
  })
}

const samples = evidence.list({ limit: 100 }).map(({ id }) => evidence.get(id))
const [good, bad] = [false, true].map((isStop) => samples.filter(({ stop }) => Boolean(stop) === isStop))
const events = readFileSync(join(out, 'events.jsonl'), 'utf8').split(/(?<=\n)/)
const copies = Array.from({ length: VERDICTS - samples.length }, (_, at) => {
  const sample = at % 10 === 0 ? bad[(at / 10) % bad.length] : good[at % good.length]
  const id = `copy-${at}`
  events.push(
    ...events
      .slice(0, 2 * samples.length)
      .flatMap((line) => (line.includes(`"${sample.id}"`) ? line.replace(sample.id, id) : [])),
  )
  return { ...sample, id, kind: names[at % names.length] }
})
evidence.add(copies.splice(0))
writeFileSync(join(out, 'events.jsonl'), events.splice(0).join(''))

const page = await startPage({ ...demo.sources, project: new Project(project.root) })
const browser = await launchBrowser()
const tab = browser.page
const click = (selector) => () => tab.locator(selector).first().dispatchEvent('click')
const untilDrawn = (selector) => `(async () => {
  while (!document.querySelector(${JSON.stringify(selector)})) await new Promise(requestAnimationFrame)
  await new Promise(requestAnimationFrame)
})()`
/** @type {[label: string, act: () => Promise<unknown>, shown: string][]} */
const steps = [
  ['Open the link: stops by cause', () => tab.goto(page.url), '.list li:nth-child(200)'],
  ['A stop, with the others of its cause', click('.list a'), 'details.row.bad'],
  ['All writes', click('a[href="#/writes"]'), 'a[href^="#/writes?before"]'],
  ['Older writes', click('a[href^="#/writes?before"]'), '.pager a[href="#/writes"]'],
  ['Kinds', click('a[href="#/kinds"]'), '.filter'],
  ['One kind', click('.list a'), '.marks'],
  ['Blind review', click('a[href="#/review"]'), '#question'],
]
const times = steps.map(() => [])
try {
  for (let round = 0; round < ROUNDS; round++) {
    await tab.goto('about:blank')
    for (const [at, [, act, shown]] of steps.entries()) {
      const [startedAt, usage] = [performance.now(), process.cpuUsage()]
      await act()
      await tab.evaluate(untilDrawn(shown))
      const { user, system } = process.cpuUsage(usage)
      times[at].push({ wall: performance.now() - startedAt, cpu: (user + system) / 1000 })
    }
  }
  const cell = (some) => {
    const [wall, cpu] = ['wall', 'cpu'].map((key) =>
      quantile(
        some.map((one) => one[key]),
        0.5,
      ).toFixed(0),
    )
    return `${wall} (${cpu})`
  }
  const rows = steps.map(([label], at) => [label, cell(times[at].slice(0, 1)), cell(times[at].slice(1))])
  const table = [['View', 'First time, ms', 'Later, median ms'], ['---', '---', '---'], ...rows]
  const size = `The evidence took ${(statSync(evidence.file).size / 2 ** 20).toFixed(0)} MiB.`
  const text = `${table.map((row) => `| ${row.join(' | ')} |`).join('\n')}\n\n${size}`
  console.log(text)
  if (process.argv.includes('--docs')) updateResults('page', text)
} finally {
  await browser.close()
  await page.close()
  demo.close()
}
