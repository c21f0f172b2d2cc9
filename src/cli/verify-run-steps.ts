import type { KeyObject } from 'node:crypto'
import { join } from 'node:path'
import { loadKey } from '../signing/keys.js'
import { chainText } from '../signing/receipt-chain.js'
import { loadParams } from '../files/load-params.js'
import type { Write } from '../judge/judge.js'
import { loadKind } from '../kinds/load-kinds.js'
import { loadNamed } from '../kinds/load-named.js'
import { requireProject } from '../kinds/project.js'
import { InputError } from '../model/errors.js'
import { clearOutput, requireWritable } from '../files/require-writable.js'
import { writeAtomic } from '../files/write-atomic.js'
import { junitXml } from '../render/junit.js'
import { resultText } from '../monitor/result-text.js'
import { type Colours, printable, section } from '../render/terminal.js'
import { runSuite } from '../gateways/verdict-cases.js'
import { executionIdOf } from '../sources/saved/baseline-file.js'
import type { SavedBaseline } from '../sources/saved/save-baseline.js'
import { type Provenance, SIGNED_FILE, setReceiptAside, writeReceipt } from '../monitor/receipt.js'
import type { Result } from '../monitor/result.js'
import { loadApprover, loadRunRecord } from '../gateways/command/run-files.js'
import type * as TwoStep from '../gateways/command/two-step.js'
import { verifyCommand } from '../gateways/command/verify-command.js'
import { EXIT, type ExitCode, exitOf, type Invocation } from './command.js'
import { report, reportVerdict } from './output.js'
import { withProgress } from './progress.js'

export interface Flags extends Pick<Provenance, 'authorizationRef' | 'remediates' | 'correlationId'> {
  /** One of the two is given. */
  readonly verify?: string
  readonly kind?: string
  readonly params?: string
  readonly param?: readonly string[]
  readonly actor?: string
  readonly out?: string
  readonly json?: boolean
  readonly junit?: string
  readonly signKey?: string
  readonly timeoutS?: number
  readonly captureBaseline?: string
  readonly baseline?: string
  readonly runRecord?: string
  readonly approver?: string
}

/** Only two steps need the scan, and SQLite for its working file. */
const twoStep = (): Promise<typeof TwoStep> => import('../gateways/command/two-step.js')

export async function runSteps({ flags, command, signal }: Invocation<Flags>): Promise<ExitCode> {
  if (flags.junit) await clearOutput(flags.junit)
  // A baseline that is given a second time is refused, and keeps the receipt that it got.
  if (flags.out) await setReceiptAside(flags.out, flags.baseline && (await executionIdOf(flags.baseline)))
  const key = flags.signKey ? await loadKey(flags.signKey, 'private') : undefined
  const { write, provenance, lateActor } = await loadRun(flags)
  const options = { provenance, signal }
  if (flags.captureBaseline) {
    const file = flags.captureBaseline
    const { captureBaseline } = await twoStep()
    const captured = await withProgress('Reading the records', () => captureBaseline(write, file, options))
    if ('verdict' in captured) return reportResult(captured, { ...flags, out: undefined })
    return reportCapture(captured, flags.captureBaseline, flags)
  }
  if (flags.out) await requireWritable(flags.out)
  const { baseline, timeoutS, json: stdoutToStderr } = flags
  const result = await withProgress(baseline && 'Judging the write', async (onProgress) =>
    baseline
      ? (await twoStep()).verifyAgainstBaseline(write, baseline, { ...options, lateActor })
      : verifyCommand(write, command, { ...options, timeoutS, stdoutToStderr, onProgress }),
  )
  return reportResult(result, flags, key)
}

async function loadRun(flags: Flags): Promise<{ write: Write } & TwoStep.ResumeOptions> {
  const contract = await (flags.kind ? loadKind(requireProject(), flags.kind) : loadNamed(flags.verify!))
  const params = await loadParams(flags.params, flags.param ?? [])
  const record = flags.runRecord ? await loadRunRecord(flags.runRecord) : undefined
  if (flags.runRecord && flags.actor && record?.executor_id && record.executor_id !== flags.actor) {
    const problem = 'its executor_id is not the id given as --actor'
    const hint = 'Both name the actor: make them agree, or leave --actor out.'
    throw new InputError('actor-conflict', problem, hint, { file: flags.runRecord })
  }
  const provenance = {
    executorKind: record?.executor_kind,
    executorBuild: record?.executor_build,
    authorizationRef: flags.authorizationRef,
    approver: flags.approver ? await loadApprover(flags.approver) : undefined,
    remediates: flags.remediates,
    correlationId: flags.correlationId,
  }
  return {
    write: { contract, params, actor: flags.actor ?? record?.executor_id },
    provenance,
    lateActor: record?.executor_id !== undefined,
  }
}

async function reportResult(
  result: Result,
  { verify, kind, out, json, junit }: Flags,
  key?: KeyObject,
): Promise<ExitCode> {
  const { verdict, outcome, method, receipt, evidence, writeSkipped } = result
  const standing = verdict === 'CONFIRMED' && outcome !== 'verified' ? 'REFUTED' : verdict
  let file: string | undefined
  try {
    if (out) file = await writeReceipt(out, result)
    const signed = { verdict: standing, receipt, evidence }
    if (out && key)
      await writeAtomic(join(out, SIGNED_FILE), chainText(receipt.execution_id, [], signed, key))
    if (junit) await writeAtomic(junit, junitXml('readback verify-run', [runSuite(kind ?? verify!, result)]))
  } catch (error) {
    // The write has been made: its verdict must not be lost with the receipt.
    process.stderr.write(resultText(result))
    throw error
  }
  const own = { method: method.name, command: evidence.write.command, write_skipped: writeSkipped }
  reportVerdict(json, result, own, file, (paint) => resultText(result, paint))
  return exitOf(standing)
}

function reportCapture(
  { executionId, openedAt, gaps }: SavedBaseline,
  file: string,
  { json }: Flags,
): ExitCode {
  const unread = gaps.map(({ table, reason }) =>
    printable(['', '*'].includes(table) ? reason : `${table}: ${reason}`),
  )
  const text = (paint: Colours): string[] => [
    `Baseline saved to ${printable(file)}.`,
    'Make the write, then run this again with --baseline in place of --capture-baseline.',
    ...section('Not read, so the write cannot be CONFIRMED', unread, paint),
  ]
  const data = { baseline: file, execution_id: executionId, baseline_read_at: new Date(openedAt), gaps }
  report(json, data, (paint) => `${text(paint).join('\n')}\n`)
  return EXIT.ok
}
