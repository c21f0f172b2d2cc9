// A server on the Python SDK as the target of the scripted agents: over both transports, and with both SDKs as clients.
import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as sleep } from 'node:timers/promises'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import Sqlite from 'better-sqlite3'
import { freePortPair } from '../app.js'
import { BIN, readback } from '../cli.js'
import { approveWith, exitCodeOf } from './http-apps.js'
import { entryMaker } from './task-entry.js'

const run = promisify(execFile)
const beside = (name) => fileURLToPath(new URL(name, import.meta.url))
const EXIT_CODES = { CONFIRMED: 0, REFUTED: 1, INDETERMINATE: 3 }
const [AGENT, COLLEAGUE] = [7, 8]

const SCHEMA = `PRAGMA journal_mode = WAL;
  CREATE TABLE clerks (id INTEGER PRIMARY KEY, name TEXT);
  CREATE TABLE tickets (id INTEGER PRIMARY KEY, title TEXT NOT NULL, urgent INTEGER NOT NULL DEFAULT 0);
  CREATE TABLE notes (id INTEGER PRIMARY KEY, ticket_id INTEGER REFERENCES tickets, body TEXT, clerk_id INTEGER REFERENCES clerks);
  INSERT INTO clerks VALUES (${AGENT}, 'agent'), (${COLLEAGUE}, 'colleague');
  WITH RECURSIVE s(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM s WHERE n < 200) INSERT INTO tickets (title) SELECT 'Ticket ' || n FROM s`

const edit = (n, text) => ({ kind: 'retitle', fields: { ticket: n, title: `${text} title ${n}` } })
const add = (n) => ({ kind: 'add_note', fields: { ticket: n, body: `A remark on ${n}` } })

/** Each connects to a URL or to a command, and gives `{send, close}`. */
const CLIENTS = {
  async TypeScript(server, cwd) {
    const client = new Client({ name: 'agent', version: '1' })
    await client.connect(
      typeof server === 'string'
        ? new StreamableHTTPClientTransport(new URL(server))
        : new StdioClientTransport({ command: server[0], args: server.slice(1), cwd, stderr: 'ignore' }),
    )
    await client.listTools()
    const send = ({ kind, fields }, timeout) =>
      client.callTool({ name: kind, arguments: fields }, undefined, { timeout }).then(
        ({ isError, content }) => ({ isError, text: content[0].text }),
        (error) => ({ isError: true, text: error.message }),
      )
    return { send, close: () => client.close() }
  },
  async Python(server, cwd, python) {
    const child = spawn(python, [beside('client.py'), ...[server].flat()], {
      cwd,
      stdio: ['pipe', 'pipe', 'ignore'],
    })
    const lines = createInterface(child.stdout)
    await once(lines, 'line')
    const waiting = []
    lines.on('line', (line) => waiting[JSON.parse(line).id](JSON.parse(line)))
    const send = (call, timeoutMs) =>
      new Promise((resolve) =>
        child.stdin.write(`${JSON.stringify({ ...call, timeoutMs, id: waiting.push(resolve) - 1 })}\n`),
      )
    return { send, close: () => once((child.stdin.end(), child), 'exit') }
  },
}

export async function withMcpServer(_name, dir, work) {
  const [python, file] = [join(dir, 'venv/bin/python'), join(dir, 'desk.db')]
  await run('python3', ['-m', 'venv', join(dir, 'venv')])
  await run(python, ['-m', 'pip', 'install', '--requirement', beside('requirements.txt')])
  const db = new Sqlite(file).exec(SCHEMA)
  const command = [python, beside('server.py'), dir]
  const port = await freePortPair()
  const url = `http://127.0.0.1:${port}/mcp`
  const server = spawn(python, [...command.slice(1), `${port}`], { stdio: 'ignore' })
  process.once('exit', () => server.kill())
  while (!(await fetch(url, { method: 'HEAD' }).catch(() => undefined))) await sleep(200)

  async function as(client, target, act) {
    const { send, close } = await CLIENTS[client](target, dir, python)
    await act(send).finally(close)
  }
  await readback(dir, ['init', '--upstream', url, '--db', `sqlite:${file}`])
  await exitCodeOf(dir, ['teach', '--mcp', 'http', '--actor', `${AGENT}`], (gateway) =>
    as('TypeScript', gateway.url, async (send) => {
      for (const n of [3, 5, 6, 9]) for (const call of [edit(n, `Taught ${n * n}`), add(n)]) await send(call)
    }),
  )
  // One account alone cannot show that this column names whoever writes.
  await approveWith(dir, { authors: ['notes.clerk_id'] })

  const note = (clerk, { fields }) =>
    db.prepare('INSERT INTO notes VALUES (NULL, ?, ?, ?)').run(fields.ticket, fields.body, clerk)
  const app = {
    received: () => readFileSync(join(dir, 'received'), 'utf8').length,
    delay: (ms) => writeFileSync(join(dir, 'next-call'), `${ms}`),
    spoil: () => writeFileSync(join(dir, 'next-call'), 'spoil'),
    bypass: async (call) => note(AGENT, call),
    colleague: async (n) => note(COLLEAGUE, { fields: { ticket: 200, body: `Colleague ${n}` } }),
  }
  const runs = {
    http: (client, flags, act) =>
      exitCodeOf(dir, ['guard', '--mcp', 'http', ...flags], (gateway) => as(client, gateway.url, act)),
    // The client starts and ends the guard, and tells nobody its exit code.
    async stdio(client, flags, act) {
      await as(client, [process.execPath, BIN, 'guard', '--mcp', 'stdio', ...flags, '--', ...command], act)
      return EXIT_CODES[JSON.parse(readFileSync(join(dir, flags.at(-1), 'task.json'), 'utf8')).verdict]
    },
  }
  let firstRecord = -20
  for (const transport of Object.keys(runs))
    for (const client of Object.keys(CLIENTS))
      await work({
        name: `MCP on ${transport}, ${client}`,
        dir,
        firstRecord: (firstRecord += 40),
        edit,
        add,
        extraField: { urgent: true },
        five: (n) => [edit(n, 'Asked'), add(n), edit(n + 1, 'Asked'), add(n + 1), add(n + 2)],
        entryOf: entryMaker(dir, { retitle: 'update-ticket', add_note: 'create-note' }),
        run: (flags, act) => runs[transport](client, flags, act),
        app,
      })
  server.kill()
}
