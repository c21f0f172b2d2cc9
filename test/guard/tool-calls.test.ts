import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { expect, onTestFinished, test, vi } from 'vitest'
import { readMessage } from '../../src/gateways/tool-calls/read-message.js'
import { binary, readback, root } from '../support/cli.js'
import { deskProject } from './desk.js'

const SERVER = join(root, 'test/guard/desk-server.mjs')

function started(args, cwd) {
  const child = spawn(process.execPath, args, { cwd, stdio: ['ignore', 'pipe', 'inherit'] })
  onTestFinished(() => void child.kill('SIGKILL'))
  let said = ''
  child.stdout.on('data', (chunk) => (said += chunk))
  return { child, url: vi.waitUntil(() => /http:\S+\/mcp/.exec(said)?.[0], 60_000) }
}

/** The SDK's client, through the command, before the SDK's server. */
async function connected(command, transport, task, query = '') {
  const desk = await deskProject(task)
  const { dir, db } = desk
  const route = {
    name: 'open',
    write: 'POST /tools/open',
    contract: 'open.yaml',
    params: { source: { literal: 'web' } },
  }
  writeFileSync(join(dir, 'shadow.yaml'), JSON.stringify({ listen: 0, actor: 7, routes: [route] }))
  const args = [
    binary,
    command,
    '--config',
    'shadow.yaml',
    '--out',
    'out',
    ...(task ? ['--task', 'task.yaml'] : []),
  ]
  const server = [SERVER, db.url.slice('sqlite:'.length)]
  const client = new Client({ name: 'agent', version: '1' })
  let gateway
  let upstream
  if (transport === 'stdio') {
    const all = [...args, '--mcp', 'stdio', '--', process.execPath, ...server]
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args: all, cwd: dir, stderr: 'ignore' }),
    )
  } else {
    upstream = started([...server, transport])
    gateway = started([...args, '--mcp', 'http', '--upstream', await upstream.url], dir)
    await client.connect(new StreamableHTTPClientTransport(new URL((await gateway.url) + query)))
  }
  const call = async (name, args, options) => {
    const { content, isError = false } = await client.callTool({ name, arguments: args }, undefined, options)
    return `${isError ? 'error: ' : ''}${content[0].text}`
  }
  async function end(file) {
    await client.close()
    if (gateway) await once((gateway.child.kill('SIGINT'), gateway.child), 'exit')
    await vi.waitUntil(() => existsSync(join(desk.out, file)), 30_000)
    return JSON.parse(readFileSync(join(desk.out, file), 'utf8'))
  }
  return { client, call, end, db, gateway, upstream }
}

test.each(['stdio', 'json', 'sse', 'moved', 'resumed'])(
  'over %s the guard holds tool calls to the task, and all else passes',
  async (transport) => {
    const task = ['slow', 'old', 'faulty', 'never'].map((title) => ({
      kind: 'open',
      params: { title },
      max: 1,
    }))
    const { client, call, end, db } = await connected('guard', transport, task)
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['count', 'wipe', 'open'])
    expect([await client.ping(), await call('count')]).toEqual([{}, '1'])
    expect(await call('wipe')).toMatch(/^error: readback did not send.*no approved check/)
    expect(await call('open', { title: 'other' })).toMatch(/^error: .*title is not the task's value/)
    expect(await call('open', { title: 'slow', admin: true })).toMatch(/^error: .*admin/)

    const progress = []
    await expect(
      call('open', { title: 'slow' }, { timeout: 300, onprogress: (one) => progress.push(one) }),
    ).rejects.toThrow(/timed out/)
    expect(await Promise.all([1, 2].map(() => call('open', { title: 'slow' })))).toEqual(['2', '2'])
    expect(await call('open', { title: 'old' })).toMatch(/^error: UNIQUE constraint/)

    expect(await call('open', { title: 'faulty' }, { onprogress: (one) => progress.push(one) })).toMatch(
      /^error: .*REFUTED.*Do not retry/,
    )
    expect(progress.length > 0).toBe(transport !== 'json')
    expect([await call('open', { title: 'never' }), await call('count')]).toEqual([
      expect.stringMatching(/has stopped/),
      '3',
    ])
    expect(await end('task.json')).toMatchObject({
      verdict: 'REFUTED',
      writes: [{ verdict: 'CONFIRMED' }, { verdict: 'REFUTED' }],
    })
    expect(await db.query('SELECT id FROM tickets')).toHaveLength(3)
  },
)

test.each([
  '[{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"wipe"}}]',
  '{"jsonrpc":"2.0","id":1,"method":"ping","method":"tools/call","params":{"name":"wipe"}}',
  '{"jsonrpc":"2.0","id":1,"method":"ping","Method":"tools/call","params":{"name":"wipe"}}',
  '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"count","Name":"wipe"}}',
  '{"jsonrpc":"2.0","method":"tools/call","params":{"name":"wipe"}}',
  '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"open","arguments":"{}"}}',
])('%s could be a call that the gateway does not see', (text) => {
  expect(readMessage(Buffer.from(text)).is).toBe('unclear')
})

test('shadow judges a tool call, and changes no answer', async () => {
  const { call, end } = await connected('shadow', 'sse')
  expect(await call('open', { title: 'faulty' })).toBe('2')
  expect(await end('report.json')).toMatchObject({ items: [{ kind: 'open', final: 'REFUTED' }] })
})

const OPEN_A = [{ kind: 'open', params: { title: 'A' } }]

test.each(['stdio', 'sse'])(
  'over %s a read passes though its client never listed the tools',
  async (transport) => {
    const { call, end } = await connected('guard', transport, [])
    expect(await call('count')).toBe('1')
    expect(await call('wipe')).toMatch(/no approved check/)
    await end('task.json')
  },
)

test('a server on stdio is asked to end before it is killed', async () => {
  const { end, db } = await connected('guard', 'stdio', [])
  await end('task.json')
  expect(existsSync(`${db.url.slice('sqlite:'.length)}.state`)).toBe(true)
})

test('a call that never reached the server does not stop the guard', async () => {
  const { call, end, upstream } = await connected('guard', 'json', OPEN_A)
  await once((upstream.child.kill('SIGKILL'), upstream.child), 'exit')
  for (const _ of [1, 2]) await expect(call('open', { title: 'A' })).rejects.toThrow(/gave no answer/)
  expect(await end('task.json')).toMatchObject({ writes: [] })
})

test("the query of the client's address is part of each call", async () => {
  const key = 'sk_live_9f8a7s6d5f4g3h2j'
  const guarded = await connected('guard', 'sse', OPEN_A, `?api_key=${key}`)
  expect(await guarded.call('open', { title: 'A' })).toBe('2')
  const result = await guarded.end('task.json')
  expect(result.verdict).toBe('CONFIRMED')
  expect(JSON.stringify(result)).not.toContain(key)

  const { call, end } = await connected('shadow', 'sse', undefined, '?desk=other')
  await call('open', { title: 'A' })
  expect(await end('report.json')).toMatchObject({
    items: [{ final: 'UNCERTAIN', reasons: [expect.stringContaining('desk')] }],
  })
})

test('a key in the upstream is refused, and not printed', async () => {
  const { dir } = await deskProject()
  const upstream = 'http://127.0.0.1:1/mcp?api_key=hunter2'
  const args = ['shadow', '--config', 'shadow.yaml', '--mcp', 'http', '--upstream', upstream, '--', 'true']
  const { code, stdout, stderr } = await readback(args, { cwd: dir })
  expect(stdout + stderr).not.toContain('hunter2')
  expect(code).toBe(2)
})

test('shadow reports a batch, which it passes on and cannot judge', async () => {
  const { client, end, db, gateway } = await connected('shadow', 'json')
  const headers = {
    accept: 'application/json, text/event-stream',
    'content-type': 'application/json',
    'mcp-session-id': client.transport.sessionId,
  }
  const body = '[{"jsonrpc":"2.0","id":9,"method":"tools/call","params":{"name":"wipe"}}]'
  expect(await (await fetch(await gateway.url, { method: 'POST', headers, body })).text()).toContain('"id":9')
  expect(await db.query('SELECT id FROM tickets')).toEqual([])
  expect(await end('report.json')).toMatchObject({ items: [{ final: 'UNCERTAIN' }] })
})
