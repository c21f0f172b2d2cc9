// A small app with several ways in, on a real socket and a real database.
import { createHash } from 'node:crypto'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import Sqlite from 'better-sqlite3'
import { expect, onTestFinished } from 'vitest'
import { loadProjectConfig } from '../../src/kinds/load-kinds.js'
import { startShadow } from '../../src/gateways/shadow/start-shadow.js'
import { approveKinds } from '../../src/project/approve.js'
import { initProject } from '../../src/project/init.js'
import { listKinds } from '../../src/project/list-kinds.js'
import { startTeaching } from '../../src/project/teach/start-teaching.js'
import { project as folder } from '../support/cli.js'

export const TOKENS = { alice: 'a1b2c3d4e5f6a7b8c9d0aaaa', bob: 'f0e1d2c3b4a5968778695bbb' }
const sha256 = (token) => createHash('sha256').update(token).digest('hex')

const SETUP = `
  CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
  CREATE TABLE sessions (token_hash TEXT PRIMARY KEY, user_id INTEGER NOT NULL REFERENCES users);
  CREATE TABLE notes (id INTEGER PRIMARY KEY, body TEXT NOT NULL, author_id INTEGER NOT NULL REFERENCES users);
  CREATE TABLE orders (id INTEGER PRIMARY KEY, title TEXT NOT NULL, state TEXT NOT NULL DEFAULT 'open');
  CREATE TABLE closings (id INTEGER PRIMARY KEY, order_id INTEGER NOT NULL REFERENCES orders);
  CREATE TABLE search (id INTEGER PRIMARY KEY, note_id INTEGER NOT NULL REFERENCES notes);
  CREATE TABLE jobs (id INTEGER PRIMARY KEY, payload TEXT NOT NULL, state TEXT NOT NULL);
  CREATE TABLE workers (id INTEGER PRIMARY KEY, beats INTEGER NOT NULL);
  CREATE TABLE cache (id INTEGER PRIMARY KEY, blob TEXT NOT NULL);
  INSERT INTO users VALUES (71, 'alice'), (72, 'bob');
  INSERT INTO sessions VALUES ('${sha256(TOKENS.alice)}', 71), ('${sha256(TOKENS.bob)}', 72);
  INSERT INTO workers VALUES (1, 0);
  WITH RECURSIVE n(i) AS (SELECT 101 UNION ALL SELECT i + 1 FROM n WHERE i < 120)
    INSERT INTO orders (id, title) SELECT i, 'Order ' || i FROM n;
`

/** `shop.after(id)` runs within each save of a note, for a test to add to it or spoil it. */
export async function startShop() {
  const cwd = folder()
  const db = new Sqlite(join(cwd, 'shop.db'))
  db.pragma('journal_mode = WAL')
  db.exec(SETUP)
  const run = (sql, ...values) => db.open && db.prepare(sql).run(...values).lastInsertRowid

  function answer({ method, url, headers }, sent) {
    const [, token = ''] = /sid=(\w+)/.exec(headers.cookie ?? '') ?? []
    const user = { [TOKENS.alice]: 71, [TOKENS.bob]: 72 }[token]
    const [, order] = /^\/orders\/(\d+)$/.exec(url) ?? []
    const addNote = (body) => shop.after(run('INSERT INTO notes (body, author_id) VALUES (?, ?)', body, user))
    const retitle = (id, title) => run('UPDATE orders SET title = ? WHERE id = ?', title, id)
    const mutation = [sent].flat().find(({ query }) => query?.includes('addNote'))
    if (shop.routes[url]) shop.routes[url](sent)
    else if (url === '/login') run('INSERT INTO sessions VALUES (?, 71)', sha256(`${Math.random()}`))
    else if (url === '/notes' && sent.body) addNote(sent.body)
    else if (method === 'PATCH' && sent.title) retitle(order, sent.title)
    else if (method === 'PATCH') {
      run("UPDATE orders SET state = 'closed' WHERE id = ?", order)
      run('INSERT INTO closings VALUES (NULL, ?)', order)
    } else if (url === '/graphql' && mutation) addNote(mutation.variables.body)
    else if (url === '/api.php?action=rename_order') retitle(sent.id, sent.title)
    else if (url === '/api.php?action=drop_order') run('DELETE FROM orders WHERE id = ?', sent.id)
    else if (!['/search', '/graphql', '/orders/101/remind'].includes(url)) return 422
    return 200
  }
  const server = createServer(async (request, response) => {
    const sent = JSON.parse((await text(request)) || '{}')
    response
      .writeHead(db.transaction(answer)(request, sent), { 'content-type': 'application/json' })
      .end('{}')
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    server.close().closeAllConnections()
    db.close()
  })
  const url = `http://127.0.0.1:${server.address().port}`
  const { project } = await initProject(cwd, url, `sqlite:${join(cwd, 'shop.db')}`)

  const shop = {
    cwd,
    url,
    db,
    run,
    project,
    after: (_id) => {},
    /** By path, further writes that a test needs. */
    routes: {},
    read: (path) => readFileSync(join(cwd, path), 'utf8'),
    /** Gives what the run reported. */
    async teach(work, options = {}) {
      const events = []
      const teaching = await startTeaching({
        project,
        listen: 0,
        settleS: 0,
        ...options,
        onEvent: (event) => events.push(event),
      })
      await work(clientOf(teaching.url)).finally(teaching.finish)
      return events
    },
    approve: (names = 'all', options = {}) => approveKinds(project, names, { by: 'Reviewer', ...options }),
    async states() {
      await project.tables()
      return Object.fromEntries((await listKinds(project)).map(({ name, state }) => [name, state]))
    },
    /** Each write waits for its verdict. Gives the items of the report. */
    async shadow(work, quietS = 0.05) {
      const config = await loadProjectConfig(project, { listen: 0, quietS, keepsStale: true })
      let onChecked
      const shadow = await startShadow({
        config,
        out: join(cwd, 'report'),
        keepRecordings: true,
        onChecked: () => onChecked(),
      })
      const client = clientOf(shadow.url)
      const judged = (...request) =>
        Promise.all([new Promise((resolve) => (onChecked = resolve)), client(...request)])
      await work(judged).finally(shadow.finish)
      return (await shadow.stop()).items
    },
  }
  return shop
}

export function clientOf(url) {
  return async (user, request, body = {}) => {
    const [method, path] = request.split(' ')
    const headers = { cookie: `theme=dark; sid=${TOKENS[user]}`, 'content-type': 'application/json' }
    const reply = await fetch(url + path, { method, headers, body: JSON.stringify(body) })
    await reply.arrayBuffer()
    return reply.status
  }
}

export async function threeNotes(send) {
  await send('alice', 'POST /notes', { body: 'Call the supplier' })
  await send('bob', 'POST /notes', { body: 'Count the stock again' })
  await send('alice', 'POST /notes', { body: 'Water the plants' })
}

/** A shop whose one kind, `create-note`, is approved. */
export async function approvedShop() {
  const shop = await startShop()
  await shop.teach(threeNotes)
  await shop.approve()
  return shop
}

export const AUTHOR_RULE = expect.stringContaining('another user in notes.author_id')

export const verdicts = (items) => items.map(({ final }) => final)
