import type { Command } from 'commander'
import type { Verdict } from '../model/judgment.js'

export const EXIT = { ok: 0, refuted: 1, refused: 2, indeterminate: 3 } as const
export type ExitCode = (typeof EXIT)[keyof typeof EXIT]

export function exitOf(verdict: Verdict): ExitCode {
  return { CONFIRMED: EXIT.ok, REFUTED: EXIT.refuted, INDETERMINATE: EXIT.indeterminate }[verdict]
}

export interface Invocation<Flags> {
  readonly flags: Flags
  readonly operands: readonly string[]
  /** The words after `--`. */
  readonly command: readonly string[]
  /** Aborted by Ctrl-C, SIGTERM or SIGHUP. The command then has a second to clean up, and return or throw. */
  readonly signal: AbortSignal
  /**
   * For a command that watches until Ctrl-C. From now on the first signal prints `notice` and leaves the command all
   * the time that it needs to finish. A second one ends it.
   */
  readonly finishFirst: (notice: string) => void
}

/** What each command's file exports. It imports the library inside `run`, so that its help is quick. */
export interface CommandModule {
  /** Whether it takes `-- COMMAND…`. */
  readonly wraps?: boolean
  declare(command: Command): void
  run(invocation: Invocation<unknown>): Promise<ExitCode>
}

type Load = () => Promise<CommandModule>

/** A command has either a file to load, or steps that are commands themselves. */
export type CommandEntry = readonly [name: string, load: Load | readonly CommandEntry[], summary: string]
