import type { Command } from 'commander'
import { UnreadableError } from '../model/errors.js'
import { printable } from '../render/terminal.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { JSON_HELP } from './flags.js'
import { report } from './output.js'

export function declare(command: Command): void {
  command.usage('[--json]').option('--json', JSON_HELP)
}

export async function run({ flags }: Invocation<{ readonly json?: boolean }>): Promise<ExitCode> {
  const { requireProject } = await import('../kinds/project.js')
  const { listKinds } = await import('../project/list-kinds.js')
  const { kindsText } = await import('../project/project-text.js')
  const project = requireProject()
  const unread = await project.tables().then(
    () => undefined,
    (error: unknown) => {
      if (error instanceof UnreadableError) return error.message
      throw error
    },
  )
  const kinds = await listKinds(project)
  const data = kinds.map(({ name, state, sentence, examples, openQuestions, proposal, drift, note }) => ({
    name,
    state,
    about: sentence,
    examples,
    open_questions: openQuestions,
    proposal: proposal ?? null,
    drift,
    note: note ?? null,
  }))
  const doubt = unread
    ? `\nThe database could not be read, so any of these may be stale: ${printable(unread)}\n`
    : ''
  report(
    flags.json,
    { kinds: data, ...(unread && { unreadable: unread }) },
    (paint) => kindsText(kinds, paint) + doubt,
  )
  if (kinds.some(({ state }) => state === 'stale')) return EXIT.refuted
  if (kinds.some(({ isBroken }) => isBroken)) return EXIT.refused
  return unread ? EXIT.indeterminate : EXIT.ok
}
