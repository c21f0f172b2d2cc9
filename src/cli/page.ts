import { once } from 'node:events'
import type { Command } from 'commander'
import type { ProjectConfig } from '../kinds/load-kinds.js'
import type { PageSources } from '../web/api.js'
import type { Page } from '../web/start-page.js'
import type { Invocation } from './command.js'
import { port } from './flags.js'
import type { FrontFlags } from './front.js'
import { print } from './output.js'

export interface PageFlags {
  readonly page?: boolean
  readonly pagePort?: number
}

/** `--page` or `--no-page`, whichever is not the command's default, and `--page-port`. */
export function declarePageFlags(
  command: Command,
  flag: '--page' | '--no-page',
  help = 'serve no page',
): void {
  command
    .option(flag, help)
    .option('--page-port <port>', "the page's port on 127.0.0.1 (default: a free one)", port)
}

/** Starts the page, unless the flags say not to, or it would have nothing to show. Print `pageLine` once the command is ready. */
export async function openPage(
  { page, pagePort, mcp }: PageFlags & FrontFlags,
  sources: PageSources,
): Promise<Page | undefined> {
  const { config, evidence, guard } = sources
  const project = sources.project ?? (config as Partial<ProjectConfig> | undefined)?.project
  if (!page || !(project ?? evidence ?? guard)) return undefined
  const { startPage } = await import('../web/start-page.js')
  // Behind an MCP gateway, the proxy is not what clients talk to.
  return startPage({ ...sources, project, port: pagePort, proxyUrl: mcp ? undefined : sources.proxyUrl })
}

export function pageLine(page: Page | undefined, view = ''): string {
  return page ? `Page: ${page.url}${view}\n` : ''
}

/** For a command that does nothing else until Ctrl-C. `view` is the fragment that the link opens. */
export async function servePage(
  { flags, signal, finishFirst }: Invocation<PageFlags>,
  sources: PageSources,
  view = '',
): Promise<void> {
  const page = await openPage(flags, sources)
  finishFirst('Closing the page.')
  print(`${pageLine(page, view)}Open that link in a browser. Ctrl-C ends it.\n`)
  if (!signal.aborted) await once(signal, 'abort')
  await page?.close()
}
