import type { Command } from 'commander'
import type { UndoOptions } from '../evidence/undo.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { nonEmpty } from './flags.js'
import { print } from './output.js'

export function declare(command: Command): void {
  command
    .argument('<ID>', "the write's id, as a stop's message and report.json give it", nonEmpty)
    .option('--with-unowned', "also take back stray rows that may be a colleague's")
    .addHelpText('after', '\nThe SQL holds record values. readback never runs it.')
}

export async function run({ flags, operands: [id = ''] }: Invocation<UndoOptions>): Promise<ExitCode> {
  const { findEvidence, readEvidence } = await import('../evidence/read-evidence.js')
  const { undoSql } = await import('../evidence/undo.js')
  const evidence = await readEvidence(findEvidence(), id)
  const { loadContract } = await import('../files/load-contract.js')
  const { findProject } = await import('../kinds/project.js')
  const { loadKind } = await import('../kinds/load-kinds.js')
  const { kind = '', checkFile } = evidence
  const project = findProject()
  const isKind = project && (await project.checkPath(kind)) === checkFile
  const contract = isKind ? await loadKind(project, kind) : checkFile && (await loadContract(checkFile))
  print(await undoSql(evidence, contract ? contract.database : undefined, flags))
  return EXIT.ok
}
