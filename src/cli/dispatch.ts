import { createRequire } from 'node:module'
import type * as Commander from 'commander'
import { packageVersion } from '../files/package-files.js'
import { InputError } from '../model/errors.js'
import { type CommandEntry, EXIT, type ExitCode } from './command.js'
import { COMMANDS } from './commands.js'
import type { Interruption } from './interruption.js'

// Commander is CommonJS, and starts measurably sooner without its ES module wrapper.
const { Command, CommanderError } = createRequire(import.meta.url)('commander') as typeof Commander

/** Parses readback's own words and runs the command that they name. Only that command's file is loaded. */
export async function dispatch(
  words: readonly string[],
  wrapped: readonly string[],
  interruption: Interruption,
): Promise<ExitCode> {
  const program = new Command('readback')
    .description('Did the intended record land exactly once, and did nothing else move?')
    .version(packageVersion())
    .enablePositionalOptions()
    .addHelpText('after', '\nExit codes: 0 confirmed or done, 1 refuted, 2 refused input, 3 indeterminate.')
    .configureOutput({ outputError: () => undefined })
    .exitOverride()
  const chosen = words.filter((word) => word !== 'help')
  const path: string[] = []
  let code: ExitCode = EXIT.ok
  const declare = async (parent: Commander.Command, entries: readonly CommandEntry[]): Promise<void> => {
    const wanted = chosen[path.length]
    for (const [name, load, summary] of entries) {
      const command = parent.command(name).description(summary)
      if (name !== wanted) continue
      path.push(name)
      if (typeof load !== 'function') {
        await declare(command, load)
        continue
      }
      const module = await load()
      module.declare(command)
      refuseRepeats(command)
      command.action(async () => {
        if (wrapped.length > 0 && !module.wraps) command.error(`${path.join(' ')} runs no COMMAND after --`)
        interruption.startWatchdog()
        const { signal, finishFirst } = interruption
        code = await module.run({
          flags: command.opts(),
          operands: command.args,
          command: wrapped,
          signal,
          finishFirst,
        })
      })
    }
  }
  await declare(program, COMMANDS)
  const help = ['readback', ...path, '--help'].join(' ')
  try {
    await program.parseAsync(words, { from: 'user' })
    return code
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error
    if (error.exitCode === 0) return EXIT.ok
    const problem = error.code === 'commander.help' ? 'name a command' : error.message.replace(/^error: /, '')
    const stray = error.code === 'commander.excessArguments' ? 'A COMMAND to run goes after --. ' : ''
    // Commander quotes the word that it refuses, which may be a database URL.
    const { redactUrl } = await import('../contract/database-url.js')
    throw new InputError('usage', redactUrl(problem).replaceAll('\n', ' '), `${stray}See: ${help}`)
  }
}

/** Commander keeps only the last value of a flag, unless the flag's parser gathers them in a list. */
function refuseRepeats(command: Commander.Command): void {
  for (const option of command.options.filter(({ required }) => required)) {
    let count = 0
    command.on(`option:${option.name()}`, () => {
      if (++count > 1 && !Array.isArray(command.getOptionValue(option.attributeName())))
        command.error(`${option.long} is given twice, and takes one value`)
    })
  }
}
