import type { Command } from 'commander'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { JSON_HELP, nonEmpty, usageError } from './flags.js'
import { report } from './output.js'
import { withProgress } from './progress.js'

interface Flags {
  readonly all?: boolean
  readonly by: string
  readonly json?: boolean
}

export function declare(command: Command): void {
  command
    .usage('(KIND… | --all) --by NAME')
    .argument('[kinds...]', 'the kinds to approve')
    .option('--all', 'every kind that is proved and has no open question')
    .requiredOption('--by <name>', 'who approves', nonEmpty)
    .option('--json', JSON_HELP)
}

export async function run({ flags, operands }: Invocation<Flags>): Promise<ExitCode> {
  if (Boolean(flags.all) === operands.length > 0)
    throw usageError('give either some kinds or --all', 'readback status lists the kinds.')
  const { requireProject } = await import('../kinds/project.js')
  const { approveKinds } = await import('../project/approve.js')
  const { approvalsText } = await import('../project/project-text.js')
  const project = requireProject()
  const approvals = await withProgress('Approving', () =>
    approveKinds(project, flags.all ? 'all' : operands, flags),
  )
  report(flags.json, approvals, (paint) => approvalsText(approvals, paint))
  // --all asks only for what can be approved.
  return approvals.left.length > 0 && !flags.all ? EXIT.refuted : EXIT.ok
}
