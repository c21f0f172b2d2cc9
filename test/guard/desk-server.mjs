// An MCP server on the help desk's database. Usage: desk-server.mjs FILE [json | sse | moved | resumed], by default on stdio.
import { randomUUID } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { setTimeout as sleep } from 'node:timers/promises'
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import Sqlite from 'better-sqlite3'
import { z } from 'zod'

const [file, http] = process.argv.slice(2)
const db = new Sqlite(file)
const server = new McpServer({ name: 'desk', version: '1' })
const said = (text) => ({ content: [{ type: 'text', text: String(text) }] })

server.registerTool('count', { annotations: { readOnlyHint: true } }, () =>
  said(db.prepare('SELECT count(*) FROM tickets').pluck().get()),
)
server.registerTool('wipe', {}, () => said(db.prepare('DELETE FROM tickets').run().changes))
server.registerTool(
  'open',
  { inputSchema: { title: z.string() } },
  async ({ title }, { _meta, sendNotification, closeSSEStream }) => {
    const progressToken = _meta?.progressToken
    if (progressToken !== undefined)
      await sendNotification({ method: 'notifications/progress', params: { progressToken, progress: 1 } })
    closeSSEStream?.()
    if (title === 'slow') await sleep(500)
    const state = title === 'faulty' ? 'closed' : 'open'
    return said(db.prepare('INSERT INTO tickets VALUES (NULL, ?, ?, 7)').run(title, state).lastInsertRowid)
  },
)

const events = []
const eventStore = {
  storeEvent: async (stream, message) => String(events.push({ stream, message })),
  async replayEventsAfter(id, { send }) {
    const { stream } = events[id - 1]
    for (const [at, one] of events.entries())
      if (at >= id && one.stream === stream) await send(String(at + 1), one.message)
    return stream
  },
}

if (http) {
  const transport = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    enableJsonResponse: http === 'json',
    ...(http === 'resumed' && { eventStore, retryInterval: 50 }),
  })
  await server.connect(transport)
  const listener = createServer((request, response) => {
    // As Starlette does for an app that is mounted.
    if (http === 'moved' && request.url === '/mcp')
      response.writeHead(307, { location: `http://127.0.0.1:${listener.address().port}/mcp/` }).end()
    else void transport.handleRequest(request, response)
  })
  listener.listen(0, '127.0.0.1', () => console.log(`http://127.0.0.1:${listener.address().port}/mcp`))
} else {
  await server.connect(new StdioServerTransport())
  // Like a server with a pool of connections, it outlives its input, and saves its state when it is told to end.
  setTimeout(() => {}, 120_000)
  process.on('SIGTERM', () => process.exit(writeFileSync(`${file}.state`, '')))
}
