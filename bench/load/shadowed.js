import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { contract, ROUTES } from './shop.js'

const BIN = fileURLToPath(new URL('../../bin/readback.js', import.meta.url))

/** Runs `traffic` through the shadow command, at its defaults. Gives each order its verdict, and what the process used. */
export async function shadowed({ url, app, declaresOthers = false }, traffic) {
  const cwd = mkdtempSync(join(tmpdir(), 'shadow-'))
  writeFileSync(join(cwd, 'order.yaml'), contract(url, declaresOthers))
  writeFileSync(join(cwd, 'shadow.yaml'), ROUTES)
  const args = [BIN, 'shadow', '--config', 'shadow.yaml', '--upstream', app, '--listen', '0', '--out', 'out']
  const child = spawn(process.execPath, args, { cwd, stdio: ['ignore', 'pipe', 'ignore'] })
  const kill = () => child.kill('SIGKILL')
  process.once('exit', kill)
  const exited = once(child, 'exit').finally(() => process.off('exit', kill))
  const lines = createInterface(child.stdout)
  const [first] = await Promise.race([once(lines, 'line'), exited])
  const proxy = /Listening on (\S+),/.exec(first)?.[1]
  if (!proxy) throw new Error(`shadow did not start in ${cwd}`)
  const atStart = usageOf(child.pid)
  const sent = await traffic(proxy)
  const answeredAt = performance.now()
  const verdicts = () => verdictsIn(join(cwd, 'out/events.jsonl'))
  while (verdicts().size < sent.length) await sleep(2000)
  const lateS = (performance.now() - answeredAt) / 1000
  const { peakMiB, cpuMs } = usageOf(child.pid)
  child.kill('SIGINT')
  await exited
  const found = verdicts()
  const judged = sent.map((one) => ({ ...one, verdict: found.get(one.ref) }))
  return { judged, lateS, peakMiB, cpuMs: (cpuMs - atStart.cpuMs) / sent.length }
}

function verdictsIn(file) {
  const [refs, verdicts] = [new Map(), new Map()]
  for (const line of readFileSync(file, 'utf8').split('\n').slice(0, -1)) {
    const { requestId, path, verdict } = JSON.parse(line)
    if (path) refs.set(requestId, path.split('/').at(-1))
    else
      verdicts.set(refs.get(requestId), { allow: 'CONFIRMED', deny: 'REFUTED', defer: 'UNCERTAIN' }[verdict])
  }
  return verdicts
}

function usageOf(pid) {
  const peakKiB = Number(/VmHWM:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1])
  const [user, system] = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 13)
  return { peakMiB: peakKiB / 1024, cpuMs: 10 * (Number(user) + Number(system)) }
}
