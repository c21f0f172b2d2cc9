import { isWriteMethod } from '../../proxy/methods.js'
import { finishRecording, type RecordOptions } from '../finish-recording.js'
import { type CapturedExchange, isAsset } from '../recorded-exchange.js'
import type { Recording } from '../recording.js'
import { checkDestination } from '../save-recording.js'
import { type BodyContext, contentOf, formOf } from './har-body.js'
import { type Har, type HarEntry, type HarPairs, readHar } from './har-file.js'

export interface HarRecordOptions extends RecordOptions {
  /** The path of a HAR file, as Chrome, Firefox or Playwright saves it. */
  readonly har: string
}

export async function recordFromHar(options: HarRecordOptions): Promise<Recording> {
  await checkDestination(options.out)
  const har = await readHar(options.har)
  const startedAt = Date.parse(har.entries[0]?.startedDateTime ?? '')
  const warnings: string[] = []
  const exchanges: CapturedExchange[] = []
  for (const [index, entry] of har.entries.entries()) {
    const warn = (part: string, problem: string): void =>
      void warnings.push(`the ${part} request ${index + 1} ${problem}`)
    exchanges.push(await capturedEntry(entry, har, startedAt, warn))
  }
  return finishRecording(options, {
    startedAt,
    appUrl: appUrlOf(exchanges),
    exchanges,
    warnings,
    noWriteHint: 'Open the Network panel before the save, turn on Preserve log, and save the HAR after it.',
  })
}

async function capturedEntry(
  { startedDateTime, _resourceType, request, response }: HarEntry,
  har: Har,
  startedAt: number,
  warn: (part: string, problem: string) => void,
): Promise<CapturedExchange> {
  const { postData } = request
  const content = response?.content
  const requestHeaders = headersOf(request.headers, request.cookies, 'cookie', postData?.mimeType)
  const replyHeaders = headersOf(response?.headers, response?.cookies, 'set-cookie', content?.mimeType)
  if (response?.redirectURL) replyHeaders.location ??= [response.redirectURL]
  const about = (part: string): BodyContext => ({ ...har, warn: warn.bind(null, part) })
  const requestBody = postData ? await contentOf(postData, about('body of')) : undefined
  const keepsReply = content && !isAsset(replyHeaders['content-type']?.[0])
  const replyBody = keepsReply ? await contentOf(content, about('reply to')) : undefined
  const length = Math.max(request.bodySize ?? 0, Number(requestHeaders['content-length']?.[0]) || 0)
  const type = requestHeaders['content-type']?.[0]
  const form = postData && !requestBody ? formOf(postData, type, length, about('body of')) : {}
  const hadBody =
    length > 0 || 'transfer-encoding' in requestHeaders || Boolean(postData?._file ?? postData?._sha1)
  // Chrome and Firefox write 0 for a request that got no answer, and Playwright -1.
  const status = response?.status && response.status > 0 ? response.status : null
  return {
    t: (Date.parse(startedDateTime) - startedAt) / 1000,
    method: request.method.toUpperCase(),
    url: request.url,
    status,
    requestHeaders,
    replyHeaders,
    requestBody,
    replyBody,
    more: {
      ...form,
      ...(_resourceType && { resource_type: _resourceType }),
      ...(status === null && { failed: response?._error || response?._failureText || 'no answer' }),
      ...(hadBody && !requestBody && !form.form && { body_omitted: 'not in the HAR' }),
    },
  }
}

/** A HAR may list cookies and the content type only apart from the headers. */
function headersOf(
  headers: HarPairs,
  cookies: HarPairs,
  cookieHeader: string,
  mimeType: string | null | undefined,
): Record<string, string[]> {
  const byName = new Map<string, string[]>()
  const add = (name: string, value: string): unknown =>
    byName.get(name)?.push(value) ?? byName.set(name, [value])
  for (const { name, value } of headers ?? []) add(name.toLowerCase(), value ?? '')
  for (const { name, value } of cookies ?? []) add(cookieHeader, `${name}=${value ?? ''}`)
  if (mimeType && mimeType !== 'x-unknown') add('content-type', mimeType)
  return Object.fromEntries(byName)
}

/** A page also posts to other sites, such as its analytics, so a write to the first page's site goes first. */
function appUrlOf(exchanges: readonly CapturedExchange[]): string | undefined {
  const originOf = ({ url }: CapturedExchange): string[] => (URL.canParse(url) ? [new URL(url).origin] : [])
  const written = exchanges.filter(({ method }) => isWriteMethod(method)).flatMap(originOf)
  return exchanges.flatMap(originOf).find((origin) => written.includes(origin))
}
