import type { IncomingMessage, ServerResponse } from 'node:http'
import type { ShadowConfig } from '../../contract/shadow-config.js'
import { deferred } from '../../model/deferred.js'
import { copyBody } from '../../proxy/body-copy.js'
import type { Exchange, ProxyOptions } from '../../proxy/exchange.js'
import { isWriteMethod } from '../../proxy/methods.js'
import { parseUpstream } from '../../proxy/upstream.js'
import { MAX_BODY_BYTES } from '../shadow/read-exchange.js'
import { deliver } from './deliver.js'
import type { Guard } from './guard.js'
import type { Answer } from './refusal.js'
import { writesAsRead } from './two-readings.js'

/** Takes from the proxy each request that may write, and reads it whole before the guard sees it. */
export function gateOf(
  guard: Pick<Guard, 'pass' | 'refuse'>,
  config: ShadowConfig,
): NonNullable<ProxyOptions['takesOver']> {
  const upstream = parseUpstream(config.upstream)
  let seq = 0

  async function hold(request: IncomingMessage, response: ServerResponse, url: string): Promise<Answer> {
    const { method = '', headers, rawHeaders } = request
    const [arrivedAt, ended] = [performance.now(), deferred<Awaited<Exchange['ended']>>()]
    const body = copyBody(request, MAX_BODY_BYTES)
    const exchange = { seq: ++seq, arrivedAt: Date.now(), method, url, headers, body, ended: ended.promise }
    if (headers.expect !== undefined) response.writeContinue()
    const raw = { url, rawHeaders, body: (await body).bytes }
    return guard.pass({
      exchange,
      raw,
      arrivedAt,
      // A client that gives up does not end the request: its retry is owed this answer.
      async deliver() {
        const delivery = await deliver(request, raw, upstream, 1000 * config.upstreamTimeoutS)
        ended.resolve('reply' in delivery ? { reply: delivery.reply } : { error: delivery.error })
        return delivery
      },
    })
  }

  return (request, response, url) => {
    const { method = '', rawHeaders } = request
    if (isWriteMethod(method)) {
      void hold(request, response, url).then((answer) => reply(response, answer))
      return true
    }
    const reason = writesAsRead({ url, rawHeaders })
    if (reason) reply(response, guard.refuse({ method, url }, { code: 'two-readings', reason }))
    return reason !== undefined
  }
}

function reply(response: ServerResponse, { status, headers, body }: Answer): void {
  const length = status === 204 || status === 304 ? [] : ['Content-Length', String(body.length)]
  try {
    response.writeHead(status, [...headers, ...length]).end(body)
  } catch {
    // Node reads some statuses and headers that it will not write.
    response.destroy()
  }
}
