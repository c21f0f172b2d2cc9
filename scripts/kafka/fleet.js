// A fleet of real gateways and workers before a shop with several databases, for the tests and the trial.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { contract, openPool, orderSql } from '../../bench/load/shop.js'
import { TopicReader } from '../../dist/gateways/fleet/kafka/topic-reader.js'
import { Seal } from '../../dist/gateways/fleet/seal.js'
import { loadKafka } from '../../dist/sources/debezium/kafka-client.js'
import { portOf } from '../port.js'

const BIN = fileURLToPath(new URL('../../bin/readback.js', import.meta.url))
const PATIENCE_MS = 180_000
export const KEY = 'a key that is only for throwaway fleets'

/** Gives the first truthy result of `probe`. */
export async function until(what, probe) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(100)) {
    const found = await probe()
    if (found) return found
  }
  throw new Error(`gave up waiting until ${what}`)
}

/** `POST /NAME/orders/REF` writes to the database of that name. `seen` lists the REF of each request. */
export async function startShop(urls) {
  const pools = Object.fromEntries(
    await Promise.all(Object.entries(urls).map(async ([name, url]) => [name, await openPool(url, 8)])),
  )
  const seen = []
  const server = createServer(async (request, response) => {
    const { 'x-clerk': clerk, 'x-fault': fault, 'x-delay-ms': delayMs } = request.headers
    const [, name, , ref] = request.url.split('/')
    const sent = /** @type {{shop: string, cents: number}} */ (await json(request).catch(() => undefined))
    if (!sent || !pools[name]) return void response.writeHead(400).end()
    seen.push(ref)
    await sleep(Number(delayMs ?? 0))
    await pools[name](orderSql({ ...sent, ref, clerk, fault }))
    response.writeHead(201, { 'Set-Cookie': 'session=from-the-app' }).end(JSON.stringify({ ref }))
  })
  server.keepAliveTimeout = 60_000
  await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening')
  return {
    url: `http://127.0.0.1:${portOf(server)}`,
    seen,
    close: () => server.close().closeAllConnections(),
  }
}

/** Writes `shadow.yaml` and a check for each database into `cwd`. */
export function writeChecks(cwd, readerUrls, actor = '{header: X-Clerk}') {
  const routes = Object.entries(readerUrls).map(([name, url]) => {
    writeFileSync(join(cwd, `${name}.yaml`), contract(url, true))
    return `  - {name: ${name}, write: 'POST /${name}/orders/(?<ref>[^/]+)', contract: ${name}.yaml}\n`
  })
  writeFileSync(join(cwd, 'shadow.yaml'), `actor: ${actor}\nroutes:\n${routes.join('')}`)
}

/** The members of the fleet `name`, which run in `cwd`, and what its topics hold. */
export function fleetAt(cwd, broker, name, upstream) {
  const running = new Set()
  let serial = 0

  /** Starts a command. `log` grows with its lines of JSON. */
  function launch(command, flags = [], env = {}) {
    const own = command === 'worker' ? [] : ['--upstream', upstream, '--listen', '0', '--no-page']
    const common = [
      '--fleet',
      `${broker}/${name}`,
      '--config',
      'shadow.yaml',
      '--log-format',
      'json',
      '--metrics',
      '0',
    ]
    const out = flags.includes('--out') ? [] : ['--out', `${command}-${++serial}`]
    const args = [BIN, command, ...common, ...out, ...own, ...flags]
    const child = spawn(process.execPath, args, {
      cwd,
      env: { ...process.env, READBACK_FLEET_KEY: KEY, ...env },
    })
    const member = {
      log: [],
      stderr: '',
      url: '',
      metrics: '',
      exited: once(child, 'close').then(([code]) => (running.delete(child), code)),
      signal: (signal) => child.kill(signal),
      stop: () => (child.kill('SIGTERM'), member.exited),
      databases: () => member.log.findLast(({ event }) => event === 'assigned')?.databases ?? [],
      isReady: async () => (await fetch(`${member.metrics}/readyz`)).ok,
      cpuMs() {
        const [user, system] = readFileSync(`/proc/${child.pid}/stat`, 'utf8')
          .split(') ')[1]
          .split(' ')
          .slice(11, 13)
        return 10 * (Number(user) + Number(system))
      },
      async listening() {
        const line = await until(`${command} listens`, () => {
          if (!running.has(child)) throw new Error(`${command} ended: ${member.stderr}`)
          return member.log.find(({ event }) => event === 'listening')
        })
        return Object.assign(member, { url: line.url, metrics: line.metrics })
      },
    }
    running.add(child)
    createInterface(child.stdout).on('line', (line) => {
      member.log.push(JSON.parse(line))
      if (process.env.READBACK_DEBUG && !line.includes('"event":"verdict"'))
        console.error(command, child.pid, line)
    })
    child.stderr.on('data', (text) => (member.stderr += text))
    return member
  }

  /** The committed messages of the topics that hold `kind`, such as `writes`. */
  async function messages(kind) {
    const kafka = await loadKafka({ brokers: [broker], isTls: false, caFile: undefined, sasl: undefined })
    const admin = new kafka.library.Admin(kafka.options)
    const topics = await admin.listTopics().finally(() => admin.close())
    const all = []
    for (const topic of topics.filter((one) => one.startsWith(`${name}-${kind}`))) {
      const reader = new TopicReader(kafka, topic)
      await reader.readToEnd(({ value }) => all.push(JSON.parse(String(value)))).finally(() => reader.close())
    }
    return all
  }

  return {
    launch,
    messages,
    start: (command, flags = [], env = {}) => launch(command, flags, env).listening(),
    /** By each order's REF, the items of all verdicts that the topics hold for it. */
    async verdicts() {
      const [seal, refs, found] = [new Seal(KEY), new Map(), new Map()]
      const verdicts = await messages('verdicts')
      for (const { id, reading } of await messages('writes'))
        if (reading?.values)
          refs.set(id, /** @type {{path: string}} */ (seal.open(reading.values))?.path.split('/').at(-1))
      for (const { requests, item } of verdicts)
        for (const ref of requests.map((id) => refs.get(id) ?? id))
          found.set(ref, [...(found.get(ref) ?? []), item])
      return found
    },
    kill() {
      for (const child of running) child.kill('SIGKILL')
    },
  }
}

/** Resolves once these workers share that many databases evenly, and have a baseline of each. */
export function balanced(workers, count) {
  const shares = () => workers.map((one) => one.databases().length)
  const isEven = () =>
    shares().reduce((a, b) => a + b) === count && Math.max(...shares()) - Math.min(...shares()) <= 1
  return until(
    'the workers are ready',
    async () => isEven() && (await Promise.all(workers.map((one) => one.isReady()))).every(Boolean),
  )
}

/** Sends one order. Its status is 0 if the connection failed. */
export async function order(
  base,
  database,
  ref,
  { shop = 'S1', cents = 100, clerk = 1, fault = '', delayMs = 0, headers = {} } = {},
) {
  const own = {
    'content-type': 'application/json',
    'x-clerk': String(clerk),
    'x-fault': fault,
    'x-delay-ms': String(delayMs),
  }
  try {
    const reply = await fetch(`${base}/${database}/orders/${ref}`, {
      method: 'POST',
      headers: { ...own, ...headers },
      body: JSON.stringify({ shop, cents }),
    })
    return { status: reply.status, headers: reply.headers, text: await reply.text() }
  } catch {
    return { status: 0, headers: new Headers(), text: '' }
  }
}
