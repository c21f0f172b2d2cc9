// Real Kafka and Debezium for the tests and the trial, on top of kafka.sh.
import { execFile } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'

const SCRIPT = fileURLToPath(new URL('kafka.sh', import.meta.url))
const CLASSES = { postgres: 'postgresql.Postgres', mariadb: 'mariadb.MariaDb', mysql: 'mysql.MySql' }
const PATIENCE_MS = 240_000

const script = async (...args) => (await promisify(execFile)(SCRIPT, args.map(String))).stdout.trim()
let serial = 0

/** The settings that `doctor` asks for, for the database at a superuser's `url`. `kind` is a key of `CLASSES`. */
export function connectorSettings(kind, url, prefix, broker) {
  const { hostname, port, username, pathname } = new URL(url)
  const own =
    kind === 'postgres'
      ? {
          'database.dbname': pathname.slice(1),
          'plugin.name': 'pgoutput',
          'slot.name': prefix,
          'heartbeat.interval.ms': '200',
          'heartbeat.action.query': "SELECT pg_logical_emit_message(true, 'heartbeat', '')",
        }
      : {
          'database.server.id': String(5000 + serial++),
          'database.include.list': pathname.slice(1),
          'schema.history.internal.kafka.bootstrap.servers': broker,
          'schema.history.internal.kafka.topic': `history.${prefix}`,
          'snapshot.locking.mode': 'none',
        }
  return {
    'connector.class': `io.debezium.connector.${CLASSES[kind]}Connector`,
    'database.hostname': hostname,
    'database.port': port,
    'database.user': username,
    'database.password': '',
    'topic.prefix': prefix,
    'snapshot.mode': 'no_data',
    'provide.transaction.metadata': 'true',
    'value.converter': 'org.apache.kafka.connect.json.JsonConverter',
    'value.converter.replace.null.with.default': 'false',
    'include.unknown.datatypes': 'true',
    'poll.interval.ms': '20',
    ...own,
  }
}

/** Starts a broker and a Connect worker on three free ports, with their files in `dir`. With two, only the broker. */
export async function startKafka(dir, [port, controllerPort, restPort]) {
  const connectors = new Map()
  const [broker, rest] = [`127.0.0.1:${port}`, `http://127.0.0.1:${restPort}`]
  const call = async (method, path, body = undefined) => {
    const headers = { 'content-type': 'application/json' }
    const reply = await fetch(`${rest}/connectors/${path}`, {
      method,
      headers,
      body: body && JSON.stringify(body),
    })
    const text = await reply.text()
    if (!reply.ok && reply.status !== 404) throw new Error(`Kafka Connect answered ${text}`)
    return text ? JSON.parse(text) : {}
  }
  const kafka = {
    broker,
    rest,
    call,
    /** `part` is `broker` or `connect`. */
    signal: (part, signal) => process.kill(Number(readFileSync(join(dir, `${part}.pid`), 'utf8')), signal),
    async start(part) {
      await script(part, dir, ...(part === 'broker' ? [port, controllerPort] : [restPort]))
      for (const [name, settings] of part === 'connect' ? connectors : [])
        await call('PUT', `${name}/config`, settings)
    },
    /** Adds a connector, and calls `write` until it has told of a transaction. Gives the query for readback's URL. */
    async addConnector(settings, write) {
      const name = settings['topic.prefix']
      connectors.set(name, settings)
      await call('PUT', `${name}/config`, settings)
      await kafka.untilTelling(name, write)
      return `kafka=${broker}&kafka_prefix=${name}`
    },
    /** Waits until a connector has told of a transaction since its worker started, which may be long after that answers. */
    async untilTelling(name, write = async () => {}) {
      for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(200)) {
        const failure = (await call('GET', `${name}/status`)).tasks?.[0]?.trace
        if (failure) throw new Error(failure)
        await write()
        if ((await call('GET', `${name}/topics`))[name]?.topics.includes(`${name}.transaction`)) return
      }
      throw new Error(`the connector ${name} did not start`)
    },
    async removeConnector(name) {
      connectors.delete(name)
      await call('DELETE', name)
    },
    stop: () => script('down', dir),
  }
  try {
    await kafka.start('broker')
    if (restPort) await kafka.start('connect')
    return kafka
  } catch (error) {
    await kafka.stop()
    throw error
  }
}
