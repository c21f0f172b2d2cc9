import { once } from 'node:events'
import type { Command } from 'commander'
import { summaryText, verdictLine } from '../gateways/shadow/shadow-text.js'
import { printable } from '../render/terminal.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { nonEmpty, positiveSeconds, seconds, usageError } from './flags.js'
import { declareOperatorFlags, GatewayLog } from './gateway-log.js'
import { paint, print } from './output.js'
import { noticeLeftOut } from './project-notices.js'
import { openEvidence, type ShadowFlags, shadowConfigOf } from './shadow.js'
import { tuneV8 } from './tune-v8.js'

/** A worker never calls the app, and its config need not name one. */
const NO_UPSTREAM = 'http://app.invalid'

export function declare(command: Command): void {
  command
    .usage('--fleet ADDRESS [--config FILE] [options]')
    .option('--config <file>', "the gateways' shadow.yaml (default: the project's approved kinds)", nonEmpty)
    .option('--out <dir>', 'the output folder', nonEmpty, 'worker-report')
    .option('--no-evidence', "keep no write's rows under .readback/, for explain")
    .option('--bind <address>', 'the IP address of --metrics (default: 127.0.0.1)', nonEmpty)
  declareOperatorFlags(command, 'the fleet to join')
  command
    .optionsGroup('In place of the keys of shadow.yaml:')
    .option(
      '--quiet-s <seconds>',
      "judge this long after the answer, in place of the contract's waits",
      seconds,
    )
    .option('--max-group-s <seconds>', 'give up on writes that overlap for longer', positiveSeconds)
}

export async function run(invocation: Invocation<ShadowFlags>): Promise<ExitCode> {
  const { flags, signal } = invocation
  const { fleet, out, maxMb } = flags
  if (!fleet) throw usageError('--fleet is required', "Give Kafka's address, as the gateways have it.")
  const config = await shadowConfigOf({ ...invocation, flags: { ...flags, upstream: NO_UPSTREAM } })
  await noticeLeftOut(config)
  const log = await GatewayLog.open(invocation, print)
  tuneV8('resident')
  const { startWorker } = await import('../gateways/fleet/worker/start-worker.js')
  const evidence = flags.evidence ? await openEvidence() : undefined
  const worker = await startWorker({
    fleet,
    config,
    out,
    maxMb,
    evidence,
    onChecked: ({ item }) => log.verdict(item, verdictLine(item, paint)),
    onError: (problem) => log.error(problem),
    onAssigned: (databases) =>
      log.say(
        'assigned',
        { databases },
        `Judging ${printable(databases.join(', ')) || 'no database: it stands by'}.\n`,
      ),
  })
  invocation.finishFirst('Finishing the pending checks. Ctrl-C again gives them up.')
  try {
    await log.serve(worker)
    log.listening('Joining the fleet.\n', undefined, '')
    if (!signal.aborted) await once(signal, 'abort')
  } finally {
    await worker.finish().finally(() => {
      log.close()
      evidence?.close()
    })
  }
  const summary = await worker.finish()
  const text = summary.checks > 0 ? summaryText(summary) : ''
  log.say(
    'finished',
    { counts: summary.counts },
    `${text}Report: ${printable(out.replace(/\/$/, ''))}/report.html\n`,
  )
  return EXIT.ok
}
