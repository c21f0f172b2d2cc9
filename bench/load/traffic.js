import { Agent, request } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { CLERKS, FAULTS, SHOPS } from './shop.js'

const agent = new Agent({ keepAlive: true })
const BAD_EVERY = 50
let [state, serial] = [1, 0]
const random = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32
const upTo = (count) => 1 + Math.floor(random() * count)

/** Gives the milliseconds that the request took beyond the app's own work. */
export function post(url, body = {}, headers = {}) {
  return new Promise((resolve, reject) => {
    const startedAt = performance.now()
    const options = { method: 'POST', agent, headers: { 'content-type': 'application/json', ...headers } }
    request(url, options, (reply) => {
      if (reply.statusCode !== 201) reject(new Error(`${url} answered ${reply.statusCode}`))
      reply
        .resume()
        .on('end', () => resolve(performance.now() - startedAt - Number(reply.headers['x-worked-ms'])))
    })
      .on('error', reject)
      .end(JSON.stringify(body))
  })
}

/** Calls `send` at random times and that mean rate, without waiting for answers. */
export async function arrivals(rate, seconds, send) {
  const [startedAt, sent] = [performance.now(), []]
  for (let at = 0; (at -= (1000 * Math.log(1 - random())) / rate) < 1000 * seconds; ) {
    const early = startedAt + at - performance.now()
    if (early > 0) await sleep(early)
    sent.push(send(sent.length))
  }
  return Promise.all(sent)
}

/** The app takes 20 to 200 ms over each order, unless `delayMs` says otherwise. It stores none of the kind `drafts`. */
export function orders(
  base,
  { rate, seconds, hasBad = false, delayMs = undefined, firstClerk = 1, kind = 'orders' },
) {
  return arrivals(rate, seconds, async (n) => {
    const ref = `order-${++serial}`
    const isBad = hasBad && n % BAD_EVERY === BAD_EVERY / 2
    const fault = isBad ? FAULTS[Math.floor(n / BAD_EVERY) % FAULTS.length] : ''
    const headers = {
      'x-clerk': firstClerk - 1 + upTo(CLERKS),
      'x-fault': fault,
      'x-delay-ms': delayMs ?? 20 + upTo(180),
    }
    const wayMs = await post(
      `${base}/${kind}/${ref}`,
      { shop: `S${upTo(SHOPS)}`, cents: upTo(9999) },
      headers,
    )
    return { ref, isBad, wayMs }
  })
}

/** A heartbeat twice a second, and five orders a second by other clerks, all past the proxy. */
export function otherWriters(app, seconds) {
  return Promise.all([
    arrivals(2, seconds, () => post(`${app}/beat`)),
    orders(app, { rate: 5, seconds, firstClerk: 100 }),
  ])
}
