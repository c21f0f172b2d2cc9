// The shop's app. Its answer says how long it worked, so that the rest of a request's time is the way there and back.
import { once } from 'node:events'
import { createServer } from 'node:http'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { portOf } from '../../scripts/port.js'
import { BEAT, openPool, orderSql } from './shop.js'

const exec = await openPool(JSON.parse(process.argv[2]).url, 16)
const server = createServer(async (request, response) => {
  const startedAt = performance.now()
  const { 'x-clerk': clerk, 'x-fault': fault, 'x-delay-ms': delayMs } = request.headers
  const [, kind, ref] = request.url.split('/')
  const sent = /** @type {{shop: string, cents: number}} */ (await json(request))
  await sleep(Number(delayMs ?? 0))
  if (kind !== 'drafts') await exec(kind === 'beat' ? BEAT : orderSql({ ...sent, ref, clerk, fault }))
  response.writeHead(201, { 'x-worked-ms': performance.now() - startedAt }).end('{}')
})
server.keepAliveTimeout = 60_000
await once(server.listen({ port: 0, host: '127.0.0.1', backlog: 4096 }), 'listening')
process.send({ url: `http://127.0.0.1:${portOf(server)}` })
process.once('message', () => process.exit())
