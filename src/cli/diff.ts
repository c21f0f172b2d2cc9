import { setTimeout as sleep } from 'node:timers/promises'
import { type Command, Option } from 'commander'
import type { CaptureMethod } from '../contract/contract.js'
import type { CommandEnd } from '../monitor/check-summary.js'
import { commandJson } from '../monitor/command-end.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { DB_HELP, JSON_HELP, nonEmpty, positiveSeconds, seconds, usageError } from './flags.js'
import { paint, print, printJson } from './output.js'
import { type Say, withProgress } from './progress.js'
import { runWrapped } from './run-wrapped.js'

interface Flags {
  readonly db: string
  readonly method: CaptureMethod
  readonly waitS?: number
  readonly timeoutS?: number
  readonly json?: boolean
}

export const wraps = true

export function declare(command: Command): void {
  command
    .usage('--db URL [options] -- COMMAND…')
    .requiredOption('--db <url>', DB_HELP, nonEmpty)
    .addOption(
      new Option('--method <name>', 'how to find the changes')
        .choices(['auto', 'scan', 'log'])
        .default('auto'),
    )
    .option('--wait-s <seconds>', 'wait this long after COMMAND, for rows that the app writes late', seconds)
    .option('--timeout-s <seconds>', 'stop COMMAND after this long', positiveSeconds)
    .option('--json', JSON_HELP)
}

export async function run({ flags, command, signal }: Invocation<Flags>): Promise<ExitCode> {
  if (command.length === 0) {
    throw usageError('diff needs a COMMAND to watch', 'Put it after --: readback diff --db URL -- ./save.sh')
  }
  const { connect, unstartedDiff } = await import('../monitor/connect.js')
  const { diffText } = await import('../monitor/diff-text.js')
  let end: CommandEnd | undefined
  const write = async (say: Say): Promise<void> => {
    say()
    end = await runWrapped(command, { stdoutToStderr: flags.json, timeoutS: flags.timeoutS, signal })
    say('Finding the rows that moved')
    if (flags.waitS) await sleep(1000 * flags.waitS, undefined, { signal })
  }
  const diff = await withProgress('Reading the database', (say) =>
    connect(flags.db, { method: flags.method }).then(
      (database) => database.diff(() => write(say)).finally(() => database.close()),
      unstartedDiff,
    ),
  )
  if (flags.json) printJson({ ...diff, command: end && commandJson(end) })
  else print(diffText(diff, paint))
  return diff.gaps.length > 0 ? EXIT.indeterminate : EXIT.ok
}
