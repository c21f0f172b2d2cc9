import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http'

/** A copy of a body as it passed, still compressed if it was. */
export interface BodyCopy {
  readonly bytes: Buffer
  /** It was longer than the limit, or was cut off. */
  readonly truncated: boolean
}

export interface Reply {
  readonly status: number
  readonly headers: IncomingHttpHeaders
  readonly body: BodyCopy
  /** Set where another process has looked for its route's signs of a refusal, and has kept the body. */
  readonly isRefusal?: boolean
}

/** One request on its way through the proxy. Its promises never reject. */
export interface Exchange {
  /** From 1, in order of arrival. */
  readonly seq: number
  /** Epoch milliseconds. */
  readonly arrivedAt: number
  readonly method: string
  /** The path and the query, as sent. */
  readonly url: string
  readonly headers: IncomingHttpHeaders
  /** Resolves when the client has sent it all. It may do so only after the request has been let through. */
  readonly body: Promise<BodyCopy>
  /** Resolves when the app's answer has ended, or it is clear that none will come. */
  readonly ended: Promise<{ readonly reply?: Reply; readonly error?: string }>
}

export interface ProxyOptions {
  readonly upstream: string
  /** 0 picks a free port. */
  readonly port: number
  /** The IP address to listen on; by default 127.0.0.1. */
  readonly bind?: string | undefined
  readonly upstreamTimeoutS?: number
  /** Gives each write that has no `traceparent` header one of its own. */
  readonly addsTraceparent?: boolean | undefined
  /** How much of each body to copy. */
  readonly keepRequestBytes: number
  readonly keepReplyBytes: number
  /** Says whether it will answer the request itself. The proxy then leaves that one alone. */
  readonly takesOver?: (request: IncomingMessage, response: ServerResponse, url: string) => boolean
  /** The request is held until a returned promise settles. A failure here never stops it. */
  readonly onExchange: (exchange: Exchange) => Promise<void> | undefined
}

export interface Proxy {
  readonly url: string
  /** Stops listening, lets requests in flight end, and then closes what is left. */
  close(): Promise<void>
}
