import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { InputError, messageOf, UnreadableError } from '../model/errors.js'
import { orNothing } from '../model/or-nothing.js'
import { admit } from './admit.js'
import { type Api, apiOf, type PageSources } from './api.js'
import { assetAt } from './assets.js'
import type { Failure } from './views.js'

export interface PageOptions extends PageSources {
  /** On 127.0.0.1; by default a free one. */
  readonly port?: number | undefined
}

export interface Page {
  /** With its token. Whoever has it can approve checks and read record values. */
  readonly url: string
  /** Finishes what a person has asked for, and stops listening. */
  close(): Promise<void>
}

const MAX_BODY_BYTES = 64 * 1024
const HEADERS = {
  'content-security-policy':
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; " +
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
}

/** Serves the page on a port of its own. Throws `InputError` if that is taken. */
export async function startPage(options: PageOptions): Promise<Page> {
  const token = randomBytes(24).toString('hex')
  const api = apiOf(options)
  const working = new Set<Promise<void>>()
  const server = createServer((request, response) => {
    const work = answer(request, response, token, api)
      .catch((error: unknown) => sendJson(response, ...failureOf(error)))
      .finally(() => working.delete(work))
    working.add(work)
  })
  await once(server.listen(options.port ?? 0, '127.0.0.1'), 'listening').catch((error: unknown) => {
    const hint = 'Give --page-port a free port, or leave it out.'
    throw new InputError('port-in-use', `the page cannot listen: ${messageOf(error)}`, hint)
  })
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/?token=${token}`,
    async close() {
      server.close()
      server.closeAllConnections()
      await Promise.all(working)
    },
  }
}

async function answer(
  request: IncomingMessage,
  response: ServerResponse,
  token: string,
  api: Api,
): Promise<void> {
  const admitted = admit(request, token)
  if ('problem' in admitted) return send(response, admitted.status, 'text/plain', `${admitted.problem}\n`)
  const { path, query } = admitted
  const asset = request.method === 'GET' ? await assetAt(path, token) : undefined
  if (asset) return send(response, 200, asset.type, asset.text)
  const handle = api.get(`${request.method} ${path}`)
  if (!handle)
    return sendJson(response, 404, { problem: 'there is no such thing here', hint: 'Reload the page.' })
  const input = request.method === 'GET' ? Object.fromEntries(query) : await jsonOf(request)
  sendJson(response, 200, (await handle(input)) ?? {})
}

async function jsonOf(request: IncomingMessage): Promise<unknown> {
  const isJson = request.headers['content-type']?.startsWith('application/json')
  const isShort = Number(request.headers['content-length']) <= MAX_BODY_BYTES
  const body = isJson && isShort ? Buffer.concat((await request.toArray()) as Buffer[]).toString() : ''
  return orNothing((): unknown => JSON.parse(body))
}

function failureOf(error: unknown): [number, Failure] {
  if (error instanceof InputError) return [400, { problem: error.message, hint: error.hint }]
  if (error instanceof UnreadableError)
    return [
      503,
      { problem: `the database could not be read: ${error.message}`, hint: 'Try again once it is back.' },
    ]
  return [500, { problem: `internal error: ${messageOf(error)}`, hint: 'Please report it.' }]
}

function sendJson(response: ServerResponse, status: number, data: unknown): void {
  send(response, status, 'application/json', JSON.stringify(data))
}

function send(response: ServerResponse, status: number, type: string, text: string): void {
  response.writeHead(status, { ...HEADERS, 'content-type': `${type}; charset=utf-8` }).end(text)
}
