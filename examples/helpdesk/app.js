// A small help desk for the tutorial: node app.js start [PORT] | migrate | stop [PORT]
// It keeps helpdesk.db in the working directory, listens on 127.0.0.1, and has one bug, which is marked below.
import { fork } from 'node:child_process'
import { createHash, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import Sqlite from 'better-sqlite3'

const [command = '', port = '3900'] = process.argv.slice(2)
if (!['start', 'serve', 'migrate', 'stop'].includes(command)) {
  console.error('Usage: node app.js start [PORT] | migrate | stop [PORT]')
  process.exit(2)
}

const db = new Sqlite('helpdesk.db')
db.pragma('journal_mode = WAL')
db.exec(`
  CREATE TABLE IF NOT EXISTS users (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
  CREATE TABLE IF NOT EXISTS sessions (token_hash TEXT PRIMARY KEY, user_id INTEGER NOT NULL REFERENCES users);
  CREATE TABLE IF NOT EXISTS tickets (
    id INTEGER PRIMARY KEY, title TEXT NOT NULL, author_id INTEGER NOT NULL REFERENCES users,
    comment_count INTEGER NOT NULL DEFAULT 0, created_at INTEGER NOT NULL
  );
  CREATE TABLE IF NOT EXISTS comments (
    id INTEGER PRIMARY KEY, ticket_id INTEGER NOT NULL REFERENCES tickets,
    author_id INTEGER NOT NULL REFERENCES users, body TEXT NOT NULL
  );
  INSERT OR IGNORE INTO users VALUES (11, 'alice'), (12, 'bob');
`)

const hash = (token) => createHash('sha256').update(token).digest('hex')
const row = (sql, ...values) => /** @type {any} */ (db.prepare(sql).get(...values))
const run = (sql, ...values) => db.prepare(sql).run(...values)
const escaped = (value) => String(value).replace(/[<>&"]/g, (sign) => `&#${sign.charCodeAt(0)};`)
const form = (action, field, label) =>
  `<form method="post" action="${action}"><input name="${field}" aria-label="${field}" required> <button>${label}</button></form>`

function page(user) {
  if (!user) return `<p>Sign in as alice or bob.</p>${form('/login', 'name', 'Sign in')}`
  const tickets = /** @type {any[]} */ (db.prepare('SELECT * FROM tickets').all()).map(({ id, title }) => {
    const comments = db.prepare('SELECT body FROM comments WHERE ticket_id = ?').pluck().all(id)
    const lines = comments.map((body) => `<p>${escaped(body)}</p>`).join('')
    return `<h2>${escaped(title)}</h2>${lines}${form(`/tickets/${id}/comments`, 'body', 'Comment')}`
  })
  return `${form('/login', 'name', 'Change user')}${tickets.join('')}<h2>New</h2>${form('/tickets', 'title', 'Open a ticket')}`
}

/** Returns whether the write was accepted. */
const save = db.transaction((path, fields, user) => {
  const [title, body] = [fields.get('title'), fields.get('body')]
  if (path === '/tickets' && title)
    return run('INSERT INTO tickets (title, author_id, created_at) VALUES (?, ?, unixepoch())', title, user)
  const ticket = row(
    'SELECT id FROM tickets WHERE id = ?',
    /^\/tickets\/(\d+)\/comments$/.exec(path)?.[1] ?? 0,
  )
  if (!ticket || !body) return false
  run('UPDATE tickets SET comment_count = comment_count + 1 WHERE id = ?', ticket.id)
  // The bug: a long comment is cut off, and nobody is told.
  return run(
    'INSERT INTO comments (ticket_id, author_id, body) VALUES (?, ?, ?)',
    ticket.id,
    user,
    body.slice(0, 40),
  )
})

async function answer(request, response) {
  const token = /(?:^|; )session=(\w+)/.exec(request.headers.cookie ?? '')?.[1] ?? ''
  const user = row('SELECT user_id FROM sessions WHERE token_hash = ?', hash(token))?.user_id
  if (request.method === 'GET') {
    const html = `<!doctype html><html lang="en"><meta charset="utf-8"><title>Help desk</title><h1>Help desk</h1>${page(user)}`
    return response.writeHead(200, { 'content-type': 'text/html' }).end(html)
  }
  const fields = new URLSearchParams(await text(request))
  const account = request.url === '/login' && row('SELECT id FROM users WHERE name = ?', fields.get('name'))
  if (account) {
    const fresh = randomBytes(16).toString('hex')
    run('INSERT INTO sessions VALUES (?, ?)', hash(fresh), account.id)
    response.setHeader('set-cookie', `session=${fresh}; Path=/; HttpOnly; SameSite=Strict`)
  } else if (!user || !save(request.url, fields, user)) return response.writeHead(400).end('Refused.\n')
  return response.writeHead(303, { location: '/' }).end()
}

if (command === 'serve') {
  const server = createServer((request, response) => {
    if (request.method === 'DELETE' && request.url === '/') response.end(() => process.exit())
    else answer(request, response).catch(() => response.destroy())
  })
  server.listen(Number(port), '127.0.0.1', () => process.send?.('listening'))
} else if (command === 'start') {
  const child = fork(fileURLToPath(import.meta.url), ['serve', port], { detached: true, stdio: 'ignore' })
  const [message] = await Promise.race([once(child, 'message'), once(child, 'exit')])
  console.log(
    message === 'listening' ? `The help desk is at http://127.0.0.1:${port}.` : `Port ${port} is in use.`,
  )
  process.exit(message === 'listening' ? 0 : 1)
} else if (command === 'migrate') {
  db.exec("ALTER TABLE comments ADD COLUMN visibility TEXT NOT NULL DEFAULT 'public'")
} else {
  await fetch(`http://127.0.0.1:${port}/`, { method: 'DELETE' })
}
