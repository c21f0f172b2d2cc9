import { Agent, request } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { quantile, startChild } from './child.js'
import { paramsOf } from './workload.js'

const PAUSE_MS = 10
const FIRST_ROUNDS = 50
const STEADY_ROUNDS = 300
/** Node compiles the code of its HTTP server and client only after some thousand requests. */
const WARMING_READS = 3000
/** Longer than a write's waits, so that earlier writes are being judged and reported while later ones are timed. */
const WARMING_MS = 6000
const CLIENTS = 4
const LOAD_MS = 3000
const MAX_LOAD_WRITES = 2000

/**
 * Times one client, who writes and reads in turn: straight, through a proxy that has just started, and
 * through one that has run for a while. Then several write without a pause.
 */
export async function timeShadow({ url, rows, serial, ...proxyJob }) {
  const agent = new Agent({ keepAlive: true })
  let appErrors = 0
  const send = (base, method, body) =>
    new Promise((resolve) => {
      const start = performance.now()
      const done = (isOk) => {
        if (!isOk) appErrors++
        resolve(performance.now() - start)
      }
      const headers = { 'content-type': 'application/json' }
      request(`${base}/save`, { method, agent, headers }, (reply) =>
        reply.resume().on('end', () => done(reply.statusCode === 200)),
      )
        .on('error', () => done(false))
        .end(body && JSON.stringify(body))
    })
  const save = (base) => send(base, 'POST', paramsOf(++serial, rows))
  const paced = async (base, rounds) => {
    const times = { write: [], read: [] }
    while (times.read.length < rounds) {
      times.write.push(await save(base))
      await sleep(PAUSE_MS)
      times.read.push(await send(base, 'GET'))
      await sleep(PAUSE_MS)
    }
    return times
  }
  const warmed = async (base) => {
    for (let n = 0; n < WARMING_READS; n++) await send(base, 'GET')
    for (const end = performance.now() + WARMING_MS; performance.now() < end; ) await paced(base, 1)
    return paced(base, STEADY_ROUNDS)
  }

  const app = startChild('app.js', { url })
  const upstream = (await app.answer()).url
  const straight = await warmed(upstream)
  const proxy = startChild('proxy.js', { ...proxyJob, upstream })
  const front = (await proxy.answer()).url
  const fresh = await paced(front, FIRST_ROUNDS)
  const steady = await warmed(front)
  const [end, first] = [performance.now() + LOAD_MS, serial]
  const client = async () => {
    while (performance.now() < end && serial < first + MAX_LOAD_WRITES) await save(front)
  }
  await Promise.all(Array.from({ length: CLIENTS }, client))
  agent.destroy()
  proxy.stop()
  const [report] = await Promise.all([proxy.answer(), proxy.ended])
  app.stop()
  await app.ended
  const added = (times, share) => ({
    write: quantile(times.write, share) - quantile(straight.write, share),
    read: quantile(times.read, share) - quantile(straight.read, share),
  })
  const delays = { median: added(steady, 0.5), slow: added(steady, 0.95), fresh: added(fresh, 0.5) }
  return { ...report, ...delays, loadWrites: serial - first, appErrors, serial }
}
