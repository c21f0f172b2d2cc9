import type { Command } from 'commander'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { nonEmpty, usageError } from './flags.js'
import { paint, print, printJson } from './output.js'
import { declarePageFlags, type PageFlags, servePage } from './page.js'

export function declare(command: Command): void {
  command
    .argument('<ID>', "the write's id, as a stop's message and report.json give it", nonEmpty)
    .option('--json', 'print one JSON object on stdout')
    .addHelpText('after', '\nIt prints record values, from the evidence under .readback/ on this machine.')
  declarePageFlags(command, '--page', 'open it on the page, beside all other verdicts that are kept')
}

export async function run(
  invocation: Invocation<PageFlags & { readonly json?: boolean }>,
): Promise<ExitCode> {
  const {
    flags,
    operands: [id = ''],
  } = invocation
  if (flags.page && flags.json)
    throw usageError('--page and --json cannot be used together', 'Keep one of them.')
  const { findEvidence, openKeptEvidence, readEvidence } = await import('../evidence/read-evidence.js')
  const { explain } = await import('../evidence/explain.js')
  const { explanationText } = await import('../evidence/explain-text.js')
  const explanation = explain(await readEvidence(findEvidence(), id))
  if (flags.json) printJson(explanation)
  else print(explanationText(explanation, paint))
  if (!flags.page) return EXIT.ok
  const project = (await import('../kinds/project.js')).findProject()
  const evidence = await openKeptEvidence(findEvidence())
  print('\n')
  await servePage(
    invocation,
    { mode: 'explain', project, evidence },
    `#/writes/${encodeURIComponent(id)}`,
  ).finally(() => evidence.close())
  return EXIT.ok
}
