import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { json } from 'node:stream/consumers'
import { project } from '../support/cli.js'
import { database } from '../support/databases.js'
import { httpServer, reply } from '../support/http.js'
import { available } from '../support/needs.js'
import { AWAIT_WRITE, onWrite, start } from './campaign.js'

export const METHODS = {
  'sqlite mirror': { engine: 'sqlite', method: 'auto', name: 'mirror' },
  'sqlite scan': { engine: 'sqlite', method: 'scan', name: 'scan' },
  'postgres scan': { engine: 'postgres', method: 'scan', name: 'scan' },
  'postgres xmin': { engine: 'postgres', method: 'auto', name: 'xmin' },
  'postgres logical': { engine: 'postgres', method: 'log', name: 'logical' },
  'mariadb scan': { engine: 'mysql', method: 'scan', name: 'scan' },
  'mariadb binlog': { engine: 'mysql', method: 'auto', name: 'binlog' },
}
export const SERVER_METHODS = Object.keys(METHODS).filter(
  (name) => METHODS[name].engine !== 'sqlite' && available(METHODS[name].engine),
)

const KEY = {
  sqlite: 'INTEGER PRIMARY KEY AUTOINCREMENT',
  postgres: 'SERIAL PRIMARY KEY',
  mysql: 'INT AUTO_INCREMENT PRIMARY KEY',
}
export const schema = (engine) => `
  CREATE TABLE orders (id ${KEY[engine]}, ref VARCHAR(40));
  CREATE TABLE staff (id INTEGER PRIMARY KEY, title VARCHAR(40));
  INSERT INTO orders (ref) VALUES ('old-1'), ('old-2'), ('old-3');
  INSERT INTO staff VALUES (7, 'clerk'), (8, 'owner');`

const order = (ref) => `INSERT INTO orders (ref) VALUES ('${ref}')`
export const WRITES = {
  good: order,
  collateral: (ref) => `${order(ref)}; UPDATE staff SET title = '${ref}' WHERE id = 8`,
  duplicate: (ref) => `${order(ref)}, ('${ref}')`,
  missing: () => 'SELECT 1',
}
export const BAD_WRITES = ['collateral', 'duplicate', 'missing']

export function contractText(url, method, frame = {}) {
  const effect = { kind: 'record_written', table: 'orders', count_new_only: true, timeout_s: 0 }
  return JSON.stringify({
    verifier: { kind: 'database', url, method },
    not_stored: ['kind'],
    effects: [{ ...effect, match: { ref: { param: 'ref' } } }],
    frame: { database: { settle_s: 0.01, ...frame } },
  })
}

/** A database, and a folder whose `verify.yaml` expects one new order in it. */
export async function faultShop(methodName, { server, frame } = {}) {
  const { engine, method } = METHODS[methodName]
  const db = await database(engine, schema(engine), server)
  const cwd = project()
  mkdirSync(join(cwd, 'tmp'))
  let orders = 0
  const shop = {
    db,
    cwd,
    newRef: () => `ref-${++orders}`,
    useContract: (text) => writeFileSync(join(cwd, 'verify.yaml'), text),
    /** A connection of its own, as the server may have been restarted. */
    async write(kind, ref) {
      const connection = await db.connect()
      await connection.exec(WRITES[kind](ref)).finally(connection.close)
    },
    start: (args, options) => start(args, { cwd, ...options }),
    verifyRun: (ref, args, options) =>
      shop.start(
        ['verify-run', '--verify', 'verify.yaml', '--param', `ref=${ref}`, '--json', ...args],
        options,
      ),
    /** A held run around one write of that kind. */
    judge(kind, args = [], options = {}) {
      const ref = shop.newRef()
      return onWrite(shop.verifyRun(ref, [...args, ...AWAIT_WRITE], options), () => shop.write(kind, ref))
    },
    workingFiles: () => readdirSync(join(cwd, 'tmp')),
    json: (file) => JSON.parse(readFileSync(join(cwd, file), 'utf8')),
  }
  shop.useContract(contractText(methodName === 'postgres xmin' ? db.readerUrl : db.url, method, frame))
  return shop
}

/** An app whose POST makes the `kind` of write that its body names. */
export function shopApp(shop) {
  return httpServer(async (_, { req }) => {
    // A proxy that is killed may have sent only the start of a request.
    const sent = await json(req).catch(() => undefined)
    if (!sent) return reply({}, { status: 400 })
    const { kind = 'good', ref } = sent
    return shop.write(kind, ref).then(
      () => reply({}, { status: 201 }),
      () => reply({}, { status: 503 }),
    )
  })
}

export function useShadow({ cwd }, upstream, keys = {}) {
  const routes = [{ name: 'order', write: 'POST /orders', contract: 'verify.yaml' }]
  const config = { upstream, listen: 0, quiet_s: 0.05, hold_ms: 30_000, routes, ...keys }
  writeFileSync(join(cwd, 'shadow.yaml'), JSON.stringify(config))
}

export const SHADOW = ['shadow', '--config', 'shadow.yaml', '--out', 'out']

/** The status, or 0 if no answer came. */
export function post(url, body) {
  const headers = { 'content-type': 'application/json' }
  return fetch(`${url}/orders`, { method: 'POST', headers, body: JSON.stringify(body) })
    .then((response) => response.arrayBuffer().then(() => response.status))
    .catch(() => 0)
}

/** The verdicts that `shadow` has printed, by the number of their write. */
export function announced({ stdout }) {
  const lines = stdout.matchAll(/^(CONFIRMED|REFUTED|UNCERTAIN) +#(\d+) .*\n/gm)
  return Object.fromEntries([...lines].map(([, verdict, seq]) => [seq, verdict]))
}

export function reported({ items }) {
  return Object.fromEntries(items.map(({ writes, final }) => [writes[0].seq, final]))
}

/** Starts `shadow`, or `learn collect`. `judged` sends a write and awaits its verdict. */
export async function startShadow(shop, args = SHADOW, options = {}) {
  const run = shop.start(args, options)
  const [, url] = (await run.printed(/Listening on (\S+),/)) ?? []
  let sent = 0
  const send = (kind) => {
    sent++
    return post(url, { kind, ref: shop.newRef() })
  }
  const verdict = async () => (await run.printed(new RegExp(`^([A-Z]+) +#${sent} `, 'm')))?.[1]
  return Object.assign(run, { url, send, verdict, judged: (kind) => send(kind).then(verdict) })
}
