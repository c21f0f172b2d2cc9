// The app that shadow mode stands before. POST /save makes the write, and any GET reads a row.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'
import { portOf } from '../../scripts/port.js'
import { finish } from './child.js'
import { connectApp } from './engines.js'
import { write } from './workload.js'

const db = await connectApp(JSON.parse(process.argv[2]).url)
const server = createServer(async (request, response) => {
  try {
    await db.exec(
      request.method === 'POST'
        ? write(JSON.parse(await text(request)))
        : 'SELECT * FROM orders WHERE id = 1',
    )
  } catch (error) {
    console.error(`the app failed: ${error.message}`)
    response.statusCode = 500
    await db.exec('ROLLBACK').catch(() => {})
  }
  response.end('{}')
}).listen(0, '127.0.0.1')
await once(server, 'listening')
process.send({ url: `http://127.0.0.1:${portOf(server)}` })
await once(process, 'message')
server.close()
server.closeAllConnections()
await db.close()
finish({})
