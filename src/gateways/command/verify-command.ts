import type { Write } from '../../judge/judge.js'
import { holdCheck } from '../../monitor/check.js'
import type { Result, RunOptions } from '../../monitor/result.js'
import { type CommandOptions, runCommand } from './run-command.js'

export interface CommandRunOptions extends RunOptions, Pick<CommandOptions, 'stdoutToStderr' | 'timeoutS'> {
  /** Told what is being done. It gets no text while the command runs, which then has the terminal. */
  readonly onProgress?: (doing?: string) => void
}

/** Judges the write that a program makes. The program is not run if nothing can be read beforehand. */
export async function verifyCommand(
  write: Write,
  command: readonly string[],
  options: CommandRunOptions,
): Promise<Result> {
  const { onProgress, stdoutToStderr, signal, timeoutS = write.contract.maxExecutionWindowS } = options
  onProgress?.('Reading the records')
  const check = await holdCheck(write, options)
  try {
    if (!check.ready) return await check.finish()
    onProgress?.()
    const end = await runCommand(command, { params: write.params, stdoutToStderr, timeoutS, signal })
    onProgress?.('Judging the write')
    return await check.finish({ command: end })
  } finally {
    await check.close()
  }
}
