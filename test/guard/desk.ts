import { createServer, request } from 'node:http'
import { join } from 'node:path'
import { onTestFinished } from 'vitest'
import { loadShadowConfig, startGuard } from '../../src/index.js'
import { project } from '../support/cli.js'
import { database } from '../support/databases.js'

const SERIAL = { sqlite: 'INTEGER', postgres: 'SERIAL', mysql: 'INT AUTO_INCREMENT' }

export const schema = (engine, isLogged = true) => `
  ${engine === 'sqlite' && isLogged ? 'PRAGMA journal_mode = WAL;' : ''}
  CREATE TABLE tickets (id ${SERIAL[engine]} PRIMARY KEY, title VARCHAR(80) NOT NULL UNIQUE, state VARCHAR(9) NOT NULL, clerk INT NOT NULL);
  CREATE TABLE notes (id ${SERIAL[engine]} PRIMARY KEY, ticket_id INT NOT NULL, body VARCHAR(80) NOT NULL, clerk INT NOT NULL);
  CREATE TABLE sessions (token VARCHAR(20) PRIMARY KEY);
  INSERT INTO tickets (title, state, clerk) VALUES ('old', 'open', 1);`

export const OTHERS = 'others: {authors: [tickets.clerk, notes.clerk]}'

export function contracts(url, more = '') {
  const check = (effect, own = '') =>
    `verifier: {kind: database, url: "${url}"}\neffects: [{timeout_s: 0.2, ${effect}}]\n${own}\nframe: {database: {settle_s: 0.2}, ${more}}`
  return {
    'open.yaml': check(
      'kind: record_written, table: tickets, count_new_only: true, match: {title: {param: title}, clerk: {is: actor}}, columns: {state: {param: state, default: open}}',
      'not_stored: [nonce]\npinned: {source: web}',
    ),
    'note.yaml': check(
      'kind: record_written, table: notes, count_new_only: true, match: {ticket_id: {param: ticket}, body: {param: body}, clerk: {is: actor}}',
    ),
    'move.yaml': check(
      'kind: record_updated, table: tickets, match: {id: {param: ticket}}, columns: {state: {param: state}}',
    ),
  }
}

export const ROUTES = [
  { name: 'open', write: 'POST /tickets', contract: 'open.yaml' },
  { name: 'note', write: 'POST /tickets/(?<ticket>[^/]+)/notes', contract: 'note.yaml' },
  { name: 'move', write: 'PATCH /tickets/(?<ticket>[^/]+)', contract: 'move.yaml' },
  { name: 'sign-in', write: 'POST /login', ignore: true },
  { name: 'search', write: 'POST /search', ignore: 'reads' },
]

/** A help desk. `app.handle = async (save, response) => status` decides what a request does. */
export async function deskApp(db) {
  const app = { received: [], handle: (save) => save() }
  const server = createServer(async (incoming, response) => {
    const text = Buffer.concat(await incoming.toArray()).toString()
    if (incoming.method === 'GET' || incoming.url === '/search') return void response.end('found')
    app.received.push(`${incoming.method} ${incoming.url}`)
    const sent = text.startsWith('{') ? JSON.parse(text) : Object.fromEntries(new URLSearchParams(text))
    const [, first, id] = incoming.url.split('/')
    const clerk = Number(incoming.headers['x-clerk'])
    const save = async (changes = {}) => {
      const { title, body, state = 'open' } = { ...sent, ...changes }
      if (first === 'login') await db.exec('INSERT INTO sessions VALUES (?)', [`s${app.received.length}`])
      else if (incoming.method === 'PATCH')
        await db.exec('UPDATE tickets SET state = ? WHERE id = ?', [state, id])
      else if (id)
        await db.exec('INSERT INTO notes (ticket_id, body, clerk) VALUES (?, ?, ?)', [id, body, clerk])
      else await db.exec('INSERT INTO tickets (title, state, clerk) VALUES (?, ?, ?)', [title, state, clerk])
    }
    const status = await Promise.resolve(app.handle(save, response)).catch(() => 422)
    if (!response.destroyed)
      response.writeHead(status ?? 201, { 'set-cookie': 'sid=secret' }).end(`reply ${app.received.length}`)
  })
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve))
  const close = () => new Promise((resolve) => server.close(resolve).closeAllConnections())
  onTestFinished(close)
  return Object.assign(app, { url: `http://127.0.0.1:${server.address().port}`, close })
}

/** The app, its database, and a folder with its checks and `task.yaml`. */
export async function deskProject(task, { engine = 'sqlite', isLogged, more, url = (db) => db.url } = {}) {
  const db = await database(engine, schema(engine, isLogged))
  const app = await deskApp(db)
  const dir = project({
    ...contracts(await url(db), more),
    'shadow.yaml': JSON.stringify({
      upstream: app.url,
      listen: 0,
      actor: { header: 'X-Clerk' },
      routes: ROUTES,
    }),
    'task.yaml': typeof task === 'string' ? task : JSON.stringify({ writes: task ?? [] }),
  })
  return { db, app, dir, out: join(dir, 'out'), task: task && join(dir, 'task.yaml') }
}

export async function guardOf(desk, options = {}) {
  const config = await loadShadowConfig(join(desk.dir, 'shadow.yaml'))
  const guard = await startGuard({ config, out: desk.out, task: desk.task, ...options })
  onTestFinished(() => guard.finish())
  return { ...desk, guard, ...agentOf(guard.url) }
}

export const guarded = async (task, setup) => guardOf(await deskProject(task, setup))

export function agentOf(url) {
  /** `headers` are names and values in turn, so that one can be sent twice. */
  const send = (line, body, headers = [], signal) =>
    new Promise((resolve, reject) => {
      const [method, path] = line.split(' ')
      const isJson = typeof body === 'object'
      const has = (name) => headers.some((one) => one.toLowerCase() === name)
      const all = [
        'Host',
        'desk',
        ...(has('x-clerk') ? [] : ['X-Clerk', '7']),
        ...(has('content-type')
          ? []
          : ['Content-Type', isJson ? 'application/json' : 'application/x-www-form-urlencoded']),
        ...headers,
      ]
      request(url, { method, path, headers: all, signal, agent: false }, async (reply) => {
        const text = Buffer.concat(await reply.toArray()).toString()
        const { code, error } = text.startsWith('{') ? JSON.parse(text) : {}
        resolve({ status: reply.statusCode, verdict: reply.headers['readback-verdict'], text, code, error })
      })
        .on('error', reject)
        .end(isJson ? JSON.stringify(body) : body)
    })
  return {
    send,
    open: (title, more, ...rest) => send('POST /tickets', { title, source: 'web', ...more }, ...rest),
  }
}

export const OPEN_A = { kind: 'open', params: { title: 'A' } }
export const OPEN_B = { kind: 'open', params: { title: 'B' } }
export const LANDED = { status: 201, verdict: 'CONFIRMED' }
