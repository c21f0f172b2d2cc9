import http, { type IncomingMessage } from 'node:http'
import https from 'node:https'
import { InputError } from '../model/errors.js'

/** The one app that a proxy talks to. */
export interface Upstream {
  readonly transport: typeof http | typeof https
  readonly hostname: string
  readonly port: number
  /** The name and port, as in a Host header. */
  readonly host: string
  /** Empty, or with a leading slash and no trailing one. */
  readonly basePath: string
  /** A local app compares Origin with Host, and builds its links from Host, so that it needs the client's. */
  readonly keepsClientHost: boolean
}

export function parseUpstream(address: string): Upstream {
  const url = URL.canParse(address) ? new URL(address) : undefined
  const hint = 'Give the address of the app, such as http://127.0.0.1:3000.'
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw new InputError('bad-upstream', 'the upstream is not an http:// or https:// URL', hint)
  }
  if (url.username || url.password || url.search || url.hash) {
    throw new InputError('bad-upstream', 'the upstream cannot have a user, a query or a fragment', hint)
  }
  const secure = url.protocol === 'https:'
  const hostname = url.hostname.replace(/^\[|\]$/g, '')
  return {
    transport: secure ? https : http,
    hostname,
    port: Number(url.port || (secure ? 443 : 80)),
    host: url.host,
    basePath: url.pathname.replace(/\/+$/, ''),
    keepsClientHost: !secure && isLoopback(hostname),
  }
}

export function isLoopback(hostname: string): boolean {
  return /^(localhost|127(\.\d+){3}|::1)$/.test(hostname)
}

/** The path and query of a request. Undefined if its target is a full URL that names some other server. */
export function targetOf(request: IncomingMessage, upstream: Upstream): string | undefined {
  const target = request.url ?? '/'
  if (target.startsWith('/') || target === '*') return target
  const [, host = '', rest = ''] = /^https?:\/\/([^/?#]*)(.*)$/i.exec(target) ?? []
  const { localAddress, localPort } = request.socket
  const ours = [upstream.host, `${localAddress}:${localPort}`, `localhost:${localPort}`]
  if (!ours.includes(host.toLowerCase())) return undefined
  return rest.startsWith('/') ? rest : `/${rest}`
}
