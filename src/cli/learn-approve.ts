import { type Command, InvalidArgumentError } from 'commander'
import type { ApproveOptions } from '../infer/learn/approve.js'
import { printable } from '../render/terminal.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { JSON_HELP, nonEmpty, repeated } from './flags.js'
import { report } from './output.js'

type KindContracts = readonly { readonly kind: string; readonly file: string }[]

interface Flags extends ApproveOptions {
  readonly contract?: KindContracts
  readonly kind?: readonly string[]
  readonly json?: boolean
}

export function declare(command: Command): void {
  command
    .argument('<proposal>', 'the proposal.yaml that "learn propose" wrote')
    .requiredOption('--by <name>', 'who approves')
    .option(
      '--config <file>',
      "the shadow config, whose routes find the contracts; by default the proposal's paths do",
      nonEmpty,
    )
    .option('--contract <kind=path>', "a kind's contract; repeats", kindContract)
    .option('--kind <name>', 'approve this kind only; repeats', repeated)
    .option('--reject <id>', 'leave this excuse or rule out; repeats', repeated)
    .option('--accept <id>', 'approve this background rule in spite of its warning; repeats', repeated)
    .option(
      '--any-value <table.column>',
      'let this column, which has no shape, take any value; repeats',
      repeated,
    )
    .option('--json', JSON_HELP)
}

function kindContract(value: string, earlier: KindContracts = []): KindContracts {
  const [, kind, file] = /^([^=]+)=(.+)$/s.exec(value) ?? []
  if (kind === undefined || file === undefined) throw new InvalidArgumentError('Write KIND=PATH.')
  return [...earlier, { kind, file }]
}

export async function run({
  flags,
  operands: [proposal = ''],
  signal,
}: Invocation<Flags>): Promise<ExitCode> {
  const { approveProposal } = await import('../infer/learn/approve.js')
  const options = { ...flags, contracts: flags.contract, kinds: flags.kind, signal }
  const { proposalSha256, contracts, restored, unaccepted } = await approveProposal(proposal, options)
  const lines = [
    ...restored.map((file) => `${file}: first put back, as an earlier approval had stopped halfway`),
    ...contracts.map(
      ({ file, excuses, others = [], readings = [], changed }) =>
        `${file}: ${changed ? 'now holds' : 'unchanged, holds'} ${[...excuses, ...readings, ...others].join(', ') || 'no excuse'}`,
    ),
    ...(unaccepted
      ? [`Left out for their warning: ${unaccepted.join(', ')}. --accept ID approves one.`]
      : []),
    `Proposal ${proposalSha256}`,
  ]
  report(
    flags.json,
    { proposal_sha256: proposalSha256, contracts, restored, unaccepted },
    () => `${lines.map(printable).join('\n')}\n`,
  )
  return EXIT.ok
}
