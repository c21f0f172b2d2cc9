import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { loadShadowConfig, startShadow } from '../../src/index.js'
import { project } from '../support/cli.js'
import { database } from '../support/databases.js'

export const SCHEMA = `
  CREATE TABLE orders (ref VARCHAR(80) NOT NULL, shop VARCHAR(80) NOT NULL, clerk VARCHAR(80) NOT NULL);
  CREATE TABLE shops (name VARCHAR(80) PRIMARY KEY, orders INTEGER NOT NULL);
  CREATE TABLE mails (ref VARCHAR(80) NOT NULL);
  CREATE TABLE audit (line VARCHAR(80));
  CREATE TABLE sessions (token_sha256 VARCHAR(64) PRIMARY KEY, clerk VARCHAR(80) NOT NULL);
  INSERT INTO shops VALUES ('north', 0), ('south side', 0);`

export const contract = (url, frame = '{}', more = '') => `
verifier: {kind: database, url: "${url}"}
effects:
  - kind: record_written
    name: order
    table: orders
    count_new_only: true
    match: {ref: {param: ref}, shop: {param: shop}, clerk: {is: actor}}
frame:
  database: ${frame}
  related:
    - {table: shops, change: changed, link: {name: {same_as: order.shop}}, columns: {orders: {step: 1}}}
${more}`

export const MAIL_RULE = '    - {table: mails, change: added, link: {ref: {same_as: order.ref}}}'
export const ORDER_ROUTE = {
  name: 'order',
  write: 'POST /shops/(?<shop>[^/]+)/orders',
  contract: 'order.yaml',
}

/** An app that takes orders. `app.handle = async (save, context) => status` decides what a request does. */
export async function shopApp(db) {
  const app = { received: 0, handle: (save) => save() }
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString()
    if (request.method === 'GET')
      return void response.end(JSON.stringify(await db.query('SELECT * FROM orders')))
    app.received++
    const { ref } = JSON.parse(body || '{}')
    const shop = decodeURIComponent(request.url.split('/')[2] ?? '')
    const save = async (clerk = request.headers['x-clerk'] ?? '7') => {
      await db.exec('INSERT INTO orders VALUES (?, ?, ?)', [ref, shop, clerk])
      await db.exec('UPDATE shops SET orders = orders + 1 WHERE name = ?', [shop])
    }
    const status = await app.handle(save, { ref, request })
    if (!request.socket.destroyed) response.writeHead(status ?? 201).end()
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  onTestFinished(() => {
    server.closeAllConnections()
    server.close()
  })
  return Object.assign(app, { url: `http://127.0.0.1:${server.address().port}` })
}

/** The app, its database, and a folder with `shadow.yaml` and `order.yaml`. */
export async function shopProject({ engine = 'sqlite', schema = SCHEMA, frame, rules, files, config } = {}) {
  const db = await database(engine, schema)
  const app = await shopApp(db)
  const keys = { mode: 'sql', upstream: app.url, listen: 0, actor: '7', hold_ms: 30_000, quiet_s: 0.05 }
  const dir = project({
    'shadow.yaml': JSON.stringify({ ...keys, routes: [ORDER_ROUTE], ...config }),
    'order.yaml': contract(db.readerUrl, frame, rules),
    ...files?.({ db, app }),
  })
  return { db, app, dir, out: join(dir, 'out') }
}

export async function shadowed(setup = {}, options = {}) {
  const shop = await shopProject(setup)
  await setup.before?.(shop)
  const checked = []
  const config = await loadShadowConfig(join(shop.dir, 'shadow.yaml'))
  const shadow = await startShadow({
    config,
    out: shop.out,
    onChecked: (one) => checked.push(one),
    ...options,
  })
  onTestFinished(() => shadow.finish())
  const send = (path, body, headers) => post(shadow.url + path, body, headers)
  return {
    ...shop,
    shadow,
    checked,
    send,
    order: (ref, headers) => send('/shops/north/orders', { ref }, headers),
    /** The items in the order of their writes. */
    items: async () => (await shadow.stop()).items.toSorted((a, b) => a.writes[0].seq - b.writes[0].seq),
    async verdicts() {
      return (await this.items()).map(({ final }) => final)
    },
  }
}

export async function post(url, body, headers) {
  const response = await fetch(url, { method: 'POST', body: JSON.stringify(body), headers })
  await response.arrayBuffer()
  return response.status
}

export function jsonLines(file) {
  return readFileSync(file, 'utf8')
    .trimEnd()
    .split('\n')
    .map((line) => JSON.parse(line))
}

export function gate() {
  let open
  const opened = new Promise((resolve) => (open = resolve))
  return { open, opened }
}
