import { once } from 'node:events'
import http from 'node:http'
import net from 'node:net'
import { onTestFinished } from 'vitest'
import { startProxy } from '../../src/proxy/start-proxy.js'

export async function listening(server) {
  const sockets = new Set()
  server.on('connection', (socket) => sockets.add(socket.on('error', () => {})))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => {
    server.close()
    for (const socket of sockets) socket.destroy()
  })
  return `http://127.0.0.1:${server.address().port}`
}

export const httpApp = (handler) => listening(http.createServer(handler))

/** An app that keeps the bytes it gets, and sends `reply` as it is once they end in `last`. */
export async function rawApp(reply, last = '\r\n\r\n') {
  const app = { got: '', url: '' }
  const server = net.createServer((socket) =>
    socket.on('data', (chunk) => {
      app.got += chunk.toString('latin1')
      if (app.got.endsWith(last)) socket.write(reply, 'latin1')
    }),
  )
  app.url = await listening(server)
  return app
}

export async function proxyTo(upstream, options = {}) {
  const exchanges = []
  const proxy = await startProxy({
    upstream,
    port: 0,
    keepRequestBytes: 1024,
    keepReplyBytes: 1024,
    ...options,
    onExchange: (exchange) => {
      exchanges.push(exchange)
      return options.onExchange?.(exchange)
    },
  })
  onTestFinished(() => proxy.close())
  return { ...proxy, exchanges }
}

/** A client that sends and reads plain bytes. */
export function rawClient(url) {
  const socket = net.connect(Number(new URL(url).port), '127.0.0.1').on('error', () => {})
  onTestFinished(() => void socket.destroy())
  let got = ''
  socket.on('data', (chunk) => {
    got += chunk.toString('latin1')
  })
  const closed = new Promise((resolve) => socket.on('close', () => resolve(got)))
  return {
    socket,
    closed,
    send: (text) => new Promise((resolve) => socket.write(text, 'latin1', resolve)),
    /** All that has come, once it holds `text` or the connection has closed. */
    async until(text) {
      while (!got.includes(text) && !socket.destroyed) {
        await Promise.race([new Promise((resolve) => socket.once('data', resolve)), closed])
      }
      return got
    },
  }
}

export function head(...lines) {
  return `${lines.join('\r\n')}\r\n\r\n`
}

export async function bodyOf(stream) {
  return Buffer.concat(await stream.toArray())
}
