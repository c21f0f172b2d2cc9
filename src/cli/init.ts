import type { Command } from 'commander'
import { InputError, UnreadableError } from '../model/errors.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { DB_HELP, nonEmpty } from './flags.js'
import { STDIO_UPSTREAM } from './front.js'
import { paint, print } from './output.js'
import { withProgress } from './progress.js'

interface Flags {
  readonly upstream: string
  readonly db: string
}

export function declare(command: Command): void {
  command
    .usage('--upstream URL --db URL')
    .requiredOption(
      '--upstream <url>',
      "the app's address, or stdio for an MCP server that has none",
      nonEmpty,
    )
    .requiredOption('--db <url>', DB_HELP, nonEmpty)
}

export async function run({ flags }: Invocation<Flags>): Promise<ExitCode> {
  const { initProject } = await import('../project/init.js')
  const { doctorReport, doctorText } = await import('../sources/doctor-text.js')
  const { diagnosis, passwordFrom } = await withProgress('Examining the database', () =>
    initProject('.', flags.upstream === 'stdio' ? STDIO_UPSTREAM : flags.upstream, flags.db),
  ).catch((error: unknown) => {
    if (!(error instanceof UnreadableError)) throw error
    throw new InputError(
      'database-unreadable',
      `cannot read the database: ${error.message}`,
      'Check --db. Nothing was written.',
    )
  })
  print(`${doctorText(doctorReport(diagnosis), paint)}\nWrote readback.yaml.\n`)
  if (passwordFrom)
    print(`It holds no password: the other commands take that from the variable ${passwordFrom}.\n`)
  print('Next, run readback teach, and use the app through its proxy.\n')
  return EXIT.ok
}
