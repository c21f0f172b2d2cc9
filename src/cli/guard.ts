import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { Command } from 'commander'
import type { FleetGuardOptions } from '../gateways/fleet/gateway/start-fleet-guard.js'
import type { GuardOptions, RunningGuard } from '../gateways/guard/start-guard.js'
import { refusalLine, taskText } from '../gateways/guard/task-text.js'
import { verdictLine } from '../gateways/shadow/shadow-text.js'
import { colours, printable } from '../render/terminal.js'
import type { Page } from '../web/start-page.js'
import { type ExitCode, exitOf, type Invocation } from './command.js'
import { BIND_HELP, JSON_HELP, nonEmpty, usageError } from './flags.js'
import { frontOf, mcpOption } from './front.js'
import { declareOperatorFlags, GatewayLog } from './gateway-log.js'
import { paint, print, report } from './output.js'
import { declarePageFlags, openPage, pageLine } from './page.js'
import { noticeLeftOut } from './project-notices.js'
import { runWrapped } from './run-wrapped.js'
import { openEvidence, type ShadowFlags, shadowConfigOf } from './shadow.js'

interface Flags extends ShadowFlags {
  readonly task?: string
  readonly json?: boolean
  readonly junit?: string
  readonly signKey?: string
  readonly release?: string
  readonly run?: string
}

export const wraps = true

export function declare(command: Command): void {
  mcpOption(command)
    .usage('[--config FILE] [--task FILE] [options] [-- COMMAND…]')
    .option(
      '--config <file>',
      "shadow.yaml: the app, its routes and their contracts (default: the project's approved kinds)",
      nonEmpty,
    )
    .option(
      '--task <file>',
      'the writes that the agent must make; without it, any approved kind may pass',
      nonEmpty,
    )
    .option('--out <dir>', 'the output folder, which also remembers what was sent', nonEmpty, 'guard-report')
    .option('--json', JSON_HELP)
    .option('--junit <file>', 'a copy of junit.xml', nonEmpty)
    .option('--sign-key <file>', 'sign the receipts with this key, from make-key', nonEmpty)
    .option('--release <name>', 'lift the stop that --out remembers, in this name', nonEmpty)
    .option('--no-evidence', "keep no write's request and rows under .readback/, for explain and undo")
    .option('--bind <address>', BIND_HELP, nonEmpty)
  declarePageFlags(command, '--no-page')
  declareOperatorFlags(command)
  command
    .option('--run <name>', 'with --fleet: do a task once more, as the run of this name', nonEmpty)
    .optionsGroup('In place of the keys of shadow.yaml:')
    .option('--upstream <url>', "the app's address", nonEmpty)
    .option('--listen <port>', 'a port (with COMMAND, by default a free one)', nonEmpty)
    .option('--actor <id>', 'the id under which every write is made', nonEmpty)
    .option('--add-traceparent', 'give each write that has no traceparent header one, for SQL tags')
}

export async function run(invocation: Invocation<Flags>): Promise<ExitCode> {
  const { flags, command, signal } = invocation
  const { out, json, junit } = flags
  const { clearOutput } = await import('../files/require-writable.js')
  const { startGuard, TASK_FILES } = await import('../gateways/guard/start-guard.js')
  const { writeAtomic } = await import('../files/write-atomic.js')
  const { loadKey } = await import('../signing/keys.js')
  const [say, tint] = json ? [(text: string) => process.stderr.write(text), colours(false)] : [print, paint]
  if (flags.run && !flags.fleet)
    throw usageError('--run needs --fleet', 'Without a fleet, give a new run another --out.')
  const log = await GatewayLog.open(invocation, say)
  if (junit) await clearOutput(junit)
  const config = await shadowConfigOf(invocation)
  await noticeLeftOut(config)
  const front = await frontOf(invocation, config, true)
  const signingKey = flags.signKey ? await loadKey(flags.signKey, 'private') : undefined
  const evidence = flags.evidence && !flags.fleet ? await openEvidence() : undefined
  const start: (options: GuardOptions & FleetGuardOptions) => Promise<RunningGuard> = flags.fleet
    ? (await import('../gateways/fleet/gateway/start-fleet-guard.js')).startFleetGuard.bind(null, flags.fleet)
    : startGuard
  const guard = await start({
    run: flags.run,
    config: front.settings,
    evidence,
    out,
    task: flags.task,
    bind: front.bind,
    signingKey,
    maxMb: flags.maxMb,
    onChecked: ({ item }) => log.verdict(item, verdictLine(item, tint)),
    onRefused: (refusal, request) =>
      log.refused({ ...refusal, request }, refusalLine(refusal, request, tint)),
    onError: (problem) => log.error(problem),
  })
  invocation.finishFirst('Judging the task. Ctrl-C again gives that up.')
  let page: Page | undefined
  try {
    if (flags.release) await guard.release(flags.release)
    page = await openPage(flags, { mode: 'guard', proxyUrl: guard.url, evidence, config, out, guard })
    const { reason } = guard.state()
    const stopped = reason
      ? `Stopped: ${printable(reason)}\nLook at the app, and then release the guard on the page, or with --release NAME.\n`
      : ''
    await log.serve({ vitals: guard.vitals, whyNotReady: () => whyClosed(guard) })
    await front.serve(
      guard.url,
      (line, url) => log.listening(line, url, pageLine(page) + stopped),
      async (url) => {
        if (command.length > 0)
          await runWrapped(command, { env: { READBACK_PROXY_URL: url }, stdoutToStderr: json, signal })
        else if (!signal.aborted) await once(signal, 'abort')
      },
    )
  } catch (error) {
    if (!signal.aborted) throw error
  } finally {
    await Promise.all([guard.finish(), page?.close()]).finally(() => {
      log.close()
      evidence?.close()
    })
  }
  const result = await guard.finish()
  if (junit) await writeAtomic(junit, await readFile(join(out, TASK_FILES.junit)))
  if (log.isJson) log.say('finished', { verdict: result.verdict, reasons: result.reasons }, '')
  if (json || !log.isJson)
    report(
      json,
      result,
      (paint) => `${taskText(result, paint)}Report: ${printable(join(out, 'report.html'))}\n`,
    )
  return exitOf(result.verdict)
}

/** Why it would refuse every write. */
function whyClosed(guard: RunningGuard): string | undefined {
  if (guard.state().status === 'stopped') return 'it has stopped, until a person releases it'
  const { databases, isKafkaUp } = guard.vitals()
  if (databases.every(({ isUp }) => isUp)) return undefined
  return isKafkaUp === undefined
    ? 'a database cannot be read'
    : 'Kafka, its worker or a database cannot be reached'
}
