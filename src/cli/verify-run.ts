import type { Command } from 'commander'
import type { ExitCode, Invocation } from './command.js'
import { JSON_HELP, nonEmpty, positiveSeconds, repeated, usageError } from './flags.js'
import type { Flags } from './verify-run-steps.js'

export const wraps = true

export function declare(command: Command): void {
  command
    .usage(
      '(--kind NAME | --verify FILE) [options] (-- COMMAND… | --capture-baseline FILE | --baseline FILE)',
    )
    .option('--kind <name>', "one of the project's approved kinds", nonEmpty)
    .option('--verify <file>', 'a contract', nonEmpty)
    .option('--params <file>', "the write's params", nonEmpty)
    .option('--param <name=value>', 'one param; repeatable, and overrides --params', repeated)
    .option('--actor <id>', 'the id under which the write is made', nonEmpty)
    .option('--out <dir>', 'write effect-receipt.json here', nonEmpty)
    .option('--junit <file>', 'also write the verdict as JUnit XML', nonEmpty)
    .option('--json', JSON_HELP)
    .option(
      '--timeout-s <seconds>',
      'stop COMMAND after this long (default: max_execution_window_s)',
      positiveSeconds,
    )
    .optionsGroup('In two steps, around a write that is not a COMMAND:')
    .option('--capture-baseline <file>', 'before the write: save what the records hold', nonEmpty)
    .option('--baseline <file>', 'after the write: judge it against that file, which works once', nonEmpty)
    .optionsGroup('For the receipt:')
    .option('--sign-key <file>', 'also write it signed, with this key from make-key', nonEmpty)
    .option('--run-record <file>', 'who ran the write; its executor_id is the actor', nonEmpty)
    .option('--authorization-ref <ref>', 'what authorised the write', nonEmpty)
    .option('--approver <file>', 'who approved it; must not be the executor', nonEmpty)
    .option('--remediates <id>', 'the receipt whose run this one repairs', nonEmpty)
    .option('--correlation-id <id>', 'your own id for this run', nonEmpty)
}

export async function run(invocation: Invocation<Flags>): Promise<ExitCode> {
  const { flags, command } = invocation
  if ((flags.kind === undefined) === (flags.verify === undefined))
    throw usageError('give either --kind NAME or --verify FILE', 'See: readback verify-run --help')
  const ways = [
    ...(command.length > 0 ? ['-- COMMAND'] : []),
    ...(flags.captureBaseline ? ['--capture-baseline'] : []),
    ...(flags.baseline ? ['--baseline'] : []),
  ]
  const hint =
    'Either wrap the write (-- COMMAND), or use --capture-baseline FILE before it and --baseline FILE after it.'
  if (ways.length === 0)
    throw usageError('there is no COMMAND and no --baseline, so no "before" to judge by', hint)
  if (ways.length > 1) throw usageError(`${ways.join(' and ')} cannot be used together`, hint)
  if (flags.timeoutS && command.length === 0) {
    throw usageError('--timeout-s limits a COMMAND, and there is none', 'Leave it out.')
  }
  if (flags.signKey && !flags.out)
    throw usageError('--sign-key signs a receipt, and there is none', 'Add --out DIR.')
  const { runSteps } = await import('./verify-run-steps.js')
  return runSteps(invocation)
}
