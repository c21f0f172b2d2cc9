import { setTimeout as sleep } from 'node:timers/promises'
import { type Command, Option } from 'commander'
import type { ShadowConfig } from '../contract/shadow-config.js'
import type { EvidenceStore } from '../evidence/evidence-store.js'
import { InputError } from '../model/errors.js'
import { junitXml, type TestCase } from '../render/junit.js'
import { provisionalLine, summaryText, verdictLine } from '../gateways/shadow/shadow-text.js'
import { printable } from '../render/terminal.js'
import { shadowCase, shadowSuite } from '../gateways/verdict-cases.js'
import type { ShadowOverrides } from '../gateways/shadow/load-config.js'
import type { Checked } from '../gateways/shadow/checked.js'
import type { Learner, ShadowOptions } from '../gateways/shadow/run.js'
import type { Shadow } from '../gateways/shadow/start-shadow.js'
import type { Page } from '../web/start-page.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { amountOf, BIND_HELP, nonEmpty, positiveSeconds, seconds, usageError } from './flags.js'
import { type FrontFlags, frontOf, mcpOption, STDIO_UPSTREAM } from './front.js'
import { declareOperatorFlags, GatewayLog, type OperatorFlags } from './gateway-log.js'
import { paint, print } from './output.js'
import { declarePageFlags, openPage, type PageFlags, pageLine } from './page.js'
import { withProgress } from './progress.js'
import { noticeLeftOut } from './project-notices.js'
import { runWrapped } from './run-wrapped.js'
import { tuneV8 } from './tune-v8.js'

export interface ShadowFlags extends Omit<ShadowOverrides, 'listen'>, PageFlags, FrontFlags, OperatorFlags {
  readonly config?: string
  readonly out: string
  readonly mode?: string
  readonly listen?: string
  readonly bind?: string
  readonly untilIdle?: number
  readonly keepRecordings?: boolean
  readonly evidence?: boolean
}

export const wraps = true

export function declare(command: Command): void {
  declareShadowFlags(mcpOption(command), 'shadow-report', true)
  command
    .optionsGroup('To understand a verdict:')
    .option('--no-evidence', "keep no write's request and rows under .readback/, for explain")
  declarePageFlags(command, '--no-page')
  declareOperatorFlags(command)
  command
    .optionsGroup('For CI:')
    .option('--junit <file>', 'at the end, also write the verdicts as JUnit XML', nonEmpty)
}

export async function run(
  invocation: Invocation<ShadowFlags & { readonly junit?: string }>,
): Promise<ExitCode> {
  const { junit } = invocation.flags
  const { clearOutput } = await import('../files/require-writable.js')
  const { writeAtomic } = await import('../files/write-atomic.js')
  const cases: TestCase[] = []
  if (junit) await clearOutput(junit)
  const config = await shadowConfigOf(invocation)
  const noticeDrift = await noticeLeftOut(config)
  const code = await runShadow(invocation, config, ({ item }) => {
    if (junit) cases.push(shadowCase(item))
    if (item.final !== 'CONFIRMED') void noticeDrift()
  })
  await noticeDrift()
  if (junit) await writeAtomic(junit, junitXml('readback shadow', [shadowSuite(config.file, cases)]))
  return code
}

export function declareShadowFlags(command: Command, defaultOut: string, takesProject = false): void {
  const help = `shadow.yaml: the app, its routes and their contracts${takesProject ? " (default: the project's approved kinds)" : ''}`
  command
    .usage(`${takesProject ? '[--config FILE]' : '--config FILE'} [options] [-- COMMAND…]`)
    .addOption(new Option('--config <file>', help).argParser(nonEmpty).makeOptionMandatory(!takesProject))
    .option('--out <dir>', 'the output folder', nonEmpty, defaultOut)
    .option('--until-idle <seconds>', 'stop this long after the last write', positiveSeconds)
    .option('--keep-recordings', 'save each refuted write as a recording, with its values')
    .option('--bind <address>', BIND_HELP, nonEmpty)
    .optionsGroup('In place of the keys of shadow.yaml:')
    .option('--upstream <url>', "the app's address", nonEmpty)
    .option('--listen <port>', 'a port (with COMMAND, by default a free one)', nonEmpty)
    .option('--actor <id>', 'the id under which every write is made', nonEmpty)
    .option(
      '--hold-ms <ms>',
      'the longest that a write waits for its baseline',
      amountOf('milliseconds', 600_000),
    )
    .option(
      '--quiet-s <seconds>',
      "judge this long after the answer, in place of the contract's waits",
      seconds,
    )
    .option('--max-group-s <seconds>', 'give up on writes that overlap for longer', positiveSeconds)
    .option('--add-traceparent', 'give each write that has no traceparent header one, for SQL tags')
    .option('--mode <mode>', 'sql, which is the only one', nonEmpty)
}

/** The file's config, or the project's, with the flags over it. */
export async function shadowConfigOf({ flags, command }: Invocation<ShadowFlags>): Promise<ShadowConfig> {
  const { isUpstream, portOf, LISTEN_HINT, MODE_HINT, UPSTREAM_HINT } = await import(
    '../contract/shadow-config.js'
  )
  const { loadShadowConfig } = await import('../gateways/shadow/load-config.js')
  const upstream = flags.mcp === 'stdio' ? STDIO_UPSTREAM : flags.upstream
  const { mode = 'sql', actor, holdMs, quietS, maxGroupS, addTraceparent } = flags
  const listen = portOf(flags.listen ?? (command.length > 0 ? '0' : ''))
  if (mode !== 'sql') throw usageError(`--mode ${mode} is not supported`, MODE_HINT)
  if (upstream && !isUpstream(upstream))
    throw usageError('--upstream is not an http or https URL', UPSTREAM_HINT)
  if (flags.listen && listen === undefined)
    throw usageError('--listen is not a port on loopback', LISTEN_HINT)
  if (flags.untilIdle && command.length > 0)
    throw usageError(
      '--until-idle and -- COMMAND cannot be used together',
      'With a COMMAND, the run ends when that does.',
    )
  const overrides = { upstream, listen, actor, holdMs, quietS, maxGroupS, addTraceparent }
  if (flags.config) return loadShadowConfig(flags.config, overrides)
  const project = (await import('../kinds/project.js')).findProject()
  if (!project)
    throw usageError(
      'there is no readback.yaml here, and no --config',
      'Give --config FILE, or start a project with readback init.',
    )
  return (await import('../kinds/load-kinds.js')).loadProjectConfig(project, {
    ...overrides,
    keepsStale: true,
  })
}

/** Watches until COMMAND ends, Ctrl-C or `--until-idle`, prints each verdict, and finishes every check. */
export async function runShadow(
  invocation: Invocation<ShadowFlags>,
  config: ShadowConfig,
  onChecked?: (checked: Checked) => unknown,
  learner?: Learner,
): Promise<ExitCode> {
  const { out, keepRecordings, maxMb, fleet } = invocation.flags
  if (fleet && keepRecordings)
    throw usageError(
      '--keep-recordings and --fleet cannot be used together',
      "A fleet's rows stay with its workers.",
    )
  const log = await GatewayLog.open(invocation, print)
  const front = await frontOf(invocation, config)
  tuneV8('resident')
  const startShadow: (options: ShadowOptions) => Promise<Shadow> = fleet
    ? (await import('../gateways/fleet/gateway/start-fleet-shadow.js')).startFleetShadow.bind(null, fleet)
    : (await import('../gateways/shadow/start-shadow.js')).startShadow
  const evidence = invocation.flags.evidence && !fleet ? await openEvidence() : undefined
  const shadow = await withProgress('Starting', (say) =>
    startShadow({
      config: front.settings,
      out,
      bind: front.bind,
      keepRecordings,
      maxMb,
      evidence,
      learner,
      onChecked(checked) {
        log.verdict(checked.item, verdictLine(checked.item, paint))
        return onChecked?.(checked)
      },
      onProvisional: ({ seq, name }) =>
        log.say('provisional', { seq, kind: name }, provisionalLine(seq, name, paint)),
      onError(problem) {
        say()
        log.error(problem)
      },
    }),
  )
  invocation.finishFirst('Finishing the pending checks. Ctrl-C again gives them up.')
  let page: Page | undefined
  try {
    page = await openPage(invocation.flags, { mode: 'shadow', proxyUrl: shadow.url, evidence, config, out })
    // The traffic flows even while the database is down, so it must keep coming.
    await log.serve({ vitals: shadow.vitals, whyNotReady: () => undefined })
    await front.serve(
      shadow.url,
      (line, url) => log.listening(line, url, pageLine(page)),
      (url) => watch(shadow, url, invocation),
    )
  } catch (error) {
    if (!invocation.signal.aborted) throw error
  } finally {
    await Promise.all([shadow.finish(), page?.close()]).finally(() => {
      log.close()
      evidence?.close()
    })
  }
  const summary = await shadow.finish()
  log.say(
    'finished',
    { counts: summary.counts },
    `${summaryText(summary)}Report: ${printable(out.replace(/\/$/, ''))}/report.html\n`,
  )
  return shadow.untold ? EXIT.refused : EXIT.ok
}

/** Shadow is of use without evidence too, as in a working directory that cannot be written. */
export async function openEvidence(): Promise<EvidenceStore | undefined> {
  const { EvidenceStore } = await import('../evidence/evidence-store.js')
  const { findEvidence } = await import('../evidence/read-evidence.js')
  return EvidenceStore.open(findEvidence()).catch((error: unknown) => {
    if (!(error instanceof InputError)) throw error
    process.stderr.write(
      `readback: no evidence will be kept: ${printable(`${error.message}. ${error.hint}`)}\n`,
    )
    return undefined
  })
}

async function watch(
  shadow: Shadow,
  url: string,
  { flags, command, signal }: Invocation<ShadowFlags>,
): Promise<void> {
  if (command.length === 0) {
    while (flags.untilIdle === undefined || shadow.idleS < flags.untilIdle)
      await sleep(100, undefined, { signal })
    return
  }
  await runWrapped(command, { env: { READBACK_PROXY_URL: url }, signal })
}
