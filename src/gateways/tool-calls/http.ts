import type { IncomingMessage, ServerResponse } from 'node:http'
import { pathOf } from '../../contract/route.js'
import { copyBody } from '../../proxy/body-copy.js'
import { parseContentType } from '../../proxy/content-type.js'
import type { Proxy } from '../../proxy/exchange.js'
import { isWriteMethod } from '../../proxy/methods.js'
import { startProxy } from '../../proxy/start-proxy.js'
import { parseUpstream } from '../../proxy/upstream.js'
import { MAX_BODY_BYTES } from '../shadow/read-exchange.js'
import { HttpPassage } from './http-passage.js'
import { type ClientMessage, readMessage } from './read-message.js'
import type { ToolGateway } from './tool-gateway.js'

export interface HttpFrontOptions {
  /** The server's MCP endpoint. */
  readonly upstream: string
  readonly port: number
  readonly bind?: string | undefined
  readonly isGuard: boolean
}

/** Stands for a server on streamable HTTP. The URL that it gives is that of its own MCP endpoint. */
export async function serveHttp(gateway: ToolGateway, options: HttpFrontOptions): Promise<Proxy> {
  const { origin, pathname } = new URL(options.upstream)
  const upstream = parseUpstream(options.upstream)
  const isEndpoint = (url: string): boolean => pathOf(url).replace(/\/$/, '') === pathname.replace(/\/$/, '')

  async function take(request: IncomingMessage, response: ServerResponse, url: string): Promise<void> {
    if (request.headers.expect !== undefined) response.writeContinue()
    const { bytes, truncated } = await copyBody(request, MAX_BODY_BYTES)
    if (truncated)
      return void response.writeHead(413).end(`readback: the limit is ${MAX_BODY_BYTES / 2 ** 20} MiB\n`)
    const { charset = 'utf-8' } = parseContentType(request.headers['content-type'])
    const isPlain = request.method === 'POST' && isEndpoint(url) && /^utf-?8$/i.test(charset)
    const message: ClientMessage = isPlain
      ? readMessage(bytes)
      : { is: 'unclear', why: `it is no POST in UTF-8 to ${pathname}` }
    gateway.take(
      message,
      new HttpPassage({ request, response, url, bytes, upstream, isUnclear: message.is === 'unclear' }),
    )
  }

  const proxy = await startProxy({
    upstream: origin,
    port: options.port,
    bind: options.bind,
    keepRequestBytes: 0,
    keepReplyBytes: 0,
    onExchange: () => undefined,
    takesOver(request, response, url) {
      const { method = '', headers } = request
      const isPost = method === 'POST' && isEndpoint(url)
      // A DELETE ends a session.
      const mayWrite =
        headers.upgrade !== undefined || (isWriteMethod(method) && !(method === 'DELETE' && isEndpoint(url)))
      const isTaken = isPost || (options.isGuard && mayWrite)
      if (isTaken) void take(request, response, url)
      return isTaken
    },
  })
  return { url: proxy.url + pathname, close: () => gateway.drained().then(proxy.close) }
}
