import type { Command } from 'commander'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { nonEmpty } from './flags.js'
import { paint, print, printJson } from './output.js'

export function declare(command: Command): void {
  command
    .argument('<ID>', "the write's id, as a stop's message and report.json give it", nonEmpty)
    .option('--json', 'print one JSON object on stdout')
    .addHelpText('after', '\nIt prints record values, from the evidence under .readback/ on this machine.')
}

export async function run({
  flags,
  operands: [id = ''],
}: Invocation<{ readonly json?: boolean }>): Promise<ExitCode> {
  const { findEvidence, readEvidence } = await import('../evidence/read-evidence.js')
  const { explain } = await import('../evidence/explain.js')
  const { explanationText } = await import('../evidence/explain-text.js')
  const explanation = explain(await readEvidence(findEvidence(), id))
  if (flags.json) printJson(explanation)
  else print(explanationText(explanation, paint))
  return EXIT.ok
}
