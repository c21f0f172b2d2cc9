import { execFileSync, spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import https from 'node:https'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { loadRecording } from '../../src/recording/load-recording.js'
import { recordThroughProxy } from '../../src/recording/record-through-proxy.js'
import { bodyOf, httpApp, listening } from '../proxy/wire.js'
import { binary, project, readback } from '../support/cli.js'
import { database, engines } from '../support/databases.js'

const SCHEMA = `
  CREATE TABLE users (id INTEGER PRIMARY KEY, views INTEGER, password_hash VARCHAR(80));
  CREATE TABLE notes (id INTEGER PRIMARY KEY, body VARCHAR(80));
  CREATE TABLE mail (id INTEGER PRIMARY KEY);
  INSERT INTO users VALUES (1, 0, 'bcrypt-of-hunter2')`

/** A page load counts a view, and a save adds a note. */
async function notesApp(engine) {
  const db = await database(engine, SCHEMA)
  const url = await httpApp(async (request, response) => {
    if (request.method === 'GET') await db.exec('UPDATE users SET views = views + 1')
    else await db.exec('INSERT INTO notes VALUES (7, ?)', [JSON.parse(await bodyOf(request)).body])
    response.setHeader('Content-Type', 'application/json').end('{"id":7}')
  })
  return { db, url }
}

const SAVE = `{ method: 'POST', body: '{"body":"hi"}', headers: { authorization: 'Bearer tok-1234567890' } }`
const script = (code) => [
  '--',
  process.execPath,
  '--input-type=module',
  '-e',
  `const u = process.env.READBACK_PROXY_URL; ${code}`,
]
const loadThenSave = script(`await fetch(u); await fetch(u + '/notes', ${SAVE})`)

test.each(engines)(
  '%s: a save is recorded with what it moved, and not what page loads moved',
  async (engine) => {
    const { db, url } = await notesApp(engine)
    const out = join(project(), 'rec')
    const flags = [
      '--db',
      db.readerUrl,
      '--settle-s',
      '0',
      '--actor',
      '1',
      '--param',
      'body=hi',
      '--param',
      'password=hunter2',
    ]
    const run = await readback(['record', '--out', out, '--upstream', url, ...flags, ...loadThenSave])
    expect(run).toMatchObject({ code: 0, stderr: '' })
    expect(run.stdout).toContain('  POST /notes  200\n1 row moved in 1 table:\n  notes: 1 added\n')
    const { meta, exchanges, database: recorded } = await loadRecording(out)
    expect(meta).toMatchObject({
      appUrl: url,
      actor: '1',
      params: { body: 'hi' },
      secretParams: ['password'],
    })
    expect(exchanges[1]).toMatchObject({
      url: `${url}/notes`,
      auth: 'bearer',
      body: '{"body":"hi"}',
      response_text: '{"id":7}',
    })
    expect(recorded.period.changes).toMatchObject([{ table: 'notes', after: { body: 'hi' } }])
    expect(recorded.before).toMatchObject({
      notes: { rows: [], whole: true },
      users: { rows: [{ views: { num: '1' } }] },
    })
    expect(recorded).toMatchObject({ lateS: 0, lateTables: [] })
    for (const name of readdirSync(out).filter((one) => one !== '.gitignore')) {
      expect(statSync(join(out, name)).mode & 0o777).toBe(0o600)
      expect(readFileSync(join(out, name), 'utf8')).not.toMatch(/hunter2|tok-123|throwaway/)
    }
  },
)

test('a row that moves after the answer is kept, and known to be late', async () => {
  const { db, url } = await notesApp('sqlite')
  const options = { out: project(), upstream: url, db: db.url, settleS: 4 }
  const { database: recorded } = await recordThroughProxy(options, async (proxy) => {
    await fetch(proxy, { method: 'POST', body: '{"body":"hi"}' })
    await new Promise((resolve) => setTimeout(resolve, 1500))
    await db.exec('INSERT INTO mail VALUES (1)')
  })
  expect(recorded.period.changes.map(({ table }) => table)).toEqual(['notes', 'mail'])
  expect(recorded.lateTables).toEqual(['mail'])
  expect(recorded.lateS).toBeGreaterThan(1)
})

test('a save whose answer was lost is recorded, with its row', async () => {
  const db = await database('sqlite', SCHEMA)
  const upstream = await httpApp((request) =>
    db.exec('INSERT INTO mail VALUES (1)').then(() => request.socket.destroy()),
  )
  const recording = await recordThroughProxy({ out: project(), upstream, db: db.url, settleS: 0 }, (proxy) =>
    expect(fetch(proxy, { method: 'DELETE' })).rejects.toThrow('fetch failed'),
  )
  expect(recording.exchanges).toMatchObject([{ status: null, failed: expect.stringContaining('no answer') }])
  expect(recording.database.period.changes).toHaveLength(1)
})

test('with no COMMAND it records until Ctrl-C', async () => {
  const { url } = await notesApp('sqlite')
  const out = project()
  const child = spawn(process.execPath, [binary, 'record', '--out', out, '--upstream', url])
  onTestFinished(() => void child.kill('SIGKILL'))
  const [proxy] = /http:\S+/.exec(await once(child.stdout, 'data'))
  await fetch(proxy, { method: 'POST', body: '{"body":"hi"}' })
  child.kill('SIGINT')
  expect(await once(child, 'exit')).toEqual([0, null])
  expect((await loadRecording(out)).exchanges).toMatchObject([{ method: 'POST', status: 200 }])
})

test('an HTTPS upstream gets its own name, if its certificate is trusted', async () => {
  const command = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -keyout -'
  const pem = execFileSync('openssl', command.split(' '), { stdio: 'pipe' })
  const server = https.createServer({ key: pem, cert: pem }, ({ headers, socket }, response) =>
    response.end(`${socket.servername} ${headers.host}`),
  )
  const { port } = new URL(await listening(server))
  const cwd = project({ 'ca.pem': pem })
  const recordWith = async (out, env) => {
    await readback(['record', '--out', out, '--upstream', `https://localhost:${port}`, ...loadThenSave], {
      cwd,
      env,
    })
    return (await loadRecording(join(cwd, out))).exchanges[1]
  }
  expect(await recordWith('trusted', { NODE_EXTRA_CA_CERTS: 'ca.pem' })).toMatchObject({
    response_text: `localhost localhost:${port}`,
  })
  expect((await recordWith('untrusted', {})).failed).toMatch(/not reached.*SELF_SIGNED/)
})

test('a recording with no write is refused, and nothing is written', async () => {
  const { url } = await notesApp('sqlite')
  const out = join(project(), 'rec')
  const run = await readback(['record', '--out', out, '--upstream', url, ...script('await fetch(u)')])
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining('there is no write to record') })
  expect(existsSync(out)).toBe(false)
})

test.each([
  ['already holds a recording', ['--out', 'old']],
  ['is a file', ['--out', 'old/meta.json/rec']],
  ['cannot read the database', ['--out', 'rec', '--db', 'missing.db']],
  ['exactly one way', ['--out', 'rec', '--har', 'a.har']],
  ['port from 0 to 65535', ['--out', 'rec', '--listen', '70000']],
])('"%s" is said before the save is made', async (problem, flags) => {
  const { db, url } = await notesApp('sqlite')
  const cwd = project({ 'old/meta.json': '{}' })
  const run = await readback(['record', '--upstream', url, ...flags, ...loadThenSave], { cwd })
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining(problem) })
  expect(await db.query('SELECT * FROM notes')).toEqual([])
})

test('--har with --db points to scaffold-verifier', async () => {
  const run = await readback(['record', '--out', 'rec', '--har', 'a.har', '--db', 'a.db'], { cwd: project() })
  expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining('scaffold-verifier REC --db') })
})
