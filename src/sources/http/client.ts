import { Agent, type Dispatcher, request } from 'undici'
import { UnreadableError } from '../../model/errors.js'
import { mapValues } from '../../model/collections.js'
import { readBody } from './read-body.js'
import { currentReply } from './reply-date.js'
import { awaitRetryTime, isAskedToWait } from './retry-after.js'

const MAX_REDIRECTS = 5
const REDIRECTS = new Set([301, 302, 303, 307, 308])

export interface HttpReply {
  /** Where the reply came from, after redirects. */
  readonly url: URL
  readonly status: number
  /** By lower-case name; repeated headers are joined. */
  readonly headers: Readonly<Record<string, string>>
  /** Empty unless the status is 2xx. */
  readonly text: string
}

/** A GET request, with the headers that apply to this request only. */
export interface Get {
  readonly url: URL
  readonly headers?: Readonly<Record<string, string>>
}

export interface ClientOptions {
  readonly base: URL
  readonly headers: Readonly<Record<string, string>>
  /** For one request, from connecting to the last byte of its body. */
  readonly timeoutS: number
  readonly verifyTls: boolean
}

/** Sends GET requests to one origin, and so never shows its credentials to another. */
export class Client {
  readonly #options: ClientOptions
  readonly #agent: Agent

  constructor(options: ClientOptions) {
    this.#options = options
    const connect = { rejectUnauthorized: options.verifyTls, timeout: options.timeoutS * 1000 }
    this.#agent = new Agent({ connect, headersTimeout: 0, bodyTimeout: 0 })
  }

  /** Throws `UnreadableError`. */
  get(get: Get): Promise<HttpReply> {
    return currentReply(get.url, () => this.#inTime(get))
  }

  async close(): Promise<void> {
    await this.#agent.destroy()
  }

  async #inTime(get: Get): Promise<HttpReply> {
    const { timeoutS } = this.#options
    const deadline = performance.now() + timeoutS * 1000
    const signal = AbortSignal.timeout(Math.min(Math.ceil(timeoutS * 1000), 2 ** 31 - 1))
    try {
      for (;;) {
        await awaitRetryTime(get.url, deadline)
        const reply = await this.#follow(get, signal)
        if (!isAskedToWait(get.url, reply.status, reply.headers)) return reply
      }
    } catch (error) {
      if (error instanceof UnreadableError) throw error
      if (signal.aborted || codeOf(error) === 'UND_ERR_CONNECT_TIMEOUT') {
        throw new UnreadableError(`the read timed out after ${timeoutS} s (timeout_s)`)
      }
      // The error's own message may quote the URL, and with it a param.
      throw new UnreadableError(`the request to ${this.#options.base.host} failed (${codeOf(error)})`)
    }
  }

  async #follow(first: Get, signal: AbortSignal): Promise<HttpReply> {
    let { url } = first
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      if (url.origin !== this.#options.base.origin) {
        const link = redirects > 0 ? 'a redirect' : 'the next-page link'
        throw new UnreadableError(`${link} leads to another origin than base_url, and was not followed`)
      }
      const { statusCode: status, body, ...response } = await this.#send({ ...first, url }, signal)
      const headers = mapValues(response.headers, (value) => [value].flat().join(', '))
      if (status >= 200 && status < 300) return { url, status, headers, text: await readBody(body, headers) }
      await body.dump()
      if (!REDIRECTS.has(status) || !headers.location) return { url, status, headers, text: '' }
      url = new URL(headers.location, url)
    }
    throw new UnreadableError(`the server redirected more than ${MAX_REDIRECTS} times`)
  }

  #send({ url, headers: own }: Get, signal: AbortSignal): Promise<Dispatcher.ResponseData> {
    const headers = {
      'user-agent': 'readback',
      'accept-encoding': 'gzip, br',
      'cache-control': 'no-cache',
      pragma: 'no-cache',
      ...this.#options.headers,
      ...own,
    }
    return request(url, { dispatcher: this.#agent, headers, signal })
  }
}

function codeOf(error: unknown): string {
  if (!(error instanceof Error)) return 'unknown cause'
  return 'code' in error && typeof error.code === 'string' ? error.code : error.name
}
