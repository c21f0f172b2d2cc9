// One measured pass over a log, in a process of its own: node analyze-pass.js baseline|analyze LOG
import { createReadStream } from 'node:fs'

const [pass, log] = process.argv.slice(2)

/** Splits chunks by hand, which is quicker than readline and so the harder yardstick. */
async function baseline() {
  let rest = ''
  let parsed = 0
  for await (const chunk of createReadStream(log, { encoding: 'utf8' })) {
    const lines = (rest + chunk).split('\n')
    rest = lines.pop()
    for (const line of lines) {
      try {
        if (JSON.parse(line)) parsed++
      } catch {
        // The generator tears some lines on purpose.
      }
    }
  }
  return { parsed }
}

async function analyze() {
  const { analyzeShadow } = await import('../dist/analyze/analyze.js')
  return analyzeShadow({ log })
}

const result = await { baseline, analyze }[pass]()
const { userCPUTime, systemCPUTime, maxRSS } = process.resourceUsage()
const cost = { wallS: process.uptime(), cpuS: (userCPUTime + systemCPUTime) / 1e6, peakMiB: maxRSS / 1024 }
console.log(JSON.stringify({ ...cost, result }))
