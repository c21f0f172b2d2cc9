import { Agent, request } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { median, startChild } from './child.js'
import { paramsOf } from './workload.js'

const WARM_UPS = 30
const PACED_REQUESTS = 100
const PAUSE_MS = 10
const PACED_BUDGET_MS = 10_000
const CLIENTS = 4
const LOAD_MS = 3000
const MAX_LOAD_WRITES = 2000

/** Times one client's requests, straight and through the proxy. Then several write without a pause. */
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
  const paced = async (step) => {
    const times = []
    const end = performance.now() + PACED_BUDGET_MS
    while (times.length < WARM_UPS + PACED_REQUESTS && performance.now() < end) {
      times.push(await step())
      await sleep(PAUSE_MS)
    }
    return median(times.slice(-PACED_REQUESTS))
  }
  const medians = async (base) => ({
    write: await paced(() => save(base)),
    read: await paced(() => send(base, 'GET')),
  })

  const app = startChild('app.js', { url })
  const upstream = (await app.answer()).url
  const straight = await medians(upstream)
  const proxy = startChild('proxy.js', { ...proxyJob, upstream })
  const front = (await proxy.answer()).url
  const proxied = await medians(front)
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
  const added = { writeMs: proxied.write - straight.write, readMs: proxied.read - straight.read }
  return { ...report, ...added, loadWrites: serial - first, appErrors, serial }
}
