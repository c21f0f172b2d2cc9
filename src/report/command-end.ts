import type { CommandEnd } from './check-summary.js'

export interface CommandJson {
  readonly exit_code: number | null
  readonly signal: string | null
  readonly timed_out: boolean
}

export function commandJson({ exitCode, signal, timedOut }: CommandEnd): CommandJson {
  return { exit_code: exitCode, signal, timed_out: timedOut }
}

/** How a command failed, if it did. */
export function commandFailure(end: CommandEnd | undefined): string | undefined {
  if (!end) return undefined
  if (end.timedOut) return 'The command timed out and was stopped.'
  if (end.signal) return `The command was ended by ${end.signal}.`
  return end.exitCode === 0 ? undefined : `The command exited with code ${end.exitCode}.`
}
