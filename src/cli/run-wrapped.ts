import type { CommandOptions } from '../gateways/command/run-command.js'
import type { CommandEnd } from '../monitor/check-summary.js'
import { commandFailure } from '../monitor/command-end.js'

/** Runs the words after `--`. A failure is only reported, since the write may have landed all the same. */
export async function runWrapped(command: readonly string[], options: CommandOptions): Promise<CommandEnd> {
  const { runCommand } = await import('../gateways/command/run-command.js')
  const end = await runCommand(command, options)
  const failure = commandFailure(end)
  if (failure) process.stderr.write(`${failure}\n`)
  return end
}
