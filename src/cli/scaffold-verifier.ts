import { type Command, Option } from 'commander'
import type { ScaffoldOptions } from '../infer/scaffold/scaffold-verifier.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { nonEmpty } from './flags.js'
import { report } from './output.js'
import { withProgress } from './progress.js'
import { tuneV8 } from './tune-v8.js'

interface Flags extends ScaffoldOptions {
  readonly json?: boolean
}

export function declare(command: Command): void {
  command
    .usage('REC… [options]')
    .argument('<recordings...>', 'the folders of one or more recordings of one kind of save')
    .option('--out <dir>', 'where to write the files (default: the first recording)', nonEmpty)
    .option(
      '--check <file>',
      'prove this edited check against the recordings, and write no new one',
      nonEmpty,
    )
    .option('--db <url>', 'the database to check; if the recordings hold none, it is read now', nonEmpty)
    .option('--verifier <file>', 'a reviewed verifier section to read the records with', nonEmpty)
    .addOption(
      new Option('--prove <fixture>', 'also prove the check end to end on a built-in app').choices([
        'mockmed',
        'effect-e2e',
      ]),
    )
    .option('--bundle <dir>', "count the bundle's right-record checks, and propose more", nonEmpty)
    .option('--complete-read', 'declare that the reads show all that the save could touch')
    .option('--json', 'print the proof on stdout, and all else on stderr')
}

export async function run({ flags, operands, signal }: Invocation<Flags>): Promise<ExitCode> {
  tuneV8('short')
  const { scaffoldVerifier } = await import('../infer/scaffold/scaffold-verifier.js')
  const { scaffoldText } = await import('../infer/scaffold/scaffold-text.js')
  const { proof, files } = await withProgress('Reading the recordings', (onProgress) =>
    scaffoldVerifier(operands, { ...flags, signal, onProgress }),
  )
  report(flags.json, proof, (paint) => scaffoldText(proof, files, paint))
  return proof.status === 'working' ? EXIT.ok : EXIT.refuted
}
