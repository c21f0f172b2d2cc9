import { spawnSync } from 'node:child_process'
import { copyFileSync, rmSync } from 'node:fs'
import { median } from './child.js'
import { runSql } from './engines.js'
import { paramsOf, write } from './workload.js'

const RUNS = 3
const BUDGET_MS = 5000

/** A copy before the write, and `sqldiff` after it. There is no time if it is not installed. */
export async function timeSqldiff({ url, rows, serial }) {
  const file = url.slice('sqlite:'.length)
  const copy = `${file}.before`
  const times = []
  while (times.length < RUNS && times.reduce((sum, ms) => sum + ms, 0) < BUDGET_MS) {
    const start = performance.now()
    copyFileSync(file, copy)
    const copied = performance.now()
    await runSql(url, [write(paramsOf(++serial, rows))])
    const written = performance.now()
    const { error, stdout } = spawnSync('sqldiff', [copy, file], { encoding: 'utf8' })
    times.push(copied - start + performance.now() - written)
    rmSync(copy)
    if (error && 'code' in error && error.code === 'ENOENT') return { serial }
    if (error || stdout.trim().split('\n').length !== 3)
      throw new Error(`sqldiff did not list three rows: ${stdout}`)
  }
  return { ms: median(times), checks: times.length, name: 'sqldiff', serial }
}
