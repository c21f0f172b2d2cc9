// npm run mutate -- [part...] [--mutate file[:from-to]]... [--concurrency n] [--force]
// `node scripts/mutation/survivors.js <part>` then lists what no test killed.
import { parseArgs } from 'node:util'
import { Stryker } from '@stryker-mutator/core'
import { PARTS } from './parts.js'

const NAMES = Object.keys(PARTS)

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    mutate: { type: 'string', multiple: true },
    concurrency: { type: 'string' },
    force: { type: 'boolean', default: false },
  },
})
if (positionals.some((name) => !NAMES.includes(name)) || (values.mutate && positionals.length !== 1)) {
  console.error(`Name parts among ${NAMES.join(', ')}, and exactly one with --mutate.`)
  process.exit(2)
}

for (const name of positionals.length > 0 ? positionals : NAMES) {
  process.env.READBACK_MUTATION_PART = name
  await new Stryker({
    testRunner: 'vitest',
    vitest: { configFile: 'vitest.mutation.config.ts' },
    mutate: values.mutate ?? PARTS[name].sources,
    ignorePatterns: ['/dist', '/reports'],
    disableTypeChecks: false,
    ...(values.concurrency && { concurrency: Number(values.concurrency) }),
    // A timeout counts as a kill, so a busy machine must not cause one.
    timeoutMS: 30_000,
    timeoutFactor: 3,
    dryRunTimeoutMinutes: 15,
    incremental: true,
    incrementalFile: `reports/mutation/${name}.incremental.json`,
    force: values.force,
    reporters: ['progress', 'clear-text', 'json', 'html'],
    clearTextReporter: { reportTests: false, reportMutants: false },
    jsonReporter: { fileName: `reports/mutation/${name}.json` },
    htmlReporter: { fileName: `reports/mutation/${name}.html` },
    thresholds: { high: 95, low: 90, break: 90 },
  }).runMutationTest()
}
