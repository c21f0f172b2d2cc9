// The `readback` command, run as a person runs it.
import { spawn } from 'node:child_process'
import { on, once } from 'node:events'
import { appendFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { fileURLToPath } from 'node:url'

export const BIN = fileURLToPath(new URL('../../bin/readback.js', import.meta.url))
const PATIENCE_MS = 300_000
const running = new Set()

process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')))

/** All that it prints also goes to `log.txt` in `cwd`. */
function start(cwd, args) {
  const log = (text) => appendFileSync(join(cwd, 'log.txt'), text)
  log(`\n$ readback ${args.join(' ')}\n`)
  const env = { ...process.env, NO_COLOR: '1' }
  const child = spawn(process.execPath, [BIN, ...args], { cwd, env, stdio: ['ignore', 'pipe', 'pipe'] })
  const printed = { stdout: '', stderr: '' }
  for (const stream of ['stdout', 'stderr']) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      printed[stream] += text
      log(text)
    })
  }
  running.add(child)
  const ended = once(child, 'close').then(([code]) => {
    running.delete(child)
    return { code, ...printed }
  })
  return { child, ended }
}

function failure(args, { code, stderr }) {
  const error = new Error(
    `readback ${args[0]} exited ${code}: ${stderr.trim().split('\n').slice(0, 3).join(' ')}`,
  )
  return Object.assign(error, { exitCode: code })
}

export async function readback(cwd, args, goodCodes = [0]) {
  const result = await start(cwd, args).ended
  if (!goodCodes.includes(result.code)) throw failure(args, result)
  return result
}

/** Runs `work` while `record`, `shadow` or `learn collect` listens, then presses Ctrl-C. */
export async function whileListening(cwd, args, work) {
  const { child, ended } = start(cwd, [...args, '--listen', '0'])
  const lines = on(createInterface({ input: child.stdout }), 'line')

  async function printed(pattern) {
    const timer = setTimeout(() => child.kill('SIGKILL'), PATIENCE_MS)
    try {
      for (;;) {
        const next = await Promise.race([lines.next(), ended])
        if ('code' in next) throw failure(args, next)
        const match = pattern.exec(next.value[0])
        if (match) return match
      }
    } finally {
      clearTimeout(timer)
    }
  }

  async function nextVerdict() {
    const [, verdict, reason] = await printed(/^(CONFIRMED|REFUTED|UNCERTAIN) +#.*?\) ?(?: (.*))?$/)
    return { verdict, reason }
  }

  let result
  try {
    const [, url] = await printed(/^(?:Listening on|Recording at) (http:\/\/[\d.:]+(?:\/\w+)?)/)
    result = await work({ url, nextVerdict })
  } finally {
    child.kill('SIGINT')
    await ended
  }
  if ((await ended).code !== 0) throw failure(args, await ended)
  return result
}
