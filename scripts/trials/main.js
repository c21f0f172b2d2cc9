// `npm run trial`; see docs/results.md.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { updateResults } from '../results-page.js'
import { stopAppsOnSignal } from './app.js'
import { CROWDS, runCrowd } from './crowd.js'
import { ENGINES, runExamples } from './gitea/trial.js'
import { count } from './kind.js'
import { findings, totals, trialText } from './table.js'
import { runTeaching, TAUGHT_APPS } from './teach.js'
import { choose, runTrial } from './trial.js'
import { undoFaults, undoText } from './undo.js'

const USAGE = `npm run trial -- [APP[/KIND]]... [--recordings 3|9] [--keep DIR] [--jobs N] [--undo] [--docs]
npm run trial -- --crowd [${Object.keys(CROWDS).join('|')}] [--recordings 3|9] [--keep DIR] [--docs]
npm run trial -- --teach [APP]... [--keep DIR] [--docs]
npm run trial -- --examples [${ENGINES.join('|')}]... [--verbose] [--keep DIR]`

async function readOptions() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      recordings: { type: 'string', default: '3' },
      jobs: { type: 'string', default: '7' },
      keep: { type: 'string' },
      teach: { type: 'boolean' },
      crowd: { type: 'boolean' },
      examples: { type: 'boolean' },
      undo: { type: 'boolean' },
      verbose: { type: 'boolean' },
      docs: { type: 'boolean' },
    },
  })
  const keep = values.keep && resolve(values.keep)
  if (!['3', '9'].includes(values.recordings)) throw new Error('--recordings takes 3 or 9.')
  if (!/^[1-9]\d?$/.test(values.jobs)) throw new Error('--jobs takes a number from 1 to 99.')
  const crowd = values.crowd && (positionals.join(' ') || 'gitea')
  if (crowd && !Object.hasOwn(CROWDS, crowd))
    throw new Error(`--crowd takes one of ${Object.keys(CROWDS).join(', ')}.`)
  if (values.docs && !crowd && positionals.length > 0) throw new Error('--docs takes no APP.')
  if (
    values.examples &&
    (values.crowd || values.docs || !positionals.every((name) => ENGINES.includes(name)))
  )
    throw new Error(`--examples takes engines among ${ENGINES.join(', ')}, and neither --crowd nor --docs.`)
  if (keep && existsSync(keep) && readdirSync(keep).length > 0)
    throw new Error(`${keep} is not empty. Give a new folder.`)
  return {
    ...values,
    keep,
    crowd,
    recordings: Number(values.recordings),
    jobs: Number(values.jobs),
    chosen: values.examples ? [] : await choose(positionals),
    taught: positionals.length > 0 ? positionals : TAUGHT_APPS,
    engines: positionals.length > 0 ? positionals : ENGINES,
  }
}

function progress(result) {
  const scores = result.runs.map(({ correct }) => count(correct, 'CONFIRMED')).join(', then ')
  console.error(
    [`${result.app}/${result.kind}: ${scores || 'none'} confirmed`, ...findings(result)].join('\n  '),
  )
}

async function kindByKind(options) {
  const results = await runTrial(options.chosen, { ...options, onResult: progress })
  const sums = totals(results)
  return {
    section: `${options.recordings} recordings`,
    data: { totals: sums, results },
    text: [trialText(results, options.recordings), options.undo && undoText(results)]
      .filter(Boolean)
      .join('\n\n'),
    exitCode: sums.confirmed > 0 || undoFaults(results).length > 0 ? 1 : sums.unfinished > 0 ? 2 : 0,
  }
}

const options = await readOptions().catch((error) => {
  console.error(`${error.message}\n\n${USAGE}`)
  process.exit(2)
})
const keep = options.keep ?? mkdtempSync(join(tmpdir(), 'readback-trial-'))
mkdirSync(keep, { recursive: true })
if (!options.keep) process.on('exit', () => rmSync(keep, { recursive: true, force: true }))
stopAppsOnSignal()

try {
  const run = options.teach
    ? runTeaching
    : options.crowd
      ? runCrowd
      : options.examples
        ? runExamples
        : kindByKind
  const { section, data, text, exitCode } = await run({ ...options, keep })
  const seconds = Math.round(performance.now() / 1000)
  const report = { schema: 'readback.trial/1', recordings: options.recordings, seconds, ...data }
  writeFileSync(join(keep, 'trial.json'), `${JSON.stringify(report, null, 2)}\n`)
  writeFileSync(join(keep, 'trial.md'), `${text}\n`)
  console.log(`${text}\n\nIt took ${seconds} s.`)
  if (options.docs) updateResults(section, text)
  process.exitCode = exitCode
} catch (error) {
  console.error(`The trial did not finish: ${error.message}`)
  process.exitCode = 2
}
