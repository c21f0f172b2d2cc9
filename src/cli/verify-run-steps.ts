import { loadContract } from '../files/load-contract.js'
import { loadParams } from '../files/load-params.js'
import type { Write } from '../judge/judge.js'
import { InputError } from '../model/errors.js'
import { clearOutput, requireWritable } from '../files/require-writable.js'
import { writeAtomic } from '../files/write-atomic.js'
import { junitXml } from '../render/junit.js'
import { resultText } from '../monitor/result-text.js'
import { type Colours, printable, section } from '../render/terminal.js'
import { runSuite } from '../gateways/verdict-cases.js'
import { executionIdOf } from '../sources/saved/baseline-file.js'
import type { SavedBaseline } from '../sources/saved/save-baseline.js'
import { setReceiptAside, writeReceipt } from '../monitor/receipt.js'
import type { Result } from '../monitor/result.js'
import { loadApprover, loadRunRecord } from '../gateways/command/run-files.js'
import { captureBaseline, type ResumeOptions, verifyAgainstBaseline } from '../gateways/command/two-step.js'
import { verifyCommand } from '../gateways/command/verify-command.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { report } from './output.js'
import { withProgress } from './progress.js'
import type { Flags } from './verify-run.js'

export async function runSteps(contractFile: string, invocation: Invocation<Flags>): Promise<ExitCode> {
  const { flags, command, signal } = invocation
  if (flags.junit) await clearOutput(flags.junit)
  const { write, provenance, lateActor } = await loadRun(contractFile, flags)
  const options = { provenance, signal }
  // A baseline that is given a second time is refused, and keeps the receipt that it got.
  if (flags.out) await setReceiptAside(flags.out, flags.baseline && (await executionIdOf(flags.baseline)))
  if (flags.captureBaseline) {
    const file = flags.captureBaseline
    const captured = await withProgress('Reading the records', () => captureBaseline(write, file, options))
    if ('verdict' in captured) return reportResult(captured, contractFile, { ...flags, out: undefined })
    return reportCapture(captured, flags.captureBaseline, flags)
  }
  if (flags.out) await requireWritable(flags.out)
  const { baseline, timeoutS, json: stdoutToStderr } = flags
  const result = await withProgress(baseline && 'Judging the write', (onProgress) =>
    baseline
      ? verifyAgainstBaseline(write, baseline, { ...options, lateActor })
      : verifyCommand(write, command, { ...options, timeoutS, stdoutToStderr, onProgress }),
  )
  return reportResult(result, contractFile, flags)
}

async function loadRun(contractFile: string, flags: Flags): Promise<{ write: Write } & ResumeOptions> {
  const contract = await loadContract(contractFile)
  const params = await loadParams(flags.params, flags.param ?? [])
  const record = flags.runRecord ? await loadRunRecord(flags.runRecord) : undefined
  if (flags.runRecord && flags.actor && record?.id && record.id !== flags.actor) {
    const problem = 'its executor_id is not the id given as --actor'
    const hint = 'Both name the actor: make them agree, or leave --actor out.'
    throw new InputError('actor-conflict', problem, hint, { file: flags.runRecord })
  }
  const provenance = {
    executorKind: record?.kind,
    executorBuild: record?.build,
    authorizationRef: flags.authorizationRef,
    approver: flags.approver ? await loadApprover(flags.approver) : undefined,
    remediates: flags.remediates,
    correlationId: flags.correlationId,
  }
  return {
    write: { contract, params, actor: flags.actor ?? record?.id },
    provenance,
    lateActor: record?.id !== undefined,
  }
}

async function reportResult(
  result: Result,
  contractFile: string,
  { out, json, junit }: Flags,
): Promise<ExitCode> {
  const { verdict, outcome, reasons, unchecked, vacuous, receipt, evidence } = result
  let file: string | undefined
  try {
    if (out) file = await writeReceipt(out, result)
    if (junit) await writeAtomic(junit, junitXml('readback verify-run', [runSuite(contractFile, result)]))
  } catch (error) {
    // The write has been made: its verdict must not be lost with the receipt.
    process.stderr.write(resultText(result))
    throw error
  }
  const data = {
    verdict,
    outcome,
    reasons,
    reason_codes: evidence.reason_codes,
    unchecked,
    vacuous,
    method: result.method.name,
    command: evidence.write.command,
    write_skipped: result.writeSkipped,
    receipt_file: file,
    receipt,
    evidence,
  }
  report(
    json,
    data,
    (paint) => `${resultText(result, paint)}${file ? `\nReceipt: ${printable(file)}\n` : ''}`,
  )
  if (verdict === 'INDETERMINATE') return EXIT.indeterminate
  return verdict === 'CONFIRMED' && outcome === 'verified' ? EXIT.ok : EXIT.refuted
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
