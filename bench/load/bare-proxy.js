// The least that a proxy in Node can do.
import { once } from 'node:events'
import { Agent, createServer, request } from 'node:http'
import { portOf } from '../../scripts/port.js'

const { hostname, port } = new URL(JSON.parse(process.argv[2]).upstream)
const agent = new Agent({ keepAlive: true })
const server = createServer((incoming, response) => {
  const { method, url: path, headers } = incoming
  incoming.pipe(
    request({ hostname, port, method, path, headers, agent }, (reply) =>
      reply.pipe(response.writeHead(reply.statusCode, reply.headers)),
    ),
  )
})
server.keepAliveTimeout = 0
await once(server.listen(0, '127.0.0.1'), 'listening')
process.send({ url: `http://127.0.0.1:${portOf(server)}` })
process.once('message', () => process.exit())
