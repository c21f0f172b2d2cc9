import type { BrowserContext, Request } from 'playwright-core'
import { orNothing } from '../../model/or-nothing.js'
import { isWriteMethod } from '../../proxy/methods.js'
import { type CapturedExchange, isAsset } from '../recorded-exchange.js'
import { settlesWithin } from '../../model/settles-within.js'
import type { Traffic } from './traffic.js'

const NO_RECORDS = ['image', 'font', 'stylesheet', 'script', 'media', 'manifest']

/** Copies the browser's requests with their bodies. The returned function gives those seen so far. */
export function captureNetwork(
  context: BrowserContext,
  traffic: Traffic,
  now: () => number,
): () => Promise<CapturedExchange[]> {
  const exchanges: CapturedExchange[] = []
  const reads: Promise<unknown>[] = []
  context.on('request', (request) => {
    if (!/^https?:/.test(request.url()) || NO_RECORDS.includes(request.resourceType())) return
    const at = exchanges.push(sentPart(request, now())) - 1
    const add = (part: Partial<CapturedExchange>): void => {
      const old = exchanges[at] as CapturedExchange
      exchanges[at] = { ...old, ...part, more: { ...old.more, ...part.more } }
    }
    // The browser drops a body when its page is closed, so we keep whatever was read by then.
    reads.push(readRest(request, traffic, add).catch(() => undefined))
  })
  return async () => {
    await settlesWithin(Promise.all(reads), 2000)
    return exchanges
  }
}

function sentPart(request: Request, t: number): CapturedExchange {
  const [method, requestHeaders, requestBody] = [
    request.method(),
    request.headers(),
    request.postDataBuffer() ?? undefined,
  ]
  // Chromium does not show a body that holds a file.
  const isHidden =
    isWriteMethod(method) && !requestBody && requestHeaders['content-type']?.startsWith('multipart/')
  const more = {
    resource_type: request.resourceType(),
    // A new tab's first request has no frame yet.
    frame_url: orNothing(() => request.frame().url()),
    ...(isHidden && { body_omitted: true }),
  }
  return { t, method, url: request.url(), status: null, requestHeaders, replyHeaders: {}, requestBody, more }
}

async function readRest(
  request: Request,
  traffic: Traffic,
  add: (part: Partial<CapturedExchange>) => void,
): Promise<void> {
  const response = await request.response()
  if (response) add({ status: response.status(), replyHeaders: response.headers() })
  const hasBody = response && !isAsset(response.headers()['content-type'])
  const body = hasBody ? response.body().catch(() => undefined) : undefined
  // Only these hold the cookies.
  add({ requestHeaders: await request.allHeaders() })
  if (response) add({ replyHeaders: await response.allHeaders() })
  add({ replyBody: await body })
  await traffic.ended(request)
  if (!response) add({ more: { failed: request.failure()?.errorText ?? 'no answer' } })
}
