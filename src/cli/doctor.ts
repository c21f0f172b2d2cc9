import type { Command } from 'commander'
import { UnreadableError } from '../model/errors.js'
import { printable } from '../render/terminal.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { DB_HELP, JSON_HELP, nonEmpty } from './flags.js'
import { report } from './output.js'
import { withProgress } from './progress.js'

interface Flags {
  readonly db: string
  readonly json?: boolean
}

export function declare(command: Command): void {
  command
    .usage('--db URL [--json]')
    .requiredOption('--db <url>', DB_HELP, nonEmpty)
    .option('--json', JSON_HELP)
}

export async function run({ flags }: Invocation<Flags>): Promise<ExitCode> {
  const { normaliseDatabaseUrl } = await import('../contract/database-url.js')
  const { diagnoseDatabase } = await import('../sources/open-database.js')
  const { doctorReport, doctorText } = await import('../sources/doctor-text.js')
  try {
    const url = normaliseDatabaseUrl(flags.db)
    const found = doctorReport(await withProgress('Examining the database', () => diagnoseDatabase({ url })))
    report(flags.json, found, (paint) => doctorText(found, paint))
    return found.gaps.length > 0 ? EXIT.indeterminate : EXIT.ok
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error
    const unread = { auto: null, methods: [], gaps: [{ table: '*', ...error.why }] }
    report(flags.json, unread, () => `The database could not be read: ${printable(error.message)}\n`)
    return EXIT.indeterminate
  }
}
