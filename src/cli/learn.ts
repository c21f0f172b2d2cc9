import type { Command } from 'commander'
import { EXIT, type CommandModule, type ExitCode, type Invocation } from './command.js'
import { usageError } from './flags.js'
import * as approve from './learn-approve.js'
import * as collect from './learn-collect.js'
import * as propose from './learn-propose.js'

const STEPS: readonly [name: string, module: CommandModule, summary: string][] = [
  ['collect', collect, 'watch live writes, and note what else they move'],
  ['propose', propose, "propose excuses for the app's own bookkeeping"],
  ['approve', approve, "write a proposal's excuses into the contracts"],
]

export const wraps = true

let steps: Command | undefined

/** The steps have a parser of their own, since only `run` is given the COMMAND and the signal. */
export function declare(command: Command): void {
  const parser = command.createCommand('readback learn').copyInheritedSettings(command)
  parser.description(command.description())
  command
    .argument('[words...]')
    .allowUnknownOption()
    .passThroughOptions()
    .configureHelp({ formatHelp: () => parser.helpInformation() })
  for (const [name, module, summary] of STEPS) module.declare(parser.command(name).description(summary))
  steps = parser
}

export async function run({ operands, command, signal }: Invocation<unknown>): Promise<ExitCode> {
  let code: ExitCode = EXIT.ok
  for (const [name, module] of STEPS) {
    const step = steps?.commands.find((one) => one.name() === name)
    step?.action(async () => {
      if (command.length > 0 && !module.wraps) {
        throw usageError(`learn ${name} runs no COMMAND after --`, `See: readback learn ${name} --help`)
      }
      code = await module.run({ flags: step.opts(), operands: step.args, command, signal })
    })
  }
  await steps?.parseAsync(operands, { from: 'user' })
  return code
}
