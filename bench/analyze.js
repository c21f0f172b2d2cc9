// Usage: npm run bench:analyze [-- REQUESTS…]. A million requests need 2.3 GB in the temporary folder.
import { deepStrictEqual } from 'node:assert'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, mkdtempSync, openSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'

const MAX_RATIO = 1.5
const MAX_MIB = 512

const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [100_000, 1_000_000]
if (!sizes.every((size) => Number.isInteger(size) && size > 0)) {
  console.error('usage: npm run bench:analyze [-- REQUESTS…]')
  process.exit(2)
}
const folder = mkdtempSync(join(tmpdir(), 'readback-bench-'))
process.on('exit', () => rmSync(folder, { recursive: true, force: true }))
process.on('SIGINT', () => process.exit(130))

/** Runs a script of this folder, and parses what it prints: on stderr, if its stdout goes to a file. */
async function run(script, args, file) {
  const stdio = file === undefined ? ['ignore', 'pipe', 'inherit'] : ['ignore', file, 'pipe']
  const child = spawn(process.execPath, [fileURLToPath(new URL(script, import.meta.url)), ...args], { stdio })
  const [printed, [code]] = await Promise.all([text(child.stdout ?? child.stderr), once(child, 'close')])
  if (code !== 0) throw new Error(`${script} failed: ${printed}`)
  return JSON.parse(printed)
}

const rows = []
for (const requests of sizes) {
  const log = join(folder, 'review.jsonl')
  const file = openSync(log, 'w')
  const expected = await run('generate-review-log.js', [String(requests)], file)
  closeSync(file)
  const baseline = await run('analyze-pass.js', ['baseline', log])
  const analysis = await run('analyze-pass.js', ['analyze', log])
  for (const [key, count] of Object.entries(expected)) {
    deepStrictEqual({ [key]: analysis.result[key] }, { [key]: count })
  }
  const compared = (key) =>
    `${analysis[key].toFixed(1)} / ${baseline[key].toFixed(1)} = ${(analysis[key] / baseline[key]).toFixed(2)}`
  // Wall time on a busy machine says more about the neighbours, so CPU time decides.
  const met = analysis.cpuS <= MAX_RATIO * baseline.cpuS && analysis.peakMiB < MAX_MIB
  if (!met) process.exitCode = 1
  rows.push({
    requests,
    MB: Math.round(statSync(log).size / 1e6),
    'CPU s / baseline': compared('cpuS'),
    'wall s / baseline': compared('wallS'),
    'CPU µs a request': Math.round((1e6 * analysis.cpuS) / requests),
    'peak MiB': Math.round(analysis.peakMiB),
    met,
  })
}
console.table(rows)
console.log(`Every count is the generator's. Targets: ${MAX_RATIO} times the baseline, under ${MAX_MIB} MiB.`)
