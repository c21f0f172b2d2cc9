import { once } from 'node:events'
import type { Command } from 'commander'
import type { LiveRecordOptions } from '../recording/finish-recording.js'
import type { Recording } from '../recording/recording.js'
import { printable } from '../render/terminal.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { BIND_HELP, nonEmpty, port, repeated, seconds, usageError } from './flags.js'
import { print } from './output.js'
import { type Say, withProgress } from './progress.js'
import { runWrapped } from './run-wrapped.js'

interface Flags extends LiveRecordOptions {
  readonly param?: readonly string[]
  readonly upstream?: string
  readonly listen?: number
  readonly bind?: string
  readonly browser?: string
  readonly har?: string
}

export const wraps = true

export function declare(command: Command): void {
  command
    .usage(
      '--out DIR [options] (--upstream URL [--listen PORT] [-- COMMAND…] | --browser URL [-- COMMAND…] | --har FILE)',
    )
    .requiredOption('--out <dir>', 'the folder for the recording', nonEmpty)
    .option(
      '--upstream <url>',
      'record through a proxy to this app, while COMMAND runs or until Ctrl-C',
      nonEmpty,
    )
    .option('--listen <port>', "the proxy's port (default: a free one)", port)
    .option('--bind <address>', BIND_HELP, nonEmpty)
    .option(
      '--browser <url>',
      'record in Chromium at this page; a COMMAND drives it through READBACK_CDP_URL',
      nonEmpty,
    )
    .option('--har <file>', 'read a HAR file, as Chrome, Firefox or Playwright saves it', nonEmpty)
    .option('--db <url>', 'also keep what the save does to this database', nonEmpty)
    .option('--settle-s <seconds>', 'with --db, look this long for rows written late (default: 3)', seconds)
    .option('--actor <id>', 'the id of the user who makes the save', nonEmpty)
    .option('--param <name=value>', 'a value of the save that will differ from run to run', repeated)
}

export async function run(invocation: Invocation<Flags>): Promise<ExitCode> {
  checkFlags(invocation)
  const { out, db, actor, settleS, param = [] } = invocation.flags
  const { loadParams } = await import('../files/load-params.js')
  const { summaryOf } = await import('../recording/summary.js')
  const params = await loadParams(undefined, param)
  const recording = await withProgress('Preparing to record', (say) =>
    record({ out, db, actor, settleS, params }, invocation, say),
  )
  for (const line of summaryOf(recording)) print(`${printable(line)}\n`)
  return EXIT.ok
}

async function record(
  options: LiveRecordOptions,
  invocation: Invocation<Flags>,
  say: Say,
): Promise<Recording> {
  const { har, upstream, listen, bind, browser = '' } = invocation.flags
  // The terminal is the user's, or the command's, while the save is made.
  const handOver = (): void => {
    say()
    invocation.finishFirst('Finishing the recording. Ctrl-C again gives it up.')
  }
  const quietly = async (saving: () => Promise<void>): Promise<void> => {
    handOver()
    await saving()
    say('Finishing the recording')
  }
  if (har !== undefined) {
    const { recordFromHar } = await import('../recording/har/record-from-har.js')
    return recordFromHar({ ...options, har })
  }
  if (upstream !== undefined) {
    const { recordThroughProxy } = await import('../recording/record-through-proxy.js')
    return recordThroughProxy({ ...options, upstream, port: listen, bind }, (url) =>
      quietly(() => save(url, invocation)),
    )
  }
  const { recordInBrowser } = await import('../recording/browser/record-in-browser.js')
  const { command, signal } = invocation
  const drive = (_: unknown, cdpUrl = ''): Promise<void> =>
    quietly(() => runSave({ READBACK_CDP_URL: cdpUrl }, invocation))
  const onReady = (): void => {
    handOver()
    print('Make the save in the browser, then close it or press Ctrl-C.\n')
  }
  const driver = command.length > 0 ? { drive, debuggable: true } : { onReady, signal }
  return recordInBrowser({ ...options, url: browser, ...driver })
}

/** Ctrl-C ends the save, not the recording. */
async function save(proxyUrl: string, invocation: Invocation<Flags>): Promise<void> {
  const { command, signal } = invocation
  if (command.length === 0) {
    print(`Recording at ${proxyUrl}\nMake the save there, then press Ctrl-C.\n`)
    if (!signal.aborted) await once(signal, 'abort')
    return
  }
  await runSave({ READBACK_PROXY_URL: proxyUrl }, invocation)
}

async function runSave(env: Record<string, string>, { command, signal }: Invocation<Flags>): Promise<void> {
  await runWrapped(command, { env, signal }).catch((error: unknown) => {
    if (!signal.aborted) throw error
  })
}

function checkFlags({ flags, command }: Invocation<Flags>): void {
  if ([flags.upstream, flags.browser, flags.har].filter((way) => way !== undefined).length !== 1) {
    throw usageError(
      'record needs exactly one way to record',
      'Give --upstream URL, --browser URL or --har FILE.',
    )
  }
  if (flags.har !== undefined && flags.db !== undefined) {
    throw usageError(
      '--har cannot be used with --db: the save is over, so the rows before it cannot be known',
      'Leave --db out here, and give it later: readback scaffold-verifier REC --db URL',
    )
  }
  for (const flag of ['listen', 'bind'] as const) {
    if (flags.upstream === undefined && flags[flag] !== undefined)
      throw usageError(`--${flag} needs --upstream`, `Give --upstream URL, or leave --${flag} out.`)
  }
  if (flags.har !== undefined && command.length > 0) {
    throw usageError(
      '--har runs no COMMAND: the save is over',
      'Give --upstream URL or --browser URL, or leave it out.',
    )
  }
}
