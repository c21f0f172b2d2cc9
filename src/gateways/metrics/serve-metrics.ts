import { createServer } from 'node:http'
import { listen } from '../../proxy/listen.js'
import type { Vitals } from '../shadow/vitals.js'
import type { Metrics } from './metrics.js'

export interface Probed {
  vitals(): Vitals
  /** Why no traffic should be sent here now, if there is a reason. It names no value. */
  whyNotReady(): string | undefined
}

export interface MetricsServer {
  readonly url: string
  close(): void
}

/** Serves `/healthz`, `/readyz` and `/metrics` on a port of their own, since every path of the proxy is the app's. */
export async function serveMetrics(
  metrics: Metrics,
  gateway: Probed,
  { port, bind = '127.0.0.1' }: { readonly port: number; readonly bind?: string | undefined },
): Promise<MetricsServer> {
  async function answer(path: string | undefined): Promise<[status: number, text: string]> {
    if (path === '/metrics') return [200, await metrics.text(gateway.vitals())]
    if (path === '/healthz') return [200, 'ok\n']
    if (path !== '/readyz') return [404, 'readback serves /healthz, /readyz and /metrics here\n']
    const why = gateway.whyNotReady()
    return why ? [503, `${why}\n`] : [200, 'ok\n']
  }
  const server = createServer((request, response) => {
    answer(request.url?.split('?')[0]).then(
      ([status, text]) => response.writeHead(status, { 'Content-Type': metrics.contentType }).end(text),
      () => response.writeHead(500).end(),
    )
  })
  const url = await listen(server, bind, port, '--metrics')
  return { url, close: () => server.close().closeAllConnections() }
}
