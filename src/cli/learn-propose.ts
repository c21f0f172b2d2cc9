import type { Command } from 'commander'
import type { ProposeOptions } from '../infer/learn/propose.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { nonEmpty, repeated, wholeNumber } from './flags.js'
import { report } from './output.js'

const MAX_CHECKS = 999_999_999

interface Flags extends Omit<ProposeOptions, 'config'> {
  readonly config?: string
  readonly userColumn?: readonly string[]
  readonly json?: boolean
}

export function declare(command: Command): void {
  command
    .requiredOption('--episodes <files...>', 'what "learn collect" wrote')
    .option(
      '--config <file>',
      'the shadow config: finds the contracts, the database and its foreign keys',
      nonEmpty,
    )
    .option('--db <url>', "read the foreign keys here, in place of the contracts' database", nonEmpty)
    .option('--users <table[.key]>', "the table whose key is the actor's id", nonEmpty)
    .option(
      '--user-column <table.column>',
      "a column that holds a user's id without a foreign key; repeats",
      repeated,
    )
    .option(
      '--k <count>',
      'an excuse must be seen in K of every N learnable checks',
      wholeNumber(1, MAX_CHECKS),
      3,
    )
    .option('--n <count>', 'also the fewest learnable checks to propose from', wholeNumber(1, MAX_CHECKS), 5)
    .option('--across-kinds', "pool the evidence of all kinds of write for the actor's rows")
    .option('--out <file>', 'the proposal; a .md goes beside it', nonEmpty, 'learn/proposal.yaml')
    .option('--json', 'print the proposal as JSON on stdout, and all else on stderr')
}

export async function run({ flags }: Invocation<Flags>): Promise<ExitCode> {
  const { proposeExcuses } = await import('../infer/learn/propose.js')
  const { loadShadowConfig } = await import('../gateways/shadow/load-config.js')
  const { proposalText } = await import('../infer/learn/proposal-text.js')
  const { requireReplaceable } = await import('../files/require-writable.js')
  if (flags.out) await requireReplaceable(flags.out, '--out')
  const config = flags.config === undefined ? undefined : await loadShadowConfig(flags.config)
  const { proposal, file, markdownFile } = await proposeExcuses({
    ...flags,
    config,
    userColumns: flags.userColumn,
  })
  report(flags.json, proposal, (paint) => proposalText(proposal, file, markdownFile, paint))
  return EXIT.ok
}
