import type { Command } from 'commander'
import type { ScaffoldOptions } from '../scaffold/scaffold-verifier.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { nonEmpty } from './flags.js'
import { report } from './output.js'

interface Flags extends ScaffoldOptions {
  readonly json?: boolean
}

export function declare(command: Command): void {
  command
    .usage('REC… [options]')
    .argument('<recordings...>', 'the folders of one or more recordings of one kind of save')
    .option('--out <dir>', 'where to write the files (default: the first recording)', nonEmpty)
    .option('--json', 'print the proof on stdout, and all else on stderr')
}

export async function run({ flags, operands }: Invocation<Flags>): Promise<ExitCode> {
  const { scaffoldVerifier } = await import('../scaffold/scaffold-verifier.js')
  const { scaffoldText } = await import('../report/scaffold-text.js')
  const { proof, files } = await scaffoldVerifier(operands, flags)
  report(flags.json, proof, (paint) => scaffoldText(proof, files, paint))
  return proof.status === 'working' ? EXIT.ok : EXIT.refuted
}
