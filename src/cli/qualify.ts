import type { Command } from 'commander'
import { InputError } from '../model/errors.js'
import type { QualifyPlan, QualifyOptions } from '../prove/qualify/plan.js'
import { counted, printable } from '../render/terminal.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { nonEmpty } from './flags.js'
import { report } from './output.js'
import { withProgress } from './progress.js'
import { declareReplayFlags, type ReplayFlags } from './replay.js'

interface Flags extends ReplayFlags {
  readonly out: string
  readonly runParams?: string
  readonly junit?: string
}

export const wraps = true

export function declare(command: Command): void {
  command
    .usage('(BUNDLE --verify FILE --out DIR [options] | --verify FILE --out DIR [options] -- COMMAND…)')
    .argument('[bundle]', 'the folder that compile wrote')
  declareReplayFlags(command)
    .requiredOption('--out <dir>', 'write QUALIFICATION.md and result.json here', nonEmpty)
    .option('--run-params <file>', 'the params: one object, or a JSON list with one for each trial', nonEmpty)
    .option('--junit <file>', 'also write JUnit XML', nonEmpty)
}

export async function run({ flags, operands, command, signal }: Invocation<Flags>): Promise<ExitCode> {
  const { loadParams } = await import('../files/load-params.js')
  const { writeAtomic } = await import('../files/write-atomic.js')
  const { runCampaign } = await import('../prove/qualify/qualify.js')
  const { qualificationSuites, qualificationText, trialLine } = await import(
    '../prove/qualify/qualification-report.js'
  )
  const { setQualificationAside, writeQualification } = await import(
    '../prove/qualify/write-qualification.js'
  )
  const { clearOutput, requireWritable } = await import('../files/require-writable.js')
  const { junitXml } = await import('../render/junit.js')
  const options = {
    ...flags,
    bundle: operands[0],
    command,
    signal,
    params: await loadParams(undefined, flags.param ?? []),
  }
  const plan = await planOrList(options)
  await requireWritable(flags.out)
  if (flags.junit) await clearOutput(flags.junit)
  await setQualificationAside(flags.out)
  const lines = flags.json ? process.stderr : process.stdout
  const result = await withProgress(undefined, (say) =>
    runCampaign(plan, { ...options, onProgress: say }, (trial) => {
      say()
      lines.write(trialLine(trial))
    }),
  )
  const file = await writeQualification(flags.out, result)
  if (flags.junit) await writeAtomic(flags.junit, junitXml('readback qualify', qualificationSuites(result)))
  report(flags.json, result, (paint) => `${qualificationText(result, paint)}\nReport: ${printable(file)}\n`)
  return result.status === 'pass' ? EXIT.ok : EXIT.refuted
}

/** An error is printed on one line, which would bury a list. */
async function planOrList(options: QualifyOptions & Pick<Flags, 'json'>): Promise<QualifyPlan> {
  const { planCampaign, SetupError } = await import('../prove/qualify/plan.js')
  return planCampaign(options).catch((error: unknown) => {
    if (!(error instanceof SetupError) || options.json) throw error
    for (const problem of error.problems) process.stderr.write(`- ${printable(problem)}\n`)
    throw new InputError(
      error.code,
      `the setup has ${counted(error.problems.length, 'problem')}, listed above`,
      error.hint,
    )
  })
}
