import { once } from 'node:events'
import { createServer, type IncomingMessage, type Server, ServerResponse } from 'node:http'
import type { AddressInfo, Socket } from 'node:net'
import { InputError } from '../model/errors.js'
import type { Exchange, Proxy, ProxyOptions } from './exchange.js'
import { ClientConnection } from './client-connection.js'
import { settlesWithin } from '../model/settles-within.js'
import { listen } from './listen.js'
import { isWriteMethod } from './methods.js'
import { addTraceparent, hasBody, headBytes, without } from './raw-headers.js'
import { MAX_HEADER_BYTES, Relay } from './relay.js'
import { isLoopback, parseUpstream, targetOf } from './upstream.js'

const DEFAULT_TIMEOUT_S = 300
const LONGEST_TIMER_MS = 2 ** 31 - 1
/** How long closing waits. A read may be a stream of events that never ends. */
const GRACE_MS = { write: 30_000, read: 1000 }

/** Starts a pass-through to one app. It never repeats or blocks a request, and changes one only if asked to. */
export async function startProxy(options: ProxyOptions): Promise<Proxy> {
  const upstream = parseUpstream(options.upstream)
  const timeoutMs = Math.min((options.upstreamTimeoutS ?? DEFAULT_TIMEOUT_S) * 1000, LONGEST_TIMER_MS)
  const settings = { ...options, upstream, timeoutMs }
  const connections = new Map<Socket, ClientConnection>()
  const inFlight = new Map<Relay, Exchange>()
  const latestResponse = new WeakMap<Socket, ServerResponse>()
  let seq = 0

  function pass(request: IncomingMessage, response: ServerResponse): void {
    latestResponse.set(request.socket, response)
    const url = targetOf(request, upstream)
    const connection = connections.get(request.socket)
    if (url === undefined || !connection) {
      response.writeHead(421, { 'Content-Type': 'text/plain' }).end('readback: not the upstream\n')
      return
    }
    const { method = 'GET', headers } = request
    if (options.addsTraceparent && isWriteMethod(method)) addTraceparent(request)
    if (options.takesOver?.(request, response, url)) return
    const relay = new Relay(request, response, settings)
    const { body, ended } = relay
    const exchange = { seq: ++seq, arrivedAt: Date.now(), method, url, headers, body, ended }
    inFlight.set(relay, exchange)
    void ended.then(() => inFlight.delete(relay))
    const ahead = connection.queue(ended)
    const hold = report(exchange, options)
    if (ahead || hold) void Promise.allSettled([ahead, hold]).then(() => relay.send(url, connection))
    else relay.send(url, connection)
  }

  /** A request that takes over its connection may be pipelined behind one that is still being answered. */
  function whenFree({ socket }: IncomingMessage, takeOver: () => void): void {
    const ahead = latestResponse.get(socket)
    if (!ahead || ahead.closed) return takeOver()
    socket.on('drain', () => ahead.emit('drain'))
    ahead.once('close', () => socket.writable && takeOver())
  }

  // Limits and timeouts are the app's to set.
  const serverOptions = {
    maxHeaderSize: MAX_HEADER_BYTES,
    requireHostHeader: false,
    requestTimeout: 0,
    headersTimeout: 0,
    keepAliveTimeout: 0,
    noDelay: true,
    shouldUpgradeCallback: keepsUpgrade,
  }
  const server = createServer(serverOptions)
  server.maxHeadersCount = 0
  server.on('request', pass).on('checkContinue', pass).on('checkExpectation', pass)
  server.on('connection', (socket) => {
    if (connections.has(socket)) return
    const connection = new ClientConnection(upstream)
    connections.set(socket, connection)
    socket.on('error', () => socket.destroy())
    socket.once('close', () => {
      connections.delete(socket)
      connection.clientLeft()
    })
  })
  server.on('upgrade', (request, _, head) => {
    request.socket.unshift(head)
    whenFree(request, () =>
      keepsUpgrade(request) ? pass(request, lastResponse(request)) : readAgain(server, request),
    )
  })
  server.on('connect', (request) => whenFree(request, () => lastResponse(request).writeHead(405).end()))

  const { bind = '127.0.0.1' } = options
  const url = await listen(server, bind, options.port)
  const isHere = isLoopback(upstream.hostname) || upstream.hostname === bind
  if (isHere && upstream.port === (server.address() as AddressInfo).port) {
    server.close()
    throw new InputError('bad-upstream', 'the upstream is the proxy itself', 'Listen on another port.')
  }

  async function close(): Promise<void> {
    server.close()
    const endings = (writesOnly: boolean): Promise<unknown>[] =>
      [...inFlight.values()]
        .filter(({ method }) => !writesOnly || isWriteMethod(method))
        .map(({ ended }) => ended)
    await settlesWithin(Promise.allSettled(endings(false)), GRACE_MS.read)
    await settlesWithin(Promise.allSettled(endings(true)), GRACE_MS.write)
    for (const relay of inFlight.keys()) relay.abort('the proxy was closed')
    const closed = [...connections.keys()].map((socket) => {
      socket.destroySoon()
      return once(socket, 'close')
    })
    await settlesWithin(Promise.allSettled(closed), GRACE_MS.read)
    for (const socket of connections.keys()) socket.destroy()
  }
  let closing: Promise<void> | undefined
  return { url, close: () => (closing ??= close()) }
}

function report(exchange: Exchange, { onExchange }: ProxyOptions): Promise<void> | undefined {
  try {
    return onExchange(exchange)
  } catch {
    return undefined
  }
}

/** Java's client offers HTTP/2 on every request. In a tunnel its writes would go unseen, so the offer is dropped. */
function keepsUpgrade(request: IncomingMessage): boolean {
  if (request.method === 'CONNECT') return true
  if (!hasBody(request) && !/^h2c$/i.test(request.headers.upgrade ?? '')) return true
  request.rawHeaders = without(request.rawHeaders, 'upgrade')
  return false
}

/** A Node with no `shouldUpgradeCallback` has let go of the socket by now, and has left the body unread. */
function readAgain(server: Server, { method, url, httpVersion, rawHeaders, socket }: IncomingMessage): void {
  socket.unshift(headBytes(`${method} ${url} HTTP/${httpVersion}`, rawHeaders))
  server.emit('connection', socket)
}

/** A response on a socket that the server has let go of, and that therefore closes after it. */
function lastResponse(request: IncomingMessage): ServerResponse {
  const response = new ServerResponse(request)
  response.shouldKeepAlive = false
  response.assignSocket(request.socket)
  request.socket.on('drain', () => response.emit('drain'))
  return response.on('finish', () => request.socket.destroySoon())
}
