import type { CheckSummary, CommandEnd } from './check-summary.js'

export interface CommandJson {
  readonly exit_code: number | null
  readonly signal: string | null
  readonly timed_out: boolean
}

export function commandJson({ exitCode, signal, timedOut }: CommandEnd): CommandJson {
  return { exit_code: exitCode, signal, timed_out: timedOut }
}

/** The exit codes of curl for a time-out and for an answer that was cut short, empty or reset, and that of `timeout`. */
const CUT_OFF = [28, 18, 52, 56, 124]
/** Above this, a shell says that a signal ended its child. */
const SIGNALLED = 128

/** The write was cut off before its answer, so what is missing may still be on its way. */
export function mayStillDeliver({ verdict, command, writeError }: CheckSummary): boolean {
  if (verdict === 'CONFIRMED') return false
  if (!command) return writeError instanceof Error && ['TimeoutError', 'AbortError'].includes(writeError.name)
  const { exitCode, timedOut } = command
  return timedOut || exitCode === null || CUT_OFF.includes(exitCode) || exitCode > SIGNALLED
}

/** How a command failed, if it did. */
export function commandFailure(end: CommandEnd | undefined): string | undefined {
  if (!end) return undefined
  if (end.timedOut) return 'The command timed out and was stopped.'
  if (end.signal) return `The command was ended by ${end.signal}.`
  return end.exitCode === 0 ? undefined : `The command exited with code ${end.exitCode}.`
}
