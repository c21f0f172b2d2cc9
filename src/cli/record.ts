import { once } from 'node:events'
import { type Command, InvalidArgumentError } from 'commander'
import type { LiveRecordOptions } from '../recording/finish-recording.js'
import type { Recording } from '../recording/recording.js'
import { commandFailure } from '../report/command-end.js'
import { printable } from '../report/terminal.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { nonEmpty, repeated, seconds, usageError } from './flags.js'
import { print } from './output.js'

interface Flags {
  readonly out: string
  readonly db?: string
  readonly actor?: string
  readonly param?: readonly string[]
  readonly settleS?: number
  readonly upstream?: string
  readonly listen?: number
  readonly browser?: string
  readonly har?: string
}

export const wraps = true

export function declare(command: Command): void {
  command
    .usage('--out DIR [options] (--upstream URL [--listen PORT] [-- COMMAND…] | --browser URL | --har FILE)')
    .requiredOption('--out <dir>', 'the folder for the recording', nonEmpty)
    .option(
      '--upstream <url>',
      'record through a proxy to this app, while COMMAND runs or until Ctrl-C',
      nonEmpty,
    )
    .option('--listen <port>', "the proxy's port (default: a free one)", port)
    .option('--browser <url>', 'record in a browser that opens this page', nonEmpty)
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
  const recording = await record({ out, db, actor, settleS, params }, invocation)
  for (const line of summaryOf(recording)) print(`${printable(line)}\n`)
  return EXIT.ok
}

async function record(options: LiveRecordOptions, invocation: Invocation<Flags>): Promise<Recording> {
  const { har, upstream, listen } = invocation.flags
  if (har !== undefined) {
    const { recordFromHar } = await import('../recording/har/record-from-har.js')
    return recordFromHar({ ...options, har })
  }
  if (upstream !== undefined) {
    const { recordThroughProxy } = await import('../recording/record-through-proxy.js')
    return recordThroughProxy({ ...options, upstream, port: listen }, (url) => save(url, invocation))
  }
  throw usageError('this build has no browser recorder', 'Use --upstream URL or --har FILE.')
}

/** Ctrl-C ends the save, not the recording. */
async function save(proxyUrl: string, { command, signal }: Invocation<Flags>): Promise<void> {
  if (command.length === 0) {
    print(`Recording at ${proxyUrl}\nMake the save there, then press Ctrl-C.\n`)
    if (!signal.aborted) await once(signal, 'abort')
    return
  }
  const { runCommand } = await import('../verify/run-command.js')
  try {
    const failure = commandFailure(
      await runCommand(command, { env: { READBACK_PROXY_URL: proxyUrl }, signal }),
    )
    if (failure) process.stderr.write(`${failure}\n`)
  } catch (error) {
    if (!signal.aborted) throw error
  }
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
  if (flags.upstream === undefined && (flags.listen !== undefined || command.length > 0)) {
    throw usageError('--listen and a COMMAND need --upstream', 'Give --upstream URL, or leave them out.')
  }
}

function port(value: string): number {
  if (/^\d+$/.test(value) && Number(value) <= 65_535) return Number(value)
  throw new InvalidArgumentError('Give a port from 0 to 65535.')
}
