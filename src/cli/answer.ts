import type { Command } from 'commander'
import { printable } from '../render/terminal.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { usageError } from './flags.js'
import { paint, print } from './output.js'
import { withProgress } from './progress.js'

export function declare(command: Command): void {
  command
    .usage('KIND [QUESTION ANSWER]')
    .argument('<kind>', 'the kind whose open questions to list')
    .argument('[question]', "a question's id")
    .argument('[answer]', 'one of its answers')
}

export async function run({
  operands: [kind = '', question, answer],
}: Invocation<object>): Promise<ExitCode> {
  const { requireProject } = await import('../kinds/project.js')
  const { answerQuestion } = await import('../project/questions.js')
  const { reviewKind } = await import('../project/review.js')
  const project = requireProject()
  if (question && !answer)
    throw usageError('the answer is missing', `readback answer ${kind} lists the answers.`)
  if (question && answer)
    await withProgress('Answering', () => answerQuestion(project, kind, question, answer))
  const { check, note } = await reviewKind(project, kind)
  for (const { id, text, answers } of check?.questions ?? []) {
    const lines = answers.map(
      (one) => `  ${one.label}\n    ${paint.dim(`readback answer ${kind} ${id} ${one.id}`)}\n`,
    )
    print(`${paint.bold(printable(text))}\n${lines.join('')}\n`)
  }
  if (!check?.questions.length) print(`${kind} has no open question.${note ? ` ${printable(note)}` : ''}\n`)
  return EXIT.ok
}
