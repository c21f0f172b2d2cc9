import type { Command } from 'commander'
import { InputError } from '../model/errors.js'
import { counted, printable } from '../render/terminal.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { print } from './output.js'
import { declareShadowFlags, runShadow, type ShadowFlags, shadowConfigOf } from './shadow.js'

export const wraps = true

export function declare(command: Command): void {
  declareShadowFlags(command, 'learn')
}

export async function run(invocation: Invocation<ShadowFlags>): Promise<ExitCode> {
  const { episodeLearner, episodesFile } = await import('../infer/learn/collect.js')
  const { shellWords } = await import('../infer/learn/proposal-markdown.js')
  const config = await shadowConfigOf(invocation)
  if (!config.routes.some((route) => !('ignore' in route) && route.contract.database)) {
    const hint = 'Excuses are for rows of tables. Use "kind: database", or add frame.database.'
    throw new InputError('needs-database', "no route's contract reads a database", hint, {
      file: config.file,
    })
  }
  const file = episodesFile(invocation.flags.out)
  const learner = episodeLearner(file, config)
  await runShadow(invocation, config, undefined, learner)
  const next = shellWords(['readback', 'learn', 'propose', '--episodes', file, '--config', config.file])
  print(`${printable(`Appended ${counted(learner.appended, 'episode')}. Next: ${next}`)}\n`)
  return EXIT.ok
}
