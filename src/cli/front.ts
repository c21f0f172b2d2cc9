import { type Command, Option } from 'commander'
import type { Route } from '../contract/route.js'
import type { Invocation } from './command.js'
import { usageError } from './flags.js'
import { reserveStdout } from './output.js'

export interface FrontFlags {
  readonly mcp?: 'stdio' | 'http'
  readonly bind?: string
  readonly json?: boolean
}

interface ProxySettings {
  readonly upstream: string
  readonly listen: number
  readonly routes: readonly Route[]
}

/** What a command's clients talk to: its proxy itself, or an MCP gateway before that. */
export interface Front<Settings> {
  /** For the proxy. */
  readonly settings: Settings
  readonly bind: string | undefined
  /** Serves clients. `wait` gets their address and says when to stop. On stdio there is none, and the client says when. */
  serve(
    proxyUrl: string,
    announce: (line: string, url?: string) => unknown,
    wait: (url: string) => Promise<unknown>,
  ): Promise<void>
}

/** A server on stdio has no address, and a config needs one. It is never called. */
export const STDIO_UPSTREAM = 'http://stdio.invalid'

export function mcpOption(command: Command): Command {
  const help =
    'stand before an MCP server: on stdio, COMMAND is that server; on http, the upstream is its endpoint'
  return command.addOption(new Option('--mcp <transport>', help).choices(['stdio', 'http']))
}

export async function frontOf<Settings extends ProxySettings>(
  { flags: { mcp, bind, json }, command, signal }: Invocation<FrontFlags>,
  settings: Settings,
  isGuard = false,
): Promise<Front<Settings>> {
  if (settings.upstream === STDIO_UPSTREAM && mcp !== 'stdio')
    throw usageError(
      'the app is an MCP server on stdio',
      "Add --mcp stdio, and the server's command after --.",
    )
  const serveAt: Front<Settings>['serve'] = async (url, announce, wait) => {
    announce(`Listening on ${url}, in front of ${settings.upstream}.\n`, url)
    await wait(url)
  }
  if (!mcp) return { settings, bind, serve: serveAt }
  if (mcp === 'stdio') {
    if (command.length === 0) throw usageError("--mcp stdio needs the server's command", 'Give it after --.')
    if (json)
      throw usageError('--json and --mcp stdio both need stdout', 'Read the result from the output folder.')
    reserveStdout()
  }
  const { LoopBack } = await import('../gateways/tool-calls/loop-back.js')
  const { ToolGateway } = await import('../gateways/tool-calls/tool-gateway.js')
  const loopBack = await LoopBack.start()
  return {
    settings: { ...settings, upstream: loopBack.url, listen: 0 },
    bind: undefined,
    async serve(proxyUrl, announce, wait) {
      const gateway = new ToolGateway({ loopBack, proxyUrl, routes: settings.routes, isGuard })
      if (mcp === 'stdio') {
        announce('Serving MCP on stdio.\n')
        return (await import('../gateways/tool-calls/stdio.js')).serveStdio(command, gateway, signal)
      }
      const { serveHttp } = await import('../gateways/tool-calls/http.js')
      const server = await serveHttp(gateway, {
        upstream: settings.upstream,
        port: settings.listen,
        bind,
        isGuard,
      })
      await serveAt(server.url, announce, wait).finally(server.close)
    },
  }
}
