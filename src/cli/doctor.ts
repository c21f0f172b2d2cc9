import type { Command } from 'commander'
import { UnreadableError } from '../model/errors.js'
import { printable } from '../render/terminal.js'
import { EXIT, type ExitCode, type Invocation } from './command.js'
import { DB_HELP, JSON_HELP, nonEmpty } from './flags.js'
import { report } from './output.js'
import { withProgress } from './progress.js'

interface Flags {
  readonly db: string
  readonly connector?: string
  readonly json?: boolean
}

export function declare(command: Command): void {
  command
    .usage('--db URL [--connector FILE|URL] [--json]')
    .requiredOption('--db <url>', DB_HELP, nonEmpty)
    .option(
      '--connector <file|url>',
      "a Debezium connector's settings to check: a JSON file, or its URL in Kafka Connect",
      nonEmpty,
    )
    .option('--json', JSON_HELP)
}

export async function run({ flags }: Invocation<Flags>): Promise<ExitCode> {
  const { normaliseDatabaseUrl } = await import('../contract/database-url.js')
  const { diagnoseDatabase } = await import('../sources/open-database.js')
  const { doctorReport, doctorText } = await import('../sources/doctor-text.js')
  const connector =
    flags.connector === undefined
      ? undefined
      : await (await import('../sources/debezium/connector.js')).loadConnector(flags.connector)
  try {
    const url = normaliseDatabaseUrl(flags.db)
    const found = doctorReport(
      await withProgress('Examining the database', () => diagnoseDatabase({ url }, connector)),
    )
    report(flags.json, found, (paint) => doctorText(found, paint))
    const isReady = found.methods.some(({ name, available }) => available && name === found.auto)
    return found.gaps.length > 0 || !isReady ? EXIT.indeterminate : EXIT.ok
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error
    const unread = { auto: null, methods: [], gaps: [{ table: '*', ...error.why }] }
    report(flags.json, unread, () => `The database could not be read: ${printable(error.message)}\n`)
    return EXIT.indeterminate
  }
}
