import { once } from 'node:events'
import type { Command } from 'commander'
import type { Page } from '../web/start-page.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { amountOf, nonEmpty, port } from './flags.js'
import { type FrontFlags, frontOf, mcpOption } from './front.js'
import { paint, print } from './output.js'
import { declarePageFlags, openPage, type PageFlags, pageLine } from './page.js'
import { withProgress } from './progress.js'
import { runWrapped } from './run-wrapped.js'

interface Flags extends FrontFlags, PageFlags {
  readonly actor?: string
  readonly listen?: number
  readonly settleS?: number
}

export const wraps = true

export function declare(command: Command): void {
  mcpOption(command)
    .usage('[options] [-- COMMAND…]')
    .option(
      '--actor <id>',
      'the id under which every write is made (default: told from each request)',
      nonEmpty,
    )
    .option('--listen <port>', "the proxy's port (default: 9670; with COMMAND, a free one)", port)
    .option(
      '--settle-s <seconds>',
      'how long to watch a new kind of write for late rows (default: 3)',
      amountOf('seconds', 20),
    )
  declarePageFlags(command, '--no-page')
}

export async function run(invocation: Invocation<Flags>): Promise<ExitCode> {
  const { flags, command, signal, finishFirst } = invocation
  const { proxySettingsOf } = await import('../kinds/load-kinds.js')
  const { requireProject } = await import('../kinds/project.js')
  const { listKinds } = await import('../project/list-kinds.js')
  const { eventText, kindsText } = await import('../project/project-text.js')
  const { startTeaching } = await import('../project/teach/start-teaching.js')
  const project = requireProject()
  const listen = flags.listen ?? (command.length > 0 ? 0 : undefined)
  const front = await frontOf(invocation, proxySettingsOf(await project.settings(), { listen }))
  const teaching = await withProgress('Starting', () =>
    startTeaching({
      ...flags,
      project,
      listen: front.settings.listen,
      upstream: front.settings.upstream,
      onEvent: (event) =>
        event.type === 'problem'
          ? process.stderr.write(eventText(event, paint))
          : print(eventText(event, paint)),
    }),
  )
  finishFirst('Finishing the checks. Ctrl-C again leaves that to the next run; the examples are kept.')
  let page: Page | undefined
  try {
    page = await openPage(flags, { mode: 'teach', proxyUrl: teaching.url, project, teaching })
    await front.serve(
      teaching.url,
      (line) => print(line + pageLine(page)),
      async (url) => {
        if (command.length > 0) return runWrapped(command, { env: { READBACK_PROXY_URL: url }, signal })
        print(
          'Use the app through the first address, and save each kind of thing a few times. Ctrl-C ends it.\n',
        )
        return signal.aborted || once(signal, 'abort')
      },
    )
  } catch (error) {
    if (!signal.aborted) throw error
  } finally {
    await Promise.all([teaching.finish(), page?.close()])
  }
  await project.tables().catch(() => undefined)
  print(`\n${kindsText(await listKinds(project), paint)}`)
  return EXIT.ok
}
