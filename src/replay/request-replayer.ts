import { randomBytes } from 'node:crypto'
import { InputError } from '../model/errors.js'
import { cell, isList, isNumber, type Param, type Value } from '../model/value.js'
import { parseContentType } from '../proxy/content-type.js'
import { isSignInOrOut } from '../recording/browser/sign-in.js'
import { sameText } from './bind-placeholders.js'
import type { Bundle, BundleRequest } from './bundle.js'
import { credentialHeaders, holdsSecret, withSecrets } from './credentials.js'
import {
  DEFAULT_TIMEOUT_S,
  Halt,
  notReplayable,
  type Replayer,
  type ReplayerOptions,
  rebased,
  Unanswered,
} from './replayer.js'
import { type Field, formText, mapFields, type RequestParts, textsOf } from './request-fields.js'

const USE_DOM = 'Record it with --browser, and replay it with --by dom.'

interface Outgoing {
  readonly method: string
  readonly url: string
  readonly headers: Readonly<Record<string, string>>
  readonly body: string | undefined
  /** The recorded save was answered with a redirect, as a form's is. */
  readonly redirects: boolean
}

/** Sends each request of the save once. It follows no redirect and never tries again. */
export function requestReplayer(bundle: Bundle, options: ReplayerOptions): Replayer {
  const why =
    bundle.requests.length === 0
      ? 'it has no requests'
      : bundle.requests.find((one) => one.unreplayable)?.unreplayable
  if (why) throw notReplayable(`the save cannot be replayed by its requests: ${why}`, USE_DOM, bundle)
  const outgoing = bundle.requests.map((request) => prepare(request, options))
  const replayer = {
    sent: false,
    approach: async () => undefined,
    async save() {
      replayer.sent = true
      for (const request of outgoing) await send(request, options)
    },
    close: async () => undefined,
  }
  return replayer
}

function prepare(request: BundleRequest, { params, baseUrl, env }: ReplayerOptions): Outgoing {
  const filled = mapFields(request, (field) => {
    if (holdsSecret(field.value)) {
      const texts = textsOf(field.value).map((text) => withSecrets(text, field.field, env))
      return isList(field.value) ? texts : texts[0]
    }
    const placeholder = request.slots.find((one) => one.in === field.in && one.field === field.field)
    const value = placeholder && cell(params, placeholder.param)
    if (!placeholder || value === undefined) return undefined
    if (placeholder.prefix) return placeholder.prefix + textsOf(value).join()
    if (field.in === 'path' && /^\.{0,2}$/.test(textsOf(value).join())) {
      throw new InputError(
        'param-invalid',
        `"${placeholder.param}" is part of the path, and would lead to another one`,
        'Give it a value.',
      )
    }
    return sameText(value, field.value) && value !== null && field.value !== null
      ? undefined
      : typedLike(field, value)
  })
  if (filled.body !== undefined && holdsSecret(filled.body))
    throw notReplayable('the body of the save holds a credential outside any field', USE_DOM)
  const url = rebased(filled.url, baseUrl)
  const { body, type } = encode(filled, request.request_type)
  const { method, status = 0, auth } = request
  // Frameworks that guard against forged requests ask where a form came from.
  const own = {
    'user-agent': 'readback',
    accept: '*/*',
    referer: `${new URL(url).origin}/`,
    ...(type && { 'content-type': type }),
  }
  return {
    method,
    url,
    headers: { ...own, ...credentialHeaders(auth, env) },
    body,
    redirects: isRedirect(status),
  }
}

/** `--param` gives text, where the app may want the number, the boolean or the list that it was sent before. */
function typedLike({ value: recorded }: Field, param: Param): Param {
  const like = (model: Value | undefined, value: Value): Value => {
    if (typeof model === 'string' && isNumber(value)) return value.num
    if (typeof value !== 'string') return value
    if (isNumber(model) && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(value)) return { num: value }
    return typeof model === 'boolean' && /^(true|false)$/.test(value) ? value === 'true' : value
  }
  const model = isList(recorded) ? recorded[0] : recorded
  if (isList(param)) return param.map((value) => like(model, value))
  return isList(recorded) && param !== null ? [like(model, param)] : like(model, param)
}

function encode(
  { form, body }: RequestParts,
  recordedType: string | undefined,
): { body?: string; type?: string } {
  // A recording holds decoded text, and all text is sent as UTF-8.
  if (!form) return { body, type: recordedType?.replace(/charset=[^;]*/i, 'charset=utf-8') }
  if (parseContentType(recordedType).media !== 'multipart/form-data') {
    return { body: formText(form), type: 'application/x-www-form-urlencoded' }
  }
  const boundary = `readback${randomBytes(16).toString('hex')}`
  const parts = form.map(
    ([name, value]) =>
      `--${boundary}\r\nContent-Disposition: form-data; name="${name.replaceAll('"', '%22')}"\r\n\r\n${value}\r\n`,
  )
  return { body: `${parts.join('')}--${boundary}--\r\n`, type: `multipart/form-data; boundary=${boundary}` }
}

async function send(
  { method, url, headers, body, redirects }: Outgoing,
  options: ReplayerOptions,
): Promise<void> {
  const { timeoutS = DEFAULT_TIMEOUT_S } = options
  const { Agent, request } = await import('undici')
  const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 })
  const timeout = AbortSignal.timeout(Math.ceil(timeoutS * 1000))
  const signal = AbortSignal.any([timeout, ...(options.signal ? [options.signal] : [])])
  try {
    const reply = await request(url, { dispatcher, method, headers, body, signal, idempotent: false })
    await reply.body.dump({ limit: 2 ** 24, signal })
    const status = reply.statusCode
    if (status >= 200 && status < 300) return
    if (!redirects || !isRedirect(status)) throw new Halt(`the app answered the save with HTTP ${status}`)
    if (isSignInOrOut(String(reply.headers.location), true))
      throw new Halt('the app sent the save to its sign-in page')
  } catch (error) {
    options.signal?.throwIfAborted()
    if (error instanceof Halt) throw error
    if (timeout.aborted) throw new Unanswered(`the save timed out after ${timeoutS} s`)
    // The error's own message may quote the URL, and with it a param.
    const { code = 'unknown cause', syscall } = error as NodeJS.ErrnoException
    const wasSent = syscall !== 'connect' && syscall !== 'getaddrinfo'
    throw new (wasSent ? Unanswered : Halt)(`the save got no answer (${code})`)
  } finally {
    await dispatcher.destroy()
  }
}

const isRedirect = (status: number): boolean => status >= 301 && status <= 303
